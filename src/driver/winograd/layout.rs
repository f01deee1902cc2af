//! Choosing the sizes of a block and of its buffers.

use core::ops::Range;

pub(super) use super::block::Layout;
use super::block::Steps;
use crate::cpu::Core;
use crate::cpu::blocking::{
    CACHE_LINE, even_share, odd_lines, whole_vector_rows, winograd as blocking,
};
use crate::driver::pieces;
use crate::layer::{Geometry, SPARE_TAPS};
use crate::numeric::Item;

impl Layout {
    /// For a thread that transforms its own inputs.
    pub fn own<T: Item, S: Steps<T>>(geometry: &Geometry, core: &Core) -> Self {
        let (Geometry { in_channels, out_channels, x, .. }, shape) = (*geometry, &S::SHAPE);
        let tiles = blocking::tiles(core, shape, [in_channels, out_channels]);
        let tiles = S::max_block(geometry).map_or(tiles, |[most, _]| tiles.min(most));
        let across = blocking::tiles_across(shape, x.output.div_ceil(4), tiles);
        Self::new::<T, S>(geometry, core, [tiles, across], false)
    }

    /// For bands of whole rows that threads share. The points lie alike on every kind of core.
    pub fn shared<T: Item, S: Steps<T>>(geometry: &Geometry, core: &Core) -> Self {
        let least = if S::ONE_VECTOR { 0 } else { blocking::MIN_TILES };
        let tiles = blocking::band_tiles(&S::SHAPE, geometry.in_channels).max(least);
        let tiles = S::max_block(geometry).map_or(tiles, |[most, _]| tiles.min(most));
        Self::new::<T, S>(geometry, core, [tiles, geometry.x.output.div_ceil(4)], true)
    }

    fn new<T: Item, S: Steps<T>>(
        geometry: &Geometry,
        core: &Core,
        [tiles, across]: [usize; 2],
        shared: bool,
    ) -> Self {
        let (Geometry { in_channels, out_channels, y, x }, shape) = (*geometry, &S::SHAPE);
        let (lanes, down, wide) = (shape.lanes, y.output.div_ceil(4), x.output.div_ceil(4));
        let across = if S::ONE_VECTOR { wide.min(shape.nr) } else { across };
        let padded = S::padded_tiles(across);
        // Filling the last vector is worth a few more rows only while the rows are short.
        let grain = if across < 4 * lanes { whole_vector_rows(across, lanes) } else { 1 };
        let rows = match S::ONE_VECTOR {
            true => (shape.nr / padded).min(down),
            false => even_share(down, tiles.div_ceil(across)).next_multiple_of(grain).min(down),
        };
        let pitch = match (rows - 1) * across + padded {
            tiles if tiles <= S::MIN_BLOCK_TILES => S::MIN_BLOCK_TILES,
            tiles => tiles.next_multiple_of(lanes),
        };

        let strips = wide.div_ceil(across);
        let band = rows * even_share(down.div_ceil(rows), (tiles / (strips * pitch)).max(1));

        let apart = shared || S::ONE_VECTOR || S::max_block(geometry).is_some();
        let most = match S::ONE_VECTOR {
            true => blocking::fused::CHANNELS,
            false => blocking::channels(core, shape, pitch, if shared { 0 } else { in_channels }),
        };
        let most = S::max_block(geometry).map_or(most, |[_, channels]| channels);
        let channels = even_share(out_channels, most).next_multiple_of(shape.mr);
        let point =
            |channels: usize, item: usize| odd_lines(channels.saturating_mul(pitch * item), 1);
        let matrices = if S::ONE_VECTOR { 6 } else { 36 };
        let input_bytes =
            point(in_channels.next_multiple_of(shape.kr), 36 / matrices * size_of::<S::Point>());
        let product_bytes = point(channels, size_of::<S::Product>());
        let [input_bytes, product_bytes, inputs] = match !apart && channels >= out_channels {
            true => [input_bytes.max(product_bytes); 3],
            false => [input_bytes, product_bytes, product_bytes.saturating_mul(36)],
        };
        let (between, line) = (blocking::transform_items(core, shape), 4 * padded + 4);
        let stack = if S::STACKS_ROWS { (between / 6 / line).clamp(1, rows) } else { 1 };
        let lines = (between / 6 / line / stack).clamp(1, in_channels);
        let batch = (between / 24 / pitch).max(1).next_multiple_of(lanes.div_ceil(pitch));
        Self {
            across,
            rows,
            strips,
            band,
            channels,
            pitch,
            matrices,
            input_bytes,
            product_bytes,
            inputs,
            shared,
            line,
            lines,
            stack,
            batch,
        }
    }

    /// The rows and the columns of each block of some `rows` of outputs.
    pub fn blocks(
        &self,
        rows: Range<usize>,
        width: usize,
    ) -> impl Iterator<Item = [Range<usize>; 2]> {
        pieces(rows, 4 * self.rows).flat_map(move |rows| {
            pieces(0..width, 4 * self.across).map(move |columns| [rows.clone(), columns])
        })
    }

    /// The items of one point between the passes of the inputs.
    pub fn lines_pitch(&self) -> usize {
        self.lines * self.stack * self.line
    }

    /// The same for the outputs.
    pub fn output_lines_pitch(&self) -> usize {
        4 * self.pitch * self.batch
    }

    /// The inputs of so many `blocks` at all points, and the spare taps.
    pub fn all_input_bytes<T: Item, S: Steps<T>>(&self, blocks: usize) -> usize {
        let spare = SPARE_TAPS * self.pitch * S::SHAPE.cell_bytes();
        self.input_bytes
            .saturating_mul(self.matrices * blocks)
            .saturating_add(spare.next_multiple_of(CACHE_LINE))
    }

    /// What a thread holds of the inputs and the products.
    pub fn point_bytes<T: Item, S: Steps<T>>(&self) -> usize {
        self.inputs.saturating_add(if self.shared { 0 } else { self.all_input_bytes::<T, S>(1) })
    }

    /// All of a thread's scratch.
    pub fn scratch<T: Item, S: Steps<T>>(&self, geometry: &Geometry) -> usize {
        self.point_bytes::<T, S>().saturating_add(S::scratch(self, geometry))
    }
}
