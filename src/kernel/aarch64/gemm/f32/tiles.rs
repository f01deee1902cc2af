//! The tiles of f32, named channels x pixels. `schedules.rs` has their registers.

use core::mem::offset_of;

use crate::kernel::api::gemm::{EpilogueArgs, Indirection, Tile, Tiles};

/// What the tiles of one panel share. Pitches are in bytes.
#[derive(Clone, Copy)]
pub(super) struct Args<'a> {
    /// The first channel's first weight.
    pub weights: *const f32,
    pub weights_pitch: usize,
    pub table: &'a Indirection<f32>,
    /// In the form that the tile's `start` takes, or null if the pass resumes from the outputs.
    pub bias: *const f32,
    pub pitch: usize,
    pub epilogue: &'a EpilogueArgs<f32>,
}

/// Defines a function that computes a panel's tiles: it starts the accumulators, runs the K loop,
/// applies the epilogue and stores. A bracket pairs each accumulator of a channel with a spare register.
macro_rules! f32_tile {
    (
        $name:ident<$vectors:literal>($args:ident, $tile:ident),
        accumulators: $([$first:tt: $spare:tt $(, $others:tt: $spares:tt)*])+,
        start: $start:ident, head: $head:expr, k_loop: $k_loop:expr, shortcut: $shortcut:ident,
        $($operands:tt)*
    ) => {
        /// # Safety
        ///
        /// As `Microkernel::compute`, for a panel of this size.
        #[inline(always)]
        pub(super) unsafe fn $name($args: Args<'_>, tiles: impl Tiles<f32, f32>) {
            let (table, kc) = ($args.table.entries(), $args.table.kc());
            // SAFETY: `Gemm::check` covers the tile's rows and taps. The loads after the last tap
            // return to the first input, and take the weights' spare taps. A prefetch cannot fault.
            tiles.for_each(#[inline(always)] |$tile: Tile<f32, f32, $vectors>| unsafe {
                epilogue_asm!(
                    "/* Some tiles leave out {t1}, {input_end}, {l2_weights} and {l2_input}. */",
                    $head,
                    "cbz {t0}, 4f",
                    $start!($([$first $($others)*])+),
                    "b 5f",
                    "4:",
                    "mov {t0}, {outputs}",
                    "mov {prefetch}, {next_outputs}",
                    $(
                        concat!("ld1 {{v", $first, ".4s", $(", v", $others, ".4s",)* "}}, [{t0}], {pitch}"),
                        "prfum pstl1keep, [{prefetch}, #-44]",
                        "prfm pstl1keep, [{prefetch}]",
                        "add {prefetch}, {prefetch}, {pitch}",
                    )+
                    "5:",
                    $k_loop,
                    store_float_tile!(f32 as ".4s", $shortcut, $([$first: $spare $(, $others: $spares)*])+),
                    $($operands)*
                    input0 = in(reg) $tile.inputs[0],
                    input_end = in(reg) $tile.inputs[$vectors - 1].wrapping_add(3),
                    weights = inout(reg) $args.weights => _,
                    table = inout(reg) table => _,
                    kc = inout(reg) kc => _,
                    outputs = inout(reg) $tile.outputs => _,
                    pitch = in(reg) $args.pitch,
                    prefetch = inout(reg) $tile.outputs => _,
                    next_outputs = in(reg) $tile.next_outputs,
                    l2_weights = in(reg) $tile.l2_weights,
                    l2_input = in(reg) $tile.l2_input,
                    args = in(reg) $args.epilogue,
                    flags = in(reg) $args.epilogue.flags,
                    t0 = inout(reg) $args.bias => _,
                    t1 = out(reg) _,
                    offset = inout(reg) 0usize => _,
                    constants = out(reg) _,
                    CONSTANTS = const offset_of!(EpilogueArgs<f32>, constants),
                    SCALE_SHIFT = const offset_of!(EpilogueArgs<f32>, scale_shift),
                    TO_RESIDUAL = const offset_of!(EpilogueArgs<f32>, to_residual),
                    PAIR = const size_of::<[f32; 2]>(),
                );
            });
        }
    };
}

/// Starts each channel from its bias at `t0`, and prefetches its outputs.
macro_rules! splat_bias {
    ($([$first:tt $($others:tt)*])+) => {
        concat!($(
            $("ld1r {{v", $others, ".4s}}, [{t0}]\n",)*
            "ld1r {{v", $first, ".4s}}, [{t0}], #4\n",
            "prfm pstl1keep, [{prefetch}, #40]\n",
            "add {prefetch}, {prefetch}, {pitch}\n",
        )+)
    };
}

/// The same for a whole panel on an in-order core, where a prefetch can issue beside each `dup`.
macro_rules! dup_bias {
    ($a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt) => {
        dup_bias!("6.s[0]" $a, "6.s[1]" $b, "6.s[2]" $c, "6.s[3]" $d, "7.s[0]" $e, "7.s[1]" $f, "7.s[2]" $g, "7.s[3]" $h)
    };
    ($($lane:literal [$a:tt $b:tt $c:tt]),+) => {
        concat!("ldp q6, q7, [{t0}]\n", $(
            "dup v", $a, ".4s, v", $lane, "\n", "prfm pstl1keep, [{prefetch}]\n",
            "dup v", $b, ".4s, v", $lane, "\n", "prfm pstl1keep, [{prefetch}, #40]\n",
            "dup v", $c, ".4s, v", $lane, "\n", "prfm pstl2keep, [{prefetch}, #384]\n",
            "add {prefetch}, {prefetch}, {pitch}\n",
        )+)
    };
}

