//! Adding the sums of a run to their totals.

use half::f16;

use crate::kernel::MatrixMut;
use crate::layer::weights::PANEL;

/// What a pass does with four sums and their totals, by way of v0-v7. Of just two passes, the first
/// can `keep` its f16 for the second to `add`.
#[rustfmt::skip]
macro_rules! join {
    // All of them, as the bits of `pass` say: first, last, twice. Any pass but the last leaves for label 9.
    (pass $([$($four:tt)+])+) => { lines!(
        "cmp {pass:w}, #3",
        "b.eq 59f",
        "tbz {pass:w}, #2, 52f",
        "tbz {pass:w}, #0, 51f",
        $(join!(keep [$($four)+]),)+
        "b 9f",
        "51:",
        $(join!(add [$($four)+]),)+
        "b 59f",
        "52:",
        "tbz {pass:w}, #0, 53f",
        $(join!(first [$($four)+]),)+
        "b 9f",
        "53:",
        "tbnz {pass:w}, #1, 54f",
        $(join!(middle [$($four)+]),)+
        "b 9f",
        "54:",
        $(join!(last [$($four)+]),)+
        "59:",
    ) };
    (zero [$a:tt $b:tt $c:tt $d:tt]) => { concat!(
        "movi v", $a, ".2d, #0\n", "prfm pstl1keep, [{t0}]\n",
        "movi v", $b, ".2d, #0\n", "prfm pstl1keep, [{t0}, #64]\n",
        "movi v", $c, ".2d, #0\n", "add {t0}, {t0}, #128\n",
        "movi v", $d, ".2d, #0",
    ) };
    (keep [$a:tt $b:tt $c:tt $d:tt]) => {
        concat!("st1 {{v", $a, ".8h-v", $d, ".8h}}, [{totals}], #64")
    };
    (add [$a:tt $b:tt $c:tt $d:tt]) => {
        concat!("ld1 {{v0.8h-v3.8h}}, [{totals}], #64\n", each!(form, "fadd", [$a: 0, $b: 1, $c: 2, $d: 3]))
    };
    (first [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(widen $a $b into 0 1 2 3), join!(widen $c $d into 4 5 6 7),
        "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
        "st1 {{v4.4s-v7.4s}}, [{totals}], #64",
    ) };
    (middle [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(total $a $b, ""), "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
        join!(total $c $d, ""), "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
    ) };
    (last [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(total $a $b, ", #64"), join!(narrow $a $b),
        join!(total $c $d, ", #64"), join!(narrow $c $d),
    ) };
    (widen $a:tt $b:tt into $w:tt $x:tt $y:tt $z:tt) => { concat!(
        "fcvtl v", $w, ".4s, v", $a, ".4h\n", "fcvtl v", $x, ".4s, v", $b, ".4h\n",
        "fcvtl2 v", $y, ".4s, v", $a, ".8h\n", "fcvtl2 v", $z, ".4s, v", $b, ".8h",
    ) };
    (total $a:tt $b:tt, $step:literal) => { lines!(
        concat!("ld1 {{v4.4s-v7.4s}}, [{totals}]", $step),
        join!(widen $a $b into 0 1 2 3),
        "fadd v0.4s, v4.4s, v0.4s", "fadd v1.4s, v5.4s, v1.4s",
        "fadd v2.4s, v6.4s, v2.4s", "fadd v3.4s, v7.4s, v3.4s",
    ) };
    (narrow $a:tt $b:tt) => { concat!(
        "fcvtn v", $a, ".4h, v0.4s\n", "fcvtn v", $b, ".4h, v1.4s\n",
        "fcvtn2 v", $a, ".8h, v2.4s\n", "fcvtn2 v", $b, ".8h, v3.4s",
    ) };
}

/// The same for one pixel, a panel at a time.
#[inline]
pub(super) fn panels(sums: &mut [f16], totals: MatrixMut<'_, f32>, first: bool) {
    assert!(totals.rows() > 0 && totals.columns() == PANEL && sums.len() / PANEL >= totals.rows());
    // SAFETY: by the check each row of totals has its panel of sums.
    unsafe {
        neon_asm!(
            "2:",
            "ldr q0, [{sums}]",
            "fcvtl v2.4s, v0.4h",
            "fcvtl2 v3.4s, v0.8h",
            "cbnz {first:w}, 3f",
            "ldp q4, q5, [{totals}]",
            "fadd v2.4s, v4.4s, v2.4s",
            "fadd v3.4s, v5.4s, v3.4s",
            "fcvtn v0.4h, v2.4s",
            "fcvtn2 v0.8h, v3.4s",
            "3:",
            "st1 {{v2.4s, v3.4s}}, [{totals}], {pitch}",
            "str q0, [{sums}], #16",
            "subs {rows}, {rows}, #1",
            "b.ne 2b",
            sums = inout(reg) sums.as_mut_ptr() => _,
            totals = inout(reg) totals.row_ptr(0) => _,
            pitch = in(reg) totals.pitch_bytes(),
            rows = inout(reg) totals.rows() => _,
            first = in(reg) u32::from(first),
        );
    }
}
