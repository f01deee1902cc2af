//! Winograd's kernels.

mod float;
mod int8;
