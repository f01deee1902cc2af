//! The loops of `pooling3x3s2p1_*` and `pooling3x3s2p0_*`, which are the same here: tile 1x4 in
//! order `(c0 + c1) + c2`, then single outputs in order `(c0 + c1) + (c2 + 0)`.
//!
//! v0-v2 twelve floats of the top row, then columns 0-11; v16-v21 the rows below; v3-v6 shifted
//! columns; v29 what a single output is multiplied or divided by; v30 padding; v31 the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN};

/// Reduces the columns in v0-v2 to four outputs, and stores them.
macro_rules! across {
    (max) => {
        concat!(
            "ext v3.16b, v0.16b, v1.16b, #4\n",
            "ext v4.16b, v1.16b, v2.16b, #4\n",
            "fmaxp v0.4s, v0.4s, v0.4s\n", // columns 01, 23
            "fmaxp v3.4s, v3.4s, v3.4s\n", // 12, 34
            "fmaxp v1.4s, v1.4s, v1.4s\n", // 45, 67
            "fmaxp v4.4s, v4.4s, v4.4s\n", // 56, 78
            "fmax v0.2s, v0.2s, v3.2s\n",
            "fmax v1.2s, v1.2s, v4.2s\n",
            "stp d0, d1, [{out}], #16",
        )
    };
    (add) => {
        concat!(
            "ext v3.16b, v0.16b, v1.16b, #4\n",
            "ext v4.16b, v0.16b, v1.16b, #8\n",
            "ext v5.16b, v0.16b, v1.16b, #12\n",
            "ext v6.16b, v1.16b, v2.16b, #4\n",
            "fadd v0.4s, v0.4s, v3.4s\n",
            "fadd v0.4s, v0.4s, v4.4s\n", // windows from columns 0-3
            "fadd v1.4s, v5.4s, v1.4s\n",
            "fadd v1.4s, v1.4s, v6.4s\n", // from columns 3-6
            "mov v0.s[1], v0.s[2]\n",
            "mov v0.s[2], v1.s[1]\n",
            "mov v0.s[3], v1.s[3]\n",
            "fmul v0.4s, v0.4s, v31.4s\n",
            "str q0, [{out}], #16",
        )
    };
}

/// A loop over `$rows` rows. Each `$row` below the top goes to the registers `$a` to `$c`. A single
/// output of an average ends with the instruction `$last` by the band's `$by`.
macro_rules! body {
    (
        $name:ident, $op:ident, $last:literal $by:ident, $rows:literal
        $(, $row:ident: $a:literal $b:literal $c:literal)*
    ) => {
        pub(super) fn $name(band: Band<'_>) {
            let (columns, scale, by) = (band.output.columns(), band.scale(), band.$by());
            let walk = Walk { stride: 2, tile: [1, 1], span: SPAN };
            for ([top, $($row),*], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers every output; the last window's loads span six floats.
                unsafe {
                    neon_asm!(
                        if_average!($op, "dup v31.4s, {scale:w}"),
                        "cbz {tiles}, 3f",
                        "2:",
                        "ld1 {{v0.4s-v2.4s}}, [{top}], {step}",
                        $(concat!(
                            "ld1 {{v", $a, ".4s-v", $c, ".4s}}, [{", stringify!($row), "}], {step}"
                        ),)*
                        $(
                            op!($op, "v0.4s, v0.4s, v", $a, ".4s"),
                            op!($op, "v1.4s, v1.4s, v", $b, ".4s"),
                            op!($op, "v2.4s, v2.4s, v", $c, ".4s"),
                        )*
                        across!($op),
                        "subs {tiles}, {tiles}, #1",
                        "b.ne 2b",
                        "3:",
                        "cbz {singles}, 5f",
                        identity!($op, 30),
                        if_average!($op, "fmov s29, {by:w}"),
                        "4:",
                        "ldr q0, [{top}], #8",
                        $(concat!("ldr q", $a, ", [{", stringify!($row), "}], #8"),)*
                        "mov v0.s[3], v30.s[0]",
                        $(concat!("mov v", $a, ".s[3], v30.s[0]"),)*
                        $(op!($op, "v0.4s, v0.4s, v", $a, ".4s"),)*
                        pairwise!($op, "v0.4s, v0.4s, v0.4s"),
                        pairwise!($op, "s0, v0.2s"),
                        if_average!($op, $last, " s0, s0, s29"),
                        "str s0, [{out}], #4",
                        "subs {singles}, {singles}, #1",
                        "b.ne 4b",
                        "5:",
                        top = inout(reg) top => _,
                        $($row = inout(reg) $row => _,)*
                        step = in(reg) 32usize,
                        out = inout(reg) out => _,
                        tiles = inout(reg) columns / 4 => _,
                        singles = inout(reg) columns % 4 => _,
                        scale = in(reg) scale,
                        by = in(reg) by,
                    );
                }
            }
        }
    };
}

body!(max_1, max, "" scale, 1);
body!(max_2, max, "" scale, 2, second: 16 17 18);
body!(max_3, max, "" scale, 3, second: 16 17 18, third: 19 20 21);
body!(average_1, add, "fdiv" divisor, 1);
body!(average_2, add, "fmul" scale, 2, second: 16 17 18);
body!(average_3, add, "fdiv" divisor, 3, second: 16 17 18, third: 19 20 21);
