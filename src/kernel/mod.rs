//! The hot loops, and the crate's only unsafe code.
//!
//! `contract` has one trait per family of kernels. Each ISA's folder implements those traits, in
//! files of the same names, for a token that only detection returns. A kernel is a safe function:
//! it checks its slices once, in release builds too, and never allocates.

pub(crate) mod contract;
mod matrix;
mod portable;
#[cfg(feature = "__trace")]
pub(crate) mod trace;

use core::panic::RefUnwindSafe;

pub(crate) use matrix::{Matrix, MatrixMut};
pub(crate) use portable::Portable;

/// Proof that this CPU can run an instruction set's kernels.
pub(crate) trait Isa: Copy + Send + Sync + RefUnwindSafe + 'static {
    const NAME: &'static str;

    fn detect() -> Option<Self>;
}

// `Arm` runs the ports and `Native` the tuned kernels, where detection finds them.
cfg_if::cfg_if! {
    if #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little", target_pointer_width = "64"))] {
        mod aarch64;
        pub(crate) use aarch64::{Neon as Arm, Neon as Native};
    } else if #[cfg(all(
        target_arch = "arm",
        target_endian = "little",
        any(target_os = "linux", target_os = "android", feature = "assume-neon"),
    ))] {
        mod armv7;
        pub(crate) use armv7::{Neon as Arm, Neon as Native};
    } else if #[cfg(all(target_arch = "x86_64", target_feature = "sse2", target_pointer_width = "64"))] {
        mod x86_64;
        pub(crate) use {portable::Portable as Arm, x86_64::Avx2 as Native};
    } else {
        pub(crate) use portable::{Portable as Arm, Portable as Native};
    }
}
