//! The asm of an [`Epilogue`].

use crate::cpu::Portable;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};

/// `neon_asm!` for a block that contains `epilogue!`. It adds the flags' bit numbers as `const` operands.
macro_rules! epilogue_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::api::epilogue::EpilogueOp;
        neon_asm!(
            $($block)*
            SCALE = const EpilogueOp::Scale as u32,
            RESIDUAL = const EpilogueOp::Residual as u32,
            LOWER = const EpilogueOp::Lower as u32,
            UPPER = const EpilogueOp::Upper as u32,
            GATE = const EpilogueOp::Gate as u32,
            ADJUST = const EpilogueOp::Scale.mask() | EpilogueOp::Residual.mask(),
        )
    }};
}

/// The instructions of the epilogue that the operands `flags` and `constants` describe.
///
/// The kernel supplies `scale` and `residual`, since only it knows where their operands are. Each bracket
/// of `accumulators` pairs the number of each with that of a spare register, and the instructions for
/// one bracket are interleaved. It overwrites v0 to v3, the spares and the condition flags, and uses the
/// labels 71 to 74.
macro_rules! epilogue {
    (
        $T:ident,
        scale: [$($scale:expr),+ $(,)?],
        residual: [$($residual:expr),+ $(,)?],
        accumulators: $([$($acc:literal: $spare:literal),+])+ $(,)?
    ) => {
        concat!(
            "tst {flags:w}, #{ADJUST}\n",
            "b.eq 74f\n",
            "tbz {flags:w}, #{SCALE}, 73f\n",
            $($scale, "\n",)+
            "tbz {flags:w}, #{RESIDUAL}, 74f\n",
            "73:\n",
            $($residual, "\n",)+
            "74:\n",
            "tbz {flags:w}, #{LOWER}, 71f\n",
            "ldp q0, q1, [{constants}]\n",
            $(each!($T, "fmax", [$($acc),+], concat!("v0", arrangement!($T))),)+
            "tbz {flags:w}, #{UPPER}, 72f\n",
            $(each!($T, "fmin", [$($acc),+], concat!("v1", arrangement!($T))),)+
            "71:\n",
            "tbz {flags:w}, #{GATE}, 72f\n",
            "ld1 {{v0.4s-v3.4s}}, [{constants}]\n",
            $(
                $("fmul v", $spare, arrangement!($T), ", v", $acc, arrangement!($T), ", v2", arrangement!($T), "\n",)+
                each!($T, "fadd", [$($spare),+], concat!("v3", arrangement!($T))),
                each!($T, "fmax", [$($spare),+], concat!("v0", arrangement!($T))),
                each!($T, "fmin", [$($spare),+], concat!("v1", arrangement!($T))),
                each!($T, "fmul", [$($acc: $spare),+]),
            )+
            "72:",
        )
    };
}

/// One instruction in place on each listed register. The last operand is shared, or follows each register.
macro_rules! each {
    ($T:ident, $op:literal, [$($to:literal),+], $with:expr) => {
        concat!($($op, " v", $to, arrangement!($T), ", v", $to, arrangement!($T), ", ", $with, "\n",)+)
    };
    ($T:ident, $op:literal, [$($to:literal: $with:literal),+]) => {
        concat!($($op, " v", $to, arrangement!($T), ", v", $to, arrangement!($T), ", v", $with, arrangement!($T), "\n",)+)
    };
}

macro_rules! epilogue_kernel {
    ($Token:ty, $T:ident) => {
        impl EpilogueKernel<$T> for $Token {
            fn apply_epilogue(self, outputs: &mut [$T], epilogue: &Epilogue<'_, $T>) {
                let rest = epilogue_4_vectors(self, outputs, epilogue)..outputs.len();
                if !rest.is_empty() {
                    Portable.apply_epilogue(&mut outputs[rest.clone()], &epilogue.block(0..1, rest));
                }
            }
        }

        /// Applies the epilogue to four vectors at a time, and returns how many outputs it did.
        ///
        /// v16-v19 outputs, v4-v7 residual, v20 scale, v21 shift.
        fn epilogue_4_vectors(_: $Token, outputs: &mut [$T], epilogue: &Epilogue<'_, $T>) -> usize {
            const TILE: usize = 64 / size_of::<$T>();
            let tiles = outputs.len() / TILE;
            if tiles == 0 {
                return 0;
            }
            assert!(epilogue.residual(0).is_none_or(|residual| residual.len() == outputs.len()));
            let scale_shift = epilogue.scale_shift(0).unwrap_or_default();
            // SAFETY: the outputs hold `tiles` tiles, and so does the residual when its flag is set.
            unsafe {
                epilogue_asm!(
                    arch_extension!($T),
                    concat!("ld2r {{v20", arrangement!($T), ", v21", arrangement!($T), "}}, [{scale_shift}]"),
                    "2:",
                    "ld1 {{v16.4s-v19.4s}}, [{outputs}]",
                    epilogue!(
                        $T,
                        scale: [
                            each!($T, "fmul", [16: 20, 17: 20, 18: 20, 19: 20]),
                            each!($T, "fadd", [16: 21, 17: 21, 18: 21, 19: 21]),
                        ],
                        residual: [
                            "ld1 {{v4.4s-v7.4s}}, [{residual}], #64",
                            each!($T, "fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                        ],
                        accumulators: [16: 4, 17: 5, 18: 6, 19: 7],
                    ),
                    "st1 {{v16.4s-v19.4s}}, [{outputs}], #64",
                    "subs {tiles}, {tiles}, #1",
                    "b.ne 2b",
                    outputs = inout(reg) outputs.as_mut_ptr() => _,
                    residual = inout(reg) epilogue.residual_ptr(0) => _,
                    tiles = inout(reg) tiles => _,
                    scale_shift = in(reg) scale_shift.as_ptr(),
                    constants = in(reg) epilogue.constants(),
                    flags = in(reg) epilogue.flags(),
                );
            }
            tiles * TILE
        }
    };
}

epilogue_kernel!(crate::cpu::Neon, f32);

#[cfg(feature = "f16")]
mod f16 {
    use half::f16;

    use super::*;
    epilogue_kernel!(crate::cpu::NeonF16, f16);
}
