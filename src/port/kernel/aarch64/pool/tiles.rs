//! The loops of `Pooling3x3` over windows of three columns, six outputs a row and trip. The last
//! trip computes a whole tile too, and stores the columns that are left.
//!
//! Six values take a pair of registers: v0-v5 the three cells of each window in one input row;
//! v8-v15 the sums of up to four output rows. v7 is the scale.

use crate::port::kernel::contract::pool::walk::Walk;
use crate::port::kernel::contract::pool::{Band, SPAN, TileLoops};

/// Loads the next input row at stride 1 or 2. The windows' last cells go to v4-v5.
macro_rules! load {
    // First cells in v0-v1, second cells in v2-v3.
    (1) => {
        concat!(
            "ld1 {{v0.4s, v1.4s}}, [{cells}], {down}\n",
            "ext v2.16b, v0.16b, v1.16b, #4\n",
            "ext v3.16b, v1.16b, v1.16b, #4\n",
            "ext v4.16b, v0.16b, v1.16b, #8\n",
            "ext v5.16b, v1.16b, v1.16b, #8\n",
        )
    };
    // First cells in v0 and v2, second cells in v1 and v3.
    (2) => {
        concat!(
            "ld2 {{v0.4s, v1.4s}}, [{cells}], #32\n",
            "ld2 {{v2.4s, v3.4s}}, [{cells}], {down}\n",
            "ext v4.16b, v0.16b, v2.16b, #4\n",
            "ext v5.16b, v2.16b, v2.16b, #4\n",
        )
    };
}

/// One operation on pairs of registers.
macro_rules! both {
    ($op:ident, $a:literal $b:literal = $c:literal $d:literal, $e:literal $f:literal) => {
        concat!(
            op!($op, "v", $a, ".4s, v", $c, ".4s, v", $e, ".4s"),
            op!($op, "v", $b, ".4s, v", $d, ".4s, v", $f, ".4s"),
        )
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
macro_rules! body {
    (
        $name:ident, $op:ident, $stride:literal, $rows:literal => $height:literal,
        [$($a:literal $b:literal),+], $($sum:expr,)+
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
                        if_average!($op, "dup v7.4s, {scale:w}"),
                        "2:",
                        $($sum,)+
                        "sub {cells}, {cells}, {rewind}",
                        $(
                            if_average!($op, "fmul v", $a, ".4s, v", $a, ".4s, v7.4s"),
                            if_average!($op, "fmul v", $b, ".4s, v", $b, ".4s, v7.4s"),
                        )+
                        "mov {cursor}, {out}",
                        "subs {left}, {left}, #6",
                        "b.lo 3f",
                        $(
                            concat!("str d", $b, ", [{cursor}, #16]"),
                            concat!("st1 {{v", $a, ".4s}}, [{cursor}], {pitch}"),
                        )+
                        "add {out}, {out}, #24",
                        "b.ne 2b",
                        "b 6f",
                        // One to five columns are left: store four, two and one as needed.
                        "3:",
                        "add {left}, {left}, #6",
                        "tbz {left}, #2, 4f",
                        $(
                            concat!("st1 {{v", $a, ".4s}}, [{cursor}], {pitch}"),
                            concat!("mov v", $a, ".16b, v", $b, ".16b"),
                        )+
                        "add {cursor}, {out}, #16",
                        "4:",
                        "tbz {left}, #1, 5f",
                        $(
                            concat!("st1 {{v", $a, ".2s}}, [{cursor}], {pitch}"),
                            concat!("mov d", $a, ", v", $a, ".d[1]"),
                        )+
                        "add {cursor}, {out}, #8",
                        "5:",
                        "tbz {left}, #0, 6f",
                        $(concat!("st1 {{v", $a, ".s}}[0], [{cursor}], {pitch}"),)+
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
            body!(s1_tall, $op, 1, 6 => 4, [8 9, 10 11, 12 13, 14 15],
                row!($op, 1, 8 9),
                row!($op, 1, 10 11 => 8 9),
                row!($op, 1, 12 13 => 10 11, 8 9),
                row!($op, 1, 14 15 => 10 11, 12 13),
                row!($op, 1, 0 1 => 14 15, 12 13),
                row!($op, 1, 0 1 => 14 15),
            );
            body!(s1_single, $op, 1, 3 => 1, [8 9],
                row!($op, 1, 8 9),
                row!($op, 1, 0 1 => 8 9),
                row!($op, 1, 0 1 => 8 9),
            );

            // `Pooling3x3<P, 2>`: tiles 3x6 and 1x6.
            body!(s2_tall, $op, 2, 7 => 3, [8 9, 10 11, 12 13],
                row!($op, 2, 8 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 10 11 => 8 9),
                row!($op, 2, 0 1 => 10 11),
                row!($op, 2, 12 13 => 10 11),
                row!($op, 2, 0 1 => 12 13),
                row!($op, 2, 0 1 => 12 13),
            );
            body!(s2_single, $op, 2, 3 => 1, [8 9],
                row!($op, 2, 8 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 0 1 => 8 9),
            );

            // `Pooling3x3NormalRow`: tile 1x6, on windows of one or two rows.
            body!(s1_clipped_1, $op, 1, 1 => 1, [8 9],
                identity!($op, 8), identity!($op, 9),
                cells!($op),
            );
            body!(s1_clipped_2, $op, 1, 2 => 1, [8 9],
                identity!($op, 8), identity!($op, 9),
                cells!($op),
                cells!($op),
            );
            body!(s2_clipped_1, $op, 2, 1 => 1, [8 9],
                identity!($op, 8), identity!($op, 9),
                row!($op, 2, 0 1 => 8 9),
            );
            body!(s2_clipped_2, $op, 2, 2 => 1, [8 9],
                identity!($op, 8), identity!($op, 9),
                row!($op, 2, 0 1 => 8 9),
                row!($op, 2, 0 1 => 8 9),
            );
        }
    };
}

reduction!(max, max);
reduction!(average, add);
