//! The tokens of aarch64.

use super::Isa;
use crate::cpu::extensions::Extensions;

/// The token of NEON, which this target always has.
#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Neon {
    /// The token, which needs no detection.
    pub const BASELINE: Self = Self(());
}

impl Isa for Neon {
    const NAME: &'static str = "aarch64";

    fn detect() -> Option<Self> {
        Some(Self::BASELINE)
    }
}

/// The extensions that the system reports. Without `std`, only Linux and Android can be asked.
#[inline]
fn reported() -> Extensions {
    cfg_select! {
        feature = "std" => {
            use std::arch::is_aarch64_feature_detected as has;
            Extensions::from_std(Extensions { dot: has!("dotprod"), f16: has!("fp16") }, cfg!(windows))
        }
        any(target_os = "linux", target_os = "android") => {
            use core::sync::atomic::AtomicU8;
            use core::sync::atomic::Ordering::Relaxed;

            use crate::cpu::linux::{hwcap, soc_name};

            // Short calls detect each time, and Android's properties are slow to look up.
            static FOUND: AtomicU8 = AtomicU8::new(0);
            const ASKED: u8 = 1;
            const DOT: u8 = 2;
            const F16: u8 = 4;
            let mut bits = FOUND.load(Relaxed);
            if bits == 0 {
                let Extensions { dot, f16 } = Extensions::from_hwcap(hwcap(), soc_name().as_ref());
                bits = ASKED | if dot { DOT } else { 0 } | if f16 { F16 } else { 0 };
                FOUND.store(bits, Relaxed);
            }
            Extensions { dot: bits & DOT != 0, f16: bits & F16 != 0 }
        }
        _ => { Extensions { dot: false, f16: false } }
    }
}

/// Declares the token of the target feature `$feature`, which is `$field` of [`Extensions`].
macro_rules! extension {
    ($(#[$meta:meta])* $name:ident, $feature:literal, $field:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name(());

        impl Isa for $name {
            const NAME: &'static str = Neon::NAME;

            #[inline]
            fn detect() -> Option<Self> {
                (cfg!(target_feature = $feature) || reported().$field).then_some(Self(()))
            }
        }

        impl From<$name> for Neon {
            #[inline]
            fn from(_: $name) -> Self {
                Self::BASELINE
            }
        }
    };
}

extension!(
    /// Proof of `sdot`. A block that uses it starts with `.arch_extension dotprod`.
    NeonDot, "dotprod", dot
);
#[cfg(feature = "f16")]
extension!(
    /// Proof of arithmetic on vectors of f16.
    NeonF16, "fp16", f16
);
