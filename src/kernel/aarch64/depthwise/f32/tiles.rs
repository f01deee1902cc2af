//! 3x3 and 5x5 at strides of 1 and 2, in tiles of 8 columns by 4 rows, or by 7 for 3x3.
//!
//! Each input row is loaded once and added to every output row that it feeds, tap by tap, so each
//! sum takes its taps row by row. A row's columns of taps go in an early and a late group, and the
//! next row is loaded between the two. Tiles with no padding at their sides skip the masks.
//!
//! | `inputs` | For | The inputs under each column of taps |
//! |---|---|---|
//! | `loads` | stride 1 out of order | are loaded, since loads have their own pipes |
//! | `a55` | stride 1 in order | are shifted from the middle column's, which come in 64-bit halves |
//! | `pairs` | stride 2 | are parted into even and odd ones, which are shifted for the later columns |
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v4, v5-v9 | the inputs under each column of taps, for the left and the right four outputs |
//! | v10-v16 | the weights |
//! | v18, v17, v20, v19 | the masks, from the left |
//! | v21-v23 | the inputs that are shifted in at the ends |
//! | v24-v31 | the sums, two to a row. The last three of seven rows take what 3x3 leaves free |

use crate::cpu::Schedule;
use crate::kernel::api::depthwise::{Edges, PlaneTile, Planes, TILE_COLUMNS};

