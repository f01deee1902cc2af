//! The loops of `pooling3x3s1p1_max` and `pooling3x3s1p1_ave`: tile 1x4, order `(c0 + c1) + c2`.
//!
//! q0 and d2 six floats of the top row, then columns 0-5; q8, d18 and q10, d22 the rows below; q2
//! and q3 the columns from 1 and from 2; q15 the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN};

/// Reduces the columns in q0, q2 and q3 to four outputs in q0.
macro_rules! across {
    (max) => {
        concat!(
            "vpmax.f32 d0, d0, d1\n", // columns 01, 23
            "vpmax.f32 d4, d4, d5\n", // 12, 34
            "vpmax.f32 d6, d6, d7\n", // 23, 45
            "vmax.f32 d0, d0, d4\n",  // outputs 0, 2
            "vmax.f32 d1, d4, d6\n",  // 1, 3
            "vtrn.32 d0, d1",
        )
    };
    (add) => {
        concat!("vadd.f32 q0, q0, q2\n", "vadd.f32 q0, q0, q3\n", "vmul.f32 q0, q0, q15")
    };
}

macro_rules! body {
    ($name:ident, $op:ident, $rows:literal $(, $row:ident: $q:literal $d:literal)*) => {
        pub(super) fn $name(band: Band<'_>) {
            let (tiles, scale) = (band.output.columns() / 4, band.scale());
            let walk = Walk { stride: 1, tile: [1, 4], span: SPAN };
            for ([top, $($row),*], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers every tile, and a tile loads only its own windows.
                unsafe {
                    neon_asm!(
                        if_average!($op, "vdup.32 q15, {scale}"),
                        "2:",
                        "vld1.32 {{q0}}, [{top}]!",
                        $(concat!("vld1.32 {{q", $q, "}}, [{", stringify!($row), "}]!"),)*
                        "vld1.32 {{d2}}, [{top}]",
                        $(concat!("vld1.32 {{d", $d, "}}, [{", stringify!($row), "}]"),)*
                        $(
                            op!($op, "q0, q0, q", $q),
                            op!($op, "d2, d2, d", $d),
                        )*
                        "vext.32 q2, q0, q1, #1",
                        "vext.32 q3, q0, q1, #2",
                        across!($op),
                        "subs {tiles}, {tiles}, #1",
                        "vst1.32 {{q0}}, [{out}]!",
                        "bne 2b",
                        top = inout(reg) top => _,
                        $($row = inout(reg) $row => _,)*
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
body!(max_2, max, 2, second: 8 18);
body!(max_3, max, 3, second: 8 18, third: 10 22);
body!(average_1, add, 1);
body!(average_2, add, 2, second: 8 18);
body!(average_3, add, 3, second: 8 18, third: 10 22);
