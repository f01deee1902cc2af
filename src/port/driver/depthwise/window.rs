//! Port of `DepthwiseConv3x3`.
//!
//! Each output is a window of its own. Whole windows go to the kernel, a row at a time; those that
//! touch the padding are scalar code.

use alloc::boxed::Box;
use core::array;

use super::cells;
use crate::cpu::Core;
use crate::driver::{Built, Driver, Grain, Part};
use crate::kernel::Matrix;
use crate::layer::{ConvLayer, Geometry};
use crate::port::kernel::contract::depthwise::{DepthwiseLoops, WindowFilter};

struct Windows<K>(K);

pub(crate) fn driver<K: DepthwiseLoops>(isa: K, _: &ConvLayer) -> Built<ConvLayer> {
    Ok(Box::new(Windows(isa)))
}

/// Three rows of three floats, each with a zero after it.
fn widened(floats: impl Fn(usize, usize) -> f32) -> [[f32; 4]; 3] {
    array::from_fn(|row| [floats(row, 0), floats(row, 1), floats(row, 2), 0.0])
}

impl<K: DepthwiseLoops> Windows<K> {
    /// Computes a run of whole windows. `input` starts with the first, and ends with its rows.
    fn row(&self, output: &mut [f32], input: Matrix<'_>, stride: usize, filter: &WindowFilter) {
        let last = output.len() - 1;
        // The kernel loads one float past a window, so one that ends its row is copied first.
        let (direct, copied) =
            output.split_at_mut(last + usize::from(last * stride + 3 < input.columns()));
        if !direct.is_empty() {
            self.0.windows(direct, input, stride, filter);
        }
        if !copied.is_empty() {
            let window = widened(|row, column| input.row(row)[last * stride + column]);
            self.0.windows(copied, Matrix::new(window.as_flattened(), 3, 4, 4), stride, filter);
        }
    }
}

impl<K: DepthwiseLoops> Driver<ConvLayer> for Windows<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "depthwise_window_3x3"]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer, _: &Geometry, _: &[Core]) -> usize {
        0
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, _: &mut [u8]) {
        let Geometry { y, x, .. } = geometry;
        let (whole_rows, whole_columns) = (y.whole(), x.whole());
        for (index, channel) in part.channels.clone().enumerate() {
            let (plane, weights) = (geometry.plane(part.input, channel), layer.filter(channel));
            let bias = layer.bias[channel];
            let filter = WindowFilter { rows: widened(|row, tap| weights[3 * row + tap]), bias };
            for (row, output) in part.rows.clone().zip(part.output.row(index).chunks_mut(x.output))
            {
                let body = if whole_rows.contains(&row) { whole_columns.clone() } else { 0..0 };
                for column in (0..body.start).chain(body.end..x.output) {
                    let taps = cells(geometry, plane, [row, column]).into_iter().zip(weights);
                    output[column] =
                        bias + taps.fold(0.0, |sum, (cell, w)| sum + cell.unwrap_or(0.0) * w);
                }
                if !body.is_empty() {
                    let (top, left) = (row * y.stride - y.before, body.start * x.stride - x.before);
                    let input = Matrix::new(&plane[top * x.input..], 3, x.input, x.input);
                    self.row(&mut output[body], input.skip_columns(left), x.stride, &filter);
                }
            }
            part.apply_epilogue(self.0, layer, index, 0..part.output.columns());
        }
    }
}
