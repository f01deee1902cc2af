//! 3x3 in tiles of 4 rows by 8 columns, and 5x5 in tiles of 2 by 8, on the input in place.
//!
//! Each input row is loaded once, and added to every accumulator whose window holds it.
//!
//! | | 3x3 | 5x5 |
//! |---|---|---|
//! | weights | d0-d4 | d0-d7, where the last two rows of the kernel replace the first two |
//! | masks to the left, to the right | d5, q3 | d8 and d9, q6 and q7 |
//! | inputs | q4-q7 | q12-q15 |
//! | accumulators, two to a row | q8-q15 | q8-q11 |

use core::mem::offset_of;

use crate::kernel::api::depthwise::Direct;
use crate::kernel::tiling::depthwise::direct::{Border, Channel, PADDING_ROW, Tile, for_each_tile};

/// Defines kernels that differ only in their horizontal stride. `accs` has a bracket for each output
/// row: its two accumulators, and two spares for the epilogue. `rows` has each input row's place in the
/// tile, its number, the accumulators that it feeds, and any weights to load before it.
macro_rules! dw_kernels {
    ($($name:ident: $stride:tt),+; size: $size:tt, height: $height:tt, accs: $accs:tt, rows: $rows:tt,) => {$(
        pub(super) fn $name(problem: Direct<'_>) {
            dw_direct!(problem, size: $size, stride: $stride, height: $height, accs: $accs, rows: $rows)
        }
    )+};
}

/// Runs the problem in tiles. The block is compiled with and without `{MASKED}`.
macro_rules! dw_direct {
    (
        $problem:ident, size: $size:tt, stride: [$y:tt, $x:tt], height: $height:tt,
        accs: [$([$a:tt $b:tt: $c:tt $d:tt])+], rows: [$($place:ident $row:tt $feeds:tt $($weights:literal)?,)+]
    ) => {{
        /// # Safety
        ///
        /// The tile comes from `for_each_tile` with these sizes.
        #[inline(always)]
        unsafe fn tile<const MASKED: bool>(tile: Tile<'_>) {
            // SAFETY: the block touches only what the `Tile` promises. A prefetch cannot fault.
            unsafe {
                epilogue_asm!(
                    "/* 3x3 leaves out {SECOND_MASK} {FOURTH_MASK}. */",
                    dw_start!($size),
                    $($($weights,)? dw_seek!($place $row), dw_row!($size $x dw_first_load!($place), $feeds),)+
                    "pld [{filter}, #256]",
                    dw_epilogue!(
                        scale_shift: "ldr {at}, [{channel}, #{SCALE_SHIFT}]",
                        residual: "ldr {at}, [{channel}, #{RESIDUALS}]\nadd {at}, {at}, {output}",
                        step: ", {out_pitch}",
                        accs: $([$a $b: $c $d])+
                    ),
                    $(
                        "pld [{output}, {out_pitch}, lsl #{LOG2_OUTPUT_ROWS}]",
                        concat!("vst1.32 {{q", $a, ", q", $b, "}}, [{output}], {out_pitch}"),
                    )+
                    input = inout(reg) tile.input => _,
                    pitch = in(reg) tile.pitch,
                    step = in(reg) if $x == 1 { 4 } else { 32 },
                    filter = inout(reg) tile.filter => _,
                    channel = in(reg) tile.channel,
                    constants = in(reg) tile.border,
                    flags = in(reg) tile.flags,
                    output = inout(reg) tile.output => _,
                    out_pitch = in(reg) tile.out_pitch,
                    at = out(reg) _,
                    LOG2_INPUT_ROWS = const u32::ilog2($height * $y),
                    LOG2_OUTPUT_ROWS = const u32::ilog2($height),
                    PADDING_ROW = const PADDING_ROW,
                    MASKED = const MASKED as u32,
                    SCALE_SHIFT = const offset_of!(Channel, scale_shift),
                    RESIDUALS = const offset_of!(Channel, residual),
                    ZEROS = const offset_of!(Border, zeros),
                    FIRST_MASK = const <Border>::mask_offset($size, 0),
                    SECOND_MASK = const <Border>::mask_offset($size, 1),
                    FOURTH_MASK = const <Border>::mask_offset($size, $size - 2),
                    LAST_MASK = const <Border>::mask_offset($size, $size - 1),
                )
            }
        }
        // SAFETY: the sizes are the same.
        for_each_tile::<f32, $size, $y, $x, $height>($problem, #[inline(always)] |next| unsafe {
            if next.masked { tile::<true>(next) } else { tile::<false>(next) }
        })
    }};
}

