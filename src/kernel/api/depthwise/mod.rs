//! The kernels of convolutions with one input channel to a group.
//!
//! Each adds a window's taps in the standard order, and applies the epilogue before it stores. The
//! float kernels read the layer's plain weights.

mod float;
mod indirection;
pub(crate) mod int8;

pub(crate) use float::*;
pub(crate) use indirection::{Indirection, PACKED_TILE};
