//! The microkernels of int8: `sdot` on cells of four channels, or else widening multiplies on cells of two.

#[macro_use]
mod requantize;
#[macro_use]
mod sdot_epilogue;

mod pack;
mod sdot;
mod sums;
mod widening;
