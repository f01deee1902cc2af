//! Prefetching for drivers that read in an order which the core's own prefetcher cannot follow.

use crate::cpu::blocking::CACHE_LINE;

/// Starts to bring `items` into L2. Only aarch64 is tuned for it.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T]) {
    for _item in items.iter().step_by(CACHE_LINE / size_of::<T>()) {
        // SAFETY: a prefetch takes any address.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            core::arch::asm!("prfm pldl2keep, [{}]", in(reg) _item, options(nostack, readonly, preserves_flags));
        }
    }
}
