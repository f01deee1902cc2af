//! The tiles of channels-last input.

use crate::kernel::api::depthwise::{CHANNEL_TILE, ChannelsLast, PIXEL_TILE};
use crate::kernel::api::epilogue::{Constants, EpilogueOp};
use crate::kernel::api::gather::tiles;
use crate::numeric::Real;

/// `PIXEL_TILE` outputs of `CHANNEL_TILE` channels.
#[allow(dead_code, reason = "only asm reads every field")]
pub(crate) struct Tile<'a, T = f32> {
    /// The window of each pixel. `CHANNEL_TILE` elements are readable at each offset from it.
    pub inputs: [*const T; PIXEL_TILE],
    /// The offsets of the taps, of which there is at least one, and a spare entry.
    pub offsets: *const u32,
    pub taps: usize,
    /// `CHANNEL_TILE` weights for each tap.
    pub weights: *const T,
    pub bias: &'a [T; CHANNEL_TILE],
    /// The operands of the epilogue.
    pub scale_shift: &'a [[T; 2]; CHANNEL_TILE],
    pub constants: &'a Constants,
    pub flags: u32,
    /// `CHANNEL_TILE` rows of `PIXEL_TILE` writable elements.
    pub output: *mut T,
    /// Laid out as `output`, and readable if its flag is set.
    pub residual: *const T,
    /// The bytes from one row to the next.
    pub out_pitch: usize,
}

#[inline(always)]
pub(crate) fn for_each_tile<T: Real>(
    problem: ChannelsLast<'_, T>,
    microkernel: impl Fn(&Tile<'_, T>),
) {
    problem.check();
    let ChannelsLast { input, pixels, taps, weights, bias, output, epilogue } = problem;
    let mut scale_shift = [[T::default(); 2]; CHANNEL_TILE];
    if epilogue.has(EpilogueOp::Scale) {
        scale_shift =
            core::array::from_fn(|channel| epilogue.scale_shift(channel).unwrap_or_default());
    }
    let (first, residual) = (output.row_ptr(0), epilogue.residual_ptr(0));
    let mut tile = Tile {
        inputs: [input.as_ptr(); PIXEL_TILE],
        offsets: taps.table().as_ptr(),
        taps: taps.count(),
        weights: weights.as_ptr(),
        bias,
        scale_shift: &scale_shift,
        constants: epilogue.constants(),
        flags: epilogue.flags(),
        output: first,
        residual,
        out_pitch: output.pitch_bytes(),
    };
    for at in tiles(pixels.count(), PIXEL_TILE) {
        let starts: &[u32; PIXEL_TILE] = pixels.table()[at..].first_chunk().expect("a tile");
        tile.inputs = starts.map(|start| input.as_ptr().wrapping_add(start as usize));
        (tile.output, tile.residual) = (first.wrapping_add(at), residual.wrapping_add(at));
        microkernel(&tile);
    }
}
