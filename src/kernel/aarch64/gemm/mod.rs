//! The microkernels of the GEMM.

#[macro_use]
mod schedules;
#[macro_use]
mod float;
#[macro_use]
mod gemv;

#[cfg(feature = "f16")]
#[macro_use]
mod f16;
mod f32;
mod int8;

use crate::kernel::api::gemm::{GemmElement, Panel};

/// The numbers of the bits that tell asm which pass it is. Each kernel has its own from bit 2 on.
pub(super) const FIRST_PASS: u32 = 0;
pub(super) const LAST_PASS: u32 = 1;
/// For f16: see `Partials::two_passes`.
#[cfg(feature = "f16")]
pub(super) const TWO_PASSES: u32 = 2;

#[inline(always)]
fn pass_bits<T: GemmElement, C>(panel: &Panel<'_, '_, T, C>) -> u32 {
    u32::from(panel.bias.is_some()) << FIRST_PASS | u32::from(panel.last) << LAST_PASS
}
