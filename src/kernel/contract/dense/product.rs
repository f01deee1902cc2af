//! A product, its one check, and the walk over its tiles that every ISA shares.

use super::{DenseKernels, Offsets, PANEL};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut};

/// The inputs that stay in L1 while every panel passes over them, in floats.
const SPAN: usize = 3456;
/// The most vectors in such a span. Each channel's stores then fill whole cache lines in a row.
const SPAN_VECTORS: usize = 48;

/// Some taps of some pixels of some output channels.
pub(crate) struct Product<'a> {
    /// Each row holds `run` consecutive pixels, and their taps beyond.
    pub input: Matrix<'a>,
    /// A multiple of the ISA's lanes.
    pub run: usize,
    pub offsets: &'a Offsets,
    /// One row per panel.
    pub weights: Matrix<'a>,
    /// One row per channel, of whole vectors of pixels.
    pub sums: MatrixMut<'a>,
    /// What each channel starts from, in the ISA's number of copies. Without it the sums go on.
    pub bias: Option<Matrix<'a>>,
    /// Only the last pass has steps.
    pub epilogue: Epilogue<'a>,
}

/// Some channels of up to three vectors of a checked product. Pitches are in bytes.
#[repr(C)]
pub(in crate::kernel) struct Tile<'a> {
    /// What the first channel's sums start from: its bias, or `sums`.
    pub start: *const f32,
    pub start_pitch: usize,
    pub sums: *mut f32,
    pub sums_pitch: usize,
    /// Valid only with [`Step::Residual`].
    pub residual: *const f32,
    /// Valid only with [`Step::Scale`].
    pub scale_shift: *const [f32; 2],
    /// The first tap of each vector.
    pub inputs: [*const f32; 3],
    /// The first channel's first weight. The next tap's is a panel's width further.
    pub weights: *const f32,
    pub panel_pitch: usize,
    pub steps: *const isize,
    /// Whether each tap's vector follows the one before, so that the steps are not needed.
    pub adjacent: bool,
    pub depth: usize,
    pub epilogue: &'a Epilogue<'a>,
}

/// The register tiles of an ISA.
pub(in crate::kernel) trait Tiles: DenseKernels {
    /// Whether there is a tile of two panels and one vector. A single panel has too few sums there
    /// to hide the latency of a multiply-add.
    const TALL: bool = false;

    /// Sums and finishes `ROWS` channels of `VECTORS` vectors. `VECTORS` is 1, or 3 if that is the
    /// widest tile. `ROWS` is 8, or at most 4 from the start of half a panel, or 16 if `TALL`.
    ///
    /// # Safety
    ///
    /// The tile comes from [`Product::run`], for these `ROWS` and `VECTORS`.
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile);
}

