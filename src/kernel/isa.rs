//! The token of an instruction set.

use core::panic::RefUnwindSafe;

/// Proof that this CPU can run an instruction set's kernels.
pub(crate) trait Isa: Copy + Send + Sync + RefUnwindSafe + 'static {
    const NAME: &'static str;

    fn detect() -> Option<Self>;
}
