//! Kernels in plain Rust, for any CPU. They give the bits of armv7 on armv7, and of aarch64
//! everywhere else.

mod activation;
pub(super) mod common;
#[cfg(feature = "f16")]
mod convert;
pub(super) mod dense;
mod depthwise;
mod elementwise;
mod int8;
mod interleave;
mod layout;
mod pool;
mod quantized;
mod resize;
mod turn;
mod winograd;

use super::Isa;

/// The token of the kernels that need nothing.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    const NAME: &'static str = "portable";

    fn detect() -> Option<Self> {
        Some(Self)
    }
}
