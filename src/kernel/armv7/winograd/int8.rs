//! Winograd in integers: the GEMM's tile, and the spelling of the operations in `kernel/neon/winograd.rs`.

use crate::cpu::Neon;
use crate::kernel::api::winograd::int8::Products;

/// The d registers that make up a q register.
#[rustfmt::skip]
macro_rules! d_of {
    (low 0) => { "d0" }; (low 1) => { "d2" }; (low 2) => { "d4" }; (low 3) => { "d6" }; (low 4) => { "d8" };
    (high 0) => { "d1" }; (high 1) => { "d3" }; (high 2) => { "d5" }; (high 3) => { "d7" }; (high 4) => { "d9" };
    (low 5) => { "d10" }; (low 11) => { "d22" }; (low 13) => { "d26" }; (low 14) => { "d28" };
    (high 5) => { "d11" }; (high 11) => { "d23" };
}

#[rustfmt::skip]
macro_rules! winograd_op {
    (four $T:ident $to:tt) => { concat!("vmov.", stringify!($T), " q", $to, ", #4") };
    (splat_byte $to:tt, $operand:ident) => { concat!("vdup.8 q", $to, ", {", stringify!($operand), "}") };
    (load $to:tt, $at:tt) => { concat!("vld1.8 {{q", $to, "}}, [", $at, "]!") };
    (load $to:tt, $at:tt, $by:tt) => { concat!("vld1.8 {{q", $to, "}}, [", $at, "], ", $by) };
    (load_8 $to:tt, $at:tt) => { concat!("vld1.8 {{", d_of!(low $to), "}}, [", $at, "]!") };
    (store $v:tt, $at:tt, $by:tt) => { concat!("vst1.8 {{q", $v, "}}, [", $at, "], ", $by) };
    (store_lanes $v:tt, $at:tt, $by:tt) => { concat!(
        "vst1.32 {{", d_of!(low $v), "[0]}}, [", $at, "], ", $by, "\n vst1.32 {{", d_of!(low $v), "[1]}}, [", $at, "], ", $by, "\n",
        "vst1.32 {{", d_of!(high $v), "[0]}}, [", $at, "], ", $by, "\n vst1.32 {{", d_of!(high $v), "[1]}}, [", $at, "]",
    ) };
    (prefetch $at:tt) => { concat!("pld [", $at, "]") };
    (centre [$($v:tt)+], $flip:tt, $zero:tt) => { concat!(
        $("veor ", d_of!(low $v), ", ", d_of!(low $v), ", ", d_of!(low $flip), "\n",)+
        $("vsubl.s8 q", $v, ", ", d_of!(low $v), ", ", d_of!(low $zero), "\n",)+
    ) };
    (unzip $even:tt, $a:tt, $odd:tt) => { concat!("vuzp.16 q", $a, ", q", $odd, "\n vmov q", $even, ", q", $a) };
    (to_float $v:tt) => { concat!("vcvt.f32.s32 q", $v, ", q", $v) };
    (shr $v:tt, $bits:tt) => { concat!("vshr.s32 q", $v, ", q", $v, ", #", $bits) };
    (shl $T:ident $to:tt, $a:tt, $bits:tt) => { concat!("vshl.", stringify!($T), " q", $to, ", q", $a, ", #", $bits) };
    (sli i32 $to:tt, $a:tt, $bits:tt) => { concat!("vsli.32 q", $to, ", q", $a, ", #", $bits) };
    ($op:ident $T:ident $to:tt $(, $a:tt)+) => { concat!("v", stringify!($op), ".", stringify!($T), " q", $to, $(", q", $a,)+) };
    ($long:ident $low:tt $high:tt, $a:tt, $b:tt) => { concat!(
        "v", stringify!($long), ".s8 q", $low, ", ", d_of!(low $a), ", ", d_of!(low $b), "\n",
        "v", stringify!($long), ".s8 q", $high, ", ", d_of!(high $a), ", ", d_of!(high $b),
    ) };
}

