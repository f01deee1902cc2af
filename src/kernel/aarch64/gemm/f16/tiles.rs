//! The tiles of f16, named channels x pixels. `schedules.rs` has their registers.

use core::mem::offset_of;

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::aarch64::gemm::{FIRST_PASS, LAST_PASS, TWO_PASSES};
use crate::kernel::api::gemm::{EpilogueArgs, Indirection, Tile, Tiles};

/// What the tiles of one panel share.
#[derive(Clone, Copy)]
pub(super) struct Args<'a> {
    #[allow(dead_code, reason = "it proves f16 arithmetic")]
    pub isa: NeonF16,
    pub weights: *const f16,
    pub table: &'a Indirection<f16>,
    /// In the form that the tile's `start` takes.
    pub bias: *const f16,
    pub pass: u32,
    /// The bytes between rows of outputs.
    pub pitch: usize,
    pub epilogue: &'a EpilogueArgs<f16>,
}

/// Defines a function that computes a panel's tiles. It starts the `accumulators` from the bias at `t0`
/// or from zero, runs the K loop, and joins the partial sums. After `transpose`, a bracket of `rows`
/// pairs each register of a channel with a spare one.
macro_rules! f16_tile {
    (
        $name:ident<$vectors:literal>($tile:ident),
        accumulators: $([$a:tt $b:tt $c:tt $d:tt])+,
        start: $start:expr, head: $head:expr, k_loop: $k_loop:expr, transpose: $transpose:expr,
        rows: $([$($row:tt)+])+ as $stored:literal, shortcut: $shortcut:ident,
        $($operands:tt)*
    ) => {
        /// # Safety
        ///
        /// As `Microkernel::compute`, for a panel of this width.
        #[inline(always)]
        pub(super) unsafe fn $name(args: Args<'_>, tiles: impl Tiles<f16, f16>) {
            let (table, kc) = (args.table.entries(), args.table.kc());
            // SAFETY: `Gemm::check` covers the tile's taps, outputs and partial sums. The loads after the
            // last tap return to the first input, and take the weights' spare taps. A prefetch cannot fault.
            tiles.for_each(#[inline(always)] |$tile: Tile<f16, f16, $vectors>| unsafe {
                epilogue_asm!(
                    "/* Some tiles leave out {t1}, {input_end}, {l2_weights} and {l2_input}. */",
                    arch_extension!(f16),
                    $head,
                    "tbz {pass:w}, #{FIRST_PASS}, 4f",
                    $start,
                    "b 5f",
                    "4:",
                    "mov {t0}, {partials}",
                    $(
                        concat!("movi d", $a, ", #0"), "prfm pstl1keep, [{t0}]",
                        concat!("movi d", $b, ", #0"), "prfm pstl1keep, [{t0}, #64]",
                        concat!("movi d", $c, ", #0"), "add {t0}, {t0}, #128",
                        concat!("movi d", $d, ", #0"),
                    )+
                    "tbz {pass:w}, #{LAST_PASS}, 5f",
                    ".rept 8",
                    "prfm pstl2keep, [{prefetch}, #40]",
                    "prfm pstl2keep, [{prefetch}, #104]",
                    "add {prefetch}, {prefetch}, {pitch}",
                    ".endr",
                    "5:",
                    $k_loop,
                    join_partials!($([$a $b $c $d])+),
                    $transpose,
                    store_float_tile!(f16 as $stored, $shortcut, $([$($row)+])+),
                    $($operands)*
                    input0 = in(reg) $tile.inputs[0],
                    input_end = in(reg) $tile.inputs[$vectors - 1].wrapping_add(7),
                    weights = inout(reg) args.weights => _,
                    table = inout(reg) table => _,
                    kc = inout(reg) kc => _,
                    pass = in(reg) args.pass,
                    partials = inout(reg) $tile.partials => _,
                    outputs = inout(reg) $tile.outputs => _,
                    pitch = in(reg) args.pitch,
                    prefetch = inout(reg) $tile.outputs => _,
                    next_outputs = in(reg) $tile.next_outputs,
                    l2_weights = in(reg) $tile.l2_weights,
                    l2_input = in(reg) $tile.l2_input,
                    args = in(reg) args.epilogue,
                    flags = in(reg) args.epilogue.flags,
                    t0 = inout(reg) args.bias => _,
                    t1 = out(reg) _,
                    offset = inout(reg) 0usize => _,
                    constants = out(reg) _,
                    FIRST_PASS = const FIRST_PASS,
                    LAST_PASS = const LAST_PASS,
                    TWO_PASSES = const TWO_PASSES,
                    CONSTANTS = const offset_of!(EpilogueArgs<f16>, constants),
                    SCALE_SHIFT = const offset_of!(EpilogueArgs<f16>, scale_shift),
                    TO_RESIDUAL = const offset_of!(EpilogueArgs<f16>, to_residual),
                    PAIR = const size_of::<[f16; 2]>(),
                );
            });
        }
    };
}

