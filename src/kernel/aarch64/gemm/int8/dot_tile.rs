//! What the tiles of `sdot` and of `smmla` share: their constants, and all that surrounds the K loop.

use super::requantize::Bounds;
use crate::kernel::aarch64::gemm::pass_bits;
use crate::kernel::api::gemm::{Panel, Width};
use crate::quant::ROUNDER;

/// The bits of `pass` that choose among the methods of `dot_epilogue.rs`.
pub(super) const BY_ADDITION: u32 = 3;
pub(super) const FUSED: u32 = 4;

/// What the tiles of one panel load. An out-of-order core loads whole vectors faster than it splats, so
/// it has 4 `COPIES` of each channel's numbers. The Cortex-A55 has one for each accumulator.
#[repr(C)]
pub(super) struct Constants<const COPIES: usize> {
    bounds: Bounds,
    pub multipliers: [f32; 8],
    pub bias: [[i32; COPIES]; 8],
    pub addends: [[f32; COPIES]; 8],
    pub pass: u32,
}

impl<const COPIES: usize> Constants<COPIES> {
    /// For scaling by conversion, or else by addition.
    #[inline(always)]
    fn new<C>(panel: &Panel<'_, '_, u8, C>, by_addition: bool) -> Self {
        let bounds = Bounds::new(panel.epilogue.quant, by_addition);
        let rounder = if by_addition { ROUNDER.to_bits() as i32 } else { 0 };
        let bias = panel.padded_bias::<8>();
        Self {
            pass: pass_bits(panel) | bounds.pass_bit() | u32::from(by_addition) << BY_ADDITION,
            bounds,
            multipliers: panel.padded_multipliers(),
            bias: core::array::from_fn(|row| [bias[row].wrapping_add(rounder); _]),
            addends: [[0.0; _]; _],
        }
    }

    /// For the tile of one vector, which only converts.
    #[inline(always)]
    pub fn plain<C>(panel: &Panel<'_, '_, u8, C>) -> Self {
        Self::new(panel, false)
    }

    /// For the cheapest method that the panel allows.
    #[inline(always)]
    pub fn full<C>(panel: &Panel<'_, '_, u8, C>) -> Self {
        let quant = panel.epilogue.quant;
        let fused = panel.epilogue.fused.get(panel.rows.clone()).and_then(<[_]>::as_array::<8>);
        let Some(fused) = fused.filter(|all| all.iter().all(Option::is_some)) else {
            return Self::new(panel, quant.small);
        };
        let (fused, bias) = (|row: usize| fused[row].unwrap_or_default(), panel.padded_bias::<8>());
        // No fused result is a tie, so the addend can take an odd offset too.
        let offset = f32::from(quant.output.zero) - f32::from(quant.lower);
        Self {
            pass: pass_bits(panel) | 1 << FUSED,
            bounds: Bounds::new(quant, true),
            multipliers: core::array::from_fn(|row| fused(row).multiplier),
            bias: core::array::from_fn(|row| {
                [bias[row].wrapping_add(ROUNDER.to_bits() as i32 + fused(row).lift); _]
            }),
            addends: core::array::from_fn(|row| [fused(row).addend + offset; _]),
        }
    }
}

impl Constants<1> {
    /// `Microkernel::lifts`.
    #[inline(always)]
    pub fn lifts<C>(panel: &Panel<'_, '_, u8, C>) -> [i32; 8] {
        match panel.width {
            Width::Full => bytemuck::cast(Self::full(panel).bias),
            _ => [0; _],
        }
    }
}

/// Defines a function that computes a panel's tiles. It starts the accumulators from the bias at `t0`
/// or loads their partial sums, runs the K loop, and requantises or stores the partial sums.
macro_rules! dot_tile {
    (
        $name:ident<$vectors:literal>($token:ident $extension:literal, $tile:ident: $cell:ty, $constants:ident: Constants<$copies:literal>),
        accumulators: [$($runs:tt)+],
        start: $start:expr, head: $head:expr, k_loop: $k_loop:expr, requantize: $requantize:expr,
        $($operands:tt)*
    ) => {
        /// # Safety
        ///
        /// As `Microkernel::compute`, for a panel of this width.
        #[inline(always)]
        unsafe fn $name(_: $token, panel: &Panel<'_, '_, u8, $cell>, $constants: &Constants<$copies>, tiles: impl Tiles<u8, $cell>) {
            let (table, kc) = (panel.table.entries(), panel.table.kc());
            // SAFETY: `Gemm::check` covers the tile's taps, outputs and partial sums. The loads after the
            // last tap return to the first input, and take the weights' spare taps. A prefetch cannot fault.
            tiles.for_each(#[inline(always)] |$tile: Tile<u8, $cell, $vectors>| unsafe {
                neon_asm!(
                    "/* Some tiles leave out {t1}, {l2_input}, {ROUNDER}, {BY_ADDITION} and {FUSED}. */",
                    concat!(".arch_extension ", $extension),
                    $head,
                    "tbz {pass:w}, #{FIRST_PASS}, 4f",
                    $start,
                    "b 5f",
                    "4:",
                    move_partials!("ld1" $($runs)+),
                    "5:",
                    $k_loop,
                    "tbnz {pass:w}, #{LAST_PASS}, 6f",
                    move_partials!("st1" $($runs)+),
                    "b 9f",
                    "6:",
                    $requantize,
                    "9:",
                    $($operands)*
                    input0 = in(reg) $tile.inputs[0],
                    input_end = in(reg) $tile.inputs[$vectors - 1].wrapping_add(3),
                    weights = inout(reg) panel.weights => _,
                    table = inout(reg) table => _,
                    kc = inout(reg) kc => _,
                    pass = in(reg) $constants.pass,
                    bounds = in(reg) $constants,
                    partials = in(reg) $tile.partials,
                    outputs = inout(reg) $tile.outputs => _,
                    pitch = in(reg) panel.output_pitch,
                    l2_weights = in(reg) $tile.l2_weights,
                    l2_input = in(reg) $tile.l2_input,
                    t0 = inout(reg) &$constants.bias => _,
                    t1 = out(reg) _,
                    offset = inout(reg) 0usize => _,
                    prefetch = out(reg) _,
                    FIRST_PASS = const $crate::kernel::aarch64::gemm::FIRST_PASS,
                    LAST_PASS = const $crate::kernel::aarch64::gemm::LAST_PASS,
                    ADDS_OFFSET = const super::requantize::ADDS_OFFSET,
                    BY_ADDITION = const super::dot_tile::BY_ADDITION,
                    FUSED = const super::dot_tile::FUSED,
                    MULTIPLIERS = const core::mem::offset_of!(Constants<$copies>, multipliers),
                    ROUNDER = const $crate::quant::ROUNDER.to_bits(),
                );
            });
        }
    };
}

/// Starts each channel's accumulators from the vector that lies so many bytes from `t0`.
macro_rules! load_i32_bias {
    ($([$bytes:tt: $($v:tt)+])+) => {
        concat!($($("ldr q", $v, ", [{t0}, #", $bytes, "]\n",)+)+)
    };
}
