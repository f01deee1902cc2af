//! The walk over the pixels of several channels at once, one in each lane. It fills its vectors
//! however small a plane is, and whatever the stride.

use super::CellOffsets;
use crate::kernel::MatrixMut;
use crate::kernel::api::epilogue::{Constants, Epilogue, Step};
use crate::kernel::api::gather::tiles;
use crate::numeric::element::Real;

/// The channels and the pixels of a tile.
pub(crate) const LANES: usize = 8;
pub(crate) const LANE_PIXELS: usize = 4;

/// Some pixels of [`LANES`] channels.
pub(crate) struct Lanes<'a, T = f32> {
    /// The padded cells, each with a float of every channel.
    pub input: &'a [T],
    /// Where each pixel's window starts, and from there each tap. There is a tile of pixels at least.
    pub pixels: CellOffsets<'a>,
    pub taps: CellOffsets<'a>,
    /// Tap by tap, a weight of every channel.
    pub weights: &'a [T],
    pub bias: &'a [T; LANES],
    /// A row for each channel.
    pub output: MatrixMut<'a, T>,
    pub epilogue: &'a Epilogue<'a, T>,
}

/// One tile of [`Lanes`].
#[allow(dead_code, reason = "only asm reads them all")]
pub(crate) struct LaneTile<'a, T = f32> {
    /// For each pixel, `LANES` floats are readable at each offset from here.
    pub inputs: [*const T; LANE_PIXELS],
    /// The offsets of the taps, of which there is at least one, and a spare one.
    pub offsets: *const u32,
    pub taps: usize,
    /// `LANES` for each tap.
    pub weights: *const T,
    pub bias: &'a [T; LANES],
    pub pairs: &'a [[T; 2]; LANES],
    pub constants: &'a Constants,
    pub flags: u32,
    /// `LANES` rows of `LANE_PIXELS` writable floats.
    pub output: *mut T,
    /// As `output`, and readable if its flag is set.
    pub residual: *const T,
    /// The bytes from one row to the next.
    pub out_pitch: usize,
}

impl<T: Real> Lanes<'_, T> {
    /// Checks the lanes, then calls `kernel` on each tile.
    #[inline(always)]
    pub(in crate::kernel) fn for_each(self, kernel: impl Fn(&LaneTile<'_, T>)) {
        let Self { input, pixels, taps, weights, bias, output, epilogue } = self;
        assert!(pixels.reach().saturating_add(taps.reach()).saturating_add(LANES) <= input.len());
        assert!(weights.len() / LANES == taps.count() && pixels.count() >= LANE_PIXELS);
        assert!((output.rows(), output.columns()) == (LANES, pixels.count()));
        epilogue.check(&output);
        let mut pairs = [[T::default(); 2]; LANES];
        if epilogue.has(Step::Scale) {
            pairs = core::array::from_fn(|channel| epilogue.pair(channel).unwrap_or_default());
        }
        let (first, residual) = (output.row_ptr(0), epilogue.residual_ptr(0));
        let mut tile = LaneTile {
            inputs: [input.as_ptr(); LANE_PIXELS],
            offsets: taps.table().as_ptr(),
            taps: taps.count(),
            weights: weights.as_ptr(),
            bias,
            pairs: &pairs,
            constants: epilogue.constants(),
            flags: epilogue.flags(),
            output: first,
            residual,
            out_pitch: output.pitch_bytes(),
        };
        for at in tiles(pixels.count(), LANE_PIXELS) {
            let starts: &[u32; LANE_PIXELS] = pixels.table()[at..].first_chunk().expect("a tile");
            tile.inputs = starts.map(|start| input.as_ptr().wrapping_add(start as usize));
            (tile.output, tile.residual) = (first.wrapping_add(at), residual.wrapping_add(at));
            kernel(&tile);
        }
    }
}
