//! NEON kernels for aarch64.

/// `asm!` that declares every vector register clobbered, so that no block can forget one.
/// The operands end with a comma.
macro_rules! neon_asm {
    ($($block:tt)*) => {{
        #[cfg(feature = "__trace")]
        {
            fn marker() {}
            $crate::kernel::trace::record(marker);
        }
        core::arch::asm!(
            $($block)*
            out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v4") _, out("v5") _,
            out("v6") _, out("v7") _, out("v8") _, out("v9") _, out("v10") _, out("v11") _,
            out("v12") _, out("v13") _, out("v14") _, out("v15") _, out("v16") _, out("v17") _,
            out("v18") _, out("v19") _, out("v20") _, out("v21") _, out("v22") _, out("v23") _,
            out("v24") _, out("v25") _, out("v26") _, out("v27") _, out("v28") _, out("v29") _,
            out("v30") _, out("v31") _,
            options(nostack),
        )
    }};
}

#[macro_use]
mod forms;
#[macro_use]
mod epilogue;
#[macro_use]
mod gather;
#[macro_use]
mod interleave;
#[macro_use]
mod quantized;
#[macro_use]
mod ways;

mod common;
mod dense;
mod depthwise;
pub(super) mod elementwise;
mod extensions;
#[cfg(feature = "f16")]
mod f16;
mod int8;
mod pool;
mod turn;
mod winograd;

pub(crate) use extensions::NeonDot;
#[cfg(feature = "f16")]
pub(crate) use extensions::NeonHalf;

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
    /// The identity of the core that this thread is on, where the system lets a program ask.
    pub(super) fn midr() -> Option<u32> {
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
