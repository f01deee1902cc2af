//! Rows of 2x2 and 3x3 windows, in tiles of four outputs and two tiles an iteration.
//!
//! A column is reduced once, as `(top + middle) + bottom`, and a window is then its columns from
//! the left. The columns that a tile shares with the one before stay in the carry.
//!
//! v0-v3 top row, then columns; v4-v7 middle row; v16-v19 bottom row; v20 and v21 shifted columns;
//! v22 and v23 results; v24 carry, in its last lanes; v26 and v27 scales; v31 identity.

use crate::kernel::api::pool::{Sweep, SweepWindow};
use crate::kernel::neon::pool::{
    SweepLoop, for_each_pool_sweep, if_3x3, if_average, pool_reduction, pool_rewind,
};

/// Loads `$bytes` of each row with the three instructions, and joins the middle row to the top one.
macro_rules! pool_load_rows {
    ($op:tt, $size:tt, $bytes:literal, [$top:literal, $middle:literal, $bottom:literal], $($join:tt)+) => {
        concat!(
            $top, ", [{top}], #", $bytes, "\n",
            if_3x3!($size, $middle, ", [{middle}], #", $bytes, "\n"),
            $bottom, ", [{bottom}], #", $bytes, "\n",
            if_3x3!($size, pool_op!($op, $($join)+)),
        )
    };
}

/// Starts the carry with a row's first 0, 1 or 2 columns. Identities stand for the padding before them.
#[rustfmt::skip]
macro_rules! pool_lead {
    ($op:tt, $size:tt, 0) => { "mov v24.16b, v31.16b" };
    ($op:tt, $size:tt, 1) => { pool_lead!($op, $size, 4, ["ldr s0", "ldr s4", "ldr s16"]) };
    ($op:tt, $size:tt, 2) => { pool_lead!($op, $size, 8, ["ldr d0", "ldr d4", "ldr d16"]) };
    ($op:tt, $size:tt, $bytes:literal, $loads:tt) => { concat!(
        pool_load_rows!($op, $size, $bytes, $loads, 0 = 0 4),
        pool_op!($op, 0 = 0 16),
        "ext v24.16b, v31.16b, v0.16b, #", $bytes,
    ) };
}

/// Loads the rows of one tile and reduces its columns. The last argument is the stride, here and
/// below. At stride 1 it also leaves the columns, shifted by one lane, in v22.
#[rustfmt::skip]
macro_rules! pool_columns {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_load_rows!($op, $size, 16, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        pool_op!($op, 0 = 0 16),
        "ext v22.16b, v24.16b, v0.16b, #12\n",
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!($op, $size, 32, ["ldp q0, q1", "ldp q4, q5", "ldp q16, q17"], 0 = 0 4, 1 = 1 5),
        pool_op!($op, 0 = 0 16, 1 = 1 17),
    ) };
}

/// `pool_columns!` for a tile whose last column is padding, which must not be loaded.
#[rustfmt::skip]
macro_rules! pool_padded_columns {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_rewind!($size, "#4"),
        pool_load_rows!($op, $size, 16, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        pool_op!($op, 22 = 0 16),
        "ext v0.16b, v22.16b, v31.16b, #4",
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!($op, $size, 12, ["ldr q0", "ldr q4", "ldr q16"], 0 = 0 4),
        pool_load_rows!($op, $size, 16, ["ldr q1", "ldr q5", "ldr q17"], 1 = 1 5),
        pool_op!($op, 0 = 0 16, 1 = 1 17),
        "ext v1.16b, v1.16b, v31.16b, #4",
    ) };
}

/// Reduces the columns of one tile to its windows, in v22.
#[rustfmt::skip]
macro_rules! pool_windows {
    ($op:tt, $size:tt, 1) => { concat!(
        if_3x3!($size, "ext v20.16b, v24.16b, v0.16b, #8\n"),
        if_3x3!($size, pool_op!($op, 22 = 20 22)),
        pool_op!($op, 22 = 22 0),
    ) };
    ($op:tt, $size:tt, 2) => { pool_stride_2!($op, $size, [22 = 0 1, 4, 20, 24]) };
}

/// Keeps the last columns of a tile for the next one.
#[rustfmt::skip]
macro_rules! pool_carry {
    ($size:tt, 1) => { "mov v24.16b, v0.16b" };
    ($size:tt, 2) => { if_3x3!($size, "mov v24.16b, v4.16b") };
}

/// `pool_columns!`, `pool_windows!` and `pool_carry!` for two tiles at once, into v22 and v23.
#[rustfmt::skip]
macro_rules! pool_two_tiles {
    ($op:tt, $size:tt, 1) => { concat!(
        pool_load_rows!($op, $size, 32, ["ldp q0, q1", "ldp q4, q5", "ldp q16, q17"], 0 = 0 4, 1 = 1 5),
        pool_op!($op, 0 = 0 16),
        if_3x3!($size, "ext v20.16b, v24.16b, v0.16b, #8\n"),
        "ext v22.16b, v24.16b, v0.16b, #12\n",
        pool_op!($op, 24 = 1 17),
        if_3x3!($size, pool_op!($op, 22 = 20 22), "ext v21.16b, v0.16b, v24.16b, #8\n"),
        "ext v23.16b, v0.16b, v24.16b, #12\n",
        if_3x3!($size, pool_op!($op, 23 = 21 23)),
        pool_op!($op, 22 = 22 0, 23 = 23 24),
    ) };
    ($op:tt, $size:tt, 2) => { concat!(
        pool_load_rows!(
            $op, $size, 64,
            ["ld1 {{v0.4s-v3.4s}}", "ld1 {{v4.4s-v7.4s}}", "ld1 {{v16.4s-v19.4s}}"],
            0 = 0 4, 1 = 1 5, 2 = 2 6, 3 = 3 7
        ),
        pool_op!($op, 0 = 0 16, 1 = 1 17, 2 = 2 18, 3 = 3 19),
        pool_stride_2!($op, $size, [22 = 0 1, 4, 20, 24] [23 = 2 3, 24, 21, 4]),
    ) };
}

