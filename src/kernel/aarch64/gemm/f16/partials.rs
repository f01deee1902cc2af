//! Adding a pass in f16 to the partial sums in f32.

use half::f16;

use crate::kernel::MatrixMut;

/// Joins each bracket of four accumulators to its partial sums at `partials`, by way of v0-v7. The bits
/// `FIRST_PASS`, `LAST_PASS` and `TWO_PASSES` of `pass` say how. The last pass gets the whole sums in
/// its accumulators, and any other leaves for label 9. It takes the labels 51 to 59.
#[rustfmt::skip]
macro_rules! join_partials {
    ($([$a:tt $b:tt $c:tt $d:tt])+) => { lines!(
        "cmp {pass:w}, #(1 << {FIRST_PASS}) | (1 << {LAST_PASS})",
        "b.eq 59f",
        "tbz {pass:w}, #{TWO_PASSES}, 52f",
        "tbz {pass:w}, #{FIRST_PASS}, 51f",
        // The first of two passes stores f16, which the second adds.
        $(concat!("st1 {{v", $a, ".8h-v", $d, ".8h}}, [{partials}], #64"),)+
        "b 9f",
        "51:",
        $("ld1 {{v0.8h-v3.8h}}, [{partials}], #64", each!(f16, "fadd", [$a: 0, $b: 1, $c: 2, $d: 3]),)+
        "b 59f",
        "52:",
        "tbz {pass:w}, #{FIRST_PASS}, 53f",
        // The first of more passes.
        $(
            widen_two!($a $b into 0 1 2 3), widen_two!($c $d into 4 5 6 7),
            "st1 {{v0.4s-v3.4s}}, [{partials}], #64",
            "st1 {{v4.4s-v7.4s}}, [{partials}], #64",
        )+
        "b 9f",
        "53:",
        "tbnz {pass:w}, #{LAST_PASS}, 54f",
        // A pass in the middle.
        $(
            "ld1 {{v4.4s-v7.4s}}, [{partials}]", widen_two!($a $b into 0 1 2 3), add_partials!(),
            "st1 {{v0.4s-v3.4s}}, [{partials}], #64",
            "ld1 {{v4.4s-v7.4s}}, [{partials}]", widen_two!($c $d into 0 1 2 3), add_partials!(),
            "st1 {{v0.4s-v3.4s}}, [{partials}], #64",
        )+
        "b 9f",
        "54:",
        $(
            "ld1 {{v4.4s-v7.4s}}, [{partials}], #64", widen_two!($a $b into 0 1 2 3), add_partials!(), narrow_two!($a $b),
            "ld1 {{v4.4s-v7.4s}}, [{partials}], #64", widen_two!($c $d into 0 1 2 3), add_partials!(), narrow_two!($c $d),
        )+
        "59:",
    ) };
}

#[rustfmt::skip]
macro_rules! widen_two {
    ($a:tt $b:tt into $w:tt $x:tt $y:tt $z:tt) => { concat!(
        "fcvtl v", $w, ".4s, v", $a, ".4h\n", "fcvtl v", $x, ".4s, v", $b, ".4h\n",
        "fcvtl2 v", $y, ".4s, v", $a, ".8h\n", "fcvtl2 v", $z, ".4s, v", $b, ".8h",
    ) };
}

#[rustfmt::skip]
macro_rules! add_partials {
    () => { concat!(
        "fadd v0.4s, v4.4s, v0.4s\n", "fadd v1.4s, v5.4s, v1.4s\n",
        "fadd v2.4s, v6.4s, v2.4s\n", "fadd v3.4s, v7.4s, v3.4s",
    ) };
}

/// Rounds v0-v3 to two vectors of f16.
#[rustfmt::skip]
macro_rules! narrow_two {
    ($a:tt $b:tt) => { concat!(
        "fcvtn v", $a, ".4h, v0.4s\n", "fcvtn v", $b, ".4h, v1.4s\n",
        "fcvtn2 v", $a, ".8h, v2.4s\n", "fcvtn2 v", $b, ".8h, v3.4s",
    ) };
}

/// `join_partials!` after a GEMV, a panel at a time. These conversions need no extension.
#[inline]
pub(super) fn join(accumulators: &mut [f16], partials: MatrixMut<'_, f32>, first: bool) {
    assert!(
        partials.rows() > 0 && partials.columns() == 8 && accumulators.len() / 8 >= partials.rows()
    );
    // SAFETY: by the check each row of partials has its panel of accumulators.
    unsafe {
        neon_asm!(
            "2:",
            "ldr q0, [{accumulators}]",
            "fcvtl v2.4s, v0.4h",
            "fcvtl2 v3.4s, v0.8h",
            "cbnz {first:w}, 3f",
            "ldp q4, q5, [{partials}]",
            "fadd v2.4s, v4.4s, v2.4s",
            "fadd v3.4s, v5.4s, v3.4s",
            "fcvtn v0.4h, v2.4s",
            "fcvtn2 v0.8h, v3.4s",
            "3:",
            "st1 {{v2.4s, v3.4s}}, [{partials}], {pitch}",
            "str q0, [{accumulators}], #16",
            "subs {rows}, {rows}, #1",
            "b.ne 2b",
            accumulators = inout(reg) accumulators.as_mut_ptr() => _,
            partials = inout(reg) partials.row_ptr(0) => _,
            pitch = in(reg) partials.pitch_bytes(),
            rows = inout(reg) partials.rows() => _,
            first = in(reg) u32::from(first),
        );
    }
}
