//! The loops of `pooling2x2s2_max` and `pooling2x2s2_ave`: tile 1x4, order `c0 + c1`.
//!
//! v0-v1 eight floats of the top row, then the columns; v2-v3 the bottom row; v31 the scale.

use crate::port::kernel::contract::pool::Band;
use crate::port::kernel::contract::pool::walk::Walk;

macro_rules! body {
    ($name:ident, $op:ident, $rows:literal $(, $lower:ident)?) => {
        pub(super) fn $name(band: Band<'_>) {
            let (tiles, scale) = (band.output.columns() / 4, band.scale());
            let walk = Walk { stride: 2, tile: [1, 4], span: 2 };
            for ([top, $($lower)?], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers eight floats of each row and four outputs for every tile.
                unsafe {
                    neon_asm!(
                        if_average!($op, "dup v31.4s, {scale:w}"),
                        "2:",
                        "ldp q0, q1, [{top}], #32",
                        $(
                            concat!("ldp q2, q3, [{", stringify!($lower), "}], #32"),
                            op!($op, "v0.4s, v0.4s, v2.4s"),
                            op!($op, "v1.4s, v1.4s, v3.4s"),
                        )?
                        pairwise!($op, "v0.4s, v0.4s, v1.4s"),
                        if_average!($op, "fmul v0.4s, v0.4s, v31.4s"),
                        "str q0, [{out}], #16",
                        "subs {tiles}, {tiles}, #1",
                        "b.ne 2b",
                        top = inout(reg) top => _,
                        $($lower = inout(reg) $lower => _,)?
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
body!(max_2, max, 2, bottom);
body!(average_1, add, 1);
body!(average_2, add, 2, bottom);
