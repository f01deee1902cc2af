//! The asm of an [`Epilogue`](crate::kernel::api::epilogue::Epilogue).

use crate::cpu::Portable;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::neon::floats::{Floats, lanes};
use crate::numeric::element::Real;

/// `neon_asm!` for a block that ends its sums with `epilogue!`. It adds each step's bit.
macro_rules! epilogue_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::api::epilogue::Step;
        neon_asm!(
            $($block)*
            SCALE = const Step::Scale as u32,
            RESIDUAL = const Step::Residual as u32,
            LOWER = const Step::Lower as u32,
            UPPER = const Step::Upper as u32,
            GATE = const Step::Gate as u32,
            ADJUST = const Step::Scale.mask() | Step::Residual.mask(),
        )
    }};
}

/// The text of the epilogue that the operands `flags` and `constants` describe, for `f32` or `f16`.
///
/// `scale` and `residual` are the kernel's own text for those steps, since only it knows where their
/// operands lie. Each bracket of `sums` lists `sum: spare` register numbers, whose steps are
/// interleaved. It overwrites v0 to v3, the spares and the condition flags, and takes the labels 71 to 74.
macro_rules! epilogue {
    (
        $T:ident,
        scale: [$($scale:expr),+ $(,)?],
        residual: [$($residual:expr),+ $(,)?],
        sums: $([$($sum:literal: $spare:literal),+])+ $(,)?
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
            $(each!($T, "fmax", [$($sum),+], concat!("v0", arrangement!($T))),)+
            "tbz {flags:w}, #{UPPER}, 72f\n",
            $(each!($T, "fmin", [$($sum),+], concat!("v1", arrangement!($T))),)+
            "71:\n",
            "tbz {flags:w}, #{GATE}, 72f\n",
            "ld1 {{v0.4s-v3.4s}}, [{constants}]\n",
            $(
                $("fmul v", $spare, arrangement!($T), ", v", $sum, arrangement!($T), ", v2", arrangement!($T), "\n",)+
                each!($T, "fadd", [$($spare),+], concat!("v3", arrangement!($T))),
                each!($T, "fmax", [$($spare),+], concat!("v0", arrangement!($T))),
                each!($T, "fmin", [$($spare),+], concat!("v1", arrangement!($T))),
                each!($T, "fmul", [$($sum: $spare),+]),
            )+
            "72:",
        )
    };
}

/// The text of one operation in place on each listed register, with a shared operand or its own.
macro_rules! each {
    ($T:ident, $op:literal, [$($to:literal),+], $with:expr) => {
        concat!($($op, " v", $to, arrangement!($T), ", v", $to, arrangement!($T), ", ", $with, "\n",)+)
    };
    ($T:ident, $op:literal, [$($to:literal: $with:literal),+]) => {
        concat!($($op, " v", $to, arrangement!($T), ", v", $to, arrangement!($T), ", v", $with, arrangement!($T), "\n",)+)
    };
}

impl<T: Real, K: Floats<Float = T> + GatherKernel<T>> EpilogueKernel<T> for K {
    fn apply_epilogue(self, sums: &mut [T], epilogue: &Epilogue<'_, T>) {
        let rest = epilogue_4_vectors(sums, epilogue)..sums.len();
        if !rest.is_empty() {
            Portable.apply_epilogue(&mut sums[rest.clone()], &epilogue.block(0..1, rest));
        }
    }
}

/// Finishes the sums four vectors at a time, and returns how many it did.
///
/// v16-v19 sums, v4-v7 residual, v20 scale, v21 shift.
fn epilogue_4_vectors<T: Real>(sums: &mut [T], epilogue: &Epilogue<'_, T>) -> usize {
    let tiles = sums.len() / (4 * lanes::<T>());
    if tiles == 0 {
        return 0;
    }
    assert!(epilogue.residual(0).is_none_or(|residual| residual.len() == sums.len()));
    let scale_shift = epilogue.pair(0).unwrap_or_default();
    // SAFETY: the sums hold `tiles` tiles, and so does the residual when its flag is set.
    unsafe {
        by_float!(
            T,
            epilogue_asm!(
                form!(extension),
                concat!("ld2r {{v20", form!(vector), ", v21", form!(vector), "}}, [{scale_shift}]"),
                "2:",
                "ld1 {{v16.4s-v19.4s}}, [{sums}]",
                epilogue!(
                    form,
                    scale: [
                        each!(form, "fmul", [16, 17, 18, 19], concat!("v20", form!(vector))),
                        each!(form, "fadd", [16, 17, 18, 19], concat!("v21", form!(vector))),
                    ],
                    residual: [
                        "ld1 {{v4.4s-v7.4s}}, [{residual}], #64",
                        each!(form, "fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                    ],
                    sums: [16: 4, 17: 5, 18: 6, 19: 7],
                ),
                "st1 {{v16.4s-v19.4s}}, [{sums}], #64",
                "subs {tiles}, {tiles}, #1",
                "b.ne 2b",
                sums = inout(reg) sums.as_mut_ptr() => _,
                residual = inout(reg) epilogue.residual_ptr(0) => _,
                tiles = inout(reg) tiles => _,
                scale_shift = in(reg) scale_shift.as_ptr(),
                constants = in(reg) epilogue.constants(),
                flags = in(reg) epilogue.flags(),
            )
        );
    }
    tiles * 4 * lanes::<T>()
}
