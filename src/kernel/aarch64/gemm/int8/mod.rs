//! The matrix product in int8: with `sdot` on cells of four channels, or else with widening multiplies
//! on cells of two.

#[macro_use]
mod finish;
#[macro_use]
mod requantize;

mod pack;
mod sdot;
mod widening;
