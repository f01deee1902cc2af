//! AVX2 and FMA kernels with the bits of aarch64. The ports run on portable kernels here.

mod activation;
mod common;
mod dense;
mod depthwise;
mod elementwise;
mod interleave;
mod layout;
mod pool;
mod resize;
mod turn;
mod winograd;

use super::Isa;

/// Proof of AVX2 and FMA.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

cpufeatures::new!(avx2_and_fma, "avx2", "fma");

impl Isa for Avx2 {
    const NAME: &'static str = "avx2";

    fn detect() -> Option<Self> {
        avx2_and_fma::get().then_some(Self(()))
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

    /// Runs `work`, which is inlined here, with AVX2 and FMA enabled.
    #[inline(always)]
    fn enabled(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx2,fma")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { enabled(work) }
    }
}
