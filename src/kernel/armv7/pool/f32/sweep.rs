//! Rows of 2x2 and 3x3 windows, in tiles of four outputs and two tiles a trip.
//!
//! A column is reduced once, as `(top + middle) + bottom`, and a window is then its columns from
//! the left. The columns that a tile shares with the one before stay in the carry. At stride 2 the
//! loads part the even columns from the odd ones.
//!
//! q0-q3 top row, then columns; q4-q7 middle row, then shifted columns and scales; q8-q11 bottom
//! row; q12 carry, in its last lanes; q13 and q14 results; q15 identity.

use core::mem::offset_of;

use crate::kernel::api::pool::{Sweep, SweepWindow};
use crate::kernel::neon::pool::{SweepWalk, back, for_each_sweep, if_3, if_add, reduction};

/// Loads from each row with `$load`, into the three lists.
macro_rules! rows {
    ($size:tt, $load:literal, [$top:literal, $middle:literal, $bottom:literal]) => {
        concat!(
            concat!($load, " {{", $top, "}}, [{top}]!\n"),
            if_3!($size, $load, " {{", $middle, "}}, [{middle}]!\n"),
            concat!($load, " {{", $bottom, "}}, [{bottom}]!\n"),
        )
    };
}

/// Starts the carry with 0, 1 or 2 columns, after identities.
#[rustfmt::skip]
macro_rules! lead {
    ($op:tt, $size:tt, 0) => { "vmov d25, d30" };
    ($op:tt, $size:tt, 1) => { concat!(
        lead!($op, $size, ["d0[]", "d8[]", "d16[]"]),
        "vext.32 d25, d30, d25, #1",
    ) };
    ($op:tt, $size:tt, 2) => { lead!($op, $size, ["d0", "d8", "d16"]) };
    ($op:tt, $size:tt, $lists:tt) => { concat!(
        rows!($size, "vld1.32", $lists),
        if_3!($size, "v", stringify!($op), ".f32 d0, d0, d8\n"),
        "v", stringify!($op), ".f32 d25, d0, d16\n",
    ) };
}

/// The parts of a row at stride 1 or 2. `columns` reduces one tile's columns, `short` does so where
/// the last is padding, `windows` makes q13 of them and `carry` keeps the last. `pair` is all of
/// that for two tiles, into q13 and q14. At stride 1 the first two also leave the columns
/// one lane later in q13.
#[rustfmt::skip]
macro_rules! part {
    (columns, $op:tt, $size:tt, 1) => { concat!(
        rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        if_3!($size, op!($op, 0 = 0 4)),
        op!($op, 0 = 0 8),
        "vext.32 q13, q12, q0, #3\n",
    ) };
    (short, $op:tt, $size:tt, 1) => { concat!(
        back!($size, "#4"),
        rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        if_3!($size, op!($op, 0 = 0 4)),
        op!($op, 13 = 0 8),
        "vext.32 q0, q13, q15, #1",
    ) };
    (windows, $op:tt, $size:tt, 1) => { concat!(
        if_3!($size, "vext.32 q4, q12, q0, #2\n"),
        if_3!($size, op!($op, 13 = 4 13)),
        op!($op, 13 = 13 0),
    ) };
    (carry, $size:tt, 1) => { "vmov d25, d1" };
    (pair, $op:tt, $size:tt, 1) => { concat!(
        rows!($size, "vld1.32", ["q0, q1", "q4, q5", "q8, q9"]),
        if_3!($size, op!($op, 0 = 0 4, 1 = 1 5)),
        op!($op, 0 = 0 8),
        if_3!($size, "vext.32 q4, q12, q0, #2\n"),
        "vext.32 q13, q12, q0, #3\n",
        op!($op, 12 = 1 9),
        if_3!($size, op!($op, 13 = 4 13), "vext.32 q5, q0, q12, #2\n"),
        "vext.32 q14, q0, q12, #3\n",
        if_3!($size, op!($op, 14 = 5 14)),
        op!($op, 13 = 13 0, 14 = 14 12),
    ) };

    (columns, $op:tt, $size:tt, 2) => { concat!(
        rows!($size, "vld2.32", ["q0, q1", "q4, q5", "q8, q9"]),
        if_3!($size, op!($op, 0 = 0 4, 1 = 1 5)),
        op!($op, 0 = 0 8, 1 = 1 9),
    ) };
    (short, $op:tt, $size:tt, 2) => { concat!(
        rows!($size, "vld1.32", ["q0", "q4", "q8"]),
        back!($size, "#4"),
        rows!($size, "vld1.32", ["q1", "q5", "q9"]),
        if_3!($size, op!($op, 0 = 0 4, 1 = 1 5)),
        op!($op, 1 = 1 9, 0 = 0 8),
        "vext.32 q1, q1, q15, #1\n",
        "vuzp.32 q0, q1",
    ) };
    (windows, $op:tt, $size:tt, 2) => { concat!(
        if_3!($size, "vext.32 q4, q12, q1, #3\n", op!($op, 0 = 4 0)),
        op!($op, 13 = 0 1),
    ) };
    (carry, $size:tt, 2) => { if_3!($size, "vmov d25, d3") };
    (pair, $op:tt, $size:tt, 2) => { concat!(
        rows!($size, "vld2.32", ["q0, q1", "q4, q5", "q8, q9"]),
        rows!($size, "vld2.32", ["q2, q3", "q6, q7", "q10, q11"]),
        if_3!($size, op!($op, 1 = 1 5, 0 = 0 4, 3 = 3 7, 2 = 2 6)),
        op!($op, 1 = 1 9, 0 = 0 8, 2 = 2 10),
        if_3!($size, "vext.32 q4, q12, q1, #3\n"),
        op!($op, 12 = 3 11),
        if_3!($size, op!($op, 0 = 4 0), "vext.32 q5, q1, q12, #3\n", op!($op, 2 = 5 2)),
        op!($op, 13 = 0 1, 14 = 2 12),
    ) };
}