/// Loads just the weights of a kernel of this size, or names the lane of one.
#[rustfmt::skip]
macro_rules! weights {
    (load 3) => {
        "ldp q10, q11, [{filter}]
         ldr s12, [{filter}, #32]"
    };
    (load 5) => {
        "ldp q10, q11, [{filter}]
         ldp q12, q13, [{filter}, #32]
         ldp q14, q15, [{filter}, #64]
         ldr s16, [{filter}, #96]"
    };
    (3 row 0 $column:tt) => { weights!($column of "v10.s[0]" "v10.s[1]" "v10.s[2]") };
    (3 row 1 $column:tt) => { weights!($column of "v10.s[3]" "v11.s[0]" "v11.s[1]") };
    (3 row 2 $column:tt) => { weights!($column of "v11.s[2]" "v11.s[3]" "v12.s[0]") };
    (5 row 0 $column:tt) => { weights!($column of "v10.s[0]" "v10.s[1]" "v10.s[2]" "v10.s[3]" "v11.s[0]") };
    (5 row 1 $column:tt) => { weights!($column of "v11.s[1]" "v11.s[2]" "v11.s[3]" "v12.s[0]" "v12.s[1]") };
    (5 row 2 $column:tt) => { weights!($column of "v12.s[2]" "v12.s[3]" "v13.s[0]" "v13.s[1]" "v13.s[2]") };
    (5 row 3 $column:tt) => { weights!($column of "v13.s[3]" "v14.s[0]" "v14.s[1]" "v14.s[2]" "v14.s[3]") };
    (5 row 4 $column:tt) => { weights!($column of "v15.s[0]" "v15.s[1]" "v15.s[2]" "v15.s[3]" "v16.s[0]") };
    (0 of $lane:tt $($rest:tt)*) => { $lane };
    (1 of $lane:tt $($rest:tt)*) => { weights!(0 of $($rest)*) };
    (2 of $lane:tt $($rest:tt)*) => { weights!(1 of $($rest)*) };
    (3 of $lane:tt $($rest:tt)*) => { weights!(2 of $($rest)*) };
    (4 of $lane:tt $($rest:tt)*) => { weights!(3 of $($rest)*) };
}

/// Starts sums with the bias. In order, `all` are copies of one load. Out of order each is loaded
/// just before the row that first feeds it, so that a tile does not start with the vector pipes idle.
#[rustfmt::skip]
macro_rules! bias {
    (copy all $first:tt $($sum:tt)+) => {
        concat!("ldr q", $first, ", [{bias}]\n", $("mov v", $sum, ".16b, v", $first, ".16b\n",)+)
    };
    (load [$place:tt $row:tt [$($feed:tt)+]]) => { concat!($(bias!(load $feed),)+) };
    (load ($a:tt $b:tt: 0)) => { concat!("ldr q", $a, ", [{bias}]\nldr q", $b, ", [{bias}]\n") };
    ($($other:tt)+) => { "" };
}

/// For a `masked` tile of a kernel of this size: loads the masks of one side, or applies them. In
/// order, the inputs at the left `end` are masked in a general register.
#[rustfmt::skip]
macro_rules! masks {
    (plain $($any:tt)+) => { "" };
    (masked load left 3) => { "ldr q18, [{constants}, #{FIRST_MASK}]\n" };
    (masked load left 5) => { concat!(masks!(masked load left 3), "ldr q17, [{constants}, #{SECOND_MASK}]\n") };
    (masked load end $size:tt) => { "ldr {end_mask}, [{constants}, #{FIRST_MASK}]\n" };
    (masked load right 3) => { "ldr q19, [{constants}, #{LAST_MASK}]\n" };
    (masked load right 5) => { concat!(masks!(masked load right 3), "ldr q20, [{constants}, #{FOURTH_MASK}]\n") };
    (masked left 3) => { "and v0.16b, v0.16b, v18.16b\n" };
    (masked left 5) => { concat!(masks!(masked left 3), "and v1.16b, v1.16b, v17.16b\n") };
    (masked end) => { "and {end}, {end}, {end_mask}\n" };
    (masked right 3) => { "and v7.16b, v7.16b, v19.16b\n" };
    (masked right 5) => {
        "and v8.16b, v8.16b, v20.16b
         and v9.16b, v9.16b, v19.16b\n"
    };
}

/// For a way to get the inputs and a size: what makes ready the `early` or the `late` columns of
/// the row at `$row`, and what starts to `fetch` it.
#[rustfmt::skip]
macro_rules! inputs {
    (loads 3 fetch $row:expr) => { concat!(
        "ldp q0, q5, [", $row, "]
         ldur q1, [", $row, ", #4]
         ldur q6, [", $row, ", #20]\n"
    ) };
    (loads 5 fetch $row:expr) => { concat!(inputs!(loads 3 fetch $row), inputs!(third $row)) };
    (loads 3 early $sides:tt $row:expr) => { concat!(inputs!(third $row), masks!($sides left 3)) };
    (loads 5 early $sides:tt $row:expr) => { concat!(
        "ldur q8, [", $row, ", #28]
         ldp q4, q9, [", $row, ", #16]
         ldur q3, [", $row, ", #12]\n",
        masks!($sides left 5),
    ) };
    (loads $size:tt late) => { "" };
    (third $row:expr) => { concat!(
        "ldur q7, [", $row, ", #24]
         ldur q2, [", $row, ", #8]\n"
    ) };

    (pairs $size:tt fetch $row:expr) => { concat!(
        "ld2 {{v0.4s, v1.4s}}, [", $row, "]
         add {at}, ", $row, ", #32
         ld2 {{v5.4s, v6.4s}}, [{at}]\n",
        inputs!(beyond $size),
    ) };
    (beyond 3) => { "ldr s21, [{at}, #32]\n" };
    (beyond 5) => {
        "ldp s21, s22, [{at}, #32]
         ldr s23, [{at}, #40]\n"
    };
    (pairs 3 early $sides:tt $row:expr) => { masks!($sides left 3) };
    (pairs 5 early $sides:tt $row:expr) => { concat!(masks!($sides left 5), inputs!(pairs 3 late)) };
    (pairs 3 late) => {
        "ext v7.16b, v5.16b, v21.16b, #4
         ext v2.16b, v0.16b, v5.16b, #4\n"
    };
    (pairs 5 late) => {
        "ext v8.16b, v6.16b, v22.16b, #4
         ext v9.16b, v7.16b, v23.16b, #4
         ext v3.16b, v1.16b, v6.16b, #4
         ext v4.16b, v0.16b, v5.16b, #8\n"
    };

    ($in_order:tt 3 early $sides:tt $row:expr) => {
        "ext v0.16b, v21.16b, v1.16b, #12
         ext v5.16b, v1.16b, v6.16b, #12\n"
    };
    ($in_order:tt 5 early $sides:tt $row:expr) => {
        "ext v0.16b, v21.16b, v2.16b, #8
         ext v5.16b, v2.16b, v7.16b, #8
         ext v1.16b, v21.16b, v2.16b, #12
         ext v6.16b, v2.16b, v7.16b, #12\n"
    };
    ($in_order:tt 3 late) => {
        "ext v7.16b, v6.16b, v22.16b, #4
         ext v2.16b, v1.16b, v6.16b, #4\n"
    };
    ($in_order:tt 5 late) => {
        "ext v8.16b, v7.16b, v22.16b, #4
         ext v9.16b, v7.16b, v22.16b, #8
         ext v3.16b, v2.16b, v7.16b, #4\n"
    };
}

/// One instruction of an in-order fetch. A row is its left `end`, the `first` and the `second` vector
/// under the middle column, and its right end. Upper halves and the left end are read into general
/// registers, which a multiply-add allows beside it, and inserted later.
#[rustfmt::skip]
macro_rules! half {
    (3 read end $row:expr) => { concat!("ldr {end:w}, [", $row, "]\n") };
    (5 read end $row:expr) => { concat!("ldr {end}, [", $row, "]\n") };
    ($size:tt read first $row:expr) => { concat!("ldur {first}, [", $row, ", #{MIDDLE} + 8]\n") };
    ($size:tt read second $row:expr) => { concat!("ldur {second}, [", $row, ", #{MIDDLE} + 24]\n") };
    (3 load first $row:expr) => { concat!("ldur d1, [", $row, ", #{MIDDLE}]\n") };
    (5 load first $row:expr) => { concat!("ldur d2, [", $row, ", #{MIDDLE}]\n") };
    (3 load second $row:expr) => { concat!("ldur d6, [", $row, ", #{MIDDLE} + 16]\n") };
    (5 load second $row:expr) => { concat!("ldur d7, [", $row, ", #{MIDDLE} + 16]\n") };
    (3 load end $row:expr) => { concat!("ldur s22, [", $row, ", #{MIDDLE} + 32]\n") };
    (5 load end $row:expr) => { concat!("ldur d22, [", $row, ", #{MIDDLE} + 32]\n") };
    (3 insert end) => { "ins v21.s[3], {end:w}\n" };
    (5 insert end) => { "ins v21.d[1], {end}\n" };
    (3 insert first) => { "ins v1.d[1], {first}\n" };
    (5 insert first) => { "ins v2.d[1], {first}\n" };
    (3 insert second) => { "ins v6.d[1], {second}\n" };
    (5 insert second) => { "ins v7.d[1], {second}\n" };
}

/// Adds the inputs under some `columns`, each `(left inputs, right inputs: column of the kernel)`,
/// to the sums that they feed, each `(left sum, right sum: row of the kernel)`. After each
/// multiply-add comes one of the texts that issue `beside` them, and any others come last.
#[rustfmt::skip]
macro_rules! taps {
    (size: $size:tt, columns: $columns:tt, feeds: $feeds:tt, beside: [$($beside:expr),* $(,)?]) => {
        taps!($size $columns $feeds $feeds $($beside),*)
    };
    ($size:tt [] $feeds:tt $all:tt $($beside:expr),*) => { concat!($($beside),*) };
    ($size:tt [$done:tt $($columns:tt)*] [] $all:tt $($beside:expr),*) => {
        taps!($size [$($columns)*] $all $all $($beside),*)
    };
    (
        $size:tt [($left:tt $right:tt: $column:tt) $($columns:tt)*]
        [($a:tt $b:tt: $row:tt) $($feeds:tt)*] $all:tt $($one:expr $(, $two:expr $(, $rest:expr)*)?)?
    ) => { concat!(
        "fmla v", $a, ".4s, v", $left, ".4s, ", weights!($size row $row $column), "\n", $($one,)?
        "fmla v", $b, ".4s, v", $right, ".4s, ", weights!($size row $row $column), "\n", $($($two,)?)?
        taps!($size [($left $right: $column) $($columns)*] [$($feeds)*] $all $($($($rest),*)?)?),
    ) };
}

/// The `early` or the `late` [`taps!`] of a row. In order, the left inputs under the last column of
/// 5x5 are still there as the right ones under the first.
#[rustfmt::skip]
macro_rules! group {
    (early $inputs:tt 3 $($rest:tt)+) => { taps!(size: 3, columns: [(0 5: 0) (1 6: 1)], $($rest)+) };
    (early $inputs:tt 5 $($rest:tt)+) => { taps!(size: 5, columns: [(0 5: 0) (1 6: 1) (2 7: 2)], $($rest)+) };
    (late $inputs:tt 3 $($rest:tt)+) => { taps!(size: 3, columns: [(2 7: 2)], $($rest)+) };
    (late a55 5 $($rest:tt)+) => { taps!(size: 5, columns: [(3 8: 3) (5 9: 4)], $($rest)+) };
    (late $inputs:tt 5 $($rest:tt)+) => { taps!(size: 5, columns: [(3 8: 3) (4 9: 4)], $($rest)+) };
}

/// One instruction on the way to an input row, or the register that the row is read through. A row
/// at the `edge` of the tile may be padding. Each row prefetches a line, while there are any left.
#[rustfmt::skip]
macro_rules! seek {
    (step 0) => { "" };
    (step $row:tt) => { "add {input}, {input}, {pitch}\n" };
    (test edge $row:tt) => { concat!("tst {flags:w}, #{PADDING} << ", $row, "\n") };
    (select edge) => { "csel {at}, {input}, {zeros}, eq\n" };
    (prefetch input $row:tt) => {
        concat!(".if ", $row, " < {INPUT_LINES}\nprfm pldl1keep, [{inputs_ahead}, #64 * ", $row, "]\n.endif\n")
    };
    (prefetch output $row:tt) => {
        concat!(".if ", $row, " < {OUTPUT_LINES}\nprfm pstl1keep, [{outputs_ahead}, #64 * ", $row, "]\n.endif\n")
    };
    (edge) => { "{at}" };
    (inner) => { "{input}" };
    ($any:tt inner $($row:tt)?) => { "" };
}

/// Adds each input row to what it feeds, and meanwhile fetches the next. The first has no row
/// before it, and the last none after it.
#[rustfmt::skip]
macro_rules! rows {
    (tile: $tile:tt, bias: $bias:tt, pairs: $($before:tt $next:tt)+) => {
        concat!($(rows!(@ $tile $before $next), bias!($bias $next),)+)
    };
    (@ $tile:tt [] $next:tt) => { rows!(@fetch $tile [] $next "") };
    (@ ($inputs:tt $size:tt $sides:tt) [$place:tt $row:tt $feeds:tt] $next:tt) => { concat!(
        inputs!($inputs $size early $sides seek!($place)),
        rows!(
            @fetch ($inputs $size $sides) $feeds $next
            concat!(inputs!($inputs $size late), masks!($sides right $size))
        ),
    ) };

    (@fetch ($inputs:tt $size:tt $sides:tt) $feeds:tt [] $late:expr) => { concat!(
        group!(early $inputs $size feeds: $feeds, beside: []),
        $late,
        group!(late $inputs $size feeds: $feeds, beside: []),
    ) };
    (@fetch (a55 $size:tt $sides:tt) $feeds:tt [$place:tt $row:tt $later:tt] $late:expr) => { concat!(
        rows!(@read a55 $size $sides $feeds $place $row),
        $late,
        group!(late a55 $size feeds: $feeds, beside: [
            half!($size load first seek!($place)), half!($size load second seek!($place)),
            half!($size insert end), half!($size insert first), half!($size insert second),
            half!($size load end seek!($place)),
        ]),
    ) };
    (@fetch ($inputs:tt $size:tt $sides:tt) $feeds:tt [$place:tt $row:tt $later:tt] $late:expr) => { concat!(
        rows!(@seek $inputs $size $feeds $place $row),
        $late,
        inputs!($inputs $size fetch seek!($place)),
        group!(late $inputs $size feeds: $feeds, beside: []),
    ) };

    (@read $inputs:tt $size:tt $sides:tt $feeds:tt $place:tt $row:tt) => {
        rows!(
            @seek $inputs $size $feeds $place $row, half!($size read end seek!($place)),
            half!($size read first seek!($place)), half!($size read second seek!($place)), masks!($sides end)
        )
    };
    (@seek $inputs:tt $size:tt $feeds:tt $place:tt $row:tt $(, $reads:expr)*) => {
        group!(early $inputs $size feeds: $feeds, beside: [
            concat!(seek!(step $row), seek!(test $place $row), seek!(select $place)),
            seek!(prefetch input $row), seek!(prefetch output $row), $($reads),*
        ])
    };
}

/// One tile. `sums` has a bracket for each output row: its two sums, and two spares for the
/// epilogue. `rows` has one for each input row: its place, its number and what it feeds.
macro_rules! tile {
    (
        tile: $tile:ident, size: $size:tt, stride: [$down:tt, $across:tt], inputs: $inputs:tt,
        left: $left:tt, sides: $sides:tt, bias: $bias:tt,
        sums: [$([$a:tt $b:tt: $c:tt $d:tt])+], rows: [$($row:tt)+]
    ) => {{
        const BYTES: usize = [$($a),+].len() * TILE_COLUMNS * size_of::<f32>();
        epilogue_asm!(
            "/* Some tiles leave out {FIRST_MASK} {SECOND_MASK} {FOURTH_MASK} {LAST_MASK} {MIDDLE}",
            "   {end} {end_mask} {first} {second}. */",
            masks!($sides load $left $size),
            masks!($sides load right $size),
            bias!($bias all $($a $b)+),
            weights!(load $size),
            "prfm pldl1keep, [{filter}, #256]",
            rows!(tile: ($inputs $size $sides), bias: $bias, pairs: [] $($row $row)+ []),
            finish_rows!(pair: "[{pair}]", step: "{out_pitch}", sums: $([$a $b: $c $d])+),
            $(concat!("st1 {{v", $a, ".4s, v", $b, ".4s}}, [{output}], {out_pitch}"),)+
            input = inout(reg) $tile.input => _,
            pitch = in(reg) $tile.pitch,
            filter = in(reg) $tile.filter,
            bias = in(reg) &$tile.channel.bias,
            pair = in(reg) $tile.channel.pair,
            constants = in(reg) $tile.edges,
            zeros = in(reg) $tile.edges.zeros.as_ptr(),
            flags = in(reg) $tile.flags,
            output = inout(reg) $tile.output => _,
            residual = inout(reg) $tile.residual() => _,
            out_pitch = in(reg) $tile.out_pitch,
            inputs_ahead = in(reg) $tile.ahead[0],
            outputs_ahead = in(reg) $tile.ahead[1],
            at = out(reg) _,
            end = out(reg) _,
            end_mask = out(reg) _,
            first = out(reg) _,
            second = out(reg) _,
            PADDING = const PlaneTile::PADDING,
            MIDDLE = const $size / 2 * size_of::<f32>(),
            FIRST_MASK = const <Edges>::mask_offset($size, 0),
            SECOND_MASK = const <Edges>::mask_offset($size, 1),
            FOURTH_MASK = const <Edges>::mask_offset($size, $size - 2),
            LAST_MASK = const <Edges>::mask_offset($size, $size - 1),
            INPUT_LINES = const (BYTES * $down * $across).div_ceil(64),
            OUTPUT_LINES = const BYTES.div_ceil(64),
        )
    }};
}

/// Runs the planes in the tiles of one schedule.
macro_rules! schedule {
    (
        $planes:ident, inputs: $inputs:tt, left: $left:tt, bias: $bias:tt,
        size: $size:tt, stride: [$down:tt, $across:tt],
        sums: [$([$a:tt $($sums:tt)+])+], rows: $rows:tt $(,)?
    ) => {
        // SAFETY: `for_each` checks the planes, and the blocks touch only what a `PlaneTile`
        // promises. A prefetch cannot fault.
        $planes.for_each::<$size, $down, $across, { [$($a),+].len() }>(#[inline(always)] |tile| unsafe {
            if tile.masked {
                tile!(
                    tile: tile, size: $size, stride: [$down, $across], inputs: $inputs, left: $left,
                    sides: masked, bias: $bias, sums: [$([$a $($sums)+])+], rows: $rows
                )
            } else {
                tile!(
                    tile: tile, size: $size, stride: [$down, $across], inputs: $inputs, left: $left,
                    sides: plain, bias: $bias, sums: [$([$a $($sums)+])+], rows: $rows
                )
            }
        })
    };
}

/// A kernel for every schedule, from its size, its strides and its tile.
macro_rules! kernel {
    ($name:ident, size: $size:tt, stride: [$down:tt, 1], $($tile:tt)+) => {
        pub(super) fn $name(planes: Planes<'_>) {
            match planes.core.schedule {
                Schedule::A53 | Schedule::A55 => schedule!(
                    planes, inputs: a55, left: end, bias: copy,
                    size: $size, stride: [$down, 1], $($tile)+
                ),
                Schedule::OutOfOrder => schedule!(
                    planes, inputs: loads, left: left, bias: load,
                    size: $size, stride: [$down, 1], $($tile)+
                ),
            }
        }
    };
    ($name:ident, size: $size:tt, stride: [$down:tt, 2], $($tile:tt)+) => {
        pub(super) fn $name(planes: Planes<'_>) {
            schedule!(planes, inputs: pairs, left: left, bias: copy, size: $size, stride: [$down, 2], $($tile)+)
        }
    };
}

/// The kernels that share a tile's rows, and differ in the stride along them.
macro_rules! kernels {
    ($($name:ident: $stride:tt),+; size: $size:tt, sums: $sums:tt, rows: $rows:tt $(,)?) => {
        $(kernel!($name, size: $size, stride: $stride, sums: $sums, rows: $rows);)+
    };
}

kernels!(k3s1: [1, 1], k3s1x2: [1, 2];
    size: 3,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13]],
    rows: [
        [edge  0 [(24 25: 0)]]
        [inner 1 [(24 25: 1) (26 27: 0)]]
        [inner 2 [(24 25: 2) (26 27: 1) (28 29: 0)]]
        [inner 3 [           (26 27: 2) (28 29: 1) (30 31: 0)]]
        [inner 4 [                      (28 29: 2) (30 31: 1)]]
        [edge  5 [                                 (30 31: 2)]]
    ],
);

kernels!(k3s1_tall: [1, 1];
    size: 3,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13] [8 9: 18 19] [14 15: 20 21] [16 17: 22 23]],
    rows: [
        [edge  0 [(24 25: 0)]]
        [inner 1 [(24 25: 1) (26 27: 0)]]
        [inner 2 [(24 25: 2) (26 27: 1) (28 29: 0)]]
        [inner 3 [(26 27: 2) (28 29: 1) (30 31: 0)]]
        [inner 4 [(28 29: 2) (30 31: 1) (8 9: 0)]]
        [inner 5 [(30 31: 2) (8 9: 1) (14 15: 0)]]
        [inner 6 [(8 9: 2) (14 15: 1) (16 17: 0)]]
        [inner 7 [(14 15: 2) (16 17: 1)]]
        [edge  8 [(16 17: 2)]]
    ],
);

kernels!(k3s2: [2, 2], k3s2x1: [2, 1];
    size: 3,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13]],
    rows: [
        [edge  0 [(24 25: 0)]]
        [inner 1 [(24 25: 1)]]
        [inner 2 [(26 27: 0) (24 25: 2)]]
        [inner 3 [(26 27: 1)]]
        [inner 4 [(28 29: 0) (26 27: 2)]]
        [inner 5 [(28 29: 1)]]
        [inner 6 [(30 31: 0) (28 29: 2)]]
        [inner 7 [(30 31: 1)]]
        [edge  8 [(30 31: 2)]]
    ],
);

kernels!(k3s2_tall: [2, 2];
    size: 3,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13] [8 9: 18 19] [14 15: 20 21] [16 17: 22 23]],
    rows: [
        [edge   0 [(24 25: 0)]]
        [inner  1 [(24 25: 1)]]
        [inner  2 [(26 27: 0) (24 25: 2)]]
        [inner  3 [(26 27: 1)]]
        [inner  4 [(28 29: 0) (26 27: 2)]]
        [inner  5 [(28 29: 1)]]
        [inner  6 [(30 31: 0) (28 29: 2)]]
        [inner  7 [(30 31: 1)]]
        [inner  8 [(8 9: 0) (30 31: 2)]]
        [inner  9 [(8 9: 1)]]
        [inner 10 [(14 15: 0) (8 9: 2)]]
        [inner 11 [(14 15: 1)]]
        [inner 12 [(16 17: 0) (14 15: 2)]]
        [inner 13 [(16 17: 1)]]
        [edge  14 [(16 17: 2)]]
    ],
);

kernels!(k5s1: [1, 1];
    size: 5,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13]],
    rows: [
        [edge  0 [(24 25: 0)]]
        [edge  1 [(24 25: 1) (26 27: 0)]]
        [inner 2 [(24 25: 2) (26 27: 1) (28 29: 0)]]
        [inner 3 [(24 25: 3) (26 27: 2) (28 29: 1) (30 31: 0)]]
        [inner 4 [(24 25: 4) (26 27: 3) (28 29: 2) (30 31: 1)]]
        [inner 5 [           (26 27: 4) (28 29: 3) (30 31: 2)]]
        [edge  6 [                      (28 29: 4) (30 31: 3)]]
        [edge  7 [                                 (30 31: 4)]]
    ],
);

kernels!(k5s2: [2, 2];
    size: 5,
    sums: [[24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13]],
    rows: [
        [edge   0 [(24 25: 0)]]
        [edge   1 [(24 25: 1)]]
        [inner  2 [(24 25: 2) (26 27: 0)]]
        [inner  3 [(24 25: 3) (26 27: 1)]]
        [inner  4 [(24 25: 4) (26 27: 2) (28 29: 0)]]
        [inner  5 [           (26 27: 3) (28 29: 1)]]
        [inner  6 [           (26 27: 4) (28 29: 2) (30 31: 0)]]
        [inner  7 [                      (28 29: 3) (30 31: 1)]]
        [inner  8 [                      (28 29: 4) (30 31: 2)]]
        [edge   9 [                                 (30 31: 3)]]
        [edge  10 [                                 (30 31: 4)]]
    ],
);