/// Starts four accumulators at a time, each from its own bias at `t0`. Meanwhile it prefetches some
/// `rows` of the outputs: this tile's last line into L1, and a later one into L2.
#[rustfmt::skip]
macro_rules! splat_four_biases {
    ($([$first:tt $last:tt, rows: $rows:tt])+) => {
        concat!($(
            "ld4r {{v", $first, ".8h-v", $last, ".8h}}, [{t0}], #8\n",
            ".rept ", $rows, "\n",
            "prfm pstl1keep, [{prefetch}, #40]\n",
            "prfm pstl2keep, [{prefetch}, #384]\n",
            "add {prefetch}, {prefetch}, {pitch}\n",
            ".endr\n",
        )+)
    };
}

/// 8 channels by 24 pixels, for an out-of-order core and for the Cortex-A55.
macro_rules! f16_8x24 {
    ($out_of_order:ident, $a55:ident, $pack:ident $(, into: $packed:ident)?) => {
        f16_tile!($out_of_order<3>(tile),
            accumulators: [8 9 10 11] [12 13 14 15] [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            start: load_bias_vectors!([8 9 10] [11 12 13] [14 15 16] [17 18 19] [20 21 22] [23 24 25] [26 27 28] [29 30 31]),
            head: out_of_order_8x3_head!(f16), k_loop: out_of_order_8x3!(f16, $pack), transpose: "",
            rows: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6] as ".8h",
            shortcut: clamp_while_storing,
            input1 = in(reg) tile.inputs[1],
            input2 = in(reg) tile.inputs[2],
            $($packed = inout(reg) tile.packed => _,)?
        );

        f16_tile!($a55<3>(tile),
            accumulators: [8 9 10 11] [12 13 14 15] [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            start: splat_four_biases!([8 11, rows: 2] [12 15, rows: 2] [16 19, rows: 1] [20 23, rows: 1] [24 27, rows: 1] [28 31, rows: 1]),
            head: a55_8x3_head!(f16), k_loop: a55_8x3!(f16, $pack), transpose: "",
            rows: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6] as ".8h",
            shortcut: no_shortcut,
            input1 = in(reg) tile.inputs[1],
            input2 = in(reg) tile.inputs[2],
            high0 = in(reg) tile.inputs[0].wrapping_add(4),
            high1 = in(reg) tile.inputs[1].wrapping_add(4),
            high2 = in(reg) tile.inputs[2].wrapping_add(4),
            $($packed = inout(reg) tile.packed => _,)?
        );
    };
}

f16_8x24!(tile_8x24, tile_8x24_a55, plain);
f16_8x24!(packing_8x24, packing_8x24_a55, pack, into: packed);

f16_tile!(tile_8x8<1>(tile),
    accumulators: [8 9 10 11] [12 13 14 15],
    start: splat_four_biases!([8 11, rows: 0] [12 15, rows: 0]),
    head: "", k_loop: any_core_8x1!(f16), transpose: "",
    rows: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7] as ".8h", shortcut: no_shortcut,
);

/// One tap of four pixels, beside the loads of the next.
#[rustfmt::skip]
macro_rules! f16_8x4_tap {
    ($weights:tt * $input:tt, next: $next_weights:tt * $next_input:tt) => { lines!(
        concat!("ldr q", $next_weights, ", [{weights}], #16"), "ldr {offset}, [{table}], #16",
        mac!(f16, 8 += $weights * $input[0]), "subs {kc}, {kc}, #1",
        mac!(f16, 9 += $weights * $input[1]), "prfm pldl1keep, [{weights}, #256]",
        mac!(f16, 10 += $weights * $input[2]), concat!("ldr d", $next_input, ", [{input0}, {offset}]"),
        mac!(f16, 11 += $weights * $input[3]),
    ) };
}

// This tile's vectors run along the channels, so that no lane is idle.
f16_tile!(tile_8x4<1>(tile),
    accumulators: [8 9 10 11],
    start: lines!("ldr q8, [{t0}]", "ldr q9, [{t0}]", "ldr q10, [{t0}]", "ldr q11, [{t0}]",),
    head: lines!("ldr q4, [{weights}], #16", "ldr d0, [{input0}]",),
    k_loop: lines!(
        "2:",
        f16_8x4_tap!(4 * 0, next: 5 * 1),
        "b.eq 3f",
        f16_8x4_tap!(5 * 1, next: 4 * 0),
        "b.ne 2b",
        "3:",
    ),
    transpose: lines!(
        "zip1 v0.8h, v8.8h, v9.8h", "zip1 v2.8h, v10.8h, v11.8h",
        "zip2 v1.8h, v8.8h, v9.8h", "zip2 v3.8h, v10.8h, v11.8h",
        "zip1 v8.4s, v0.4s, v2.4s", "zip2 v10.4s, v0.4s, v2.4s",
        "zip1 v12.4s, v1.4s, v3.4s", "zip2 v14.4s, v1.4s, v3.4s",
        "dup v9.2d, v8.d[1]", "dup v11.2d, v10.d[1]", "dup v13.2d, v12.d[1]", "dup v15.2d, v14.d[1]",
    ),
    rows: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7] as ".4h", shortcut: no_shortcut,
);