/// The windows at stride 2 over the columns `$a` and `$b`. At size 3 the odd columns go to `$odd`,
/// and to `$left` one lane later, behind the last of `$carry`.
macro_rules! pool_stride_2 {
    ($op:tt, 2, $([$to:literal = $a:literal $b:literal, $($unused:literal),+])+) => {
        concat!($("f", stringify!($op), "p v", $to, ".4s, v", $a, ".4s, v", $b, ".4s\n",)+)
    };
    ($op:tt, 3, $([$to:literal = $a:literal $b:literal, $odd:literal, $left:literal, $carry:literal])+) => {
        concat!(
            $(
                "uzp2 v", $odd, ".4s, v", $a, ".4s, v", $b, ".4s\n",
                // A maximum has no order to keep, so it can start with the pairs.
                if_average!($op, "uzp1"; else "fmaxp"), " v", $to, ".4s, v", $a, ".4s, v", $b, ".4s\n",
                "ext v", $left, ".16b, v", $carry, ".16b, v", $odd, ".16b, #12\n",
            )+
            pool_op!($op, $($to = $left $to),+),
            if_average!($op, pool_op!($op, $($to = $to $odd),+)),
        )
    };
}

/// Scales and stores one tile.
macro_rules! pool_store {
    ($op:tt) => {
        concat!(
            if_average!($op, "ldr q26, [{scales}], #16\n", pool_op!(mul, 22 = 22 26)),
            "st1 {{v22.4s}}, [{to}], #16",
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
                            "dup v31.4s, {identity:w}",
                            "2:",
                            "tbnz {padded:w}, #{LEFT_BIT}, 3f",
                            pool_lead!($op, $size, $lead),
                            "b 4f",
                            "3:",
                            pool_lead!($op, $size, $padded),
                            "4:",
                            "tbz {body:w}, #0, 5f",
                            pool_columns!($op, $size, $stride),
                            pool_windows!($op, $size, $stride),
                            pool_carry!($size, $stride),
                            pool_store!($op),
                            "5:",
                            "lsr {pairs}, {body}, #1",
                            "cbz {pairs}, 7f",
                            "6:",
                            // The hardware prefetcher cannot foresee the jump to the next windows' rows.
                            if_3x3!($size, "prfm pldl1keep, [{middle}, {pitch}]"),
                            "prfm pldl1keep, [{bottom}, {pitch}]",
                            if_average!($op, "ldp q26, q27, [{scales}], #32"),
                            pool_two_tiles!($op, $size, $stride),
                            if_average!($op, pool_op!(mul, 22 = 22 26, 23 = 23 27)),
                            "subs {pairs}, {pairs}, #1",
                            "st1 {{v22.4s, v23.4s}}, [{to}], #32",
                            "b.ne 6b",
                            "7:",
                            "cbz {overlap}, 8f",
                            pool_rewind!($size, "{rewind}"),
                            "sub {to}, {to}, {overlap}",
                            if_average!($op, "sub {scales}, {scales}, {overlap}"),
                            pool_lead!($op, $size, $lead),
                            "8:",
                            "tbnz {padded:w}, #{RIGHT_BIT}, 9f",
                            pool_columns!($op, $size, $stride),
                            "b 20f",
                            "9:",
                            pool_padded_columns!($op, $size, $stride),
                            "20:",
                            pool_windows!($op, $size, $stride),
                            pool_store!($op),
                            "add {top}, {top}, {skip}",
                            if_3x3!($size, "add {middle}, {middle}, {skip}"),
                            "add {bottom}, {bottom}, {skip}",
                            "add {to}, {to}, {to_skip}",
                            if_average!($op, "sub {scales}, {scales}, {width}"),
                            "subs {rows}, {rows}, #1",
                            "b.ne 2b",
                            top = inout(reg) start.from[0] => _,
                            middle = inout(reg) start.from[1] => _,
                            bottom = inout(reg) start.from[2] => _,
                            scales = inout(reg) start.scales => _,
                            to = inout(reg) start.to => _,
                            rows = inout(reg) start.rows => _,
                            pitch = in(reg) sweep.pitch.wrapping_mul(4),
                            identity = in(reg) pool_reduction!($op).identity().to_bits(),
                            body = in(reg) row_loop.body,
                            overlap = in(reg) row_loop.overlap,
                            rewind = in(reg) row_loop.rewind,
                            skip = in(reg) row_loop.skip,
                            to_skip = in(reg) row_loop.to_skip,
                            width = in(reg) row_loop.width,
                            padded = in(reg) row_loop.padded,
                            pairs = out(reg) _,
                            LEFT_BIT = const SweepLoop::LEFT_BIT,
                            RIGHT_BIT = const SweepLoop::RIGHT_BIT,
                        );
                    }
                }
            }
        }
    };
}

for_each_pool_sweep!(pool_sweep);