/// Scales and stores one tile.
macro_rules! store {
    ($op:tt) => {
        concat!(
            if_add!($op, "vld1.32 {{q6}}, [{scales}]!\n", op!(mul, 13 = 13 6)),
            "vst1.32 {{q13}}, [{to}]!",
        )
    };
}

/// A kernel whose lead has `$lead` columns, or `$padded` beside padding.
macro_rules! sweep {
    ($name:ident, $op:tt, $size:tt, $stride:tt, $lead:tt, $padded:tt) => {
        pub(super) fn $name(sweep: Sweep<'_>) {
            let walk = SweepWalk::new(&sweep, reduction!($op), SweepWindow { size: $size, stride: $stride });
            for plane in 0..sweep.from.rows() {
                for start in sweep.starts(plane) {
                    // SAFETY: `SweepWalk::new` checks that each row lies within its plane and has
                    // the columns of its windows, four at least. Only the first and last
                    // windows hold padding, which `lead` and `short` do not load. A last tile
                    // that steps back starts after the first window.
                    unsafe {
                        neon_asm!(
                            "/* Some kernels leave out {middle}, {scales} and {width}. */",
                            "vdup.32 q15, {temp}",
                            "2:",
                            "tst {padded}, #1",
                            "bne 3f",
                            lead!($op, $size, $lead),
                            "b 4f",
                            "3:",
                            lead!($op, $size, $padded),
                            "4:",
                            // Flag C tells of an odd tile, and Z that no pair follows.
                            "ldr {temp}, [{walk}, #{body}]",
                            "lsrs {temp}, {temp}, #1",
                            "bcc 5f",
                            part!(columns, $op, $size, $stride),
                            part!(windows, $op, $size, $stride),
                            part!(carry, $size, $stride),
                            store!($op),
                            "5:",
                            "beq 7f",
                            "6:",
                            // The hardware cannot foresee the jump to the next windows' rows.
                            if_3!($size, "pld [{middle}, {pitch}]"),
                            "pld [{bottom}, {pitch}]",
                            part!(pair, $op, $size, $stride),
                            if_add!($op, "vld1.32 {{q6, q7}}, [{scales}]!"),
                            if_add!($op, op!(mul, 13 = 13 6, 14 = 14 7)),
                            "subs {temp}, {temp}, #1",
                            "vst1.32 {{q13, q14}}, [{to}]!",
                            "bne 6b",
                            "7:",
                            "cmp {overlap}, #0",
                            "beq 8f",
                            "ldr {temp}, [{walk}, #{rewind}]",
                            "sub {to}, {to}, {overlap}",
                            if_add!($op, "sub {scales}, {scales}, {overlap}"),
                            back!($size, "{temp}"),
                            lead!($op, $size, $lead),
                            "8:",
                            "tst {padded}, #2",
                            "bne 9f",
                            part!(columns, $op, $size, $stride),
                            "b 20f",
                            "9:",
                            part!(short, $op, $size, $stride),
                            "20:",
                            "ldr {temp}, [{walk}, #{skip}]",
                            part!(windows, $op, $size, $stride),
                            "add {top}, {top}, {temp}",
                            store!($op),
                            if_3!($size, "add {middle}, {middle}, {temp}"),
                            "add {bottom}, {bottom}, {temp}",
                            "ldr {temp}, [{walk}, #{to_skip}]",
                            "add {to}, {to}, {temp}",
                            if_add!($op, "ldr {temp}, [{walk}, #{width}]"),
                            if_add!($op, "sub {scales}, {scales}, {temp}"),
                            "subs {rows}, {rows}, #1",
                            "bne 2b",
                            top = inout(reg) start.from[0] => _,
                            middle = inout(reg) start.from[1] => _,
                            bottom = inout(reg) start.from[2] => _,
                            scales = inout(reg) start.scales => _,
                            to = inout(reg) start.to => _,
                            rows = inout(reg) start.rows => _,
                            temp = inout(reg) reduction!($op).identity().to_bits() => _,
                            pitch = in(reg) sweep.pitch.wrapping_mul(4),
                            overlap = in(reg) walk.overlap,
                            padded = in(reg) walk.padded,
                            walk = in(reg) &raw const walk,
                            body = const offset_of!(SweepWalk, body),
                            rewind = const offset_of!(SweepWalk, rewind),
                            skip = const offset_of!(SweepWalk, skip),
                            to_skip = const offset_of!(SweepWalk, to_skip),
                            width = const offset_of!(SweepWalk, width),
                        );
                    }
                }
            }
        }
    };
}

for_each_sweep!(sweep);