/// Loads the bias into the accumulators, then the weights and the masks of a kernel of this size.
#[rustfmt::skip]
macro_rules! dw_start {
    (3) => { concat!(
        "vld4.32 {{d16[], d17[], d18[], d19[]}}, [{channel}]
         vld4.32 {{d20[], d21[], d22[], d23[]}}, [{channel}]
         vld4.32 {{d24[], d25[], d26[], d27[]}}, [{channel}]
         vld4.32 {{d28[], d29[], d30[], d31[]}}, [{channel}]
         vldm {filter}, {{d0-d3}}
         vldr s8, [{filter}, #32]\n",
        dw_masked!(
            "vldr d5, [{constants}, #{FIRST_MASK}]",
            "vldr d6, [{constants}, #{LAST_MASK}]",
            "vldr d7, [{constants}, #{LAST_MASK} + 8]",
        ),
    ) };
    (5) => { concat!(
        "vld4.32 {{d16[], d17[], d18[], d19[]}}, [{channel}]
         vld4.32 {{d20[], d21[], d22[], d23[]}}, [{channel}]
         vldm {filter}!, {{d0-d7}}\n",
        dw_masked!(
            "vldr d8, [{constants}, #{FIRST_MASK}]",
            "vldr d9, [{constants}, #{SECOND_MASK}]",
            "vldr d12, [{constants}, #{FOURTH_MASK}]",
            "vldr d13, [{constants}, #{FOURTH_MASK} + 8]",
            "vldr d14, [{constants}, #{LAST_MASK}]",
            "vldr d15, [{constants}, #{LAST_MASK} + 8]",
        ),
    ) };
}

/// Finds the next input row, and prefetches its counterpart in the tile below. A row at the `top` or
/// the `bottom` of the tile may be padding.
#[rustfmt::skip]
macro_rules! dw_seek {
    (top $row:tt) => { concat!(
        "mov {at}, {input}
         add {input}, {input}, {pitch}
         tst {flags}, #{PADDING_ROW} << ", $row, "
         it ne
         addne {at}, {constants}, #{ZEROS}"
    ) };
    (inner $row:tt) => { "pld [{input}, {pitch}, lsl #{LOG2_INPUT_ROWS}]\nadd {at}, {input}, {step}" };
    (bottom $row:tt) => { concat!("pld [{input}, {pitch}, lsl #{LOG2_INPUT_ROWS}]\n", dw_seek!(top $row)) };
}

/// The address of that row's first load.
#[rustfmt::skip]
macro_rules! dw_first_load {
    (inner) => { "[{input}], {pitch}" };
    ($top_or_bottom:tt) => { "[{at}], {step}" };
}

/// Adds one input row, for a size and a horizontal stride. `$first` addresses its first load, and `at`
/// the others. At stride 2 each later column of taps is the one two before it, shifted by one output.
#[rustfmt::skip]
macro_rules! dw_row {
    (3 1 $first:expr, $feeds:tt) => { concat!(
        "vld1.32 {{q4, q5}}, ", $first, "
         vld1.32 {{q6, q7}}, [{at}], {step}\n",
        dw_masked!("vand d8, d8, d5"),
        dw_taps!(3 0, 4 5, $feeds),
        "vld1.32 {{q4, q5}}, [{at}]\n",
        dw_taps!(3 1, 6 7, $feeds),
        dw_masked!("vand q5, q5, q3"),
        dw_taps!(3 2, 4 5, $feeds),
    ) };
    (3 2 $first:expr, $feeds:tt) => { concat!(
        "vld2.32 {{q4, q5}}, ", $first, "
         vld2.32 {{q6, q7}}, [{at}]!\n",
        dw_masked!("vand d8, d8, d5"),
        dw_taps!(3 0, 4 6, $feeds),
        "vext.32 q4, q4, q6, #1
         vld1.32 {{d12[0]}}, [{at}]\n",
        dw_taps!(3 1, 5 7, $feeds),
        "vext.32 q6, q6, q6, #1\n",
        dw_masked!("vand q6, q6, q3"),
        dw_taps!(3 2, 4 6, $feeds),
    ) };
    (5 1 $first:expr, $feeds:tt) => { concat!(
        "vld1.32 {{q12, q13}}, ", $first, "
         vld1.32 {{q14, q15}}, [{at}], {step}\n",
        dw_masked!("vand d24, d24, d8", "vand d28, d28, d9"),
        dw_taps!(5 0, 12 13, $feeds),
        "vld1.32 {{q12, q13}}, [{at}], {step}\n",
        dw_taps!(5 1, 14 15, $feeds),
        "vld1.32 {{q14, q15}}, [{at}], {step}\n",
        dw_taps!(5 2, 12 13, $feeds),
        dw_masked!("vand q15, q15, q6"),
        "vld1.32 {{q12, q13}}, [{at}]\n",
        dw_taps!(5 3, 14 15, $feeds),
        dw_masked!("vand q13, q13, q7"),
        dw_taps!(5 4, 12 13, $feeds),
    ) };
    (5 2 $first:expr, $feeds:tt) => { concat!(
        "vld2.32 {{q12, q13}}, ", $first, "
         vld2.32 {{q14, q15}}, [{at}]!\n",
        dw_masked!("vand d24, d24, d8", "vand d26, d26, d9"),
        "vld1.32 {{d10[]}}, [{at}]!\n",
        dw_taps!(5 0, 12 14, $feeds),
        "vext.32 q12, q12, q14, #1
         vext.32 q14, q14, q5, #1
         vld1.32 {{d10[]}}, [{at}]!\n",
        dw_taps!(5 1, 13 15, $feeds),
        "vext.32 q13, q13, q15, #1
         vext.32 q15, q15, q5, #1
         vld1.32 {{d10[]}}, [{at}]\n",
        dw_taps!(5 2, 12 14, $feeds),
        dw_masked!("vand q15, q15, q6"),
        "vext.32 q12, q12, q14, #1
         vext.32 q14, q14, q5, #1\n",
        dw_taps!(5 3, 13 15, $feeds),
        dw_masked!("vand q14, q14, q7"),
        dw_taps!(5 4, 12 14, $feeds),
    ) };
}

/// Adds the inputs under one column of taps, for the left and the right four outputs, to the
/// accumulators that they feed, each `(left right: row of the kernel)`.
#[rustfmt::skip]
macro_rules! dw_taps {
    ($size:tt $column:tt, $left:tt $right:tt, [$(($a:tt $b:tt: $row:tt))+]) => {
        concat!($(
            "vmla.f32 q", $a, ", q", $left, ", ", dw_weight!($size $row $column), "\n",
            "vmla.f32 q", $b, ", q", $right, ", ", dw_weight!($size $row $column), "\n",
        )+)
    };
}

/// The lane of a weight, from the kernel's size, the row and the column.
#[rustfmt::skip]
macro_rules! dw_weight {
    (3 0 0) => { "d0[0]" }; (3 0 1) => { "d0[1]" }; (3 0 2) => { "d1[0]" };
    (3 1 0) => { "d1[1]" }; (3 1 1) => { "d2[0]" }; (3 1 2) => { "d2[1]" };
    (3 2 0) => { "d3[0]" }; (3 2 1) => { "d3[1]" }; (3 2 2) => { "d4[0]" };
    (5 0 0) => { "d0[0]" }; (5 0 1) => { "d0[1]" }; (5 0 2) => { "d1[0]" };
    (5 0 3) => { "d1[1]" }; (5 0 4) => { "d2[0]" };
    (5 1 0) => { "d2[1]" }; (5 1 1) => { "d3[0]" }; (5 1 2) => { "d3[1]" };
    (5 1 3) => { "d4[0]" }; (5 1 4) => { "d4[1]" };
    (5 2 0) => { "d5[0]" }; (5 2 1) => { "d5[1]" }; (5 2 2) => { "d6[0]" };
    (5 2 3) => { "d6[1]" }; (5 2 4) => { "d7[0]" };
    (5 3 0) => { "d7[1]" }; (5 3 1) => { "d0[0]" }; (5 3 2) => { "d0[1]" };
    (5 3 3) => { "d1[0]" }; (5 3 4) => { "d1[1]" };
    (5 4 0) => { "d2[0]" }; (5 4 1) => { "d2[1]" }; (5 4 2) => { "d3[0]" };
    (5 4 3) => { "d3[1]" }; (5 4 4) => { "d4[0]" };
}

/// The lines, in a tile that may have padding at its sides.
macro_rules! dw_masked {
    ($($line:literal),+ $(,)?) => { concat!(".if {MASKED}\n", $($line, "\n",)+ ".endif\n") };
}

dw_kernels!(k3s1: [1, 1], k3s1x2: [1, 2];
    size: 3,
    height: 4,
    accs: [[8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        inner  1 [(8 9: 1) (10 11: 0)],
        inner  2 [(8 9: 2) (10 11: 1) (12 13: 0)],
        inner  3 [         (10 11: 2) (12 13: 1) (14 15: 0)],
        inner  4 [                    (12 13: 2) (14 15: 1)],
        bottom 5 [                               (14 15: 2)],
    ],
);

dw_kernels!(k3s2: [2, 2], k3s2x1: [2, 1];
    size: 3,
    height: 4,
    accs: [[8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        inner  1 [(8 9: 1)],
        inner  2 [(8 9: 2) (10 11: 0)],
        inner  3 [         (10 11: 1)],
        inner  4 [         (10 11: 2) (12 13: 0)],
        inner  5 [                    (12 13: 1)],
        inner  6 [                    (12 13: 2) (14 15: 0)],
        inner  7 [                               (14 15: 1)],
        bottom 8 [                               (14 15: 2)],
    ],
);

dw_kernels!(k5s1: [1, 1];
    size: 5,
    height: 2,
    accs: [[8 9: 4 5] [10 11: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        top    1 [(8 9: 1) (10 11: 0)],
        inner  2 [(8 9: 2) (10 11: 1)],
        inner  3 [(8 9: 3) (10 11: 2)] "vldm {filter}!, {{d0-d1}}",
        bottom 4 [(8 9: 4) (10 11: 3)] "vldm {filter}, {{d2-d3}}\nvldr s8, [{filter}, #16]",
        bottom 5 [         (10 11: 4)],
    ],
);

dw_kernels!(k5s2: [2, 2];
    size: 5,
    height: 2,
    accs: [[8 9: 4 5] [10 11: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        top    1 [(8 9: 1)],
        inner  2 [(8 9: 2) (10 11: 0)],
        inner  3 [(8 9: 3) (10 11: 1)] "vldm {filter}!, {{d0-d1}}",
        inner  4 [(8 9: 4) (10 11: 2)] "vldm {filter}, {{d2-d3}}\nvldr s8, [{filter}, #16]",
        bottom 5 [         (10 11: 3)],
        bottom 6 [         (10 11: 4)],
    ],
);
