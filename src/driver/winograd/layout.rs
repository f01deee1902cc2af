//! Choosing the sizes of a block and of its buffers.

use core::ops::Range;

pub(super) use super::block::Layout;
use super::block::Steps;
use crate::cpu::Core;
use crate::cpu::blocking::{
    CACHE_LINE, even_share, odd_lines, whole_vector_rows, winograd as blocking,
};
use crate::driver::{pieces, rectangles};
use crate::kernel::api::winograd::FUSED_TILES;
use crate::layer::{Geometry, SPARE_TAPS};
use crate::numeric::Item;

/// Whether a row of so many tiles takes several blocks of one vector, and fills at most half of the last.
fn ends_half_empty(tiles: usize) -> bool {
    tiles > FUSED_TILES && (1..=FUSED_TILES / 2).contains(&(tiles % FUSED_TILES))
}

impl Layout {
    /// For a thread that transforms its own inputs.
    pub fn own<T: Item, S: Steps<T>>(geometry: &Geometry, core: &Core) -> Self {
        let (Geometry { in_channels, out_channels, x, .. }, shape) = (*geometry, &S::SHAPE);
        let tiles = blocking::tiles(core, shape, [in_channels, out_channels]);
        let tiles = S::max_block(geometry).map_or(tiles, |[most, _]| tiles.min(most));
        let across = blocking::tiles_across(shape, x.output.div_ceil(4), tiles);
        Self::new::<T, S>(geometry, core, [tiles, across], false)
    }

    /// For bands that threads share. The points lie alike on every kind of core.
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

        let (group, band) = match (S::ONE_VECTOR, shared) {
            (true, true) => Self::vector_band([rows, across], [down, wide], (tiles / pitch).max(1)),
            (true, false) if ends_half_empty(wide) => (2, [rows, across]),
            _ => (rows, [rows, across]),
        };

        let apart = shared || S::ONE_VECTOR || S::max_block(geometry).is_some();
        let most = match S::ONE_VECTOR {
            true if shared => shape.mr,
            true => blocking::fused::channels(core, shape),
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
        let between = blocking::transform_items(core, shape);
        let line = 4 * S::padded_tiles(band[1]) + 4;
        let stack = if S::STACKS_ROWS { (between / 6 / line).clamp(1, rows) } else { 1 };
        // Points that lie side by side are written in whole cache lines, so that no core reads those first.
        let lines = (between / 6 / line / stack).max(1);
        let lines =
            lines.next_multiple_of(if S::ONE_VECTOR { lanes / 2 } else { 1 }).min(in_channels);
        let batch = (between / 24 / pitch).max(1).next_multiple_of(lanes.div_ceil(pitch));
        Self {
            across,
            rows,
            group,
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

    /// The `group` and the `band` for at `most` so many blocks of one vector, on a plane of so many tiles.
    fn vector_band(
        [rows, across]: [usize; 2],
        [down, wide]: [usize; 2],
        most: usize,
    ) -> (usize, [usize; 2]) {
        let in_row = wide.div_ceil(across);
        let pairs = ends_half_empty(wide) && 2 * in_row - 1 <= most;
        let (group, in_group) = if pairs { (2, 2 * in_row - 1) } else { (rows, in_row) };
        let groups = even_share(down.div_ceil(group), (most / in_group).max(1));
        (group, [group * groups, (even_share(in_row, most) * across).min(wide)])
    }

    /// The blocks of a whole band.
    pub fn band_blocks(&self) -> usize {
        let [rows, in_row] = [self.band[0] / self.rows, self.band[1].div_ceil(self.across)];
        rows * in_row - if self.group > self.rows { rows / 2 } else { 0 }
    }

    /// The rows and the columns of each block of some outputs. A block that two rows share comes before their others.
    pub fn blocks(
        &self,
        [rows, columns]: [Range<usize>; 2],
    ) -> impl Iterator<Item = [Range<usize>; 2]> {
        let (Range { start, end }, width) = (columns, 4 * self.across);
        let apart = if self.group > self.rows { end / width * width } else { end };
        pieces(rows, 4 * self.group).flat_map(move |group| {
            let both = (apart < end).then(|| [group.clone(), apart..end]);
            both.into_iter().chain(rectangles([group, start..apart], [4 * self.rows, width]))
        })
    }

    /// Where the tiles from a `row` and a `column` on lie, in a band that is so many `across`: the number of
    /// their block among [`blocks`](Self::blocks), and their first place in it.
    #[inline]
    pub fn place(&self, [row, column]: [usize; 2], across: usize) -> (usize, usize) {
        let (group, within) = if self.group == 2 { (row / 2, row % 2) } else { (row, 0) };
        let (index, whole) = (column / FUSED_TILES, across / FUSED_TILES);
        match self.group > self.rows {
            _ if !self.shared => (0, row * across),
            false => (group * across.div_ceil(FUSED_TILES) + index, within * across),
            true if index < whole => (group * (2 * whole + 1) + 1 + within * whole + index, 0),
            true => (group * (2 * whole + 1), within * (across - column)),
        }
    }

    /// The items of one point between the passes of the inputs.
    pub fn lines_pitch(&self) -> usize {
        self.lines * self.stack * self.line
    }

    /// The same for the outputs.
    pub fn output_lines_pitch(&self) -> usize {
        4 * self.pitch * self.batch
    }

    /// The inputs of a band at all points, and the spare taps.
    pub fn all_input_bytes<T: Item, S: Steps<T>>(&self) -> usize {
        let spare = SPARE_TAPS * self.pitch * S::SHAPE.cell_bytes();
        self.input_bytes
            .saturating_mul(self.matrices * self.band_blocks())
            .saturating_add(spare.next_multiple_of(CACHE_LINE))
    }

    /// What a thread holds of the inputs and the products.
    pub fn point_bytes<T: Item, S: Steps<T>>(&self) -> usize {
        self.inputs.saturating_add(if self.shared { 0 } else { self.all_input_bytes::<T, S>() })
    }

    /// All of a thread's scratch.
    pub fn scratch<T: Item, S: Steps<T>>(&self, geometry: &Geometry) -> usize {
        self.point_bytes::<T, S>().saturating_add(S::scratch(self, geometry))
    }
}
