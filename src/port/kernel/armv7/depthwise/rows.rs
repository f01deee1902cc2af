//! The intrinsic loops of `DepthwiseConv3x3s1p1` and `DepthwiseConvAddBNRelu3x3s1p1`.
//!
//! Tile 1x1x4: the rounded products row by row, then the bias, and in the second function scale,
//! shift and ReLU.
//!
//! d0-d5 the `RowFilter`; q3 the bias, q4 the shift, q5 zero; q6 the sums; q8-q10 four floats of
//! each input row, q11-q13 the next four; q7, q14 and q15 a row moved on by one or two.

use crate::port::kernel::contract::depthwise::{Band, RowFilter};

/// The text that sums two or three input rows into q6.
macro_rules! sum {
    (2) => {
        concat!(
            "vext.32 q14, q8, q11, #1\n",
            "vext.32 q15, q8, q11, #2\n",
            "vext.32 q7, q9, q12, #1\n",
            "vmul.f32 q6, q8, d0[0]\n",
            "vmla.f32 q6, q14, d0[1]\n",
            "vext.32 q14, q9, q12, #2\n",
            "vmla.f32 q6, q15, d1[0]\n",
            "vmla.f32 q6, q9, d1[1]\n",
            "vmla.f32 q6, q7, d2[0]\n",
            "vmla.f32 q6, q14, d2[1]\n",
        )
    };
    (3) => {
        concat!(
            sum!(2),
            "vext.32 q15, q10, q13, #1\n",
            "vext.32 q7, q10, q13, #2\n",
            "vmla.f32 q6, q10, d3[0]\n",
            "vmla.f32 q6, q15, d3[1]\n",
            "vmla.f32 q6, q7, d4[0]\n",
        )
    };
}

/// The text of one tile, which leaves its results in q7. With the operand `$relu` it has the batch
/// norm's steps.
macro_rules! tile {
    ($depth:tt) => {
        concat!(sum!($depth), "vadd.f32 q7, q6, q3")
    };
    ($depth:tt, $relu:ident) => {
        concat!(
            sum!($depth),
            "vadd.f32 q6, q6, q3\n",
            "vmov q7, q4\n",
            "vmla.f32 q7, q6, d5[0]\n",
            concat!("cmp {", stringify!($relu), "}, #0\n"),
            "beq 6f\n",
            "vmax.f32 q7, q7, q5\n",
            "6:",
        )
    };
}

/// A loop over a band with `$depth` input rows under each output. Each input row is given as its
/// index, its pointer, the q registers of its current and its next four floats, and the halves of
/// the latter.
macro_rules! band {
    (
        $(#[$doc:meta])*
        $name:ident($($relu:ident)?), $depth:tt,
        [$($index:literal $row:ident $now:literal $next:literal $halves:literal),+]
    ) => {
        $(#[$doc])*
        pub(super) fn $name(band: Band<'_>, filter: &RowFilter $(, $relu: bool)?) {
            band.check($depth);
            let Band { input, output } = band;
            // SAFETY: the check covers, in every row, the whole tiles and one vector after them,
            // and the row's last float. The filter is `repr(C)`.
            unsafe {
                neon_asm!(
                    // `left` starts as the filter, to spare a register.
                    "vldm {left}, {{d0-d5}}",
                    "vdup.32 q3, d4[1]",
                    "vdup.32 q4, d5[1]",
                    "vmov.i32 q5, #0",
                    "2:",
                    $(concat!("vld1.32 {{q", $now, "}}, [{", stringify!($row), "}]!"),)+
                    // From here it is the columns to go, less three.
                    "subs {left}, {columns}, #3",
                    "ble 4f",
                    "3:",
                    $(concat!("vld1.32 {{q", $next, "}}, [{", stringify!($row), "}]!"),)+
                    tile!($depth $(, $relu)?),
                    "vst1.32 {{q7}}, [{output}]!",
                    $(concat!("vmov q", $now, ", q", $next),)+
                    "subs {left}, {left}, #4",
                    "bgt 3b",
                    // Up to three columns remain. The row's last float stands for the next four.
                    "4:",
                    $(
                        concat!("add {", stringify!($row), "}, {", stringify!($row), "}, {left}, lsl #2"),
                        concat!("vld1.32 {{", $halves, "}}, [{", stringify!($row), "}], {input_gap}"),
                    )+
                    tile!($depth $(, $relu)?),
                    "adds {left}, {left}, #2",
                    "blt 5f",
                    "vst1.32 {{d14[0]}}, [{output}]!",
                    "beq 5f",
                    "vst1.32 {{d14[1]}}, [{output}]!",
                    "cmp {left}, #1",
                    "beq 5f",
                    "vst1.32 {{d15[0]}}, [{output}]!",
                    "5:",
                    "add {output}, {output}, {output_gap}",
                    "subs {rows}, {rows}, #1",
                    "bne 2b",
                    left = inout(reg) filter => _,
                    $($row = inout(reg) input.row_ptr($index) => _,)+
                    $($relu = in(reg) u32::from($relu),)?
                    output = inout(reg) output.row_ptr(0) => _,
                    rows = inout(reg) output.rows() => _,
                    columns = in(reg) output.columns(),
                    input_gap = in(reg) input.pitch_bytes().wrapping_sub(4 * output.columns() + 4),
                    output_gap = in(reg) output.pitch_bytes().wrapping_sub(4 * output.columns()),
                );
            }
        }
    };
}

band!(
    /// The top or the bottom row of `DepthwiseConv3x3s1p1`.
    outer(), 2, [0 row0 8 11 "d22[], d23[]", 1 row1 9 12 "d24[], d25[]"]
);
band!(
    /// The other rows of `DepthwiseConv3x3s1p1`.
    inner(), 3,
    [0 row0 8 11 "d22[], d23[]", 1 row1 9 12 "d24[], d25[]", 2 row2 10 13 "d26[], d27[]"]
);
band!(
    /// The top or the bottom row of `DepthwiseConvAddBNRelu3x3s1p1`.
    outer_bn_relu(relu), 2, [0 row0 8 11 "d22[], d23[]", 1 row1 9 12 "d24[], d25[]"]
);
band!(
    /// The other rows of `DepthwiseConvAddBNRelu3x3s1p1`.
    inner_bn_relu(relu), 3,
    [0 row0 8 11 "d22[], d23[]", 1 row1 9 12 "d24[], d25[]", 2 row2 10 13 "d26[], d27[]"]
);
