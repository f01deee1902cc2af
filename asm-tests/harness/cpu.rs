//! What this CPU has, found without the library.

use problem::Element;

/// Whether this is an aarch64 CPU with `dot`, the dot product, `f16`, arithmetic in f16, or `i8mm`.
///
/// Panics if `NEONCONV_TEST_FEATURES` is set and says otherwise, so that a run cannot pass on
/// another CPU than it was meant for.
pub fn has(feature: &str) -> bool {
    let found = match feature {
        #[cfg(target_arch = "aarch64")]
        "dot" => std::arch::is_aarch64_feature_detected!("dotprod"),
        #[cfg(target_arch = "aarch64")]
        "f16" => std::arch::is_aarch64_feature_detected!("fp16"),
        #[cfg(target_arch = "aarch64")]
        "i8mm" => std::arch::is_aarch64_feature_detected!("i8mm"),
        _ => {
            assert!(["dot", "f16", "i8mm"].contains(&feature), "no feature `{feature}`");
            false
        }
    };
    if let Ok(wanted) = std::env::var("NEONCONV_TEST_FEATURES") {
        assert_eq!(found, wanted.split(',').any(|word| word == feature), "{feature}");
    }
    found
}

/// The ISA that must run here. armv7 is held to NEON unless `NEONCONV_TEST_ISA` says otherwise, so
/// that a broken detection cannot pass by falling back.
pub fn expected_isa(element: Element, avx2: bool) -> String {
    #[cfg(target_arch = "x86_64")]
    let avx2 = avx2 && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let native = match std::env::consts::ARCH {
        "aarch64" | "arm" if element == Element::F16 && !has("f16") => "portable",
        "aarch64" => "aarch64",
        "arm" => "armv7",
        "x86_64" if avx2 => "avx2",
        _ => "portable",
    };
    std::env::var("NEONCONV_TEST_ISA").unwrap_or(native.into())
}
