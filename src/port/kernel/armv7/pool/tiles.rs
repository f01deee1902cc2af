//! The loops of `Pooling3x3` over windows of three columns, six outputs a row and trip. The last
//! trip computes a whole tile too, and stores the columns that are left.
//!
//! Six values take a pair of registers: q0-q5 the three cells of each window in one input row;
//! q8-q15 the sums of up to four output rows. q7 is the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN, TileLoops};

/// Loads the next input row at stride 1 or 2. The windows' last cells go to q4-q5.
macro_rules! load {
    // First cells in q0-q1, second cells in q2-q3.
    (1) => {
        concat!(
            "vld1.32 {{q0, q1}}, [{cells}], {down}\n",
            "vext.32 q2, q0, q1, #1\n",
            "vext.32 q3, q1, q1, #1\n",
            "vext.32 q4, q0, q1, #2\n",
            "vext.32 q5, q1, q1, #2\n",
        )
    };
    // First cells in q0 and q2, second cells in q1 and q3.
    (2) => {
        concat!(
            "vld2.32 {{d0-d3}}, [{cells}]!\n",
            "vld2.32 {{d4-d7}}, [{cells}], {down}\n",
            "vext.32 q4, q0, q2, #1\n",
            "vext.32 q5, q2, q2, #1\n",
        )
    };
}

/// One operation on pairs of registers.
macro_rules! both {
    ($op:ident, $a:literal $b:literal = $c:literal $d:literal, $e:literal $f:literal) => {
        concat!(op!($op, "q", $a, ", q", $c, ", q", $e), op!($op, "q", $b, ", q", $d, ", q", $f))
    };
}

/// Puts the next input row's sums in the pair `$a $b`, and adds them to each pair after the arrow.
macro_rules! row {
    (@first $op:ident, 1) => { both!($op, 0 1 = 0 1, 2 3) };
    (@first $op:ident, 2) => { both!($op, 0 1 = 0 2, 1 3) };
    ($op:ident, $stride:tt, $a:literal $b:literal $(=> $($c:literal $d:literal),+)?) => {
        concat!(
            load!($stride),
            row!(@first $op, $stride),
            both!($op, $a $b = 0 1, 4 5),
            $($(both!($op, $c $d = $a $b, $c $d),)+)?
        )
    };
}

/// Adds the next input row to the first output row cell by cell, at stride 1.
macro_rules! cells {
    ($op:ident) => {
        concat!(
            load!(1),
            both!($op, 8 9 = 0 1, 8 9),
            both!($op, 8 9 = 2 3, 8 9),
            both!($op, 8 9 = 4 5, 8 9),
        )
    };
}

/// A loop from `$rows` input rows to `$height` output rows, which `$sum` leaves in the listed pairs.
/// After each pair come the three d registers of its six outputs.
macro_rules! body {
    (
        $name:ident, $op:ident, $stride:literal, $rows:literal => $height:literal,
        [$($a:literal $b:literal: $d0:literal $d1:literal $d2:literal),+], $($sum:expr,)+
    ) => {
        fn $name(band: Band<'_>) {
            let (columns, scale) = (band.output.columns(), band.scale());
            let down = band.input.pitch_bytes().wrapping_sub(32 * ($stride - 1));
            // From below a tile's last row to the next tile's first.
            let rewind = band.input.pitch_bytes().wrapping_mul($rows).wrapping_sub(24 * $stride);
            let walk = Walk { stride: $stride, tile: [$height, 1], span: SPAN };
            for ([top, ..], out) in band.check::<$rows>(walk) {
                // SAFETY: `check` covers every row of the step, and a whole tile's loads from the
                // last window. Only `columns` outputs of each row are stored.
                unsafe {
                    neon_asm!(
                        if_average!($op, "vdup.32 q7, {scale}"),
                        "2:",
                        $($sum,)+
                        "sub {cells}, {cells}, {rewind}",
                        $(
                            if_average!($op, "vmul.f32 q", $a, ", q", $a, ", q7"),
                            if_average!($op, "vmul.f32 q", $b, ", q", $b, ", q7"),
                        )+
                        "mov {cursor}, {out}",
                        "subs {left}, {left}, #6",
                        "blo 3f",
                        $(concat!("vst1.32 {{d", $d0, "-d", $d2, "}}, [{cursor}], {pitch}"),)+
                        "add {out}, {out}, #24",
                        "bne 2b",
                        "b 6f",
                        // One to five columns are left: store four, two and one as needed.
                        "3:",
                        "add {left}, {left}, #6",
                        "tst {left}, #4",
                        "beq 4f",
                        $(
                            concat!("vst1.32 {{q", $a, "}}, [{cursor}], {pitch}"),
                            concat!("vmov d", $d0, ", d", $d2),
                        )+
                        "add {cursor}, {out}, #16",
                        "4:",
                        "tst {left}, #2",
                        "beq 5f",
                        $(
                            concat!("vst1.32 {{d", $d0, "}}, [{cursor}], {pitch}"),
                            concat!("vmov d", $d0, ", d", $d1),
                        )+
                        "add {cursor}, {out}, #8",
                        "5:",
                        "tst {left}, #1",
                        "beq 6f",
                        $(concat!("vst1.32 {{d", $d0, "[0]}}, [{cursor}], {pitch}"),)+
                        "6:",
                        cells = inout(reg) top => _,
                        down = in(reg) down,
                        rewind = in(reg) rewind,
                        out = inout(reg) out => _,
                        pitch = in(reg) band.output.pitch_bytes(),
                        cursor = out(reg) _,
                        left = inout(reg) columns => _,
                        scale = in(reg) scale,
                    );
                }
            }
        }
    };
}