/// 8 channels by 12 pixels, in one of the schedules.
macro_rules! f32_8x12 {
    (
        $name:ident, $start:ident, $head:ident, $k_loop:ident($pack:ident), $shortcut:ident
        $(, high: [$($high:ident $vector:tt),+])? $(, into: $packed:ident)?
    ) => {
        f32_tile!($name<3>(args, tile),
            accumulators: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6],
            start: $start, head: $head!(f32), k_loop: $k_loop!(f32, $pack), shortcut: $shortcut,
            input1 = in(reg) tile.inputs[1],
            input2 = in(reg) tile.inputs[2],
            $($($high = in(reg) tile.inputs[$vector].wrapping_add(2),)+)?
            $($packed = inout(reg) tile.packed => _,)?
        );
    };
}

f32_8x12!(
    tile_8x12,
    load_bias_vectors,
    out_of_order_8x3_head,
    out_of_order_8x3(plain),
    clamp_while_storing
);
f32_8x12!(packing_8x12, load_bias_vectors, out_of_order_8x3_head, out_of_order_8x3(pack), clamp_while_storing, into: packed);
f32_8x12!(tile_8x12_a53, dup_bias, a53_8x3_head, a53_8x3(plain), no_shortcut, high: [high0 0, high1 1, high2 2]);
f32_8x12!(packing_8x12_a53, dup_bias, a53_8x3_head, a53_8x3(pack), no_shortcut, high: [high0 0, high1 1, high2 2], into: packed);
f32_8x12!(tile_8x12_a55, dup_bias, a55_8x3_head, a55_8x3(plain), no_shortcut, high: [high0 0, high1 1, high2 2]);
f32_8x12!(packing_8x12_a55, dup_bias, a55_8x3_head, a55_8x3(pack), no_shortcut, high: [high0 0, high1 1, high2 2], into: packed);

/// Two panels by 4 pixels, in one of the schedules of `tall.rs`.
macro_rules! f32_16x4 {
    ($name:ident, $k_loop:ident $(, high: $high:ident)?) => {
        f32_tile!($name<1>(args, tile),
            accumulators: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7]
                [16: 4] [17: 5] [18: 6] [19: 7] [20: 4] [21: 5] [22: 6] [23: 7],
            start: splat_bias, head: "", k_loop: $k_loop!(), shortcut: no_shortcut,
            weights_pitch = in(reg) args.weights_pitch,
            $($high = in(reg) tile.inputs[0].wrapping_add(2),)?
        );
    };
}

f32_16x4!(tile_16x4, out_of_order_16x1);
f32_16x4!(tile_16x4_a53, a53_16x1, high: high0);
f32_16x4!(tile_16x4_a55, a55_16x1);

f32_tile!(tile_8x4<1>(args, tile),
    accumulators: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7],
    start: splat_bias, head: "", k_loop: any_core_8x1!(f32), shortcut: no_shortcut,
);

/// The tiles of 12 and of 4 pixels for up to four channels, which layers with few outputs need. Each
/// bracket is a channel's lane and its three accumulators.
macro_rules! f32_short_tiles {
    ($full:ident, $vector:ident, $([lane $lane:tt: $a:tt $b:tt $c:tt])+) => {
        f32_tile!($full<3>(args, tile),
            accumulators: $([$a: 4, $b: 5, $c: 6])+,
            start: splat_bias,
            head: "",
            k_loop: lines!(
                "2:",
                "ldr {prefetch}, [{table}, #8]",
                "ldr q4, [{weights}], #32",
                "ldr q0, [{input0}, {offset}]",
                "ldr q1, [{input1}, {offset}]",
                "ldr q2, [{input2}, {offset}]",
                $(mac!(f32, $a += 0 * 4[$lane]),)+
                "prfm pldl1keep, [{input_end}, {prefetch}]",
                $(mac!(f32, $b += 1 * 4[$lane]),)+
                "subs {kc}, {kc}, #1",
                "ldr {offset}, [{table}], #16",
                $(mac!(f32, $c += 2 * 4[$lane]),)+
                "b.ne 2b",
            ),
            shortcut: no_shortcut,
            input1 = in(reg) tile.inputs[1],
            input2 = in(reg) tile.inputs[2],
        );

        f32_tile!($vector<1>(args, tile),
            accumulators: $([$a: 4])+,
            start: splat_bias,
            head: "",
            k_loop: lines!(
                "2:",
                "ldr q4, [{weights}], #32",
                "ldr q0, [{input0}, {offset}]",
                "subs {kc}, {kc}, #1",
                "ldr {offset}, [{table}], #16",
                $(mac!(f32, $a += 0 * 4[$lane]),)+
                "b.ne 2b",
            ),
            shortcut: no_shortcut,
        );
    };
}

f32_short_tiles!(tile_4x12, tile_4x4, [lane 0: 8 9 10] [lane 1: 11 12 13] [lane 2: 14 15 16] [lane 3: 17 18 19]);
f32_short_tiles!(tile_3x12, tile_3x4, [lane 0: 8 9 10] [lane 1: 11 12 13] [lane 2: 14 15 16]);
f32_short_tiles!(tile_2x12, tile_2x4, [lane 0: 8 9 10] [lane 1: 11 12 13]);
f32_short_tiles!(tile_1x12, tile_1x4, [lane 0: 8 9 10]);
