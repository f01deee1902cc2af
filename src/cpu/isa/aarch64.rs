//! The tokens of aarch64.

use super::Isa;

/// The token of NEON, which this target always has.
#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Isa for Neon {
    const NAME: &'static str = "aarch64";

    fn detect() -> Option<Self> {
        Some(Self(()))
    }
}

impl Neon {
    /// The token, which needs no detection.
    pub const BASELINE: Self = Self(());

    /// The identity of the core that this thread is on, where the system lets a program ask.
    pub(in crate::cpu) fn midr() -> Option<u32> {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        {
            const HWCAP_CPUID: libc::c_ulong = 1 << 11;
            // SAFETY: `getauxval` takes any key and only reads the process's auxiliary vector.
            if unsafe { libc::getauxval(libc::AT_HWCAP) } & HWCAP_CPUID != 0 {
                let midr: u64;
                // SAFETY: with that capability the kernel answers for the register.
                unsafe {
                    core::arch::asm!("mrs {}, midr_el1", out(reg) midr, options(nomem, nostack));
                }
                return Some(midr as u32);
            }
        }
        None
    }
}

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
    NeonF16, "fp16", 10
);
