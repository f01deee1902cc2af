//! The hot loops.
//!
//! `contract` has one trait per family of kernels. Each ISA's folder implements those traits, in
//! files of the same names, for a token that only detection returns. A kernel is a safe function:
//! it checks its slices once, in release builds too, and never allocates.

/// Keeps the code for the kernels that this target has. Only this macro knows which those are.
macro_rules! by_target {
    (
        aarch64: { $($aarch64:tt)* }
        armv7: { $($armv7:tt)* }
        x86_64: { $($x86_64:tt)* }
        other: { $($other:tt)* }
    ) => {
        cfg_select! {
            all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little",
                target_pointer_width = "64",
            ) => { $($aarch64)* }
            all(
                target_arch = "arm",
                target_endian = "little",
                any(target_os = "linux", target_os = "android", feature = "assume-neon"),
                // Without an FPU the compiler refuses or ignores the clobbers of d8 to d15. Of the
                // `eabi` targets only Android's armv7 has one. Its armv5te lacks 64-bit atomics.
                any(not(target_abi = "eabi"), all(target_os = "android", target_has_atomic = "64")),
            ) => { $($armv7)* }
            all(target_arch = "x86_64", target_feature = "sse2", target_pointer_width = "64") => {
                $($x86_64)*
            }
            _ => { $($other)* }
        }
    };
}

#[macro_use]
mod cpu;

pub(crate) mod contract;
mod cores;
mod isa;
mod matrix;
mod portable;
#[cfg(feature = "__trace")]
pub(crate) mod trace;

by_target! {
    aarch64: {
        #[macro_use]
        mod aarch64;
        mod neon;
        #[cfg(feature = "f16")]
        pub(crate) use aarch64::NeonHalf;
        pub(crate) use aarch64::{Neon, NeonDot};
    }
    armv7: {
        #[macro_use]
        mod armv7;
        mod neon;
        pub(crate) use armv7::Neon;
    }
    x86_64: {
        mod x86_64;
        pub(crate) use x86_64::Avx2;
    }
    other: {}
}

pub(crate) use cores::{Core, Schedule};
pub(crate) use cpu::Cpu;
#[cfg(feature = "f16")]
pub use cpu::f16_is_fast;
pub(crate) use isa::Isa;
pub(crate) use matrix::{Matrix, MatrixMut};
pub(crate) use portable::Portable;
