//! 3x3 and 5x5 at stride 1 and 2, in tiles of 4 rows by 8 columns.
//!
//! Each input row is loaded once and added to every output row that it feeds, tap by tap, so each
//! sum takes its taps row by row. A row's loads go between the previous row's multiply-adds, so
//! that in-order cores do not wait for them. Tiles with no padding at their sides skip the masks.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v4, v5-v9 | the inputs under each column of taps, for the left and the right four outputs |
//! | v10-v14, v20-v24 | the first four weights of each row of the kernel, and the fifth |
//! | v16-v19, v26-v29 | the sums, two to a row |
//! | v15, v25, v30, v31 | the masks, from the left |

use crate::kernel::contract::depthwise::{Planes, filter_len};

/// Loads the weights of a kernel of this size.
#[rustfmt::skip]
macro_rules! weights {
    (3) => {
        "ldr q10, [{filter}, #16]
         ldur q11, [{filter}, #28]
         ldur q12, [{filter}, #40]"
    };
    (5) => {
        "ldr q10, [{filter}, #16]
         ldr s20, [{filter}, #32]
         ldur q11, [{filter}, #36]
         ldr s21, [{filter}, #52]
         ldur q12, [{filter}, #56]
         ldr s22, [{filter}, #72]
         ldur q13, [{filter}, #76]
         ldr s23, [{filter}, #92]
         ldr q14, [{filter}, #96]
         ldr s24, [{filter}, #112]"
    };
}

/// For a `masked` tile of a kernel of this size: loads the masks, or applies those of one side.
#[rustfmt::skip]
macro_rules! masks {
    (plain $($any:tt)+) => { "" };
    (masked load 3) => {
        "ldr q15, [{constants}, #64]
         ldr q31, [{constants}, #112]"
    };
    (masked load 5) => {
        "ldr q15, [{constants}, #64]
         ldr q25, [{constants}, #96]
         ldr q30, [{constants}, #144]
         ldr q31, [{constants}, #176]"
    };
    (masked left 3) => { "and v0.16b, v0.16b, v15.16b\n" };
    (masked right 3) => { "and v7.16b, v7.16b, v31.16b\n" };
    (masked left 5) => {
        "and v0.16b, v0.16b, v15.16b
         and v1.16b, v1.16b, v25.16b\n"
    };
    (masked right 5) => {
        "and v8.16b, v8.16b, v30.16b
         and v9.16b, v9.16b, v31.16b\n"
    };
}

/// Loads a row's inputs for a size and a stride: `early` under the first two columns of taps, and
/// `late` under the others. At stride 2 each later column is the one two before it, `moved` along
/// by one output.
#[rustfmt::skip]
macro_rules! inputs {
    (early $size:tt 1 $row:expr) => { concat!(
        "ldp q0, q5, [", $row, "]
         ldur q1, [", $row, ", #4]
         ldur q6, [", $row, ", #20]\n"
    ) };
    (late 3 1 $row:expr) => { concat!(
        "ldur q7, [", $row, ", #24]
         ldur q2, [", $row, ", #8]\n"
    ) };
    (late 5 1 $row:expr) => { concat!(
        "ldur q8, [", $row, ", #28]
         ldp q4, q9, [", $row, ", #16]
         ldur q3, [", $row, ", #12]\n",
        inputs!(late 3 1 $row),
    ) };
    (moved $size:tt 1) => { "" };

    (early $size:tt 2 $row:expr) => { concat!(
        "ld2 {{v0.4s, v1.4s}}, [", $row, "]
         add {at}, ", $row, ", #32
         ld2 {{v5.4s, v6.4s}}, [{at}]\n"
    ) };
    (late 3 2 $row:expr) => { "ldr s7, [{at}, #32]\n" };
    (late 5 2 $row:expr) => {
        "ldp s7, s8, [{at}, #32]
         ldr s9, [{at}, #40]\n"
    };
    (moved 3 2) => {
        "ext v7.16b, v5.16b, v7.16b, #4
         ext v2.16b, v0.16b, v5.16b, #4\n"
    };
    (moved 5 2) => { concat!(
        inputs!(moved 3 2),
        "ext v8.16b, v6.16b, v8.16b, #4
         ext v9.16b, v7.16b, v9.16b, #4
         ext v3.16b, v1.16b, v6.16b, #4
         ext v4.16b, v0.16b, v5.16b, #8\n"
    ) };
}

/// Adds the inputs under one column of taps, or under the `late` ones, to the sums that they feed:
/// `(left sum, right sum: row of the kernel)`.
#[rustfmt::skip]
macro_rules! taps {
    (0 $feeds:tt) => { taps!(0 5 "v1" 0 $feeds) };
    (1 $feeds:tt) => { taps!(1 6 "v1" 1 $feeds) };
    (late 3 $feeds:tt) => { taps!(2 7 "v1" 2 $feeds) };
    (late 5 $feeds:tt) => {
        concat!(taps!(late 3 $feeds), taps!(3 8 "v1" 3 $feeds), taps!(4 9 "v2" 0 $feeds))
    };
    ($left:tt $right:tt $bank:tt $lane:tt [$(($a:tt $b:tt: $row:tt))*]) => {
        concat!($(
            "fmla v", $a, ".4s, v", $left, ".4s, ", $bank, $row, ".s[", $lane, "]\n",
            "fmla v", $b, ".4s, v", $right, ".4s, ", $bank, $row, ".s[", $lane, "]\n",
        )*)
    };
}

/// Steps `input` to a row and prefetches the same place for the tile below, or names the register
/// that the row is read through. A row at the `top` or the `bottom` of the tile may be padding.
#[rustfmt::skip]
macro_rules! seek {
    (top 0) => { seek!(padding 0) };
    (top 1) => { concat!("add {input}, {input}, {pitch}\n", seek!(padding 1)) };
    (inner $row:tt) => {
        "add {input}, {input}, {pitch}
         prfm pldl1keep, [{input}, {ahead}]\n"
    };
    (bottom $row:tt) => { concat!(seek!(inner $row), seek!(padding $row)) };
    (padding $row:tt) => { concat!(
        "tst {flags:w}, #256 << ", $row, "
         csel {at}, {input}, {zeros}, eq\n"
    ) };
    (inner) => { "{input}" };
    ($outer:tt) => { "{at}" };
}

/// The input rows, each after what the one before it feeds.
#[rustfmt::skip]
macro_rules! rows {
    ($sides:tt $size:tt $stride:tt: $($before:tt $place:tt $row:tt $feeds:tt)+) => {
        concat!($(rows!($sides $size $stride $before $place $row $feeds),)+)
    };
    ($sides:tt $size:tt $stride:tt $before:tt end $row:tt []) => { taps!(late $size $before) };
    ($sides:tt $size:tt $stride:tt $before:tt $place:tt $row:tt $feeds:tt) => { concat!(
        seek!($place $row),
        inputs!(early $size $stride seek!($place)),
        taps!(late $size $before),
        inputs!(late $size $stride seek!($place)),
        masks!($sides left $size),
        taps!(0 $feeds),
        inputs!(moved $size $stride),
        taps!(1 $feeds),
        masks!($sides right $size),
    ) };
}

/// A kernel, from the list of its input rows and what each feeds.
macro_rules! kernel {
    ($name:ident, $size:tt, $stride:tt, $($rows:tt)+) => {
        pub(super) fn $name(planes: Planes<'_>) {
            // SAFETY: `for_each` checks the planes, and the blocks touch only what a `Tile`
            // promises. A prefetch cannot fault.
            planes.for_each::<$size, $stride, 4>(#[inline(always)] |tile| unsafe {
                if tile.masked {
                    kernel!(tile masked $size $stride $($rows)+)
                } else {
                    kernel!(tile plain $size $stride $($rows)+)
                }
            });
        }
    };
    ($tile:ident $sides:tt $size:tt $stride:tt $($place:tt $row:tt $feeds:tt)+) => {
        finishing_asm!(
            weights!($size),
            masks!($sides load $size),
            "ldr q16, [{filter}]",
            "ldr q17, [{filter}]",
            "ldr q18, [{filter}]",
            "ldr q19, [{filter}]",
            "ldr q26, [{filter}]",
            "ldr q27, [{filter}]",
            "ldr q28, [{filter}]",
            "ldr q29, [{filter}]",
            rows!($sides $size $stride: [] $($place $row $feeds $feeds)+ end _ []),
            finish_rows!(
                pair: "[{filter}, #{scale}]",
                step: "{out_pitch}",
                sums: [16 17: 4 5] [18 19: 6 7] [26 27: 8 9] [28 29: 10 11]
            ),
            "st1 {{v16.4s, v17.4s}}, [{output}], {out_pitch}",
            "st1 {{v18.4s, v19.4s}}, [{output}], {out_pitch}",
            "st1 {{v26.4s, v27.4s}}, [{output}], {out_pitch}",
            "st1 {{v28.4s, v29.4s}}, [{output}]",
            input = inout(reg) $tile.input => _,
            pitch = in(reg) $tile.pitch,
            ahead = in(reg) $tile.pitch.wrapping_mul(4 * $stride),
            filter = in(reg) $tile.filter,
            scale = const 4 * (filter_len($size * $size) - 2),
            constants = in(reg) $tile.strip,
            zeros = in(reg) $tile.strip.zeros.as_ptr(),
            flags = in(reg) $tile.flags,
            output = inout(reg) $tile.output => _,
            residual = inout(reg) $tile.residual => _,
            out_pitch = in(reg) $tile.out_pitch,
            at = out(reg) _,
        )
    };
}

kernel!(k3s1, 3, 1,
    top    0 [(16 17: 0)]
    inner  1 [(16 17: 1) (18 19: 0)]
    inner  2 [(16 17: 2) (18 19: 1) (26 27: 0)]
    inner  3 [           (18 19: 2) (26 27: 1) (28 29: 0)]
    inner  4 [                      (26 27: 2) (28 29: 1)]
    bottom 5 [                                 (28 29: 2)]
);

kernel!(k3s2, 3, 2,
    top    0 [(16 17: 0)]
    inner  1 [(16 17: 1)]
    inner  2 [(16 17: 2) (18 19: 0)]
    inner  3 [           (18 19: 1)]
    inner  4 [           (18 19: 2) (26 27: 0)]
    inner  5 [                      (26 27: 1)]
    inner  6 [                      (26 27: 2) (28 29: 0)]
    inner  7 [                                 (28 29: 1)]
    bottom 8 [                                 (28 29: 2)]
);

kernel!(k5s1, 5, 1,
    top    0 [(16 17: 0)]
    top    1 [(16 17: 1) (18 19: 0)]
    inner  2 [(16 17: 2) (18 19: 1) (26 27: 0)]
    inner  3 [(16 17: 3) (18 19: 2) (26 27: 1) (28 29: 0)]
    inner  4 [(16 17: 4) (18 19: 3) (26 27: 2) (28 29: 1)]
    inner  5 [           (18 19: 4) (26 27: 3) (28 29: 2)]
    bottom 6 [                      (26 27: 4) (28 29: 3)]
    bottom 7 [                                 (28 29: 4)]
);

kernel!(k5s2, 5, 2,
    top     0 [(16 17: 0)]
    top     1 [(16 17: 1)]
    inner   2 [(16 17: 2) (18 19: 0)]
    inner   3 [(16 17: 3) (18 19: 1)]
    inner   4 [(16 17: 4) (18 19: 2) (26 27: 0)]
    inner   5 [           (18 19: 3) (26 27: 1)]
    inner   6 [           (18 19: 4) (26 27: 2) (28 29: 0)]
    inner   7 [                      (26 27: 3) (28 29: 1)]
    inner   8 [                      (26 27: 4) (28 29: 2)]
    bottom  9 [                                 (28 29: 3)]
    bottom 10 [                                 (28 29: 4)]
);
