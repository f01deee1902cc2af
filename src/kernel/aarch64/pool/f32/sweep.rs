//! Rows of 2x2 and 3x3 windows, in tiles of four outputs and two tiles a trip.
//!
//! A column is reduced once, as `(top + middle) + bottom`, and a window is then its columns from
//! the left. The columns that a tile shares with the one before stay in the carry.
//!
//! v0-v3 top row, then columns; v4-v7 middle row; v16-v19 bottom row; v20 and v21 shifted columns;
//! v22 and v23 results; v24 carry, in its last lanes; v26 and v27 scales; v31 identity.

use crate::kernel::api::pool::{Sweep, SweepWindow};
use crate::kernel::neon::pool::{SweepWalk, back, for_each_sweep, if_3, if_add, reduction};

/// Loads `$bytes` of each row with the three instructions, and joins the middle row to the top one.
macro_rules! rows {
    ($op:tt, $size:tt, $bytes:literal, [$top:literal, $middle:literal, $bottom:literal], $($join:tt)+) => {
        concat!(
            $top, ", [{top}], #", $bytes, "\n",
            if_3!($size, $middle, ", [{middle}], #", $bytes, "\n"),
            $bottom, ", [{bottom}], #", $bytes, "\n",
            if_3!($size, op!($op, $($join)+)),
        )
    };
}

/// Starts the carry with 0, 1 or 2 columns, after identities.
#[rustfmt::skip]
macro_rules! lead {
    ($op:tt, $size:tt, 0) => { "mov v24.16b, v31.16b" };
    ($op:tt, $size:tt, 1) => { lead!($op, $size, 4, ["ldr s0", "ldr s4", "ldr s16"]) };
    ($op:tt, $size:tt, 2) => { lead!($op, $size, 8, ["ldr d0", "ldr d4", "ldr d16"]) };
    ($op:tt, $size:tt, $bytes:literal, $loads:tt) => { concat!(
        rows!($op, $size, $bytes, $loads, 0 = 0 4),
        op!($op, 0 = 0 16),
        "ext v24.16b, v31.16b, v0.16b, #", $bytes,
    ) };
}