impl Product<'_> {
    /// Panics unless every tile's loads and stores lie within the operands.
    #[inline(always)]
    fn check<K: Tiles>(&self) {
        let (channels, pixels, offsets) = (self.sums.rows(), self.sums.columns(), self.offsets);
        assert!(
            offsets.depth() > 0 && self.run > 0 && (self.run | pixels).is_multiple_of(K::LANES)
        );
        assert!(self.input.rows().saturating_mul(self.run) >= pixels);
        assert!(self.input.columns().saturating_sub(offsets.last_cell()) >= self.run.min(pixels));
        assert!(self.weights.rows() >= channels.div_ceil(PANEL));
        assert!(self.weights.columns() >= (offsets.depth() + 1) * PANEL);
        assert!(
            self.bias
                .is_none_or(|bias| bias.rows() == channels && bias.columns() >= K::BIAS_COPIES)
        );
        self.epilogue.check(&self.sums);
    }

    /// Checks the product and computes it: span by span, and within a span panel by panel.
    #[inline(always)]
    pub(in crate::kernel) fn run<K: Tiles>(self, isa: K) {
        self.check::<K>();
        let mut tile = Tile {
            start: core::ptr::null(),
            start_pitch: self.bias.map_or(self.sums.pitch_bytes(), |bias| bias.pitch_bytes()),
            sums: core::ptr::null_mut(),
            sums_pitch: self.sums.pitch_bytes(),
            residual: core::ptr::null(),
            scale_shift: core::ptr::null(),
            inputs: [core::ptr::null(); 3],
            weights: core::ptr::null(),
            panel_pitch: self.weights.pitch_bytes(),
            steps: self.offsets.steps(),
            adjacent: self.offsets.has_pitch(K::LANES),
            depth: self.offsets.depth(),
            epilogue: &self.epilogue,
        };
        let pixels = self.sums.columns();
        let (mut row, mut column) = (0, 0);
        let mut span = [core::ptr::null(); SPAN_VECTORS];
        let most = (SPAN / (3 * K::LANES) / tile.depth * 3).clamp(3, SPAN_VECTORS);
        let mut pixel = 0;
        while pixel < pixels {
            let span = &mut span[..most.min((pixels - pixel) / K::LANES)];
            for input in span.iter_mut() {
                *input = self.input.row_ptr(row).wrapping_add(column + self.offsets.first());
                column += K::LANES;
                if column == self.run {
                    (row, column) = (row + 1, 0);
                }
            }
            let wide = if K::TILE == 3 * K::LANES { span.len() / 3 * 3 } else { 0 };
            if wide > 0 {
                self.bands::<K, 3>(isa, &mut tile, &span[..wide], pixel);
            }
            if wide < span.len() {
                self.bands::<K, 1>(isa, &mut tile, &span[wide..], pixel + wide * K::LANES);
            }
            pixel += span.len() * K::LANES;
        }
    }

    /// Computes every channel of the span that starts at `pixel`, in tiles of `VECTORS`.
    #[inline(always)]
    fn bands<K: Tiles, const VECTORS: usize>(
        &self,
        isa: K,
        tile: &mut Tile,
        span: &[*const f32],
        pixel: usize,
    ) {
        let (span, channels, mut channel) = (span.as_chunks().0, self.sums.rows(), 0);
        while K::TALL && VECTORS == 1 && channels - channel >= 16 {
            channel = self.band::<K, 16, VECTORS>(isa, tile, span, channel, pixel);
        }
        while channels - channel >= 8 {
            channel = self.band::<K, 8, VECTORS>(isa, tile, span, channel, pixel);
        }
        if channels - channel >= 4 {
            channel = self.band::<K, 4, VECTORS>(isa, tile, span, channel, pixel);
        }
        match channels - channel {
            3 => self.band::<K, 3, VECTORS>(isa, tile, span, channel, pixel),
            2 => self.band::<K, 2, VECTORS>(isa, tile, span, channel, pixel),
            1 => self.band::<K, 1, VECTORS>(isa, tile, span, channel, pixel),
            _ => channel,
        };
    }

    /// The same for `ROWS` channels from `channel`. Returns the next channel.
    #[inline(always)]
    fn band<K: Tiles, const ROWS: usize, const VECTORS: usize>(
        &self,
        isa: K,
        tile: &mut Tile,
        span: &[[*const f32; VECTORS]],
        channel: usize,
        pixel: usize,
    ) -> usize {
        tile.weights = self.weights.row_ptr(channel / PANEL).wrapping_add(channel % PANEL);
        tile.sums = self.sums.row_ptr(channel).wrapping_add(pixel);
        tile.start = self.bias.map_or(tile.sums, |bias| bias.row_ptr(channel));
        tile.residual = self.epilogue.residual_ptr(channel).wrapping_add(pixel);
        tile.scale_shift = self.epilogue.pair_ptr(channel);
        let pixels = VECTORS * K::LANES;
        let start_step = if self.bias.is_some() { 0 } else { pixels };
        for inputs in span {
            tile.inputs[..VECTORS].copy_from_slice(inputs);
            // SAFETY: the channels and the vectors lie within the checked product.
            unsafe { isa.tile::<ROWS, VECTORS>(tile) };
            tile.start = tile.start.wrapping_add(start_step);
            tile.sums = tile.sums.wrapping_add(pixels);
            tile.residual = tile.residual.wrapping_add(pixels);
        }
        channel + ROWS
    }
}
