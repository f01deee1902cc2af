//! The GEMM behind every dense convolution, for all element types.
//!
//! It computes `outputs[M, N] = weights[M, K] x inputs[K, N]`. M counts output channels, N pixels, and K
//! the taps of a filter. Vectors run along N and each weight is one lane, so the outputs are NCHW as
//! they stand. An [`Indirection`] table leads from a pixel to its taps, which serves any kernel size,
//! stride and dilation without an im2col.
//!
//! A driver describes one pass over some of K as a [`Gemm`]. `kernel::tiling::gemm` cuts that into
//! tiles, and a [`Microkernel`] computes each.

mod element;
mod indirection;
mod microkernel;
mod operands;
mod pack;
mod tile;

pub(crate) use element::{GemmElement, Requantize};
#[allow(unused_imports, reason = "only armv7 names an entry")]
pub(crate) use indirection::{Entry, Indirection};
pub(crate) use microkernel::{GEMV_PANELS, MAX_MR, Microkernel, check_gemv};
pub(crate) use operands::{Gemm, Partials, Source};
#[allow(unused_imports, reason = "some targets copy no tiles")]
pub(crate) use pack::{Planes, copy_tiles};
pub(crate) use tile::{EpilogueArgs, Panel, Stored, Tile, Tiles, Width};
