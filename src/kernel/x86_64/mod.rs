//! AVX2 and FMA kernels with the bits of aarch64. The ports run on portable kernels here.

/// Implements the listed methods by the portable kernels.
#[cfg(feature = "f16")]
macro_rules! portable {
    ($($name:ident($($argument:ident: $kind:ty),+);)+) => {$(
        #[inline]
        fn $name(self, $($argument: $kind),+) {
            Portable.$name($($argument),+);
        }
    )+};
}

mod activation;
mod axis;
#[cfg(feature = "f16")]
mod convert;
#[cfg(feature = "f16")]
mod cubic;
mod deconv;
mod depthwise;
mod elementwise;
mod epilogue;
mod gather;
mod gemm;
mod lane;
mod layout;
mod pool;
mod resize;
mod transpose;
mod winograd;

use crate::cpu::Avx2;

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

    /// Runs `work`, which is inlined here, with AVX2, FMA and F16C enabled.
    #[inline(always)]
    fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the token proves them.
        unsafe { enabled(work) }
    }
}
