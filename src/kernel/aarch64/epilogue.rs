//! The asm of an [`Epilogue`](crate::kernel::contract::epilogue::Epilogue).

/// `neon_asm!` for a block that ends its sums with `epilogue!`. It adds each step's bit.
macro_rules! finishing_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::contract::epilogue::Step;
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

/// The text of the steps that the operands `flags` and `constants` describe.
///
/// `scale` and `residual` are the kernel's own text for those steps, since only it knows where their
/// operands lie. Each bracket of `sums` lists `sum: spare` register numbers, whose steps are
/// interleaved. It overwrites v0 to v3, the spares and the condition flags, and takes the labels 71 to 74.
/// Within `halves!` it is the text for f16.
macro_rules! epilogue {
    (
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
            $(each!("fmax", [$($sum),+], concat!("v0", form!(vector))),)+
            "tbz {flags:w}, #{UPPER}, 72f\n",
            $(each!("fmin", [$($sum),+], concat!("v1", form!(vector))),)+
            "71:\n",
            "tbz {flags:w}, #{GATE}, 72f\n",
            "ld1 {{v0.4s-v3.4s}}, [{constants}]\n",
            $(
                $("fmul v", $spare, form!(vector), ", v", $sum, form!(vector), ", v2", form!(vector), "\n",)+
                each!("fadd", [$($spare),+], concat!("v3", form!(vector))),
                each!("fmax", [$($spare),+], concat!("v0", form!(vector))),
                each!("fmin", [$($spare),+], concat!("v1", form!(vector))),
                each!("fmul", [$($sum: $spare),+]),
            )+
            "72:",
        )
    };
}

/// The text of one operation in place on each listed register, with a shared operand or its own.
macro_rules! each {
    ($op:literal, [$($to:literal),+], $with:expr) => {
        concat!($($op, " v", $to, form!(vector), ", v", $to, form!(vector), ", ", $with, "\n",)+)
    };
    ($op:literal, [$($to:literal: $with:literal),+]) => {
        concat!($($op, " v", $to, form!(vector), ", v", $to, form!(vector), ", v", $with, form!(vector), "\n",)+)
    };
}
