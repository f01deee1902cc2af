//! AVX2 and FMA kernels with the bits of aarch64. The ports run on portable kernels here.

mod activation;
mod common;
mod dense;
mod depthwise;
mod elementwise;
#[cfg(feature = "f16")]
mod f16;
mod int8;
mod interleave;
mod lane;
mod layout;
mod pool;
mod quantized;
mod resize;
mod turn;
mod winograd;

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::Isa;

/// Proof of AVX2, FMA and F16C, which every CPU with the first two has.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

cpufeatures::new!(avx2_and_fma, "avx2", "fma");

/// `cpufeatures` does not know this one. The answer is kept, since `cpuid` traps in a virtual machine.
fn has_f16c() -> bool {
    static FOUND: AtomicBool = AtomicBool::new(false);
    if !FOUND.load(Relaxed) {
        FOUND.store(core::arch::x86_64::__cpuid(1).ecx >> 29 & 1 == 1, Relaxed);
    }
    FOUND.load(Relaxed)
}

impl Isa for Avx2 {
    const NAME: &'static str = "avx2";

    fn detect() -> Option<Self> {
        (avx2_and_fma::get() && has_f16c()).then_some(Self(()))
    }
}

impl Avx2 {
    /// Calls `work`, which is inlined here, with the start of each vector that covers `len` floats,
    /// at least eight. The last overlaps the one before.
    #[inline(always)]
    fn cover(self, len: usize, mut work: impl FnMut(usize)) {
        let last = len.checked_sub(8).expect("a whole vector");
        self.enabled(move || {
            let mut x = 0;
            loop {
                work(x.min(last));
                if x >= last {
                    break;
                }
                x += 8;
            }
        });
    }

    /// Runs `work`, which is inlined here, with the three enabled.
    #[inline(always)]
    fn enabled(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the token proves them.
        unsafe { enabled(work) }
    }
}
