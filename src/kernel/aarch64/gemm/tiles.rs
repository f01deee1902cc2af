//! The register tiles of f32, channels x pixels. Each keeps its sums in registers over all taps.

use core::mem::offset_of;

use crate::kernel::api::gemm::{Band, Tile, Tiles};

impl<const VECTORS: usize> Tile<VECTORS> {
    /// The last float of the first tap.
    #[inline(always)]
    fn end(&self) -> *const f32 {
        self.inputs[VECTORS - 1].wrapping_add(3)
    }
}

/// Defines the tiles of one schedule. The smaller ones are the same in each.
macro_rules! schedule {
    ($name:ident, wide: $wide:ident, copying: $copying:ident, tall: $tall:ident, copies_bias: $copies:literal) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name;

        impl Tiles for $name {
            const LANES: usize = 4;
            const VECTORS: usize = 3;
            const TALL: bool = true;
            const COPIES_BIAS: bool = $copies;

            #[inline(always)]
            unsafe fn copying_tile<const VECTORS: usize>(
                self,
                band: &Band,
                tile: Tile<VECTORS>,
                to: *mut f32,
            ) {
                // SAFETY: the caller's contract.
                unsafe { $copying(band, tile, to) }
            }

            #[inline(always)]
            unsafe fn tile<const ROWS: usize, const VECTORS: usize>(
                self,
                band: &Band,
                tile: Tile<VECTORS>,
            ) {
                // SAFETY: the caller's contract is that of the tile with these rows and vectors.
                unsafe {
                    match (ROWS, VECTORS) {
                        (8, 3) => $wide(band, tile),
                        (4, 3) => tile_4x12(band, tile),
                        (3, 3) => tile_3x12(band, tile),
                        (2, 3) => tile_2x12(band, tile),
                        (1, 3) => tile_1x12(band, tile),
                        (16, 1) => $tall(band, tile),
                        (8, 1) => tile_8x4(band, tile),
                        (4, 1) => tile_4x4(band, tile),
                        (3, 1) => tile_3x4(band, tile),
                        (2, 1) => tile_2x4(band, tile),
                        (1, 1) => tile_1x4(band, tile),
                        _ => unreachable!(),
                    }
                }
            }
        }
    };
}

schedule!(Wide, wide: tile_8x12, copying: copying_8x12, tall: tile_16x4, copies_bias: true);
schedule!(A53, wide: tile_8x12_a53, copying: copying_8x12_a53, tall: tile_16x4_a53, copies_bias: false);
schedule!(A55, wide: tile_8x12_a55, copying: copying_8x12_a55, tall: tile_16x4_a55, copies_bias: false);

/// The two tiles of 8 channels by 12 pixels in one of the `schedules`. `high` is the address of the
/// high half of each input.
macro_rules! tile_8x12 {
    ($plain:ident and $copying:ident, $($settings:tt)+) => {
        tile_8x12!($plain() keep_inputs, $($settings)+);
        tile_8x12!($copying(copy) store_inputs, $($settings)+);
    };
    (
        $name:ident($($to:ident)?) $copy:ident,
        taps: $schedule:ident, bias: $bias:ident $(, $high:ident: $vector:literal)*
    ) => {
        tile!($name<3>(band, tile $(, $to)?),
            sums: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6],
            bias: $bias,
            operands: [
                input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
                input_end: tile.end(),
                $($high: tile.inputs[$vector].wrapping_add(2),)*
            ],
            first: $schedule!(first),
            taps: $schedule!(taps fmla, $copy),
        );
    };
}

tile_8x12!(tile_8x12 and copying_8x12, taps: wide_8x3, bias: copies);
tile_8x12!(tile_8x12_a53 and copying_8x12_a53, taps: a53_8x3, bias: lanes, high0: 0, high1: 1, high2: 2);
tile_8x12!(tile_8x12_a55 and copying_8x12_a55, taps: a55_8x3, bias: lanes, high0: 0, high1: 1, high2: 2);

macro_rules! tile_16x4 {
    ($name:ident, taps: $schedule:ident $(, halves: [$high:ident])?) => {
        tile!($name<1>(band, tile),
            sums: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7]
                [16: 4] [17: 5] [18: 6] [19: 7] [20: 4] [21: 5] [22: 6] [23: 7],
            bias: spread,
            operands: [input0: tile.inputs[0], input_end: tile.end(), panel_pitch: band.panel_pitch,
                $($high: tile.inputs[0].wrapping_add(2))?],
            first: $schedule!(first),
            taps: $schedule!(taps fmla),
        );
    };
}

tile_16x4!(tile_16x4, taps: wide_16x1);
tile_16x4!(tile_16x4_a53, taps: a53_16x1, halves: [high0]);
tile_16x4!(tile_16x4_a55, taps: a55_16x1);

tile!(tile_8x4<1>(band, tile),
    sums: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7],
    bias: spread,
    operands: [input0: tile.inputs[0], input_end: tile.end()],
    first: "",
    taps: narrow_8x1!(fmla),
);

/// The tiles of twelve and of four pixels for up to half a panel. Each bracket is a channel's lane
/// and its three sums.
macro_rules! short_tiles {
    ($wide:ident, $narrow:ident, $([lane $lane:tt: $a:literal $b:literal $c:literal])+) => {
        tile!($wide<3>(band, tile),
            sums: $([$a: 4, $b: 5, $c: 6])+,
            bias: spread,
            operands: [
                input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
                input_end: tile.end(),
            ],
            first: "",
            taps: lines!(
                "2:",
                "ldr {ahead}, [{table}, #8]",
                "ldr q4, [{weights}], #32",
                "ldr q0, [{input0}, {at}]",
                "ldr q1, [{input1}, {at}]",
                "ldr q2, [{input2}, {at}]",
                $(fmla!($a += 0 * 4[$lane]),)+
                "prfm pldl1keep, [{input_end}, {ahead}]",
                $(fmla!($b += 1 * 4[$lane]),)+
                "subs {depth}, {depth}, #1",
                "ldr {at}, [{table}], #16",
                $(fmla!($c += 2 * 4[$lane]),)+
                "b.ne 2b",
            ),
        );

        tile!($narrow<1>(band, tile),
            sums: $([$a: 4])+,
            bias: spread,
            operands: [input0: tile.inputs[0]],
            first: "",
            taps: lines!(
                "2:",
                "ldr q4, [{weights}], #32",
                "ldr q0, [{input0}, {at}]",
                "subs {depth}, {depth}, #1",
                "ldr {at}, [{table}], #16",
                $(fmla!($a += 0 * 4[$lane]),)+
                "b.ne 2b",
            ),
        );
    };
}

short_tiles!(tile_4x12, tile_4x4, [lane 0: 8 9 10] [lane 1: 11 12 13] [lane 2: 14 15 16] [lane 3: 17 18 19]);
short_tiles!(tile_3x12, tile_3x4, [lane 0: 8 9 10] [lane 1: 11 12 13] [lane 2: 14 15 16]);
short_tiles!(tile_2x12, tile_2x4, [lane 0: 8 9 10] [lane 1: 11 12 13]);
short_tiles!(tile_1x12, tile_1x4, [lane 0: 8 9 10]);
