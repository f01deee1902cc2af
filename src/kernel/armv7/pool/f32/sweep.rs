//! Rows of 2x2 and 3x3 windows, in tiles of four outputs and two tiles an iteration.
//!
//! A column is reduced once, as `(top + middle) + bottom`, and a window is then its columns from
//! the left. The columns that a tile shares with the one before stay in the carry. At stride 2 the
//! loads separate the even columns from the odd ones.
//!
//! q0-q3 top row, then columns; q4-q7 middle row, then shifted columns and scales; q8-q11 bottom
//! row; q12 carry, in its last lanes; q13 and q14 results; q15 identity.

use core::mem::offset_of;

use crate::kernel::api::pool::{Sweep, SweepWindow};
use crate::kernel::neon::pool::{
    SweepLoop, for_each_pool_sweep, if_3x3, if_average, pool_reduction, pool_rewind,
};

/// Loads from each row with `$load`, into the three lists.
macro_rules! pool_load_rows {
    ($size:tt, $load:literal, [$top:literal, $middle:literal, $bottom:literal]) => {
        concat!(
            concat!($load, " {{", $top, "}}, [{top}]!\n"),
            if_3x3!($size, $load, " {{", $middle, "}}, [{middle}]!\n"),
            concat!($load, " {{", $bottom, "}}, [{bottom}]!\n"),
        )
    };
}

/// Starts the carry with a row's first 0, 1 or 2 columns. Identities stand for the padding before them.
#[rustfmt::skip]
macro_rules! pool_lead {
    ($op:tt, $size:tt, 0) => { "vmov d25, d30" };
    ($op:tt, $size:tt, 1) => { concat!(
        pool_lead!($op, $size, ["d0[]", "d8[]", "d16[]"]),
        "vext.32 d25, d30, d25, #1",
    ) };
    ($op:tt, $size:tt, 2) => { pool_lead!($op, $size, ["d0", "d8", "d16"]) };
    ($op:tt, $size:tt, $lists:tt) => { concat!(
        pool_load_rows!($size, "vld1.32", $lists),
        if_3x3!($size, "v", stringify!($op), ".f32 d0, d0, d8\n"),
        "v", stringify!($op), ".f32 d25, d0, d16\n",
    ) };
}

/// Loads the rows of one tile and reduces its columns. The last argument is the stride, here and
/// below. At stride 1 it also leaves the columns, shifted by one lane, in q13.
#[rustfmt::skip]
macro_rules! pool_columns {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_load_rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        if_3x3!($size, pool_op!($op, 0 = 0 4)),
        pool_op!($op, 0 = 0 8),
        "vext.32 q13, q12, q0, #3\n",
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!($size, "vld2.32", ["q0, q1", "q4, q5", "q8, q9"]),
        if_3x3!($size, pool_op!($op, 0 = 0 4, 1 = 1 5)),
        pool_op!($op, 0 = 0 8, 1 = 1 9),
    ) };
}

/// `pool_columns!` for a tile whose last column is padding, which must not be loaded.
#[rustfmt::skip]
macro_rules! pool_padded_columns {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_rewind!($size, "#4"),
        pool_load_rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        if_3x3!($size, pool_op!($op, 0 = 0 4)),
        pool_op!($op, 13 = 0 8),
        "vext.32 q0, q13, q15, #1",
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        pool_rewind!($size, "#4"),
        pool_load_rows!($size, "vld1.32", ["q1", "q5", "q9"]),
        if_3x3!($size, pool_op!($op, 0 = 0 4, 1 = 1 5)),
        pool_op!($op, 1 = 1 9, 0 = 0 8),
        "vext.32 q1, q1, q15, #1\n",
        "vuzp.32 q0, q1",
    ) };
}

/// Reduces the columns of one tile to its windows, in q13.
#[rustfmt::skip]
macro_rules! pool_windows {
    ($op:tt, $size:tt, 1) => { concat!(
        if_3x3!($size, "vext.32 q4, q12, q0, #2\n"),
        if_3x3!($size, pool_op!($op, 13 = 4 13)),
        pool_op!($op, 13 = 13 0),
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        if_3x3!($size, "vext.32 q4, q12, q1, #3\n", pool_op!($op, 0 = 4 0)),
        pool_op!($op, 13 = 0 1),
    ) };
}

/// Keeps the last columns of a tile for the next one.
#[rustfmt::skip]
macro_rules! pool_carry {
    ($size:tt, 1) => { "vmov d25, d1" };
    ($size:tt, 2) => { if_3x3!($size, "vmov d25, d3") };
}

/// `pool_columns!`, `pool_windows!` and `pool_carry!` for two tiles at once, into q13 and q14.
#[rustfmt::skip]
macro_rules! pool_two_tiles {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_load_rows!($size, "vld1.32", ["q0, q1", "q4, q5", "q8, q9"]),
        if_3x3!($size, pool_op!($op, 0 = 0 4, 1 = 1 5)),
        pool_op!($op, 0 = 0 8),
        if_3x3!($size, "vext.32 q4, q12, q0, #2\n"),
        "vext.32 q13, q12, q0, #3\n",
        pool_op!($op, 12 = 1 9),
        if_3x3!($size, pool_op!($op, 13 = 4 13), "vext.32 q5, q0, q12, #2\n"),
        "vext.32 q14, q0, q12, #3\n",
        if_3x3!($size, pool_op!($op, 14 = 5 14)),
        pool_op!($op, 13 = 13 0, 14 = 14 12),
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!($size, "vld2.32", ["q0, q1", "q4, q5", "q8, q9"]),
        pool_load_rows!($size, "vld2.32", ["q2, q3", "q6, q7", "q10, q11"]),
        if_3x3!($size, pool_op!($op, 1 = 1 5, 0 = 0 4, 3 = 3 7, 2 = 2 6)),
        pool_op!($op, 1 = 1 9, 0 = 0 8, 2 = 2 10),
        if_3x3!($size, "vext.32 q4, q12, q1, #3\n"),
        pool_op!($op, 12 = 3 11),
        if_3x3!($size, pool_op!($op, 0 = 4 0), "vext.32 q5, q1, q12, #3\n", pool_op!($op, 2 = 5 2)),
        pool_op!($op, 13 = 0 1, 14 = 2 12),
    ) };
}