macro_rules! reduction {
    ($module:ident, $op:ident) => {
        pub(super) mod $module {
            use super::*;

            pub const LOOPS: [TileLoops; 2] = [
                TileLoops { single: [s1_clipped_1, s1_clipped_2, s1_single], tall: s1_tall },
                TileLoops { single: [s2_clipped_1, s2_clipped_2, s2_single], tall: s2_tall },
            ];

            // `Pooling3x3<P, 1>`: tiles 4x6 and 1x6.
            body!(s1_tall, $op, 1, 6 => 4,
                [8 9: 16 17 18, 10 11: 20 21 22, 12 13: 24 25 26, 14 15: 28 29 30],
                row!($op, 1, 8 9),
                row!($op, 1, 10 11 => 8 9),
                row!($op, 1, 12 13 => 10 11, 8 9),
                row!($op, 1, 14 15 => 10 11, 12 13),
                row!($op, 1, 0 1 => 14 15, 12 13),
                row!($op, 1, 0 1 => 14 15),
            );
            body!(s1_single, $op, 1, 3 => 1, [8 9: 16 17 18],
                row!($op, 1, 8 9),
                row!($op, 1, 0 1 => 8 9),
                row!($op, 1, 0 1 => 8 9),
            );

            // `Pooling3x3<P, 2>`: tiles 3x6 and 1x6.
            body!(s2_tall, $op, 2, 7 => 3, [8 9: 16 17 18, 10 11: 20 21 22, 12 13: 24 25 26],
                row!($op, 2, 8 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 10 11 => 8 9),
                row!($op, 2, 0 1 => 10 11),
                row!($op, 2, 12 13 => 10 11),
                row!($op, 2, 0 1 => 12 13),
                row!($op, 2, 0 1 => 12 13),
            );
            body!(s2_single, $op, 2, 3 => 1, [8 9: 16 17 18],
                row!($op, 2, 8 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 0 1 => 8 9),
            );

            // `Pooling3x3NormalRow`: tile 1x6, on windows of one or two rows.
            body!(s1_clipped_1, $op, 1, 1 => 1, [8 9: 16 17 18],
                identity!($op, 8), identity!($op, 9),
                cells!($op),
            );
            body!(s1_clipped_2, $op, 1, 2 => 1, [8 9: 16 17 18],
                identity!($op, 8), identity!($op, 9),
                cells!($op),
                cells!($op),
            );
            body!(s2_clipped_1, $op, 2, 1 => 1, [8 9: 16 17 18],
                identity!($op, 8), identity!($op, 9),
                row!($op, 2, 0 1 => 8 9),
            );
            body!(s2_clipped_2, $op, 2, 2 => 1, [8 9: 16 17 18],
                identity!($op, 8), identity!($op, 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 0 1 => 8 9),
            );
        }
    };
}

reduction!(max, max);
reduction!(average, add);
