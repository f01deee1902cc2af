//! The token of x86-64.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::Isa;

/// Proof of AVX2, FMA and F16C, which every CPU with the first two has.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

cpufeatures::new!(avx2_and_fma, "avx2", "fma");

/// `cpufeatures` cannot detect F16C. The answer is kept, since `cpuid` traps in a virtual machine.
fn has_f16c() -> bool {
    const F16C: u32 = 1 << 29;
    static FOUND: AtomicBool = AtomicBool::new(false);
    if !FOUND.load(Relaxed) {
        FOUND.store(core::arch::x86_64::__cpuid(1).ecx & F16C != 0, Relaxed);
    }
    FOUND.load(Relaxed)
}

impl Isa for Avx2 {
    const NAME: &'static str = "avx2";

    fn detect() -> Option<Self> {
        (avx2_and_fma::get() && has_f16c()).then_some(Self(()))
    }
}
