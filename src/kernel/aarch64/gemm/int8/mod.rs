//! The microkernels of int8: `smmla` on cells of eight channels, `sdot` on cells of four, or else
//! widening multiplies on cells of two.

#[macro_use]
mod requantize;
#[macro_use]
mod dot_epilogue;
#[macro_use]
mod dot_tile;
#[macro_use]
mod pack;

mod sdot;
mod smmla;
mod sums;
mod widening;
