//! The tiles of the narrow types, which always sum a whole panel.
//!
//! Their channels share registers on the way to narrow outputs. So where a panel has channels of
//! another group, or too few, its tiles store to the stack, and the wanted rows are copied.

use core::ops::Range;
use core::ptr::null_mut;

use super::offsets::Entry;
use super::product::{Product, Source};
use super::summand::Summand;
use super::walk::{INPUT_LEAD, LOADED, fetch};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;

/// The most vectors in a span. Narrow outputs take that many to fill some cache lines.
const LONG_SPAN: usize = 192;

/// The most pixels of any tile.
const WIDEST: usize = 24;

/// What the tiles of one panel of a checked product share.
#[repr(C)]
pub(in crate::kernel) struct Panel<T: Summand, C, E> {
    /// What the sums start from: zeros after the first pass.
    pub bias: [T::Bias; PANEL],
    pub ending: E,
    pub weights: *const C,
    /// That of the [`Offsets`](super::Offsets).
    pub table: *const Entry,
    pub depth: usize,
    /// The bytes between the outputs' rows.
    pub pitch: usize,
    /// Unless it is the first pass, totals wait to be added. Unless it is the last, they are stored.
    pub first: bool,
    pub last: bool,
    /// As in [`Waiting`](super::Waiting).
    pub twice: bool,
}

/// The channels of a panel, for `VECTORS` vectors of pixels.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each ISA fetches what it has room for")]
pub(in crate::kernel) struct PanelTile<T: Summand, C, const VECTORS: usize> {
    /// The first tap of each vector.
    pub inputs: [*const C; VECTORS],
    pub outputs: *mut T,
    /// [`PANEL`] for each pixel, unless there is only one pass.
    pub totals: *mut T::Total,
    /// Whether the one vector has only its first half.
    pub half: bool,
    /// Where to copy the inputs to, or null: see [`Source::PlanesTo`].
    pub copy: *mut C,
    /// As in [`Ahead`](super::tile::Ahead).
    pub far_weights: usize,
    pub far_input: *const C,
}

/// The register tiles of an ISA, in one schedule. `E` is what they need after the sums.
pub(in crate::kernel) trait PanelTiles<T: Summand, C, E> {
    /// The pixels in a vector, and the vectors in the widest tile: 1 or 3.
    const LANES: usize;
    const VECTORS: usize;
    /// Whether the widest tiles follow a product's [`Source`].
    const COPIES: bool = false;
    /// Whether a tile may be a [`half`](PanelTile::half).
    const HALVES: bool = false;

    /// Prepares for the tiles of a panel, which has some `rows` of the outputs.
    ///
    /// # Safety
    ///
    /// The panel comes from a checked product.
    #[inline(always)]
    unsafe fn begin(&mut self, _panel: &Panel<T, C, E>, _rows: Range<usize>) {}

    /// Adds a pass to a tile. `VECTORS` is 1 or the widest.
    ///
    /// # Safety
    ///
    /// The panel and the tile come from a checked product, and the panel has begun.
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<T, C, E>,
        tile: PanelTile<T, C, VECTORS>,
    );
}

/// The steps after the sums of a product, for its tiles.
pub(super) trait Ends<T> {
    type Ending;

