//! The hot loops.
//!
//! `api` has one trait per family of kernels, and `tiling` the loops over tiles that instruction sets
//! share. Each ISA's folder implements those traits for its tokens, in the same tree: a module for
//! each family, and in it one for each element type that has kernels of its own.
//! `neon` holds what aarch64 and armv7 share.
//!
//! A kernel is a safe function: it checks its slices once, in release builds too, and never allocates.

pub(crate) mod api;
mod matrix;
mod portable;
mod prefetch;
#[macro_use]
pub(crate) mod tiling;
#[cfg(feature = "__trace")]
pub(crate) mod trace;

by_target! {
    aarch64: {
        #[macro_use]
        mod aarch64;
        mod neon;
    }
    armv7: {
        #[macro_use]
        mod armv7;
        mod neon;
    }
    x86_64: {
        mod x86_64;
    }
    other: {}
}

pub(crate) use matrix::{Matrix, MatrixMut};
#[cfg(test)]
pub(crate) use portable::gemm::int8::EightByteCells;
pub(crate) use prefetch::prefetch;
