//! The asm of an [`Epilogue`](crate::kernel::contract::epilogue::Epilogue).

/// `neon_asm!` for a block that ends its sums with `epilogue!`. It adds each step's mask.
macro_rules! finishing_asm {
    ($($block:tt)*) => {{
        use $crate::kernel::contract::epilogue::Step;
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
