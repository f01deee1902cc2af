//! Which optional instructions of aarch64 may run, given what a system reports.

/// The extensions that some kernel uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extensions {
    /// `sdot`.
    pub dot: bool,
    /// Arithmetic on f16.
    pub f16: bool,
    /// `smmla`.
    pub i8mm: bool,
}

#[allow(dead_code, reason = "each system needs only its own rule")]
impl Extensions {
    /// Decodes Linux's `AT_HWCAP` and `AT_HWCAP2`, on the SoC that Android's property `ro.arch` names.
    pub fn from_hwcap([hwcap, hwcap2]: [u64; 2], soc: &[u8]) -> Self {
        const ASIMDHP: u64 = 1 << 10;
        const ASIMDDP: u64 = 1 << 20;
        const I8MM: u64 = 1 << 13;
        // Before Android 9, this SoC reports features of its little cores that its big cores lack.
        let hwcap = if soc.starts_with(b"exynos9810") { 0 } else { hwcap };
        Self { dot: hwcap & ASIMDDP != 0, f16: hwcap & ASIMDHP != 0, i8mm: hwcap2 & I8MM != 0 }
    }

    /// Corrects what `std` reports, which on Windows never includes f16. Every CPU that runs Windows
    /// and has the dot product has f16 too, and pytorch/cpuinfo and XNNPACK infer it the same way.
    #[inline]
    pub fn from_std(reported: Self, windows: bool) -> Self {
        Self { f16: reported.f16 || windows && reported.dot, ..reported }
    }
}

#[cfg(test)]
mod tests {
    use super::Extensions;

    const NONE: Extensions = Extensions { dot: false, f16: false, i8mm: false };
    const DOT: Extensions = Extensions { dot: true, f16: false, i8mm: false };
    const F16: Extensions = Extensions { dot: false, f16: true, i8mm: false };
    const BOTH: Extensions = Extensions { dot: true, f16: true, i8mm: false };

    #[test]
    fn linux_is_believed_except_on_an_exynos_9810() {
        // A Cortex-A53, and an A55 under kernels that do not and do know of its dot product.
        for (hwcap, reported) in [(0x8ff, NONE), (0x7ff, F16), (0x11_9fff, BOTH)] {
            assert_eq!(Extensions::from_hwcap([hwcap, 0], b""), reported);
            assert_eq!(Extensions::from_hwcap([hwcap, 0], b"exynos9820\0\0"), reported);
            assert_eq!(Extensions::from_hwcap([hwcap, 0], b"exynos9810\0\0"), NONE);
        }
    }

    #[test]
    fn i8mm_is_in_the_second_word() {
        // A Neoverse V1, with and without that bit.
        let on = |hwcap2| Extensions::from_hwcap([0xdfff_ffff, hwcap2], b"");
        assert_eq!([on(0x1_f201), on(0x1_d201)], [Extensions { i8mm: true, ..BOTH }, BOTH]);
    }

    #[test]
    fn the_dot_product_implies_f16_only_on_windows() {
        let on = |windows| [NONE, DOT, F16, BOTH].map(|found| Extensions::from_std(found, windows));
        assert_eq!(on(true), [NONE, BOTH, F16, BOTH]);
        assert_eq!(on(false), [NONE, DOT, F16, BOTH]);
    }
}