/// Scales and stores one tile.
macro_rules! pool_store {
    ($op:tt) => {
        concat!(
            if_average!($op, "vld1.32 {{q6}}, [{scales}]!\n", pool_op!(mul, 13 = 13 6)),
            "vst1.32 {{q13}}, [{to}]!",
        )
    };
}

/// Defines a kernel whose rows start with `$lead` columns in the carry, or `$padded` after padding.
macro_rules! pool_sweep {
    ($name:ident, $op:tt, $size:tt, $stride:tt, $lead:tt, $padded:tt) => {
        pub(super) fn $name(sweep: Sweep<'_>) {
            let row_loop = SweepLoop::new(&sweep, pool_reduction!($op), SweepWindow { size: $size, stride: $stride });
            for plane in 0..sweep.from.rows() {
                for start in sweep.starts(plane) {
                    // SAFETY: `SweepLoop::new` checks that each row lies within its plane and has
                    // the columns of its windows, four at least. Only the first and last
                    // windows hold padding, which is not loaded. A last tile
                    // that steps back starts after the first window.
                    unsafe {
                        neon_asm!(
                            "/* Some kernels leave out {middle}, {scales} and {width}. */",
                            "vdup.32 q15, {temp}",
                            "2:",
                            "tst {padded}, #{LEFT}",
                            "bne 3f",
                            pool_lead!($op, $size, $lead),
                            "b 4f",
                            "3:",
                            pool_lead!($op, $size, $padded),
                            "4:",
                            // The shift sets C if the number of tiles is odd, and Z if no pair follows.
                            "ldr {temp}, [{row_loop}, #{body}]",
                            "lsrs {temp}, {temp}, #1",
                            "bcc 5f",
                            pool_columns!($op, $size, $stride),
                            pool_windows!($op, $size, $stride),
                            pool_carry!($size, $stride),
                            pool_store!($op),
                            "5:",
                            "beq 7f",
                            "6:",
                            // The hardware prefetcher cannot foresee the jump to the next windows' rows.
                            if_3x3!($size, "pld [{middle}, {pitch}]"),
                            "pld [{bottom}, {pitch}]",
                            pool_two_tiles!($op, $size, $stride),
                            if_average!($op, "vld1.32 {{q6, q7}}, [{scales}]!"),
                            if_average!($op, pool_op!(mul, 13 = 13 6, 14 = 14 7)),
                            "subs {temp}, {temp}, #1",
                            "vst1.32 {{q13, q14}}, [{to}]!",
                            "bne 6b",
                            "7:",
                            "cmp {overlap}, #0",
                            "beq 8f",
                            "ldr {temp}, [{row_loop}, #{rewind}]",
                            "sub {to}, {to}, {overlap}",
                            if_average!($op, "sub {scales}, {scales}, {overlap}"),
                            pool_rewind!($size, "{temp}"),
                            pool_lead!($op, $size, $lead),
                            "8:",
                            "tst {padded}, #{RIGHT}",
                            "bne 9f",
                            pool_columns!($op, $size, $stride),
                            "b 20f",
                            "9:",
                            pool_padded_columns!($op, $size, $stride),
                            "20:",
                            "ldr {temp}, [{row_loop}, #{skip}]",
                            pool_windows!($op, $size, $stride),
                            "add {top}, {top}, {temp}",
                            pool_store!($op),
                            if_3x3!($size, "add {middle}, {middle}, {temp}"),
                            "add {bottom}, {bottom}, {temp}",
                            "ldr {temp}, [{row_loop}, #{to_skip}]",
                            "add {to}, {to}, {temp}",
                            if_average!($op, "ldr {temp}, [{row_loop}, #{width}]"),
                            if_average!($op, "sub {scales}, {scales}, {temp}"),
                            "subs {rows}, {rows}, #1",
                            "bne 2b",
                            top = inout(reg) start.from[0] => _,
                            middle = inout(reg) start.from[1] => _,
                            bottom = inout(reg) start.from[2] => _,
                            scales = inout(reg) start.scales => _,
                            to = inout(reg) start.to => _,
                            rows = inout(reg) start.rows => _,
                            temp = inout(reg) pool_reduction!($op).identity().to_bits() => _,
                            pitch = in(reg) sweep.pitch.wrapping_mul(4),
                            overlap = in(reg) row_loop.overlap,
                            padded = in(reg) row_loop.padded,
                            row_loop = in(reg) &raw const row_loop,
                            body = const offset_of!(SweepLoop, body),
                            rewind = const offset_of!(SweepLoop, rewind),
                            skip = const offset_of!(SweepLoop, skip),
                            to_skip = const offset_of!(SweepLoop, to_skip),
                            width = const offset_of!(SweepLoop, width),
                            LEFT = const 1 << SweepLoop::LEFT_BIT,
                            RIGHT = const 1 << SweepLoop::RIGHT_BIT,
                        );
                    }
                }
            }
        }
    };
}

for_each_pool_sweep!(pool_sweep);
