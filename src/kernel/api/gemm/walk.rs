//! The walk over the tiles of a product, which every ISA shares.
//!
//! A span is some tiles' pixels, whose inputs stay in L1 while every band of channels passes over
//! them. Each tile is told what to fetch for those that follow it.

use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use super::product::{Product, Source};
use super::summand::Summand;
use super::tile::{Ahead, Band, Tile, Tiles};
use crate::cpu::Core;
use crate::kernel::api::activation::ActivationKernels;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;

/// The most vectors in a span, apart from up to two that are left over after the last wide tile.
const SPAN_VECTORS: usize = 48;

/// The bytes that a tile looks along an input that is not in the cache yet.
pub(super) const INPUT_LEAD: usize = 256;

/// The bytes of weights that a tile has loaded before it starts to fetch.
pub(super) const LOADED: usize = 64;

/// The most tiles of `tile` pixels by `depth` taps in a span. The weights and sums need room too.
#[inline]
pub(crate) fn span_tiles<C>(core: &Core, tile: usize, depth: usize) -> usize {
    (core.l1 / 16 * 11 / size_of::<C>() / tile / depth).max(1)
}

/// A product under way.
struct Progress<'a, I, K> {
    isa: I,
    sums: MatrixMut<'a>,
    tiles: K,
    product: &'a Product<'a>,
    band: Band<'a>,
    /// Where the next widest tile copies its inputs to, or null.
    copy: *mut f32,
    /// What is left to fetch of [`Source::ScratchBefore`], and the floats done of its first row.
    next: Option<(Matrix<'a>, usize)>,
}

impl Product<'_> {
    /// Checks the product and computes it: span by span, and within a span band by band.
    #[inline(always)]
    pub(in crate::kernel) fn run<K: Tiles>(mut self, isa: impl ActivationKernels, tiles: K) {
        self.check(K::LANES, false);
        self.epilogue.check(&self.sums);
        let sums = self.sums.split_off_columns(self.sums.columns());
        let copy =
            if let Source::PlanesTo(to) = &mut self.source { to.as_mut_ptr() } else { null_mut() };
        let (offsets, residual) = (self.offsets, self.epilogue.residual_ptr(0));
        let band = Band {
            weights: null(),
            table: offsets.table(),
            depth: offsets.depth(),
            bias: null(),
            sums_pitch: sums.pitch_bytes(),
            panel_pitch: self.weights.pitch_bytes(),
            to_residual: residual.expose_provenance().wrapping_sub(sums.row_ptr(0).addr()),
            scale_shift: null(),
            epilogue: &self.epilogue,
            constants: self.epilogue.constants(),
            adjacent: offsets.pitch() == Some(K::LANES),
        };
        let mut progress =
            Progress { isa, sums, tiles, product: &self, band, copy, next: self.source.next() };
        let vectors = progress.sums.columns() / K::LANES;
        self.spans::<{ SPAN_VECTORS + 2 }>(
            [K::LANES, K::VECTORS],
            vectors,
            #[inline(always)]
            |wide, narrow, pixel| {
                if !wide.is_empty() {
                    progress.bands::<3>(wide, pixel);
                }
                if !narrow.is_empty() {
                    progress.bands::<1>(narrow, pixel + 3 * wide.len() * K::LANES);
                }
            },
        );
    }
}

impl<T: Summand, C: Copy, S> Product<'_, T, C, S> {
    /// Cuts `vectors` of `lanes` pixels into spans of up to `ROOM`, for tiles of 1 and of `widest` vectors. `work`
    /// gets the first taps of a span's tiles of three and of one, and its first pixel.
    #[inline(always)]
    pub(super) fn spans<const ROOM: usize>(
        &self,
        [lanes, widest]: [usize; 2],
        vectors: usize,
        mut work: impl FnMut(&[[*const C; 3]], &[[*const C; 1]], usize),
    ) {
        let depth = self.offsets.depth();
        let apart = if T::NARROW { depth.div_ceil(self.offsets.sharing.max(1)) } else { depth };
        let most = span_tiles::<C>(self.core, widest * lanes, apart) * widest;
        let most = most.min(ROOM - 2);
        let (mut row, mut column, mut done) =
            (self.input.row_ptr(0).wrapping_add(self.offsets.first()), 0, 0);
        let (run, pitch) = (self.run, self.input.pitch_bytes());
        let mut span = [MaybeUninit::uninit(); ROOM];
        while done < vectors {
            let left = vectors - done;
            let span = &mut span[..if left < most + widest { left } else { most }];
            for input in span.iter_mut() {
                input.write(row.wrapping_add(column));
                column += lanes;
                if column == run {
                    (row, column) = (row.wrapping_byte_add(pitch), 0);
                }
            }
            // SAFETY: the loop wrote each one.
            let span = unsafe { span.assume_init_ref() };
            let (wide, narrow) = span.split_at(if widest == 3 { span.len() / 3 * 3 } else { 0 });
            work(wide.as_chunks().0, narrow.as_chunks().0, done * lanes);
            done += span.len();
        }
    }
}

