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
            let found = Extensions { dot: has!("dotprod"), f16: has!("fp16"), i8mm: has!("i8mm") };
            Extensions::from_std(found, cfg!(windows))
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
            const I8MM: u8 = 8;
            let mut bits = FOUND.load(Relaxed);
            if bits == 0 {
                let words = [libc::AT_HWCAP, libc::AT_HWCAP2].map(hwcap);
                let Extensions { dot, f16, i8mm } = Extensions::from_hwcap(words, soc_name().as_ref());
                bits = ASKED | (u8::from(dot) * DOT) | (u8::from(f16) * F16) | (u8::from(i8mm) * I8MM);
                FOUND.store(bits, Relaxed);
            }
            Extensions { dot: bits & DOT != 0, f16: bits & F16 != 0, i8mm: bits & I8MM != 0 }
        }
        _ => { Extensions { dot: false, f16: false, i8mm: false } }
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
extension!(
    /// Proof of `smmla`. A block that uses it starts with `.arch_extension i8mm`.
    NeonI8mm, "i8mm", i8mm
);
#[cfg(feature = "f16")]
extension!(
    /// Proof of arithmetic on vectors of f16.
    NeonF16, "fp16", f16
);
