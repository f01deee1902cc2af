//! The residual of an int8 convolution.
//!
//! It is added to bytes, with the rounding of a sum that stands alone, so no epilogue can take it. The
//! convolution runs in blocks instead, and each gets its residual while it is in the cache.

use super::{Driver, Part, pieces};
use crate::cpu::blocking::even_share;
use crate::cpu::blocking::streaming::RESIDUAL_BYTES;
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::layer::{ConvLayer, Geometry};

/// Runs a part that has a residual. Blocks are cut as the parts of threads are.
pub(crate) fn run(
    isa: impl Int8ElementwiseKernels,
    (driver, layer): (&dyn Driver<ConvLayer<u8>, u8>, &ConvLayer<u8>),
    geometry: &Geometry,
    mut part: Part<'_, u8>,
    scratch: &mut [u8],
    sum: &Int8BinaryOp,
) {
    let (grain, width) = (driver.grain(layer, geometry), geometry.x.output);
    let residual = part.residual.expect("the part has a residual");
    // As much of an axis as fills a block, beside `others` bytes for each of its items.
    let share = |len: usize, others: usize, grain: usize| {
        even_share(len, (RESIDUAL_BYTES / others).max(1)).next_multiple_of(grain)
    };
    let [mut channels, mut rows] = [part.channels.len(), part.rows.len()];
    if grain.rows_first {
        rows = share(rows, channels * width, grain.rows);
    } else {
        channels = share(channels, rows * width, grain.channels);
    }
    for own_channels in pieces(0..part.channels.len(), channels) {
        for own_rows in pieces(0..part.rows.len(), rows) {
            let pixels = own_rows.start * width..own_rows.end * width;
            let (channel, row) = (part.channels.start, part.rows.start);
            let block = Part {
                channels: channel + own_channels.start..channel + own_channels.end,
                rows: row + own_rows.start..row + own_rows.end,
                output: part.output.block(own_channels.clone(), pixels.clone()),
                residual: None,
                ..part
            };
            driver.run(layer, geometry, block, scratch);
            let mut output = part.output.block(own_channels.clone(), pixels.clone()).joined();
            let residual = residual.block(own_channels.clone(), pixels).joined();
            (0..output.rows())
                .for_each(|row| isa.binary_int8(output.row(row), residual.row(row), sum));
        }
    }
}
