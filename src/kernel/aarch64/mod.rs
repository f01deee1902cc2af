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

/// The text of the activation that the operands `flags` and `constants` of a `Steps` describe.
///
/// Each bracket lists `sum: spare` pairs of register numbers, whose steps are interleaved. It
/// overwrites v0 to v3 and the spares, and takes the labels 71 and 72.
macro_rules! activate {
    ($([$($sum:literal: $spare:literal),+])+) => {
        concat!(
            "tbz {flags:w}, #2, 71f\n",
            "ldp q0, q1, [{constants}]\n",
            $($("fmax v", $sum, ".4s, v", $sum, ".4s, v0.4s\n",)+)+
            "tbz {flags:w}, #3, 72f\n",
            $($("fmin v", $sum, ".4s, v", $sum, ".4s, v1.4s\n",)+)+
            "71:\n",
            "tbz {flags:w}, #4, 72f\n",
            "ld1 {{v0.4s-v3.4s}}, [{constants}]\n",
            $(
                $("fmul v", $spare, ".4s, v", $sum, ".4s, v2.4s\n",)+
                $("fadd v", $spare, ".4s, v", $spare, ".4s, v3.4s\n",)+
                $("fmax v", $spare, ".4s, v", $spare, ".4s, v0.4s\n",)+
                $("fmin v", $spare, ".4s, v", $spare, ".4s, v1.4s\n",)+
                $("fmul v", $sum, ".4s, v", $sum, ".4s, v", $spare, ".4s\n",)+
            )+
            "72:",
        )
    };
}

mod common;
mod dense;
mod depthwise;
mod pool;
mod winograd;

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
