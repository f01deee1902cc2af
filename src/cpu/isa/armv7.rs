//! The token of armv7.

use super::Isa;

/// Proof of NEON, which some armv7 CPUs lack.
#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Isa for Neon {
    const NAME: &'static str = "armv7";

    fn detect() -> Option<Self> {
        cfg_select! {
            any(target_os = "linux", target_os = "android") => {
                const AT_HWCAP: libc::c_ulong = 16;
                const HWCAP_NEON: libc::c_ulong = 1 << 12;
                // SAFETY: `getauxval` takes any key and only reads the process's auxiliary vector.
                let capabilities = unsafe { libc::getauxval(AT_HWCAP) };
                (capabilities & HWCAP_NEON != 0).then_some(Self(()))
            }
            // Elsewhere this module exists only with the `assume-neon` feature.
            _ => Some(Self(())),
        }
    }
}
