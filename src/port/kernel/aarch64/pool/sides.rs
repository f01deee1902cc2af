//! The left and right columns of `Pooling3x3`, whose windows have three rows and one or two columns.
//!
//! v0-v6 two floats of each input row, then the sums; v30 padding; v31 the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SideLoops};

/// Loads the one or two columns of the next input row.
macro_rules! load {
    (1, $v:literal) => {
        concat!("ld1r {{v", $v, ".2s}}, [{top}], {down}")
    };
    (2, $v:literal) => {
        concat!("ld1 {{v", $v, ".2s}}, [{top}], {down}")
    };
}

/// Sums down the columns, by steps of the form `result = left right`.
macro_rules! down {
    ($op:ident, $($to:literal = $a:literal $b:literal),+) => {
        concat!($(op!($op, "v", $to, ".2s, v", $a, ".2s, v", $b, ".2s"),)+)
    };
}

/// Sums across, at a stride and a number of columns.
macro_rules! across {
    ($op:ident, $stride:tt, 2, $($v:literal)+) => {
        concat!($(pairwise!($op, "v", $v, ".2s, v", $v, ".2s, v", $v, ".2s"),)+)
    };
    ($op:ident, 1, 1, $($v:literal)+) => {
        concat!(identity!($op, 30), down!($op, $($v = $v 30),+))
    };
    ($op:ident, 2, 1, $($v:literal)+) => { "" };
}

/// A loop from `$rows` input rows in the registers `$row` to `$height` outputs in `$sum`.
macro_rules! body {
    (
        $name:ident, $op:ident, $stride:tt, $columns:tt, $rows:literal => $height:literal,
        [$($row:literal)+] => [$($sum:literal)+], $down:expr
    ) => {
        fn $name(band: Band<'_>) {
            let scale = band.scale();
            let walk = Walk { stride: $stride, tile: [$height, 1], span: $columns };
            for ([top, ..], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers the windows' columns in every row, and one output each.
                unsafe {
                    neon_asm!(
                        if_average!($op, "dup v31.2s, {scale:w}"),
                        $(load!($columns, $row),)+
                        $down,
                        across!($op, $stride, $columns, $($sum)+),
                        $(if_average!($op, "fmul v", $sum, ".2s, v", $sum, ".2s, v31.2s"),)+
                        $(concat!("st1 {{v", $sum, ".s}}[0], [{out}], {pitch}"),)+
                        top = inout(reg) top => _,
                        down = in(reg) band.input.pitch_bytes(),
                        out = inout(reg) out => _,
                        pitch = in(reg) band.output.pitch_bytes(),
                        scale = in(reg) scale,
                    );
                }
            }
        }
    };
}

/// The four loops of one width of window.
macro_rules! width {
    ($op:ident, $columns:tt, $s1_single:ident, $s1_tall:ident, $s2_single:ident, $s2_tall:ident) => {
        body!($s1_single, $op, 1, $columns, 3 => 1, [0 1 2] => [0], down!($op, 0 = 0 1, 0 = 0 2));
        body!($s2_single, $op, 2, $columns, 3 => 1, [0 1 2] => [0], down!($op, 0 = 0 1, 0 = 0 2));
        // Two outputs share the sum of the two rows that they have in common.
        body!($s1_tall, $op, 1, $columns, 6 => 4, [0 1 2 3 4 5] => [0 1 2 3],
            down!($op, 6 = 1 2, 7 = 3 4, 0 = 0 6, 1 = 3 6, 2 = 2 7, 3 = 5 7));
        body!($s2_tall, $op, 2, $columns, 7 => 3, [0 1 2 3 4 5 6] => [1 3 5],
            down!($op, 1 = 0 1, 3 = 2 3, 5 = 4 5, 1 = 1 2, 3 = 3 4, 5 = 5 6));
    };
}

macro_rules! reduction {
    ($module:ident, $op:ident) => {
        pub(super) mod $module {
            use super::*;

            pub const LOOPS: [SideLoops; 2] = [
                SideLoops {
                    single: [s1_single_one, s1_single_two],
                    tall: [s1_tall_one, s1_tall_two],
                },
                SideLoops {
                    single: [s2_single_one, s2_single_two],
                    tall: [s2_tall_one, s2_tall_two],
                },
            ];

            width!($op, 1, s1_single_one, s1_tall_one, s2_single_one, s2_tall_one);
            width!($op, 2, s1_single_two, s1_tall_two, s2_single_two, s2_tall_two);
        }
    };
}

reduction!(max, max);
reduction!(average, add);
