//! The tokens of what only some aarch64 CPUs have.

use super::Neon;
use crate::kernel::Isa;

/// Declares the token of the target feature `$feature`, which Linux reports as bit `$bit`.
macro_rules! extension {
    ($(#[$meta:meta])* $name:ident, $feature:tt, $bit:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name(());

        impl Isa for $name {
            const NAME: &'static str = Neon::NAME;

            #[inline]
            fn detect() -> Option<Self> {
                let found = cfg_select! {
                    feature = "std" => std::arch::is_aarch64_feature_detected!($feature),
                    any(target_os = "linux", target_os = "android") => {
                        // SAFETY: `getauxval` takes any key and only reads the auxiliary vector.
                        (unsafe { libc::getauxval(libc::AT_HWCAP) }) >> $bit & 1 == 1
                    }
                    _ => cfg!(target_feature = $feature),
                };
                found.then_some(Self(()))
            }
        }

        impl From<$name> for Neon {
            #[inline]
            fn from(_: $name) -> Self {
                Self(())
            }
        }
    };
}

extension!(
    /// Proof of `sdot`. A block that uses it starts with `.arch_extension dotprod`.
    NeonDot, "dotprod", 20
);
#[cfg(feature = "f16")]
extension!(
    /// Proof of arithmetic on vectors of f16.
    NeonHalf, "fp16", 10
);
