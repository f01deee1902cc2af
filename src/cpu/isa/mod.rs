//! Tokens: values that only detection makes, each of which proves an instruction set.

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
    const NAME: &'static str;

    fn detect() -> Option<Self>;
}

/// The token of the kernels that need nothing.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    const NAME: &'static str = "portable";

    fn detect() -> Option<Self> {
        Some(Self)
    }
}
