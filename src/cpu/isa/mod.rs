//! Tokens. A token is a value that only detection can make, so a function that takes one may run
//! that instruction set and still be safe.

by_target! {
    aarch64: {
        mod aarch64;
        pub(crate) use aarch64::*;
    }
    armv7: {
        mod armv7;
        pub(crate) use armv7::*;
    }
    x86_64: {
        mod x86_64;
        pub(crate) use x86_64::*;
    }
    other: {}
}

use core::panic::RefUnwindSafe;

/// Proof that this CPU can run an instruction set's kernels.
pub(crate) trait Isa: Copy + Send + Sync + RefUnwindSafe + 'static {
    /// The start of a kernel's name.
    const NAME: &'static str;

    /// The token, if this CPU has the instruction set.
    fn detect() -> Option<Self>;
}

/// The token of the plain Rust kernels, which any CPU can run.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    const NAME: &'static str = "portable";

    fn detect() -> Option<Self> {
        Some(Self)
    }
}
