//! 3x3 and 5x5 at strides of 1 and 2, in tiles of one vector by 4, 7 or 14 rows.
//!
//! Each input row is loaded once and added to every output row that it feeds, a column of taps at a
//! time. Those are few, so the work on the next inputs fills their latency. The assembler repeats the
//! text for each `\row`, and picks the sums that it feeds.
//!
//! | `inputs` | For | The inputs under each column of taps |
//! |---|---|---|
//! | `loads` | stride 1 out of order | are loaded, since loads have their own pipes |
//! | `shifts` | stride 1 in order | are shifted from the first column's, which are loaded in halves beside other work |
//! | `pairs` | stride 2 | are parted into even and odd ones, which are shifted for the later columns |
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v4 | the weights, a row of the kernel each |
//! | v5-v7 | the inputs that are shifted in |
//! | v8-v12 | the inputs under each column of taps |
//! | v13, v14, v15, v30 | the masks, from the left |
//! | v16-v29 | the sums |

use half::f16;

use crate::cpu::{NeonF16, Schedule};
use crate::kernel::api::depthwise::{Edges, PlaneTile, Planes, TILE_COLUMNS};

/// Loads the weights, or adds the `$inputs` under a column of taps to the sums that `\row` feeds. Nothing
/// follows the last row of weights, so it lies at the end of its register.
#[rustfmt::skip]
macro_rules! taps {
    (load 3) => {
        "ldr d0, [{filter}]
         ldur d1, [{filter}, #6]
         ldur d2, [{filter}, #10]"
    };
    (load 5) => {
        "ldr q0, [{filter}]
         ldur q1, [{filter}, #10]
         ldur q2, [{filter}, #20]
         ldur q3, [{filter}, #30]
         ldur q4, [{filter}, #34]"
    };
    ($inputs:tt under $column:tt to $sums:tt) => { taps!($inputs $column $sums 0 1 2 3 4) };
    ($inputs:tt $column:tt $sums:tt $($k:tt)+) => { concat!($(
        ".if ", $k, " < {SIZE} && ", $k, " <= \\row\n", tap!($k $inputs $column $sums), ".endif\n",
    )+) };
}

/// One weight of row `$k` of the kernel, for the sum that `\row` feeds through it, if any.
#[rustfmt::skip]
macro_rules! tap {
    ($k:tt $inputs:tt $column:tt [$($sum:tt)+]) => { concat!($(
        ".if (", $sum, " - 16) * {DOWN} + ", $k, " == \\row
         fmla v", $sum, ".8h, v", $inputs, ".8h, v", $k, ".h[", $column, " + ", $k, " / ({SIZE} - 1) * ({SIZE} - 2)]
         .endif\n",
    )+) };
}

/// For a tile of a kernel of this size with padding on the `left`, the `right`, `both` or `neither`: loads
/// the masks, or applies the one under a column.
#[rustfmt::skip]
macro_rules! masks {
    (both $size:tt $what:tt) => { concat!(masks!(left $size $what), masks!(right $size $what)) };
    (left 3 load) => { "ldr q13, [{constants}, #{MASKS}]\n" };
    (right 3 load) => { "ldr q14, [{constants}, #{MASKS} + 16]\n" };
    (left 5 load) => { "ldp q13, q14, [{constants}, #{MASKS}]\n" };
    (right 5 load) => { "ldp q15, q30, [{constants}, #{MASKS} + 32]\n" };
    (left $size:tt 0) => { "and v8.16b, v8.16b, v13.16b\n" };
    (right 3 2) => { "and v10.16b, v10.16b, v14.16b\n" };
    (left 5 1) => { "and v9.16b, v9.16b, v14.16b\n" };
    (right 5 3) => { "and v11.16b, v11.16b, v15.16b\n" };
    (right 5 4) => { "and v12.16b, v12.16b, v30.16b\n" };
    ($($other:tt)+) => { "" };
}

/// What follows a column of taps: `shift`s that make later columns of the row, and then the `fetch`
/// of the row at `at` into the registers that are free by then.
#[rustfmt::skip]
macro_rules! inputs {
    (loads $size:tt fetch $column:tt $inputs:tt) => { concat!("ldur q", $inputs, ", [{at}, #2 * ", $column, "]\n") };

    (shifts $size:tt start) => { "ldr {half}, [{at}, #8]\n" };
    (shifts 3 shift 0) => { concat!(
        "ext v9.16b, v8.16b, v5.16b, #2\n",
        unless_last!(inputs!(shifts 3 start)),
        "ext v10.16b, v8.16b, v5.16b, #4\n",
    ) };
    (shifts 5 shift 0) => { inputs!(shifts 3 shift 0) };
    (shifts 5 shift 1) => {
        "ext v11.16b, v8.16b, v5.16b, #6
         ext v12.16b, v8.16b, v5.16b, #8\n"
    };
    (shifts 3 fetch 0 $inputs:tt) => { "ldr d8, [{at}]\n" };
    (shifts 3 fetch 1 $inputs:tt) => { "ins v8.d[1], {half}\n" };
    (shifts 3 fetch 2 $inputs:tt) => { "ldr s5, [{at}, #16]\n" };
    (shifts 5 fetch 1 $inputs:tt) => { "ldr d8, [{at}]\n" };
    (shifts 5 fetch 2 $inputs:tt) => { "ins v8.d[1], {half}\n" };
    (shifts 5 fetch 3 $inputs:tt) => { "ldr d5, [{at}, #16]\n" };

    (pairs $size:tt shift 0) => { "ext v10.16b, v8.16b, v5.16b, #2\n" };
    (pairs 5 shift 1) => {
        "ext v11.16b, v9.16b, v6.16b, #2
         ext v12.16b, v10.16b, v7.16b, #2\n"
    };
    (pairs 3 fetch 1 $inputs:tt) => { "ld2 {{v8.8h, v9.8h}}, [{at}]\n" };
    (pairs 5 fetch 3 $inputs:tt) => { "ld2 {{v8.8h, v9.8h}}, [{at}]\n" };
    (pairs $size:tt fetch 2 $inputs:tt) => { "ldr h5, [{at}, #32]\n" };
    (pairs 5 fetch 4 $inputs:tt) => { "ldr h6, [{at}, #34]\nldr h7, [{at}, #36]\n" };
    ($($other:tt)+) => { "" };
}

/// Leads `at` to input row `$row`. Near the ends of the tile that may be padding, so `input` keeps the place.
#[rustfmt::skip]
macro_rules! seek {
    ($row:literal) => { concat!(
        ".if (", $row, ") < {SIZE} / 2 || (", $row, ") >= {INPUT_ROWS} - {SIZE} / 2
         tst {flags:w}, #{PADDING} << (", $row, ")
         .if (", $row, ") == {INPUT_ROWS} - {SIZE} / 2
         add {input}, {at}, {pitch}
         .elseif ", $row, "
         add {input}, {input}, {pitch}
         .endif
         csel {at}, {input}, {zeros}, eq
         .elseif (", $row, ") == {SIZE} / 2
         add {at}, {input}, {pitch}
         .else
         add {at}, {at}, {pitch}
         .endif\n"
    ) };
}

/// The text of `$text`, unless `\row` is the last.
macro_rules! unless_last {
    ($text:expr) => {
        concat!(".if \\row + 1 < {INPUT_ROWS}\n", $text, ".endif\n")
    };
}

/// Starts the other sums as the first: loads have their own pipes only out of order.
#[rustfmt::skip]
macro_rules! bias {
    (loads $first:tt $($sum:tt)+) => { concat!($("ldr q", $sum, ", [{bias}]\n",)+) };
    ($inputs:tt $first:tt $($sum:tt)+) => { concat!($("mov v", $sum, ".16b, v", $first, ".16b\n",)+) };
}

/// One tile. `columns` has each column of taps with the register of its inputs.
macro_rules! tile {
    (
        $tile:ident, $inputs:tt, $sides:tt, size: $size:tt, stride: [$down:tt, $across:tt],
        columns: [$($column:tt: $register:tt),+], sums: $sums:tt, brackets: [$($brackets:tt)+]
    ) => {{
        const ROWS: usize = tile!(count $sums);
        const BYTES: usize = ROWS * TILE_COLUMNS * size_of::<f16>();
        halves!(epilogue_asm!(
            ".arch_extension fp16",
            "/* Some tiles leave out {MASKS} {half}. */",
            seek!("0"),
            "ldr q16, [{bias}]",
            inputs!($inputs $size start),
            $(inputs!($inputs $size fetch $column $register),)+
            taps!(load $size),
            masks!($sides $size load),
            tile!(bias $inputs $sums),
            "prfm pldl1keep, [{filter}, #128]",
            ".irp row, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16",
            ".if \\row < {INPUT_ROWS}",
            $(
                masks!($sides $size $column),
                taps!($register under $column to $sums),
                tile!(after $column),
                inputs!($inputs $size shift $column),
                unless_last!(inputs!($inputs $size fetch $column $register)),
            )+
            ".endif",
            ".endr",
            finish_rows!(step: "{out_pitch}", sums: $($brackets)+),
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
            half = out(reg) _,
            SIZE = const $size,
            DOWN = const $down,
            INPUT_ROWS = const (ROWS - 1) * $down + $size,
            PADDING = const PlaneTile::PADDING,
            MASKS = const Edges::<f16>::mask_offset($size, 0),
            INPUT_LINES = const (BYTES * $down * $across).div_ceil(64),
            OUTPUT_LINES = const BYTES.div_ceil(64),
        ))
    }};
    (count [$($sum:tt)+]) => { [$($sum),+].len() };
    (bias $inputs:tt [$first:tt $($sum:tt)+]) => { bias!($inputs $first $($sum)+) };
    (after 0) => { unless_last!(seek!("\\row + 1")) };
    (after 1) => { ".if \\row < {INPUT_LINES}\nprfm pldl1keep, [{inputs_ahead}, #64 * \\row]\n.endif" };
    (after 2) => { ".if \\row < {OUTPUT_LINES}\nprfm pstl1keep, [{outputs_ahead}, #64 * \\row]\n.endif" };
    (after $column:tt) => { "" };
}

/// Runs the planes in the tiles of one way to get the inputs.
macro_rules! schedule {
    ($planes:ident, $inputs:tt, size: 3, $($rest:tt)+) => {
        schedule!($planes, $inputs, columns: [0: 8, 1: 9, 2: 10], size: 3, $($rest)+)
    };
    ($planes:ident, $inputs:tt, size: 5, $($rest:tt)+) => {
        schedule!($planes, $inputs, columns: [0: 8, 1: 9, 2: 10, 3: 11, 4: 12], size: 5, $($rest)+)
    };
    (
        $planes:ident, $inputs:tt, columns: $columns:tt, size: $size:tt, stride: [$down:tt, $across:tt],
        sums: $([$($sum:tt: $spare:tt),+])+
    ) => {
        // SAFETY: `for_each` checks the planes, and the blocks touch only what a `PlaneTile`
        // promises. A prefetch cannot fault.
        $planes.for_each::<$size, $down, $across, { [$($($sum),+),+].len() }>(#[inline(always)] |tile| unsafe {
            macro_rules! padded {
                ($sides:tt) => {
                    tile!(
                        tile, $inputs, $sides, size: $size, stride: [$down, $across], columns: $columns,
                        sums: [$($($sum)+)+], brackets: [$([$($sum: $spare),+])+]
                    )
                };
            }
            match tile.masked {
                false => padded!(neither),
                true => padded!(both),
            }
        })
    };
}

/// Kernels that share their `sums`, in brackets of `sum: spare` for the epilogue.
macro_rules! kernels {
    (sums: $sums:tt, $($name:ident: $size:tt $stride:tt),+) => { $(kernels!($name $size $stride $sums);)+ };
    ($name:ident $size:tt [$down:tt, 1] [$($sums:tt)+]) => {
        pub(super) fn $name(_: NeonF16, planes: Planes<'_, f16>) {
            match planes.core.schedule {
                Schedule::OutOfOrder => schedule!(planes, loads, size: $size, stride: [$down, 1], sums: $($sums)+),
                _ => schedule!(planes, shifts, size: $size, stride: [$down, 1], sums: $($sums)+),
            }
        }
    };
    ($name:ident $size:tt [$down:tt, 2] [$($sums:tt)+]) => {
        pub(super) fn $name(_: NeonF16, planes: Planes<'_, f16>) {
            schedule!(planes, pairs, size: $size, stride: [$down, 2], sums: $($sums)+);
        }
    };
}

kernels!(
    sums: [[16: 8, 17: 9, 18: 10, 19: 11]],
    k3s1: 3 [1, 1], k3s1x2: 3 [1, 2], k3s2x1: 3 [2, 1], k3s2: 3 [2, 2], k5s1: 5 [1, 1], k5s2: 5 [2, 2]
);
kernels!(
    sums: [[16: 8, 17: 9, 18: 10, 19: 11, 20: 12, 21: 13, 22: 14]],
    k3s1_tall: 3 [1, 1], k3s2_tall: 3 [2, 2], k5s1_tall: 5 [1, 1], k5s2_tall: 5 [2, 2]
);
kernels!(
    sums: [
        [16: 8, 17: 9, 18: 10, 19: 11, 20: 12, 21: 13, 22: 14]
        [23: 8, 24: 9, 25: 10, 26: 11, 27: 12, 28: 13, 29: 14]
    ],
    k3s1_tallest: 3 [1, 1]
);
