//! The loops of `pooling3x3s2p1_*` and `pooling3x3s2p0_*`: tile 1x4 in order `(c0 + c1) + c2`, then
//! single outputs.
//!
//! q0-q2 twelve floats of the top row, then columns 0-11; q8-q13 the rows below; q3-q6 shifted
//! columns; d2 what a single output is multiplied or divided by; q14 its mask; q15 the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN};

/// Reduces the columns in q0-q2 to four outputs in q0.
macro_rules! across {
    (max) => {
        concat!(
            "vext.32 q3, q0, q1, #1\n",
            "vext.32 q4, q1, q2, #1\n",
            "vpmax.f32 d0, d0, d1\n", // columns 01, 23
            "vpmax.f32 d2, d2, d3\n", // 45, 67
            "vpmax.f32 d6, d6, d7\n", // 12, 34
            "vpmax.f32 d8, d8, d9\n", // 56, 78
            "vmax.f32 d0, d0, d6\n",
            "vmax.f32 d1, d2, d8",
        )
    };
    (add) => {
        concat!(
            "vext.32 q3, q0, q1, #1\n",
            "vext.32 q5, q0, q1, #3\n",
            "vext.32 q4, q0, q1, #2\n",
            "vext.32 q6, q1, q2, #1\n",
            "vadd.f32 q0, q0, q3\n",
            "vadd.f32 q1, q1, q5\n",
            "vadd.f32 q0, q0, q4\n", // windows from columns 0-3
            "vadd.f32 q1, q1, q6\n", // from columns 3-6
            "vmov.f32 s1, s2\n",
            "vmov.f32 s2, s5\n",
            "vmov.f32 s3, s7\n",
            "vmul.f32 q0, q0, q15",
        )
    };
}

/// Drops the fourth float that a single output loads into `$q`, whose upper half is `$high`.
/// Without registers, it prepares q14 for that.
macro_rules! mask {
    // Columns 0, 1, 2, 2.
    (repeat) => {
        ""
    };
    (repeat, $q:literal, $high:literal) => {
        concat!("vdup.32 ", $high, ", ", $high, "[0]")
    };
    // Order `(0 + c0) + (c1 + c2)`.
    (shift) => {
        "vmov.i32 q14, #0"
    };
    (shift, $q:literal, $high:literal) => {
        concat!("vext.32 ", $q, ", q14, ", $q, ", #3")
    };
    // Order `(c0 + c1) + (c2 + 0)`.
    (clear) => {
        "vmov.i64 d28, #0xffffffff"
    };
    (clear, $q:literal, $high:literal) => {
        concat!("vand ", $high, ", ", $high, ", d28")
    };
}

/// A loop over `$rows` rows. Each `$row` below the top has columns 0-3 in `$a`, whose upper half is
/// `$high`, 4-7 in `$b` and the rest in `$c`; the top row has the rest in `$ninth`. A single output
/// of an average ends with the instruction `$last` by the band's `$by`.
macro_rules! body {
    (
        $name:ident, $op:ident, $mask:ident, $last:literal $by:ident, $rows:literal, $ninth:literal
        $(, $row:ident: $a:literal $high:literal $b:literal $c:literal)*
    ) => {
        pub(super) fn $name(band: Band<'_>) {
            let (columns, scale, by) = (band.output.columns(), band.scale(), band.$by());
            let walk = Walk { stride: 2, tile: [1, 1], span: SPAN };
            for ([top, $($row),*], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers every output; the last window's loads span six floats.
                unsafe {
                    neon_asm!(
                        if_average!($op, "vdup.32 q15, {scale}"),
                        "lsrs {left}, {columns}, #2",
                        "beq 3f",
                        "2:",
                        "vld1.32 {{q0, q1}}, [{top}]!",
                        $(concat!("vld1.32 {{", $a, ", ", $b, "}}, [{", stringify!($row), "}]!"),)*
                        concat!("vld1.32 {{", $ninth, "}}, [{top}]"),
                        $(concat!("vld1.32 {{", $c, "}}, [{", stringify!($row), "}]"),)*
                        $(
                            op!($op, "q0, q0, ", $a),
                            op!($op, "q1, q1, ", $b),
                            op!($op, $ninth, ", ", $ninth, ", ", $c),
                        )*
                        across!($op),
                        "subs {left}, {left}, #1",
                        "vst1.32 {{q0}}, [{out}]!",
                        "bne 2b",
                        "3:",
                        "ands {left}, {columns}, #3",
                        "beq 5f",
                        mask!($mask),
                        if_average!($op, "vdup.32 d2, {by}"),
                        "4:",
                        "vld1.32 {{q0}}, [{top}], {step}",
                        $(concat!("vld1.32 {{", $a, "}}, [{", stringify!($row), "}], {step}"),)*
                        mask!($mask, "q0", "d1"),
                        $(mask!($mask, $a, $high),)*
                        $(op!($op, "q0, q0, ", $a),)*
                        pairwise!($op, "d0, d0, d1"),
                        pairwise!($op, "d0, d0, d0"),
                        if_average!($op, $last),
                        "subs {left}, {left}, #1",
                        "vst1.32 {{d0[0]}}, [{out}]!",
                        "bne 4b",
                        "5:",
                        top = inout(reg) top => _,
                        $($row = inout(reg) $row => _,)*
                        step = in(reg) 8usize,
                        out = inout(reg) out => _,
                        columns = in(reg) columns,
                        left = out(reg) _,
                        scale = in(reg) scale,
                        by = in(reg) by,
                    );
                }
            }
        }
    };
}

// `pooling3x3s2p1_max`.
body!(p1_max_1, max, repeat, "" scale, 1, "q2");
body!(p1_max_2, max, repeat, "" scale, 2, "q2", second: "q8" "d17" "q9" "q10");
body!(
    p1_max_3, max, repeat, "" scale, 3, "q2",
    second: "q8" "d17" "q9" "q10", third: "q11" "d23" "q12" "q13"
);

// `pooling3x3s2p1_ave`.
body!(p1_average_1, add, shift, "vmul.f32 d0, d0, d2" scale, 1, "q2");
body!(p1_average_2, add, shift, "vmul.f32 d0, d0, d2" scale, 2, "q2", second: "q8" "d17" "q9" "q10");
body!(
    p1_average_3, add, shift, "vmul.f32 d0, d0, d2" scale, 3, "q2",
    second: "q8" "d17" "q9" "q10", third: "q11" "d23" "q12" "q13"
);

// `pooling3x3s2p0_max`.
body!(p0_max_2, max, repeat, "" scale, 2, "d4", second: "q8" "d17" "q9" "d20");
body!(
    p0_max_3, max, repeat, "" scale, 3, "d4",
    second: "q8" "d17" "q9" "d20", third: "q11" "d23" "q12" "d26"
);

// `pooling3x3s2p0_ave`, as its intrinsics have it: its asm is never compiled.
body!(p0_average_2, add, clear, "vmul.f32 d0, d0, d2" scale, 2, "q2", second: "q8" "d17" "q9" "q10");
body!(
    p0_average_3, add, clear, "vdiv.f32 s0, s0, s4" divisor, 3, "q2",
    second: "q8" "d17" "q9" "q10", third: "q11" "d23" "q12" "q13"
);
