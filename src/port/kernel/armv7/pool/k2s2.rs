//! The loops of `pooling2x2s2_max` and `pooling2x2s2_ave`: tile 1x4, order `c0 + c1`.
//!
//! q0-q1 eight floats of the top row, then the columns; q2-q3 the bottom row; q15 the scale.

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
                        if_average!($op, "vdup.32 q15, {scale}"),
                        "2:",
                        "vld1.32 {{q0, q1}}, [{top}]!",
                        $(
                            concat!("vld1.32 {{q2, q3}}, [{", stringify!($lower), "}]!"),
                            op!($op, "q0, q0, q2"),
                            op!($op, "q1, q1, q3"),
                        )?
                        pairwise!($op, "d0, d0, d1"),
                        pairwise!($op, "d1, d2, d3"),
                        if_average!($op, "vmul.f32 q0, q0, q15"),
                        "vst1.32 {{q0}}, [{out}]!",
                        "subs {tiles}, {tiles}, #1",
                        "bne 2b",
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
