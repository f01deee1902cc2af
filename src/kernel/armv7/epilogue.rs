//! The asm of an [`Epilogue`](crate::kernel::api::epilogue::Epilogue).

use crate::cpu::{Neon, Portable};
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};

/// `neon_asm!` for a block that ends its sums with `epilogue!`. It adds each step's mask.
macro_rules! epilogue_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::api::epilogue::Step;
        neon_asm!(
            $($block)*
            SCALE = const Step::Scale.mask(),
            RESIDUAL = const Step::Residual.mask(),
            LOWER = const Step::Lower.mask(),
            UPPER = const Step::Upper.mask(),
            GATE = const Step::Gate.mask(),
            ADJUST = const Step::Scale.mask() | Step::Residual.mask(),
        )
    }};
}

/// The text of the steps that the operands `flags` and `constants` describe.
///
/// `scale` and `residual` are the kernel's own text for those steps, since only it knows where their
/// operands lie. Each bracket of `sums` lists `sum: spare` register numbers, whose steps are
/// interleaved. It overwrites q0 to q3, the spares and the condition flags, and takes the labels 71 to 74.
macro_rules! epilogue {
    (
        scale: [$($scale:expr),+ $(,)?],
        residual: [$($residual:expr),+ $(,)?],
        sums: $([$($sum:literal: $spare:literal),+])+ $(,)?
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
            $(each!("vmax", [$($sum),+], "q0"),)+
            "tst {flags}, #{UPPER}\n",
            "beq 72f\n",
            $(each!("vmin", [$($sum),+], "q1"),)+
            "71:\n",
            "tst {flags}, #{GATE}\n",
            "beq 72f\n",
            "vldm {constants}, {{d0-d7}}\n",
            $(
                $("vmul.f32 q", $spare, ", q", $sum, ", q2\n",)+
                each!("vadd", [$($spare),+], "q3"),
                each!("vmax", [$($spare),+], "q0"),
                each!("vmin", [$($spare),+], "q1"),
                each!("vmul", [$($sum: $spare),+]),
            )+
            "72:",
        )
    };
}

/// The text of one operation in place on each listed q register, with a shared operand or its own.
macro_rules! each {
    ($op:literal, [$($to:literal),+], $with:literal) => {
        concat!($($op, ".f32 q", $to, ", q", $to, ", ", $with, "\n",)+)
    };
    ($op:literal, [$($to:literal: $with:literal),+]) => {
        concat!($($op, ".f32 q", $to, ", q", $to, ", q", $with, "\n",)+)
    };
}

impl EpilogueKernel for Neon {
    fn apply_epilogue(self, sums: &mut [f32], epilogue: &Epilogue<'_>) {
        let rest = epilogue_4_vectors(sums, epilogue)..sums.len();
        if !rest.is_empty() {
            Portable.apply_epilogue(&mut sums[rest.clone()], &epilogue.block(0..1, rest));
        }
    }
}

/// Finishes the sums 16 at a time, and returns how many it did.
///
/// q8-q11 sums, q4-q7 residual, q12 scale, q13 shift.
fn epilogue_4_vectors(sums: &mut [f32], epilogue: &Epilogue<'_>) -> usize {
    let tiles = sums.len() / 16;
    if tiles == 0 {
        return 0;
    }
    assert!(epilogue.residual(0).is_none_or(|residual| residual.len() == sums.len()));
    let scale_shift = epilogue.pair(0).unwrap_or_default();
    // SAFETY: the sums hold `tiles` tiles, and so does the residual when its flag is set.
    unsafe {
        epilogue_asm!(
            "vld1.32 {{d24[], d25[]}}, [{scale_shift}]!",
            "vld1.32 {{d26[], d27[]}}, [{scale_shift}]",
            "2:",
            "vldm {sums}, {{d16-d23}}",
            epilogue!(
                scale: [
                    each!("vmul", [8, 9, 10, 11], "q12"),
                    each!("vadd", [8, 9, 10, 11], "q13"),
                ],
                residual: [
                    "vldm {residual}!, {{d8-d15}}",
                    each!("vadd", [8: 4, 9: 5, 10: 6, 11: 7]),
                ],
                sums: [8: 4, 9: 5, 10: 6, 11: 7],
            ),
            "vstm {sums}!, {{d16-d23}}",
            "subs {tiles}, {tiles}, #1",
            "bne 2b",
            sums = inout(reg) sums.as_mut_ptr() => _,
            residual = inout(reg) epilogue.residual_ptr(0) => _,
            tiles = inout(reg) tiles => _,
            scale_shift = inout(reg) scale_shift.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
        );
    }
    tiles * 16
}
