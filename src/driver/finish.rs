//! What follows a layer in int8: a table, and a residual.
//!
//! Both work on bytes, with the rounding of an operator that stands alone, so no epilogue can take them. The
//! layer runs in blocks instead, and each is finished while it is in the cache.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Grain, Part, pieces};
use crate::cpu::blocking::even_share;
use crate::cpu::blocking::streaming::finished_bytes;
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::numeric::Plain;

/// Floats have neither.
#[derive(Clone, Copy)]
pub(crate) struct Finish<'a> {
    pub table: Option<&'a [u8; 256]>,
    /// It takes the part's residual.
    pub sum: Option<&'a Int8BinaryOp>,
}

impl Finish<'_> {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.table.is_none() && self.sum.is_none()
    }

    /// Gives blocks of a part, whose rows are `width` long, to `layer`, and finishes each. They are cut as
    /// the parts of threads are.
    pub fn run<T: Plain>(
        self,
        isa: impl Int8ElementwiseKernels,
        (grain, width): (Grain, usize),
        mut part: Part<'_, T>,
        layer: &mut dyn FnMut(Part<'_, T>),
    ) {
        // As much of an axis as fills a block, beside `others` bytes for each of its items.
        let share = |len: usize, others: usize, grain: usize| {
            even_share(len, (finished_bytes(&part.core) / others).max(1)).next_multiple_of(grain)
        };
        let [mut channels, mut rows] = [part.channels.len(), part.rows.len()];
        // Inputs that are packed already are those of just these rows.
        if grain.rows_first && part.packed.is_none() {
            rows = share(rows, channels * width, grain.rows);
        } else {
            channels = share(channels, rows * width, grain.channels);
        }
        for own_channels in pieces(0..part.channels.len(), channels) {
            for own_rows in pieces(0..part.rows.len(), rows) {
                let pixels = own_rows.start * width..own_rows.end * width;
                let (channel, row) = (part.channels.start, part.rows.start);
                layer(Part {
                    channels: channel + own_channels.start..channel + own_channels.end,
                    rows: row + own_rows.start..row + own_rows.end,
                    output: part.output.block(own_channels.clone(), pixels.clone()),
                    residual: None,
                    ..part
                });
                if let Some(table) = self.table {
                    let mut output =
                        part.output.block(own_channels.clone(), pixels.clone()).joined();
                    (0..output.rows())
                        .for_each(|row| isa.look_up(cast_slice_mut(output.row(row)), table));
                }
                if let Some((sum, residual)) = self.sum.zip(part.residual) {
                    let mut output =
                        part.output.block(own_channels.clone(), pixels.clone()).joined();
                    let residual = residual.block(own_channels.clone(), pixels).joined();
                    for row in 0..output.rows() {
                        let operand = cast_slice(residual.row(row));
                        isa.binary_int8(cast_slice_mut(output.row(row)), operand, sum);
                    }
                }
            }
        }
    }
}
