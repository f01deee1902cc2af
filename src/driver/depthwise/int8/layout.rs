//! How an int8 layer is cut into blocks, and where the outputs of a block's tiles go.

use crate::cpu::blocking::depthwise::{INT8_BLOCK, int8_row_pitch};
use crate::cpu::blocking::even_share;
use crate::driver::depthwise::block::{Block, addressable};
use crate::driver::phases::Phases;
use crate::kernel::api::depthwise::int8::{OVER_READ, STORE, STRIP, Steps};
use crate::kernel::api::depthwise::{Indirection, PACKED_TILE};
use crate::layer::{Axis, Geometry};

pub(super) struct Layout {
    pub block: Block,
    /// The input columns from one packed byte to the next.
    pub step: usize,
    /// The outputs that tiles compute from one row to the next, of which the last few are unused.
    pub row_pitch: usize,
    /// Whether no store straddles two rows, so that each can go straight to the output.
    pub stores_in_place: bool,
    /// The input channels that are packed together.
    pub group: usize,
}

/// The lengths of the parts of the scratch.
pub(super) struct ScratchLens {
    /// The entries of the two indirection tables.
    pub taps: usize,
    pub stores: usize,
    /// The bytes of the packed input, and of the outputs that are not stored in place.
    pub packed: usize,
    pub buffered: usize,
}

impl Layout {
    pub fn new(geometry: &Geometry, steps: &Steps) -> Self {
        let (Geometry { y, x, .. }, stride) = (geometry, steps.stride());
        let step = x.stride / stride;
        let lay_out = |rows, columns: usize| {
            let phases = Phases::best(&Axis { stride: step, ..*x }, columns);
            let width = (columns - 1) * stride + 1 + phases.halo(0);
            // One row's padding to the right is the next one's to the left.
            let shared = (0..phases.count).filter(|_| columns == x.output).map(|phase| {
                let inside = x.inside(phase * x.dilation, step, width);
                inside.start.min(width - inside.end)
            });
            let least = (width - shared.min().unwrap_or(0)).div_ceil(stride).max(columns);
            let row_pitch = int8_row_pitch(least, STORE);
            // Under a kernel far wider than the output, most of what lies between rows would be unused.
            let rows = if row_pitch > 2 * columns + PACKED_TILE { 1 } else { rows };
            let block = Block::new([rows, columns], [Phases::best(y, rows), phases], width);
            let pitch = row_pitch * stride;
            Block { pitch, gap: STRIP.max(width.saturating_sub(pitch)), ..block }
        };
        let mut block = Block::fit(geometry, &INT8_BLOCK, lay_out);
        if block.rows < y.output {
            block = lay_out(even_share(y.output, block.rows), block.columns);
        }
        let (row_pitch, whole_rows) = (block.pitch / stride, block.columns == x.output);
        let stores_in_place = block.rows == 1 || whole_rows && row_pitch.is_multiple_of(STORE);
        let channels = if whole_rows && block.rows == y.output { geometry.in_channels } else { 1 };
        let group = block.group(channels, INT8_BLOCK.elements);
        Self { block, step, row_pitch, stores_in_place, group }
    }

    /// The stores of the whole tiles that cover so many rows and columns.
    pub fn store_count(&self, [rows, columns]: [usize; 2]) -> usize {
        ((rows - 1) * self.row_pitch + columns).next_multiple_of(PACKED_TILE) / STORE
    }

    /// Where each store of a block goes. One that lies between two rows goes to the start of the
    /// second, which the next store overwrites.
    pub fn stores<'a>(&self, table: &'a mut [u32]) -> Indirection<'a> {
        let Block { rows, columns, .. } = self.block;
        let [row_pitch, width] =
            if self.stores_in_place && rows > 1 { [self.row_pitch, columns] } else { [STORE; 2] };
        let (mut row, mut column) = (0, 0);
        let offsets = (0..self.store_count([rows, columns])).map(|_| {
            let offset = row + column.min(width);
            column += STORE;
            if column == row_pitch {
                (row, column) = (row + width, 0);
            }
            offset
        });
        Indirection::new(table, offsets)
    }

    pub fn scratch(&self, steps: &Steps, multiplier: usize) -> ScratchLens {
        let stores = self.store_count([self.block.rows, self.block.columns]);
        // The last tile may pass its plane's end, and loads the next tile early. At stride 2 both are
        // doubled.
        let packed = (self.group * self.block.len()).saturating_add(4 * PACKED_TILE + OVER_READ);
        ScratchLens {
            taps: steps.offset_count() + 1,
            stores: stores + 1,
            packed: addressable(packed),
            buffered: self.group * multiplier * stores * STORE + STRIP,
        }
    }
}
