//! 3x3 in tiles of 4 rows by 8 columns, and 5x5 in tiles of 2 by 8, at strides of 1 and 2.
//!
//! Each input row is loaded once and added to every output row that it feeds, tap by tap, so each
//! sum takes its taps row by row. Tiles with no padding at their sides skip the masks.
//!
//! | | 3x3 | 5x5 |
//! |---|---|---|
//! | weights | d0-d4 | d0-d7, where the last two rows of the kernel replace the first two |
//! | masks to the left, to the right | d5, q3 | d8 and d9, q6 and q7 |
//! | inputs | q4-q7 | q12-q15 |
//! | sums, two to a row | q8-q15 | q8-q11 |

use core::mem::offset_of;

use crate::kernel::api::depthwise::{Channel, Edges, PlaneTile, Planes};

/// The instructions, if the tile is `masked`.
#[rustfmt::skip]
macro_rules! mask {
    (plain $($line:literal)+) => { "" };
    (masked $($line:literal)+) => { concat!($($line, "\n",)+) };
}

/// Loads the sums with the bias, then the weights and the masks of a kernel of this size.
#[rustfmt::skip]
macro_rules! start {
    ($sides:tt 3) => { concat!(
        "vld4.32 {{d16[], d17[], d18[], d19[]}}, [{channel}]
         vld4.32 {{d20[], d21[], d22[], d23[]}}, [{channel}]
         vld4.32 {{d24[], d25[], d26[], d27[]}}, [{channel}]
         vld4.32 {{d28[], d29[], d30[], d31[]}}, [{channel}]
         vldm {filter}, {{d0-d3}}
         vldr s8, [{filter}, #32]\n",
        mask!($sides
            "vldr d5, [{constants}, #{FIRST_MASK}]"
            "vldr d6, [{constants}, #{LAST_MASK}]"
            "vldr d7, [{constants}, #{LAST_MASK} + 8]"
        ),
    ) };
    ($sides:tt 5) => { concat!(
        "vld4.32 {{d16[], d17[], d18[], d19[]}}, [{channel}]
         vld4.32 {{d20[], d21[], d22[], d23[]}}, [{channel}]
         vldm {filter}!, {{d0-d7}}\n",
        mask!($sides
            "vldr d8, [{constants}, #{FIRST_MASK}]"
            "vldr d9, [{constants}, #{SECOND_MASK}]"
            "vldr d12, [{constants}, #{FOURTH_MASK}]"
            "vldr d13, [{constants}, #{FOURTH_MASK} + 8]"
            "vldr d14, [{constants}, #{LAST_MASK}]"
            "vldr d15, [{constants}, #{LAST_MASK} + 8]"
        ),
    ) };
}

/// The lane of a weight, from the kernel's size, the row and the column.
#[rustfmt::skip]
macro_rules! weight {
    (3 0 $column:tt) => { weight!($column of "d0[0]" "d0[1]" "d1[0]") };
    (3 1 $column:tt) => { weight!($column of "d1[1]" "d2[0]" "d2[1]") };
    (3 2 $column:tt) => { weight!($column of "d3[0]" "d3[1]" "d4[0]") };
    (5 0 $column:tt) => { weight!($column of "d0[0]" "d0[1]" "d1[0]" "d1[1]" "d2[0]") };
    (5 1 $column:tt) => { weight!($column of "d2[1]" "d3[0]" "d3[1]" "d4[0]" "d4[1]") };
    (5 2 $column:tt) => { weight!($column of "d5[0]" "d5[1]" "d6[0]" "d6[1]" "d7[0]") };
    (5 3 $column:tt) => { weight!($column of "d7[1]" "d0[0]" "d0[1]" "d1[0]" "d1[1]") };
    (5 4 $column:tt) => { weight!($column of "d2[0]" "d2[1]" "d3[0]" "d3[1]" "d4[0]") };
    (0 of $lane:tt $($rest:tt)*) => { $lane };
    (1 of $lane:tt $($rest:tt)*) => { weight!(0 of $($rest)*) };
    (2 of $lane:tt $($rest:tt)*) => { weight!(1 of $($rest)*) };
    (3 of $lane:tt $($rest:tt)*) => { weight!(2 of $($rest)*) };
    (4 of $lane:tt $($rest:tt)*) => { weight!(3 of $($rest)*) };
}

/// Adds the inputs under one column of taps, for the left and the right four outputs, to the sums
/// that they feed: `(left sum, right sum: row of the kernel)`.
#[rustfmt::skip]
macro_rules! tap {
    ($size:tt $column:tt, $left:tt $right:tt, [$(($a:tt $b:tt: $row:tt))+]) => {
        concat!($(
            "vmla.f32 q", $a, ", q", $left, ", ", weight!($size $row $column), "\n",
            "vmla.f32 q", $b, ", q", $right, ", ", weight!($size $row $column), "\n",
        )+)
    };
}

/// One input row, for a size and a stride. `$first` addresses its first load, and `at` the others.
/// At stride 2 each later column of taps is the one two before it, moved along by one output.
#[rustfmt::skip]
macro_rules! taps {
    ($sides:tt 3 1 $first:literal $feeds:tt) => { concat!(
        "vld1.32 {{q4, q5}}, ", $first, "
         vld1.32 {{q6, q7}}, [{at}], {step}\n",
        mask!($sides "vand d8, d8, d5"),
        tap!(3 0, 4 5, $feeds),
        "vld1.32 {{q4, q5}}, [{at}]\n",
        tap!(3 1, 6 7, $feeds),
        mask!($sides "vand q5, q5, q3"),
        tap!(3 2, 4 5, $feeds),
    ) };
    ($sides:tt 3 2 $first:literal $feeds:tt) => { concat!(
        "vld2.32 {{q4, q5}}, ", $first, "
         vld2.32 {{q6, q7}}, [{at}]!\n",
        mask!($sides "vand d8, d8, d5"),
        tap!(3 0, 4 6, $feeds),
        "vext.32 q4, q4, q6, #1
         vld1.32 {{d12[0]}}, [{at}]\n",
        tap!(3 1, 5 7, $feeds),
        "vext.32 q6, q6, q6, #1\n",
        mask!($sides "vand q6, q6, q3"),
        tap!(3 2, 4 6, $feeds),
    ) };
    ($sides:tt 5 1 $first:literal $feeds:tt) => { concat!(
        "vld1.32 {{q12, q13}}, ", $first, "
         vld1.32 {{q14, q15}}, [{at}], {step}\n",
        mask!($sides "vand d24, d24, d8" "vand d28, d28, d9"),
        tap!(5 0, 12 13, $feeds),
        "vld1.32 {{q12, q13}}, [{at}], {step}\n",
        tap!(5 1, 14 15, $feeds),
        "vld1.32 {{q14, q15}}, [{at}], {step}\n",
        tap!(5 2, 12 13, $feeds),
        mask!($sides "vand q15, q15, q6"),
        "vld1.32 {{q12, q13}}, [{at}]\n",
        tap!(5 3, 14 15, $feeds),
        mask!($sides "vand q13, q13, q7"),
        tap!(5 4, 12 13, $feeds),
    ) };
    ($sides:tt 5 2 $first:literal $feeds:tt) => { concat!(
        "vld2.32 {{q12, q13}}, ", $first, "
         vld2.32 {{q14, q15}}, [{at}]!\n",
        mask!($sides "vand d24, d24, d8" "vand d26, d26, d9"),
        "vld1.32 {{d10[]}}, [{at}]!\n",
        tap!(5 0, 12 14, $feeds),
        "vext.32 q12, q12, q14, #1
         vext.32 q14, q14, q5, #1
         vld1.32 {{d10[]}}, [{at}]!\n",
        tap!(5 1, 13 15, $feeds),
        "vext.32 q13, q13, q15, #1
         vext.32 q15, q15, q5, #1
         vld1.32 {{d10[]}}, [{at}]\n",
        tap!(5 2, 12 14, $feeds),
        mask!($sides "vand q15, q15, q6"),
        "vext.32 q12, q12, q14, #1
         vext.32 q14, q14, q5, #1\n",
        tap!(5 3, 13 15, $feeds),
        mask!($sides "vand q14, q14, q7"),
        tap!(5 4, 12 14, $feeds),
    ) };
}

/// Adds the next input row, and prefetches the same place for the tile below. A row at the `top` or
/// the `bottom` of the tile may be padding.
#[rustfmt::skip]
macro_rules! row {
    (top $row:tt $sides:tt $size:tt $stride:tt $feeds:tt) => { concat!(
        "mov {at}, {input}
         add {input}, {input}, {pitch}
         tst {flags}, #{PADDING} << ", $row, "
         it ne
         addne {at}, {constants}, #{ZEROS}\n",
        taps!($sides $size $stride "[{at}], {step}" $feeds),
    ) };
    (inner $row:tt $sides:tt $size:tt $stride:tt $feeds:tt) => { concat!(
        "pld [{input}, {pitch}, lsl #{ahead}]
         add {at}, {input}, {step}\n",
        taps!($sides $size $stride "[{input}], {pitch}" $feeds),
    ) };
    (bottom $($rest:tt)+) => {
        concat!("pld [{input}, {pitch}, lsl #{ahead}]\n", row!(top $($rest)+))
    };
}

/// One tile. `sums` has a bracket for each output row: its two sums, and two spares for the
/// epilogue. `rows` has each input row's place, its number, what it feeds, and any weights to load
/// before it.
macro_rules! tile {
    (
        tile: $tile:ident, size: $size:tt, stride: [$down:tt, $across:tt], sides: $sides:tt,
        sums: [$([$a:tt $b:tt: $c:tt $d:tt])+],
        rows: [$($place:ident $row:tt $feeds:tt $($weights:literal)?,)+]
    ) => {
        epilogue_asm!(
            "/* Some tiles leave out {FIRST_MASK} {SECOND_MASK} {FOURTH_MASK} {LAST_MASK}. */",
            start!($sides $size),
            $($($weights,)? row!($place $row $sides $size $across $feeds),)+
            "pld [{filter}, #256]",
            finish_rows!(
                pair: "ldr {at}, [{channel}, #{PAIR}]",
                residual: "ldr {at}, [{channel}, #{RESIDUALS}]\nadd {at}, {at}, {output}",
                step: ", {out_pitch}",
                sums: $([$a $b: $c $d])+
            ),
            $(
                "pld [{output}, {out_pitch}, lsl #{outputs_ahead}]",
                concat!("vst1.32 {{q", $a, ", q", $b, "}}, [{output}], {out_pitch}"),
            )+
            input = inout(reg) $tile.input => _,
            pitch = in(reg) $tile.pitch,
            step = in(reg) if $across == 1 { 4 } else { 32 },
            filter = inout(reg) $tile.filter => _,
            channel = in(reg) $tile.channel,
            constants = in(reg) $tile.edges,
            flags = in(reg) $tile.flags,
            output = inout(reg) $tile.output => _,
            out_pitch = in(reg) $tile.out_pitch,
            at = out(reg) _,
            ahead = const ([$($a),+].len() * $down).ilog2(),
            outputs_ahead = const [$($a),+].len().ilog2(),
            PADDING = const PlaneTile::PADDING,
            PAIR = const offset_of!(Channel, pair),
            RESIDUALS = const offset_of!(Channel, residual),
            ZEROS = const offset_of!(Edges, zeros),
            FIRST_MASK = const <Edges>::mask_offset($size, 0),
            SECOND_MASK = const <Edges>::mask_offset($size, 1),
            FOURTH_MASK = const <Edges>::mask_offset($size, $size - 2),
            LAST_MASK = const <Edges>::mask_offset($size, $size - 1),
        )
    };
}

/// The kernels that share a tile's rows, and differ in the stride along them.
macro_rules! kernels {
    (
        $($name:ident: [$down:tt, $across:tt]),+;
        size: $size:tt, height: $height:tt, sums: $sums:tt, rows: $rows:tt $(,)?
    ) => {$(
        pub(super) fn $name(planes: Planes<'_>) {
            // SAFETY: `for_each` checks the planes, and the blocks touch only what a `PlaneTile`
            // promises. A prefetch cannot fault.
            planes.for_each::<$size, $down, $across, $height>(#[inline(always)] |tile| unsafe {
                if tile.masked {
                    tile!(tile: tile, size: $size, stride: [$down, $across], sides: masked, sums: $sums, rows: $rows)
                } else {
                    tile!(tile: tile, size: $size, stride: [$down, $across], sides: plain, sums: $sums, rows: $rows)
                }
            });
        }
    )+};
}

