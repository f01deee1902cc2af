//! The asm of an [`Epilogue`].

use crate::cpu::{Neon, Portable};
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};

/// `neon_asm!` for a block that contains `epilogue!`. It adds the flags' masks as `const` operands.
macro_rules! epilogue_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::api::epilogue::EpilogueOp;
        neon_asm!(
            $($block)*
            SCALE = const EpilogueOp::Scale.mask(),
            RESIDUAL = const EpilogueOp::Residual.mask(),
            LOWER = const EpilogueOp::Lower.mask(),
            UPPER = const EpilogueOp::Upper.mask(),
            GATE = const EpilogueOp::Gate.mask(),
            ADJUST = const EpilogueOp::Scale.mask() | EpilogueOp::Residual.mask(),
        )
    }};
}

/// The instructions of the epilogue that the operands `flags` and `constants` describe.
///
/// The kernel supplies `scale` and `residual`, since only it knows where their operands are. Each bracket
/// of `accumulators` pairs the number of each with that of a spare register, and the instructions for
/// one bracket are interleaved. It overwrites q0 to q3, the spares and the condition flags, and uses the
/// labels 71 to 74.
macro_rules! epilogue {
    (
        scale: [$($scale:expr),+ $(,)?],
        residual: [$($residual:expr),+ $(,)?],
        accumulators: $([$($acc:literal: $spare:literal),+])+ $(,)?
    ) => {
        concat!(
            "tst {flags}, #{ADJUST}\n",
            "beq 74f\n",
            "tst {flags}, #{SCALE}\n",
            "beq 73f\n",
            $($scale, "\n",)+
            "tst {flags}, #{RESIDUAL}\n",
            "beq 74f\n",
            "73:\n",
            $($residual, "\n",)+
            "74:\n",
            "tst {flags}, #{LOWER}\n",
            "beq 71f\n",
            "vld1.32 {{d0-d3}}, [{constants}]\n",
            $(each!("vmax", [$($acc),+], "q0"),)+
            "tst {flags}, #{UPPER}\n",
            "beq 72f\n",
            $(each!("vmin", [$($acc),+], "q1"),)+
            "71:\n",
            "tst {flags}, #{GATE}\n",
            "beq 72f\n",
            "vldm {constants}, {{d0-d7}}\n",
            $(
                $("vmul.f32 q", $spare, ", q", $acc, ", q2\n",)+
                each!("vadd", [$($spare),+], "q3"),
                each!("vmax", [$($spare),+], "q0"),
                each!("vmin", [$($spare),+], "q1"),
                each!("vmul", [$($acc: $spare),+]),
            )+
            "72:",
        )
    };
}

/// One instruction in place on each listed register. The last operand is shared, or follows each register.
macro_rules! each {
    ($op:literal, [$($to:literal),+], $with:literal) => {
        concat!($($op, ".f32 q", $to, ", q", $to, ", ", $with, "\n",)+)
    };
    ($op:literal, [$($to:literal: $with:literal),+]) => {
        concat!($($op, ".f32 q", $to, ", q", $to, ", q", $with, "\n",)+)
    };
}

impl EpilogueKernel for Neon {
    fn apply_epilogue(self, outputs: &mut [f32], epilogue: &Epilogue<'_>) {
        let rest = epilogue_4_vectors(self, outputs, epilogue)..outputs.len();
        if !rest.is_empty() {
            Portable.apply_epilogue(&mut outputs[rest.clone()], &epilogue.block(0..1, rest));
        }
    }
}

/// Applies the epilogue to four vectors at a time, and returns how many outputs it did.
///
/// q8-q11 outputs, q4-q7 residual, q12 scale, q13 shift.
fn epilogue_4_vectors(_: Neon, outputs: &mut [f32], epilogue: &Epilogue<'_>) -> usize {
    let tiles = outputs.len() / 16;
    if tiles == 0 {
        return 0;
    }
    assert!(epilogue.residual(0).is_none_or(|residual| residual.len() == outputs.len()));
    let scale_shift = epilogue.scale_shift(0).unwrap_or_default();
    // SAFETY: the outputs hold `tiles` tiles, and so does the residual when its flag is set.
    unsafe {
        epilogue_asm!(
            "vld1.32 {{d24[], d25[]}}, [{scale_shift}]!",
            "vld1.32 {{d26[], d27[]}}, [{scale_shift}]",
            "2:",
            "vldm {outputs}, {{d16-d23}}",
            epilogue!(
                scale: [
                    each!("vmul", [8, 9, 10, 11], "q12"),
                    each!("vadd", [8, 9, 10, 11], "q13"),
                ],
                residual: [
                    "vldm {residual}!, {{d8-d15}}",
                    each!("vadd", [8: 4, 9: 5, 10: 6, 11: 7]),
                ],
                accumulators: [8: 4, 9: 5, 10: 6, 11: 7],
            ),
            "vstm {outputs}!, {{d16-d23}}",
            "subs {tiles}, {tiles}, #1",
            "bne 2b",
            outputs = inout(reg) outputs.as_mut_ptr() => _,
            residual = inout(reg) epilogue.residual_ptr(0) => _,
            tiles = inout(reg) tiles => _,
            scale_shift = inout(reg) scale_shift.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
        );
    }
    tiles * 16
}