impl<I: ActivationKernels, K: Tiles> Progress<'_, I, K> {
    /// Computes every channel of the tiles that start at `pixel`.
    #[inline(always)]
    fn bands<const VECTORS: usize>(&mut self, span: &[[*const f32; VECTORS]], pixel: usize) {
        let (channels, mut channel) = (self.sums.rows(), 0);
        while channel < channels {
            let (left, lane) = (channels - channel, (self.product.lane + channel) % PANEL);
            let rows = match left.min(PANEL - lane) {
                8 if K::TALL && VECTORS == 1 && left >= 16 => {
                    self.band::<16, VECTORS, false>(span, channel, pixel)
                }
                8 if VECTORS == 3 && !self.copy.is_null() => {
                    self.band::<8, VECTORS, true>(span, channel, pixel)
                }
                8 => self.band::<8, VECTORS, false>(span, channel, pixel),
                4.. => self.band::<4, VECTORS, false>(span, channel, pixel),
                3 => self.band::<3, VECTORS, false>(span, channel, pixel),
                2 => self.band::<2, VECTORS, false>(span, channel, pixel),
                _ => self.band::<1, VECTORS, false>(span, channel, pixel),
            };
            let (rows, pixels) =
                (channel..channel + rows, pixel..pixel + span.len() * VECTORS * K::LANES);
            channel = rows.end;
            self.product.epilogue.second_pass_over(self.isa, &mut self.sums, rows, pixels);
        }
    }

    /// The same for `ROWS` channels from `channel`. Returns `ROWS`.
    #[inline(always)]
    fn band<const ROWS: usize, const VECTORS: usize, const COPIES: bool>(
        &mut self,
        span: &[[*const f32; VECTORS]],
        channel: usize,
        pixel: usize,
    ) -> usize {
        let (product, band, pixels) = (self.product, &mut self.band, VECTORS * K::LANES);
        let place = product.lane + channel;
        band.weights = product.weights.row_ptr(place / PANEL).wrapping_add(place % PANEL);
        band.scale_shift = product.epilogue.pair_ptr(channel);
        let copies: [[f32; 4]; ROWS];
        if let Some(bias) = product.bias {
            band.bias = bias.as_ptr().wrapping_add(channel);
            if K::COPIES_BIAS && (ROWS, VECTORS) == (8, 3) {
                let bias = &bias[channel..][..ROWS];
                copies = core::array::from_fn(|row| [bias[row]; 4]);
                band.bias = copies.as_ptr().cast();
            }
        }
        let mut sums = self.sums.row_ptr(channel).wrapping_add(pixel);
        let next_band = match channel + ROWS < self.sums.rows() {
            true => self.sums.row_ptr(channel + ROWS).wrapping_add(pixel),
            false => self.sums.row_ptr(0).wrapping_add(pixel + span.len() * pixels),
        };
        let cold = channel == 0 && product.source.is_cold();
        let input_lead = if cold { INPUT_LEAD } else { 0 };
        for (index, &inputs) in span.iter().enumerate() {
            let last = index + 1 == span.len();
            let next_sums = if last { next_band } else { sums.wrapping_add(pixels) };
            // Later spans find the weights in L2.
            let weights = if last && pixel == 0 {
                (ROWS.div_ceil(PANEL) * band.panel_pitch).wrapping_sub(LOADED)
            } else if VECTORS == 3 && !cold && self.next.is_some() {
                fetch(&mut self.next, band.weights, band.depth)
            } else {
                0
            };
            let (next_sums, input) =
                (next_sums.wrapping_add(pixels - 1), inputs[0].wrapping_byte_add(input_lead));
            let ahead = Ahead { sums: next_sums, weights, input };
            let tile = Tile { inputs, sums, ahead };
            // SAFETY: the channels and the vectors lie within the checked product. A copy has one
            // band, so it takes each pixel once.
            unsafe {
                if COPIES {
                    self.tiles.copying_tile(band, tile, self.copy);
                    self.copy = self.copy.add(pixels * band.depth);
                } else {
                    self.tiles.tile::<ROWS, VECTORS>(band, tile);
                }
            }
            sums = sums.wrapping_add(pixels);
        }
        ROWS
    }
}

/// Takes as much of `next` as a tile fetches beside `depth` taps of `weights`, and returns
/// [`Ahead::weights`] for it.
#[inline]
pub(super) fn fetch<T: Copy, C>(
    next: &mut Option<(Matrix<'_, T>, usize)>,
    weights: *const C,
    depth: usize,
) -> usize {
    let Some((rows, done)) = next.take() else { return 0 };
    let share = depth * PANEL * (size_of::<C>() / size_of::<T>());
    let (first, done) = (rows.row_ptr(0).wrapping_add(done), done + share);
    if done < rows.columns() {
        *next = Some((rows, done));
    } else if rows.rows() > 1 {
        *next = Some((rows.block(1..rows.rows(), 0..rows.columns()), 0));
    }
    first.addr().wrapping_sub(weights.addr())
}
