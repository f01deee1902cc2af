//! A block of outputs, and the layout of its packed input.
//!
//! The padded input is split into the [`Phases`] of the stride, so that under each tap neighbouring
//! outputs have neighbouring inputs. Blocks are cut along both axes but hold at least one window, so
//! the scratch stays under 2 MiB at any width for filters of up to 200,000 taps.

use crate::cpu::blocking::depthwise::PackedBudget;
use crate::cpu::blocking::even_share;
use crate::driver::pack::{Lattice, Patch};
use crate::driver::phases::Phases;
use crate::kernel::api::depthwise::PACKED_TILE;
use crate::layer::Geometry;

/// One channel of a block is packed as `[y phase][x phase][row][column]`.
pub(super) struct Block {
    /// The outputs.
    pub rows: usize,
    pub columns: usize,
    pub y: Phases,
    pub x: Phases,
    /// The rows and the columns of each phase.
    pub size: [usize; 2],
    /// The elements from one packed row to the next, and the unused ones after each phase.
    pub pitch: usize,
    pub gap: usize,
}

impl Block {
    /// Phases of `width` columns, with nothing between their rows.
    #[inline]
    pub fn new([rows, columns]: [usize; 2], [y, x]: [Phases; 2], width: usize) -> Self {
        Self { rows, columns, y, x, size: [rows + y.halo(0), width], pitch: width, gap: 0 }
    }

    /// A block within the budget. `lay_out` makes one of so many rows and columns.
    #[inline]
    pub fn fit(
        Geometry { y, x, .. }: &Geometry,
        budget: &PackedBudget,
        lay_out: impl Fn(usize, usize) -> Self,
    ) -> Self {
        let columns =
            even_share(x.output, budget.columns).next_multiple_of(PACKED_TILE).min(x.output);
        let mut block = lay_out(y.output.min(budget.elements / columns), columns);
        while block.len() > budget.elements {
            let few_outputs = block.rows * block.columns < 2 * PACKED_TILE;
            let (rows, columns) = match (block.rows, block.columns) {
                _ if few_outputs && block.len() <= budget.limit => break,
                (1, 1) => break,
                (rows @ 2.., columns) => (rows.div_ceil(2), columns),
                (_, columns @ ..=PACKED_TILE) => (1, columns.div_ceil(2)),
                (_, columns) => (1, (columns / 2).next_multiple_of(PACKED_TILE)),
            };
            block = lay_out(rows, columns);
        }
        block
    }

    #[inline]
    fn phase_len(&self) -> usize {
        self.size[0].saturating_mul(self.pitch).saturating_add(self.gap)
    }

    /// The packed elements of one channel.
    #[inline]
    pub fn len(&self) -> usize {
        self.phase_len().saturating_mul(self.y.count * self.x.count)
    }

    /// How many of `channels` to pack together into so many `elements`. It is at least one.
    #[inline]
    pub fn group(&self, channels: usize, elements: usize) -> usize {
        channels.min(elements / self.len()).max(1)
    }

    /// Where the first output finds a tap.
    #[inline]
    pub fn offset(&self, [row, column]: [usize; 2]) -> usize {
        let len = self.phase_len();
        self.y.offset(row, self.x.count * len, self.pitch) + self.x.offset(column, len, 1)
    }

    /// Calls `pack` with the offset and the input of each phase, for `rows` rows of outputs from
    /// `[top, left]`. A phase holds every `step`-th column.
    #[inline]
    pub fn for_each_phase(
        &self,
        geometry: &Geometry,
        [top, left]: [usize; 2],
        [rows, step]: [usize; 2],
        mut pack: impl FnMut(usize, Patch),
    ) {
        let (Geometry { y, x, .. }, mut offset) = (geometry, 0);
        let size = [self.size[0] - self.rows + rows, self.size[1]];
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin =
                    [top * y.stride + row * y.dilation, left * x.stride + column * x.dilation];
                let lattice = Lattice { origin, step: [y.stride, step] };
                pack(offset, Patch::new(geometry, lattice, size));
                offset += self.phase_len();
            }
        }
    }
}

/// `elements`, or more than any context gives if offsets of 32 bits cannot reach them all.
pub(super) fn addressable(elements: usize) -> usize {
    if u32::try_from(elements).is_ok() { elements } else { usize::MAX }
}
