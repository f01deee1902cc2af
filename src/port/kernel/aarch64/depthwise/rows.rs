//! The intrinsic loops of `DepthwiseConv3x3s1p1` and `DepthwiseConvAddBNRelu3x3s1p1`.
//!
//! Tile 1x1x4: the rounded products row by row, then the bias, and in the second function scale,
//! shift and ReLU. Nothing is fused.
//!
//! v0-v2 the `RowFilter`; v3 the bias, v4 the shift, v5 zero; v6 the sums, v7 a product; v16-v18
//! four floats of each input row, v20-v22 the next four, v24-v29 the row moved on by one and two.

use crate::port::kernel::contract::depthwise::{Band, RowFilter};

/// The text that sums two or three input rows into v6.
macro_rules! sum {
    (2) => {
        concat!(
            "ext v24.16b, v16.16b, v20.16b, #4\n",
            "ext v25.16b, v16.16b, v20.16b, #8\n",
            "ext v26.16b, v17.16b, v21.16b, #4\n",
            "ext v27.16b, v17.16b, v21.16b, #8\n",
            "fmul v6.4s, v16.4s, v0.s[0]\n",
            "fmul v7.4s, v24.4s, v0.s[1]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v25.4s, v0.s[2]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v17.4s, v0.s[3]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v26.4s, v1.s[0]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v27.4s, v1.s[1]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
        )
    };
    (3) => {
        concat!(
            "ext v28.16b, v18.16b, v22.16b, #4\n",
            "ext v29.16b, v18.16b, v22.16b, #8\n",
            sum!(2),
            "fmul v7.4s, v18.4s, v1.s[2]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v28.4s, v1.s[3]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
            "fmul v7.4s, v29.4s, v2.s[0]\n",
            "fadd v6.4s, v6.4s, v7.4s\n",
        )
    };
}

/// The text of one tile, up to its store. With the operand `$relu` it has the batch norm's steps.
macro_rules! tile {
    ($depth:tt $(, $relu:ident)?) => {
        concat!(
            sum!($depth),
            "fadd v6.4s, v6.4s, v3.4s\n",
            $(
                "fmul v6.4s, v6.4s, v2.s[2]\n",
                "fadd v6.4s, v4.4s, v6.4s\n",
                "cbz {", stringify!($relu), ":w}, 6f\n",
                "fmax v6.4s, v6.4s, v5.4s\n",
                "6:",
            )?
        )
    };
}

/// A loop over a band with `$depth` input rows under each output. Each input row is given as its
/// index, its pointer, and the registers of its current and its next four floats.
macro_rules! band {
    (
        $(#[$doc:meta])*
        $name:ident($($relu:ident)?), $depth:tt,
        [$($index:literal $row:ident $now:literal $next:literal),+]
    ) => {
        $(#[$doc])*
        pub(super) fn $name(band: Band<'_>, filter: &RowFilter $(, $relu: bool)?) {
            band.check($depth);
            let Band { input, output } = band;
            // SAFETY: the check covers, in every row, the whole tiles and one vector after them,
            // and the row's last float. The filter is `repr(C)`.
            unsafe {
                neon_asm!(
                    "ld1 {{v0.4s-v2.4s}}, [{filter}]",
                    "dup v3.4s, v2.s[1]",
                    "dup v4.4s, v2.s[3]",
                    "movi v5.4s, #0",
                    "2:",
                    $(concat!("ldr q", $now, ", [{", stringify!($row), "}], #16"),)+
                    // `left` is the columns to go, less three.
                    "subs {left}, {columns}, #3",
                    "b.le 4f",
                    "3:",
                    $(concat!("ldr q", $next, ", [{", stringify!($row), "}], #16"),)+
                    tile!($depth $(, $relu)?),
                    "str q6, [{output}], #16",
                    $(concat!("mov v", $now, ".16b, v", $next, ".16b"),)+
                    "subs {left}, {left}, #4",
                    "b.gt 3b",
                    // Up to three columns remain. The row's last float stands for the next four.
                    "4:",
                    $(
                        concat!("add {", stringify!($row), "}, {", stringify!($row), "}, {left}, lsl #2"),
                        concat!("ld1r {{v", $next, ".4s}}, [{", stringify!($row), "}], {input_gap}"),
                    )+
                    tile!($depth $(, $relu)?),
                    "adds {left}, {left}, #2",
                    "b.lt 5f",
                    "str s6, [{output}], #4",
                    "b.eq 5f",
                    "st1 {{v6.s}}[1], [{output}], #4",
                    "tbz {left}, #1, 5f",
                    "st1 {{v6.s}}[2], [{output}], #4",
                    "5:",
                    "add {output}, {output}, {output_gap}",
                    "subs {rows}, {rows}, #1",
                    "b.ne 2b",
                    filter = in(reg) filter,
                    $($row = inout(reg) input.row_ptr($index) => _,)+
                    $($relu = in(reg) u32::from($relu),)?
                    output = inout(reg) output.row_ptr(0) => _,
                    rows = inout(reg) output.rows() => _,
                    columns = in(reg) output.columns(),
                    input_gap = in(reg) input.pitch_bytes().wrapping_sub(4 * output.columns() + 4),
                    output_gap = in(reg) output.pitch_bytes().wrapping_sub(4 * output.columns()),
                    left = out(reg) _,
                );
            }
        }
    };
}

band!(
    /// The top or the bottom row of `DepthwiseConv3x3s1p1`.
    outer(), 2, [0 row0 16 20, 1 row1 17 21]
);
band!(
    /// The other rows of `DepthwiseConv3x3s1p1`.
    inner(), 3, [0 row0 16 20, 1 row1 17 21, 2 row2 18 22]
);
band!(
    /// The top or the bottom row of `DepthwiseConvAddBNRelu3x3s1p1`.
    outer_bn_relu(relu), 2, [0 row0 16 20, 1 row1 17 21]
);
band!(
    /// The other rows of `DepthwiseConvAddBNRelu3x3s1p1`.
    inner_bn_relu(relu), 3, [0 row0 16 20, 1 row1 17 21, 2 row2 18 22]
);
