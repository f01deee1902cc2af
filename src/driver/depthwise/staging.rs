//! The size of a block of outputs, and where its input lies in the scratch.
//!
//! The padded input is staged in [`Phases`], as lattices at the stride.

use crate::driver::cuts::even_share;
use crate::driver::pack::{Lattice, Patch};
use crate::driver::phases::Phases;
use crate::kernel::api::depthwise::RUN_TILE;
use crate::layer::geometry::Geometry;

/// The staged bytes beyond which a block gives up whole tiles.
const LIMIT: usize = 1 << 20;

/// A block of outputs. One channel's input is staged as `[y lattice][x lattice][row][column]`.
pub(super) struct Staging {
    pub rows: usize,
    pub columns: usize,
    pub y: Phases,
    pub x: Phases,
    /// The rows and the columns of each lattice.
    pub size: [usize; 2],
    /// The cells from one staged row to the next, and after each lattice.
    pub pitch: usize,
    pub gap: usize,
}

impl Staging {
    /// Lattices of `width` columns with nothing between their rows.
    #[inline]
    pub fn new([rows, columns]: [usize; 2], [y, x]: [Phases; 2], width: usize) -> Self {
        Self { rows, columns, y, x, size: [rows + y.halo(0), width], pitch: width, gap: 0 }
    }

    /// A block of up to `widest` columns that stages about `budget` items. `sized` lays out so many
    /// rows and columns.
    #[inline]
    pub fn fit<T>(
        Geometry { y, x, .. }: &Geometry,
        budget: usize,
        widest: usize,
        sized: impl Fn(usize, usize) -> Self,
    ) -> Self {
        let columns = even_share(x.output, widest).next_multiple_of(RUN_TILE).min(x.output);
        let mut block = sized(y.output.min(budget / columns), columns);
        while block.len() > budget {
            let bearable = block.len() <= LIMIT / size_of::<T>();
            block = match (block.rows, block.columns) {
                // A large kernel outgrows the budget rather than leave tiles part empty.
                (rows, columns) if rows * columns < 2 * RUN_TILE && bearable => break,
                (1, 1) => break,
                (rows @ 2.., columns) => sized(rows.div_ceil(2), columns),
                (_, columns @ ..=RUN_TILE) => sized(1, columns.div_ceil(2)),
                (_, columns) => sized(1, (columns / 2).next_multiple_of(RUN_TILE)),
            };
        }
        block
    }

    #[inline]
    fn lattice_len(&self) -> usize {
        self.size[0].saturating_mul(self.pitch).saturating_add(self.gap)
    }

    /// The staged items of one channel.
    #[inline]
    pub fn len(&self) -> usize {
        self.lattice_len().saturating_mul(self.y.count * self.x.count)
    }

    /// As many of `channels` as fit the budget, and at least one.
    #[inline]
    pub fn group(&self, channels: usize, budget: usize) -> usize {
        channels.min(budget / self.len()).max(1)
    }

    /// Where the first output finds a tap.
    #[inline]
    pub fn offset(&self, [row, column]: [usize; 2]) -> usize {
        let len = self.lattice_len();
        self.y.offset(row, self.x.count * len, self.pitch) + self.x.offset(column, len, 1)
    }

    /// Calls `stage` with the place and the input of each lattice, for `rows` rows of outputs from
    /// `[top, left]`. A lattice holds every `step`-th column.
    #[inline]
    pub fn for_each_patch(
        &self,
        geometry: &Geometry,
        [top, left]: [usize; 2],
        [rows, step]: [usize; 2],
        mut stage: impl FnMut(usize, Patch),
    ) {
        let (Geometry { y, x, .. }, mut first) = (geometry, 0);
        let size = [self.size[0] - self.rows + rows, self.size[1]];
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin =
                    [top * y.stride + row * y.dilation, left * x.stride + column * x.dilation];
                stage(
                    first,
                    Patch::new(geometry, Lattice { origin, step: [y.stride, step] }, size),
                );
                first += self.lattice_len();
            }
        }
    }
}

/// `items`, unless offsets of 32 bits cannot reach them all: then more than a context gives.
pub(super) fn addressable(items: usize) -> usize {
    if u32::try_from(items).is_ok() { items } else { usize::MAX }
}