kernels!(k3s1: [1, 1], k3s1x2: [1, 2];
    size: 3,
    height: 4,
    sums: [[8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        inner  1 [(8 9: 1) (10 11: 0)],
        inner  2 [(8 9: 2) (10 11: 1) (12 13: 0)],
        inner  3 [         (10 11: 2) (12 13: 1) (14 15: 0)],
        inner  4 [                    (12 13: 2) (14 15: 1)],
        bottom 5 [                               (14 15: 2)],
    ],
);

kernels!(k3s2: [2, 2], k3s2x1: [2, 1];
    size: 3,
    height: 4,
    sums: [[8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]],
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

kernels!(k5s1: [1, 1];
    size: 5,
    height: 2,
    sums: [[8 9: 4 5] [10 11: 6 7]],
    rows: [
        top    0 [(8 9: 0)],
        top    1 [(8 9: 1) (10 11: 0)],
        inner  2 [(8 9: 2) (10 11: 1)],
        inner  3 [(8 9: 3) (10 11: 2)] "vldm {filter}!, {{d0-d1}}",
        bottom 4 [(8 9: 4) (10 11: 3)] "vldm {filter}, {{d2-d3}}\nvldr s8, [{filter}, #16]",
        bottom 5 [         (10 11: 4)],
    ],
);

kernels!(k5s2: [2, 2];
    size: 5,
    height: 2,
    sums: [[8 9: 4 5] [10 11: 6 7]],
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