/// One `tile_step!` for each of the `TILES` tiles, with its register of inputs and its two accumulators.
#[rustfmt::skip]
macro_rules! for_tiles {
    ($($step:tt)+) => { on_tiles!(($($step)+) [0 8 9] [1 10 11] [2 12 13] [3 14 15]) };
}

#[rustfmt::skip]
macro_rules! on_tiles {
    ($step:tt $([$tile:tt $low:tt $high:tt])+) => {
        concat!($(".if {TILES} > ", $tile, "\n", tile_step!($step $tile $low $high), "\n.endif\n",)+)
    };
}

#[rustfmt::skip]
macro_rules! tile_step {
    ((clear) $tile:tt $low:tt $high:tt) => { concat!("vmov.i32 q", $low, ", #0\n vmov.i32 q", $high, ", #0") };
    ((sums $op:tt) $tile:tt $low:tt $high:tt) => { concat!($op, ".32 {{q", $low, ", q", $high, "}}, [{at}]!") };
    ((inputs) $tile:tt $low:tt $high:tt) => { concat!("vld1.16 {{q", $tile, "}}, [{at}]!") };
    ((channel $half:ident $lane:tt by $a:tt $b:tt) $tile:tt $low:tt $high:tt) => { concat!(
        "vmlal.s16 q", $low, ", d", $a, ", ", d_of!($half $tile), "[", $lane, "]\n",
        "vmlal.s16 q", $high, ", d", $b, ", ", d_of!($half $tile), "[", $lane, "]",
    ) };
}

impl Neon {
    /// The most of Winograd's tiles that the registers hold.
    pub(in crate::kernel) const WINOGRAD_TILES: usize = 4;

    /// 8 channels by `TILES` tiles, a cell of inputs an iteration. q0-q3 hold each tile's cell, q4-q7 the weights
    /// of four of its channels, and q8-q15 the accumulators.
    ///
    /// # Safety
    ///
    /// The inputs and the sums have so many tiles, and the weights are those of one or more cells, as the inputs are.
    #[inline(always)]
    #[rustfmt::skip]
    pub(in crate::kernel) unsafe fn winograd_tile<const TILES: usize>(self, products: Products<'_>) {
        // SAFETY: the caller's contract. A prefetch cannot fault.
        unsafe {
            neon_asm!(
                "cmp {at}, #0",
                "bne 3f",
                "mov {at}, {sums}",
                for_tiles!(sums "vld1"),
                "b 2f",
                "3:",
                for_tiles!(clear),
                "2:",
                "mov {at}, {inputs}",
                "vld1.16 {{q4, q5}}, [{weights}]!",
                for_tiles!(inputs),
                "vld1.16 {{q6, q7}}, [{weights}]!",
                for_tiles!(channel low 0 by 8 9), "pld [{inputs}, {next}]",
                for_tiles!(channel low 1 by 10 11), "vld1.16 {{q4, q5}}, [{weights}]!",
                for_tiles!(channel low 2 by 12 13), "add {inputs}, {inputs}, {pitch}",
                for_tiles!(channel low 3 by 14 15), "vld1.16 {{q6, q7}}, [{weights}]!",
                for_tiles!(channel high 0 by 8 9), "subs {cells}, {cells}, #1",
                for_tiles!(channel high 1 by 10 11),
                for_tiles!(channel high 2 by 12 13),
                for_tiles!(channel high 3 by 14 15), "bne 2b",
                "mov {at}, {sums}",
                for_tiles!(sums "vst1"),
                TILES = const TILES,
                at = inout(reg) u32::from(products.first) => _,
                inputs = inout(reg) products.inputs.row_ptr(0) => _,
                pitch = in(reg) products.inputs.pitch_bytes(),
                next = in(reg) products.next.wrapping_mul(2).wrapping_add(48),
                weights = inout(reg) products.weights.as_ptr() => _,
                cells = inout(reg) products.inputs.rows() => _,
                sums = in(reg) products.sums.as_mut_ptr(),
            );
        }
    }
}
