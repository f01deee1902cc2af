//! The loops of `pooling3x3s1p1_max` and `pooling3x3s1p1_ave`: tile 1x4, order `(c0 + c1) + c2`.
//!
//! v0-v1 eight floats of the top row, then columns 0-7; v4-v7 the rows below; v2 and v3 the columns
//! from 1 and from 2; v31 the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN};

/// Reduces the columns in v0, v2 and v3 to four outputs in v0.
macro_rules! across {
    (max) => {
        concat!(
            "fmaxp v0.4s, v0.4s, v0.4s\n", // columns 01, 23
            "fmaxp v2.4s, v2.4s, v2.4s\n", // 12, 34
            "fmaxp v3.4s, v3.4s, v3.4s\n", // 23, 45
            "fmax v0.2s, v0.2s, v2.2s\n",  // outputs 0, 2
            "fmax v2.2s, v2.2s, v3.2s\n",  // 1, 3
            "zip1 v0.4s, v0.4s, v2.4s",
        )
    };
    (add) => {
        concat!(
            "fadd v0.4s, v0.4s, v2.4s\n",
            "fadd v0.4s, v0.4s, v3.4s\n",
            "fmul v0.4s, v0.4s, v31.4s",
        )
    };
}

macro_rules! body {
    ($name:ident, $op:ident, $rows:literal $(, $row:ident: $a:literal $b:literal)*) => {
        pub(super) fn $name(band: Band<'_>) {
            let (tiles, scale) = (band.output.columns() / 4, band.scale());
            let walk = Walk { stride: 1, tile: [1, 4], span: SPAN };
            for ([top, $($row),*], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers every tile; the last window's loads span five floats.
                unsafe {
                    neon_asm!(
                        if_average!($op, "dup v31.4s, {scale:w}"),
                        "2:",
                        "ld1 {{v0.4s, v1.4s}}, [{top}], {step}",
                        $(concat!(
                            "ld1 {{v", $a, ".4s, v", $b, ".4s}}, [{", stringify!($row), "}], {step}"
                        ),)*
                        $(
                            op!($op, "v0.4s, v0.4s, v", $a, ".4s"),
                            op!($op, "v1.4s, v1.4s, v", $b, ".4s"),
                        )*
                        "ext v2.16b, v0.16b, v1.16b, #4",
                        "ext v3.16b, v0.16b, v1.16b, #8",
                        across!($op),
                        "str q0, [{out}], #16",
                        "subs {tiles}, {tiles}, #1",
                        "b.ne 2b",
                        top = inout(reg) top => _,
                        $($row = inout(reg) $row => _,)*
                        step = in(reg) 16usize,
                        out = inout(reg) out => _,
                        tiles = inout(reg) tiles => _,
                        scale = in(reg) scale,
                    );
                }
            }
        }
    };
}

body!(max_1, max, 1);
body!(max_2, max, 2, second: 4 5);
body!(max_3, max, 3, second: 4 5, third: 6 7);
body!(average_1, add, 1);
body!(average_2, add, 2, second: 4 5);
body!(average_3, add, 3, second: 4 5, third: 6 7);
