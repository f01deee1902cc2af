//! Winograd in integers: the GEMM's tile, and the spelling of the operations in `kernel/neon/winograd.rs`.

use crate::cpu::Neon;
use crate::kernel::api::winograd::int8::Products;

#[rustfmt::skip]
macro_rules! vector_of {
    (i8 $v:tt) => { concat!("v", $v, ".16b") };
    (i16 $v:tt) => { concat!("v", $v, ".8h") };
    ($T:ident $v:tt) => { concat!("v", $v, ".4s") };
}

#[rustfmt::skip]
macro_rules! winograd_op {
    (four $T:ident $to:tt) => { concat!("movi ", vector_of!($T $to), ", #4") };
    (splat_byte $to:tt, $operand:ident) => { concat!("dup v", $to, ".16b, {", stringify!($operand), ":w}") };
    (load $to:tt, $at:tt) => { concat!("ldr q", $to, ", [", $at, "], #16") };
    (load $to:tt, $at:tt, $by:tt) => { concat!("ld1 {{v", $to, ".16b}}, [", $at, "], ", $by) };
    (load_8 $to:tt, $at:tt) => { concat!("ldr d", $to, ", [", $at, "], #8") };
    (store $v:tt, $at:tt, $by:tt) => { concat!("st1 {{v", $v, ".16b}}, [", $at, "], ", $by) };
    (store_lanes $v:tt, $at:tt, $by:tt) => { concat!(".irp lane, 0, 1, 2, 3\n st1 {{v", $v, ".s}}[\\lane], [", $at, "], ", $by, "\n .endr") };
    (prefetch $at:tt) => { concat!("prfm pldl2keep, [", $at, "]") };
    (centre [$($v:tt)+], $flip:tt, $zero:tt) => { concat!(
        $("eor v", $v, ".8b, v", $v, ".8b, v", $flip, ".8b\n",)+
        $("ssubl v", $v, ".8h, v", $v, ".8b, v", $zero, ".8b\n",)+
    ) };
    (unzip $even:tt, $a:tt, $odd:tt) => { concat!(
        "uzp1 v", $even, ".8h, v", $a, ".8h, v", $odd, ".8h\n",
        "uzp2 v", $odd, ".8h, v", $a, ".8h, v", $odd, ".8h",
    ) };
    (to_float $v:tt) => { concat!("scvtf v", $v, ".4s, v", $v, ".4s") };
    (shr $v:tt, $bits:tt) => { concat!("sshr v", $v, ".4s, v", $v, ".4s, #", $bits) };
    (shl $T:ident $to:tt, $a:tt, $bits:tt) => { concat!("shl ", vector_of!($T $to), ", ", vector_of!($T $a), ", #", $bits) };
    (sli $T:ident $to:tt, $a:tt, $bits:tt) => { concat!("sli ", vector_of!($T $to), ", ", vector_of!($T $a), ", #", $bits) };
    ($op:ident f32 $to:tt $(, $a:tt)+) => { concat!("f", stringify!($op), " v", $to, ".4s", $(", v", $a, ".4s",)+) };
    ($op:ident $T:ident $to:tt $(, $a:tt)+) => { concat!(stringify!($op), " ", vector_of!($T $to), $(", ", vector_of!($T $a),)+) };
    ($long:ident $low:tt $high:tt, $a:tt, $b:tt) => { concat!(
        "s", stringify!($long), " v", $low, ".8h, v", $a, ".8b, v", $b, ".8b\n",
        "s", stringify!($long), "2 v", $high, ".8h, v", $a, ".16b, v", $b, ".16b",
    ) };
}

/// One `tile_step!` for each of the `TILES` tiles, with its register of inputs and its two accumulators.
#[rustfmt::skip]
macro_rules! for_tiles {
    ($($step:tt)+) => {
        on_tiles!(($($step)+) [0 16 17] [1 18 19] [2 20 21] [3 22 23] [4 24 25] [5 26 27] [6 28 29] [7 30 31])
    };
}

#[rustfmt::skip]
macro_rules! on_tiles {
    ($step:tt $([$tile:tt $low:tt $high:tt])+) => {
        concat!($(".if {TILES} > ", $tile, "\n", tile_step!($step $tile $low $high), "\n.endif\n",)+)
    };
}

#[rustfmt::skip]
macro_rules! tile_step {
    ((clear) $tile:tt $low:tt $high:tt) => { concat!("movi v", $low, ".4s, #0\n movi v", $high, ".4s, #0") };
    ((sums $op:tt) $tile:tt $low:tt $high:tt) => { concat!($op, " q", $low, ", q", $high, ", [{sums}, #32 * ", $tile, "]") };
    ((inputs) $tile:tt $low:tt $high:tt) => { concat!("ldr q", $tile, ", [{inputs}, #16 * ", $tile, "]") };
    ((channel $lane:tt by $weights:tt) $tile:tt $low:tt $high:tt) => { concat!(
        "smlal v", $low, ".4s, v", $weights, ".4h, v", $tile, ".h[", $lane, "]\n",
        "smlal2 v", $high, ".4s, v", $weights, ".8h, v", $tile, ".h[", $lane, "]",
    ) };
}

impl Neon {
    /// The most of Winograd's tiles that the registers hold.
    pub(in crate::kernel) const WINOGRAD_TILES: usize = 8;

    /// 8 channels by `TILES` tiles, a cell of inputs an iteration. v0-v7 hold each tile's cell, v8-v15 its weights,
    /// and v16-v31 the accumulators.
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
                "cbnz {first:w}, 3f",
                for_tiles!(sums "ldp"),
                "b 2f",
                "3:",
                for_tiles!(clear),
                "2:",
                "ldr q8, [{weights}]",
                for_tiles!(inputs),
                "ldr q9, [{weights}, #16]",
                for_tiles!(channel 0 by 8), "prfm pldl1keep, [{inputs}, {next}]", "ldr q10, [{weights}, #32]",
                for_tiles!(channel 1 by 9), "prfm pldl1keep, [{inputs}, {next_end}]", "ldr q11, [{weights}, #48]",
                for_tiles!(channel 2 by 10), "add {inputs}, {inputs}, {pitch}", "ldr q12, [{weights}, #64]",
                for_tiles!(channel 3 by 11), "subs {cells}, {cells}, #1", "ldr q13, [{weights}, #80]",
                for_tiles!(channel 4 by 12), "ldr q14, [{weights}, #96]",
                for_tiles!(channel 5 by 13), "ldr q15, [{weights}, #112]",
                for_tiles!(channel 6 by 14), "add {weights}, {weights}, #128",
                for_tiles!(channel 7 by 15), "b.ne 2b",
                for_tiles!(sums "stp"),
                TILES = const TILES,
                first = in(reg) u32::from(products.first),
                inputs = inout(reg) products.inputs.row_ptr(0) => _,
                pitch = in(reg) products.inputs.pitch_bytes(),
                next = in(reg) products.next.wrapping_mul(2).wrapping_add(48),
                next_end = in(reg) products.next.wrapping_mul(2).wrapping_add(16 * TILES.max(4) - 16),
                weights = inout(reg) products.weights.as_ptr() => _,
                cells = inout(reg) products.inputs.rows() => _,
                sums = in(reg) products.sums.as_mut_ptr(),
            );
        }
    }
}
