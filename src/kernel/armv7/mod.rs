//! NEON kernels for armv7, in instructions that are valid as ARM and as Thumb-2.

/// `asm!` that turns NEON on for its text and declares every vector register clobbered. It names
/// the d registers because stable Rust accepts a q register here and then ignores it, which corrupts
/// the caller's floats. The operands end with a comma; at most eleven fit in every profile.
macro_rules! neon_asm {
    ($($block:tt)*) => {{
        #[cfg(feature = "__trace")]
        {
            fn marker() {}
            $crate::kernel::trace::record(marker);
        }
        core::arch::asm!(
            ".fpu neon",
            $($block)*
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _, out("d10") _, out("d11") _,
            out("d12") _, out("d13") _, out("d14") _, out("d15") _, out("d16") _, out("d17") _,
            out("d18") _, out("d19") _, out("d20") _, out("d21") _, out("d22") _, out("d23") _,
            out("d24") _, out("d25") _, out("d26") _, out("d27") _, out("d28") _, out("d29") _,
            out("d30") _, out("d31") _,
            options(nostack),
        );
        // Otherwise the object file is marked as needing NEON. The assembler cannot restore its
        // FPU, so this names the one that armv7 targets start with.
        core::arch::asm!(".fpu vfpv3", options(nomem, nostack, preserves_flags));
    }};
}

#[macro_use]
mod epilogue;
#[macro_use]
mod interleave;
#[macro_use]
mod quantized;
#[macro_use]
mod ways;

mod common;
mod dense;
mod depthwise;
mod int8;
mod pool;
mod turn;
mod winograd;

use super::Isa;

/// Proof of NEON, which some armv7 CPUs lack.
#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Isa for Neon {
    const NAME: &'static str = "armv7";

    fn detect() -> Option<Self> {
        cfg_if::cfg_if! {
            if #[cfg(any(target_os = "linux", target_os = "android"))] {
                const AT_HWCAP: libc::c_ulong = 16;
                const HWCAP_NEON: libc::c_ulong = 1 << 12;
                // SAFETY: `getauxval` takes any key and only reads the process's auxiliary vector.
                let capabilities = unsafe { libc::getauxval(AT_HWCAP) };
                (capabilities & HWCAP_NEON != 0).then_some(Self(()))
            } else {
                // Elsewhere this module exists only with the `assume-neon` feature.
                Some(Self(()))
            }
        }
    }
}