/// The parts of a row at stride 1 or 2. `columns` reduces one tile's columns, `short` does so where
/// the last is padding, `windows` makes v22 of them and `carry` keeps the last. `pair` is all of
/// that for two tiles, into v22 and v23. At stride 1 the first two also leave the columns
/// one lane later in v22.
#[rustfmt::skip]
macro_rules! part {
    (columns, $op:tt, $size:tt, 1) => { concat!(
        rows!($op, $size, 16, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        op!($op, 0 = 0 16),
        "ext v22.16b, v24.16b, v0.16b, #12\n",
    ) };
    (short, $op:tt, $size:tt, 1) => { concat!(
        back!($size, "#4"),
        rows!($op, $size, 16, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        op!($op, 22 = 0 16),
        "ext v0.16b, v22.16b, v31.16b, #4",
    ) };
    (windows, $op:tt, $size:tt, 1) => { concat!(
        if_3!($size, "ext v20.16b, v24.16b, v0.16b, #8\n"),
        if_3!($size, op!($op, 22 = 20 22)),
        op!($op, 22 = 22 0),
    ) };
    (carry, $size:tt, 1) => { "mov v24.16b, v0.16b" };
    (pair, $op:tt, $size:tt, 1) => { concat!(
        rows!($op, $size, 32, ["ldp q0, q1", "ldp q4, q5", "ldp q16, q17"], 0 = 0 4, 1 = 1 5),
        op!($op, 0 = 0 16),
        if_3!($size, "ext v20.16b, v24.16b, v0.16b, #8\n"),
        "ext v22.16b, v24.16b, v0.16b, #12\n",
        op!($op, 24 = 1 17),
        if_3!($size, op!($op, 22 = 20 22), "ext v21.16b, v0.16b, v24.16b, #8\n"),
        "ext v23.16b, v0.16b, v24.16b, #12\n",
        if_3!($size, op!($op, 23 = 21 23)),
        op!($op, 22 = 22 0, 23 = 23 24),
    ) };

    (columns, $op:tt, $size:tt, 2) => { concat!(
        rows!($op, $size, 32, ["ldp q0, q1", "ldp q4, q5", "ldp q16, q17"], 0 = 0 4, 1 = 1 5),
        op!($op, 0 = 0 16, 1 = 1 17),
    ) };
    (short, $op:tt, $size:tt, 2) => { concat!(
        rows!($op, $size, 12, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        rows!($op, $size, 16, ["ldr q1", "ldr q5", "ldr q17"], 1 = 1 5),
        op!($op, 0 = 0 16, 1 = 1 17),
        "ext v1.16b, v1.16b, v31.16b, #4",
    ) };
    (windows, $op:tt, $size:tt, 2) => { halve!($op, $size, [22 = 0 1, 4, 20, 24]) };
    (carry, $size:tt, 2) => { if_3!($size, "mov v24.16b, v4.16b") };
    (pair, $op:tt, $size:tt, 2) => { concat!(
        rows!(
            $op, $size, 64,
            ["ld1 {{v0.4s-v3.4s}}", "ld1 {{v4.4s-v7.4s}}", "ld1 {{v16.4s-v19.4s}}"],
            0 = 0 4, 1 = 1 5, 2 = 2 6, 3 = 3 7
        ),
        op!($op, 0 = 0 16, 1 = 1 17, 2 = 2 18, 3 = 3 19),
        halve!($op, $size, [22 = 0 1, 4, 20, 24] [23 = 2 3, 24, 21, 4]),
    ) };
}

/// The windows at stride 2 over the columns `$a` and `$b`. At size 3 the odd columns go to `$odd`,
/// and to `$left` one lane later, behind the last of `$carry`.
macro_rules! halve {
    ($op:tt, 2, $([$to:literal = $a:literal $b:literal, $($unused:literal),+])+) => {
        concat!($("f", stringify!($op), "p v", $to, ".4s, v", $a, ".4s, v", $b, ".4s\n",)+)
    };
    // A maximum has no order to keep, so it can start with the pairs.
    (max, 3, $($tiles:tt)+) => { halve!(max, "fmaxp", $($tiles)+) };
    (add, 3, $($tiles:tt)+) => { halve!(add, "uzp1", $($tiles)+) };
    (
        $op:tt, $first:literal,
        $([$to:literal = $a:literal $b:literal, $odd:literal, $left:literal, $carry:literal])+
    ) => {
        concat!(
            $(
                "uzp2 v", $odd, ".4s, v", $a, ".4s, v", $b, ".4s\n",
                $first, " v", $to, ".4s, v", $a, ".4s, v", $b, ".4s\n",
                "ext v", $left, ".16b, v", $carry, ".16b, v", $odd, ".16b, #12\n",
            )+
            op!($op, $($to = $left $to),+),
            if_add!($op, op!($op, $($to = $to $odd),+)),
        )
    };
}

/// Scales and stores one tile.
macro_rules! store {
    ($op:tt) => {
        concat!(
            if_add!($op, "ldr q26, [{scales}], #16\n", op!(mul, 22 = 22 26)),
            "st1 {{v22.4s}}, [{to}], #16",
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
                            "dup v31.4s, {identity:w}",
                            "2:",
                            "tbnz {padded:w}, #0, 3f",
                            lead!($op, $size, $lead),
                            "b 4f",
                            "3:",
                            lead!($op, $size, $padded),
                            "4:",
                            "tbz {body:w}, #0, 5f",
                            part!(columns, $op, $size, $stride),
                            part!(windows, $op, $size, $stride),
                            part!(carry, $size, $stride),
                            store!($op),
                            "5:",
                            "lsr {pairs}, {body}, #1",
                            "cbz {pairs}, 7f",
                            "6:",
                            // The hardware cannot foresee the jump to the next windows' rows.
                            if_3!($size, "prfm pldl1keep, [{middle}, {pitch}]"),
                            "prfm pldl1keep, [{bottom}, {pitch}]",
                            if_add!($op, "ldp q26, q27, [{scales}], #32"),
                            part!(pair, $op, $size, $stride),
                            if_add!($op, op!(mul, 22 = 22 26, 23 = 23 27)),
                            "subs {pairs}, {pairs}, #1",
                            "st1 {{v22.4s, v23.4s}}, [{to}], #32",
                            "b.ne 6b",
                            "7:",
                            "cbz {overlap}, 8f",
                            back!($size, "{rewind}"),
                            "sub {to}, {to}, {overlap}",
                            if_add!($op, "sub {scales}, {scales}, {overlap}"),
                            lead!($op, $size, $lead),
                            "8:",
                            "tbnz {padded:w}, #1, 9f",
                            part!(columns, $op, $size, $stride),
                            "b 20f",
                            "9:",
                            part!(short, $op, $size, $stride),
                            "20:",
                            part!(windows, $op, $size, $stride),
                            store!($op),
                            "add {top}, {top}, {skip}",
                            if_3!($size, "add {middle}, {middle}, {skip}"),
                            "add {bottom}, {bottom}, {skip}",
                            "add {to}, {to}, {to_skip}",
                            if_add!($op, "sub {scales}, {scales}, {width}"),
                            "subs {rows}, {rows}, #1",
                            "b.ne 2b",
                            top = inout(reg) start.from[0] => _,
                            middle = inout(reg) start.from[1] => _,
                            bottom = inout(reg) start.from[2] => _,
                            scales = inout(reg) start.scales => _,
                            to = inout(reg) start.to => _,
                            rows = inout(reg) start.rows => _,
                            pitch = in(reg) sweep.pitch.wrapping_mul(4),
                            identity = in(reg) reduction!($op).identity().to_bits(),
                            body = in(reg) walk.body,
                            overlap = in(reg) walk.overlap,
                            rewind = in(reg) walk.rewind,
                            skip = in(reg) walk.skip,
                            to_skip = in(reg) walk.to_skip,
                            width = in(reg) walk.width,
                            padded = in(reg) walk.padded,
                            pairs = out(reg) _,
                        );
                    }
                }
            }
        }
    };
}

for_each_sweep!(sweep);