    /// For a panel that has `rows` of `outputs` from its channel `lane` on.
    fn ending(&self, outputs: &MatrixMut<'_, T>, rows: Range<usize>, lane: usize) -> Self::Ending;

    /// Takes the steps that the tiles of such a panel have left.
    #[inline(always)]
    fn after(&self, _outputs: &mut MatrixMut<'_, T>, _rows: Range<usize>, _pixels: Range<usize>) {}
}

/// Some values at their lanes of a panel, among zeros.
#[inline(always)]
pub(super) fn in_panel<V: Copy + Default>(values: &[V], lane: usize) -> [V; PANEL] {
    values.try_into().unwrap_or_else(|_| {
        let mut panel = [V::default(); PANEL];
        panel[lane..][..values.len()].copy_from_slice(values);
        panel
    })
}

/// A product under way.
struct Progress<'a, T: Summand, C, K> {
    outputs: MatrixMut<'a, T>,
    tiles: K,
    /// Where the next widest tile copies its inputs to, or null.
    copy: *mut C,
    /// What is left to fetch of [`Source::ScratchBefore`], and the items done of its first row.
    next: Option<(Matrix<'a, T>, usize)>,
}

impl<T: Summand, C: Copy> Product<'_, T, C> {
    #[inline(always)]
    fn first_tap(&self, pixel: usize) -> *const C {
        self.input.row_ptr(pixel / self.run).wrapping_add(pixel % self.run + self.offsets.first())
    }

    /// Checks the product and computes it: span by span, and within a span panel by panel.
    #[inline(always)]
    pub(super) fn run_panels<S: Ends<T>, K: PanelTiles<T, C, S::Ending>>(
        mut self,
        steps: S,
        tiles: K,
    ) {
        self.check(K::LANES, K::HALVES);
        let mut progress = Progress {
            outputs: self.sums.split_off_columns(self.sums.columns()),
            tiles,
            copy: if let Source::PlanesTo(to) = &mut self.source {
                to.as_mut_ptr()
            } else {
                null_mut()
            },
            next: self.source.next(),
        };
        let (channels, vectors) = (progress.outputs.rows(), progress.outputs.columns() / K::LANES);
        self.spans::<{ LONG_SPAN + 2 }>(
            [K::LANES, K::VECTORS],
            vectors,
            #[inline(always)]
            |wide, narrow, pixel| {
                let end = pixel + (3 * wide.len() + narrow.len()) * K::LANES;
                let half = K::HALVES && end + K::LANES / 2 == progress.outputs.columns();
                let half = half.then(|| [[self.first_tap(end)]]);
                let (mut rows, mut lane) = (0..channels.min(PANEL - self.lane), self.lane);
                let mut index = 0;
                while !rows.is_empty() {
                    let panel = Panel {
                        bias: self.bias.map_or_else(Default::default, |all| {
                            in_panel(&all[rows.clone()], lane)
                        }),
                        ending: steps.ending(&progress.outputs, rows.clone(), lane),
                        weights: self.weights.row_ptr(index),
                        table: self.offsets.table(),
                        depth: self.offsets.depth(),
                        pitch: if rows.len() == PANEL {
                            progress.outputs.pitch_bytes()
                        } else {
                            size_of::<[T; WIDEST]>()
                        },
                        first: self.bias.is_some(),
                        last: self.waiting.as_ref().is_none_or(|waiting| waiting.last),
                        twice: self.waiting.as_ref().is_some_and(|waiting| waiting.twice),
                    };
                    // SAFETY: the panel lies within the checked product.
                    unsafe { progress.tiles.begin(&panel, rows.clone()) };
                    let place = (index, rows.clone(), lane);
                    if K::VECTORS == 3 {
                        progress.band(&self, &panel, &place, wide, pixel, false);
                    }
                    let after_wide = pixel + 3 * wide.len() * K::LANES;
                    progress.band(&self, &panel, &place, narrow, after_wide, false);
                    if let Some(span) = &half {
                        progress.band(&self, &panel, &place, span, end, true);
                    }
                    if panel.last {
                        let end = end + half.map_or(0, |_| K::LANES / 2);
                        steps.after(&mut progress.outputs, rows.clone(), pixel..end);
                    }
                    (rows, lane, index) = (rows.end..channels.min(rows.end + PANEL), 0, index + 1);
                }
            },
        );
    }
}

impl<T: Summand, C: Copy, K> Progress<'_, T, C, K> {
    /// Computes the tiles that start at `pixel`, of the panel number `index`, or one `half` tile.
    #[inline(always)]
    fn band<E, const VECTORS: usize>(
        &mut self,
        product: &Product<'_, T, C>,
        panel: &Panel<T, C, E>,
        &(index, ref rows, lane): &(usize, Range<usize>, usize),
        span: &[[*const C; VECTORS]],
        pixel: usize,
        half: bool,
    ) where
        K: PanelTiles<T, C, E>,
    {
        let Some((&last, others)) = span.split_last() else { return };
        let pixels = VECTORS * K::LANES;
        let totals =
            product.waiting.as_ref().map_or(null_mut(), |waiting| waiting.totals.row_ptr(index));
        let mut tile = PanelTile {
            inputs: last,
            outputs: self.outputs.row_ptr(rows.start).wrapping_add(pixel),
            totals: totals.wrapping_add(pixel * PANEL),
            half,
            copy: null_mut(),
            far_weights: 0,
            far_input: last[0],
        };
        if rows.len() < PANEL {
            return self.partial_band(panel, (rows.clone(), lane), span, tile, pixel);
        }
        let cold = K::COPIES && index == 0 && product.source.is_cold();
        // Later spans find the weights in L2.
        let next_panel =
            if pixel == 0 { product.weights.pitch_bytes().wrapping_sub(LOADED) } else { 0 };
        for (left, &inputs) in (0..=others.len()).rev().zip(span) {
            tile.inputs = inputs;
            tile.far_input = inputs[0].wrapping_byte_add(if cold { INPUT_LEAD } else { 0 });
            tile.far_weights = if left == 0 { next_panel } else { 0 };
            if K::COPIES && VECTORS == 3 {
                if tile.far_weights == 0 && !cold && self.next.is_some() {
                    tile.far_weights = fetch(&mut self.next, panel.weights, panel.depth);
                }
                tile.copy = self.copy;
                if !self.copy.is_null() {
                    self.copy = self.copy.wrapping_add(pixels * panel.depth);
                }
            }
            // SAFETY: the vectors lie within the checked product. A copy has one panel, so it takes
            // each pixel once.
            unsafe { self.tiles.tile(panel, tile) };
            tile.outputs = tile.outputs.wrapping_add(pixels);
            tile.totals = tile.totals.wrapping_add(pixels * PANEL);
        }
    }

    /// [`band`](Self::band) for fewer `rows` than a panel has, from the first `tile`'s totals on.
    #[inline(always)]
    fn partial_band<E, const VECTORS: usize>(
        &mut self,
        panel: &Panel<T, C, E>,
        (rows, lane): (Range<usize>, usize),
        span: &[[*const C; VECTORS]],
        tile: PanelTile<T, C, VECTORS>,
        pixel: usize,
    ) where
        K: PanelTiles<T, C, E>,
    {
        const { assert!(K::VECTORS * K::LANES <= WIDEST) };
        let (pixels, mut spare) =
            ((VECTORS * K::LANES) >> u32::from(tile.half), [[T::default(); WIDEST]; PANEL]);
        for (done, &inputs) in span.iter().enumerate() {
            let (outputs, totals) =
                (spare.as_mut_ptr().cast(), tile.totals.wrapping_add(done * pixels * PANEL));
            // SAFETY: the vectors lie within the checked product, and the panel's pitch is that of `spare`.
            unsafe { self.tiles.tile(panel, PanelTile { inputs, outputs, totals, ..tile }) };
            for (row, from) in rows.clone().zip(&spare[lane..]).filter(|_| panel.last) {
                self.outputs.row(row)[pixel + done * pixels..][..pixels]
                    .copy_from_slice(&from[..pixels]);
            }
        }
    }
}
