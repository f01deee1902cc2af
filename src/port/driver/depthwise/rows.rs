//! Port of `DepthwiseConv3x3s1p1` and, with a scale or ReLU, of `DepthwiseConvAddBNRelu3x3s1p1`.
//!
//! The first and last column are scalar code, and the kernels do the columns between. Both leave
//! out the taps that lie in the padding.

use alloc::boxed::Box;
use core::ops::Range;

use super::cells;
use crate::cpu::Core;
use crate::driver::{Built, Driver, Grain, Part, scratch};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Activation;
use crate::port::kernel::contract::depthwise::{AfterBias, Band, DepthwiseLoops, RowFilter};

struct Rows<K>(K);

pub(crate) fn driver<K: DepthwiseLoops>(isa: K, _: &ConvLayer) -> Built<ConvLayer> {
    Ok(Box::new(Rows(isa)))
}

/// Some output rows of one channel.
struct Plane<'a> {
    geometry: &'a Geometry,
    /// The channel's input and the rest of the image, into which the kernels may load ahead.
    input: &'a [f32],
    rows: Range<usize>,
    filter: RowFilter,
    after: AfterBias,
    scale_shift: Option<[f32; 2]>,
    /// The bias, or -0 where there is none: adding that keeps a sum of -0, as the original does.
    edge_bias: f32,
}

impl Plane<'_> {
    /// The steps after a scalar sum. Unlike the kernels they keep subnormals, and ReLU keeps -0.
    #[inline]
    fn finish_scalar(&self, sum: f32, bias: f32) -> f32 {
        let sum =
            self.scale_shift.map_or(sum + bias, |[scale, shift]| (sum + bias) * scale + shift);
        if self.after == (AfterBias::ScaleShift { relu: true }) && sum < 0.0 { 0.0 } else { sum }
    }

    /// A corner, or any output of a plane that has one row or one column.
    fn corner(&self, at: [usize; 2]) -> f32 {
        let taps = cells(self.geometry, self.input, at).into_iter().zip(self.filter.taps);
        let sum = taps.fold(-0.0, |sum, (cell, weight)| cell.map_or(sum, |x| sum + x * weight));
        self.finish_scalar(sum, self.edge_bias)
    }

    /// The first and last column of the inner rows that `output` holds, from row `first` on.
    fn sides(&self, output: &mut [f32], first: usize) {
        let width = self.geometry.x.input;
        // Here the function with the batch norm adds a bias even where there is none.
        let bias = if self.after == AfterBias::Nothing { self.edge_bias } else { self.filter.bias };
        let ends = |row: &[f32]| [row[0], row[1], row[width - 2], row[width - 1]];
        let input = &self.input[(first - 1) * width..];
        let (mut a, mut b) = (ends(input), ends(&input[width..]));
        let w = self.filter.taps;
        for (output, below) in
            output.chunks_exact_mut(width).zip(input[2 * width..].chunks_exact(width))
        {
            let c = ends(below);
            let left =
                a[0] * w[1] + a[1] * w[2] + b[0] * w[4] + b[1] * w[5] + c[0] * w[7] + c[1] * w[8];
            let right =
                a[2] * w[0] + a[3] * w[1] + b[2] * w[3] + b[3] * w[4] + c[2] * w[6] + c[3] * w[7];
            output[0] = self.finish_scalar(left, bias);
            output[width - 1] = self.finish_scalar(right, bias);
            (a, b) = (b, c);
        }
    }

    /// The columns between the sides of the rows that `output` holds. Each lies over `depth` input
    /// rows, from row `first` on.
    fn middle(
        &self,
        isa: impl DepthwiseLoops,
        output: &mut [f32],
        [first, depth]: [usize; 2],
        filter: &RowFilter,
        scratch: &mut [f32],
    ) {
        let width = self.geometry.x.input;
        if width <= 2 {
            return;
        }
        let (rows, reach) = (output.len() / width, Band::reach(width - 2));
        let run = |input: &[f32], output: &mut [f32], rows: usize| {
            let input = Matrix::new(input, rows + depth - 1, reach, width);
            let output = MatrixMut::new(&mut output[1..], rows, width - 2, width);
            isa.rows(Band { input, output }, filter, self.after);
        };
        // Loads ahead of the image's last row would leave the slice, so they read a copy.
        let input = &self.input[first * width..];
        let direct = rows - usize::from(input.len() < (rows + depth - 2) * width + reach);
        if direct > 0 {
            run(input, output, direct);
        }
        if direct < rows {
            scratch[..depth * width].copy_from_slice(&input[direct * width..]);
            run(scratch, &mut output[direct * width..], 1);
        }
    }

    fn compute(&self, isa: impl DepthwiseLoops, output: &mut [f32], scratch: &mut [f32]) {
        let (height, width) = (self.geometry.y.input, self.geometry.x.input);
        if height == 1 || width == 1 {
            return self.each(output, |at, output| *output = self.corner(at));
        }
        let Range { start, end } = self.rows;
        let inner = start.max(1)..end.min(height - 1);
        if !inner.is_empty() {
            let output = &mut output[(inner.start - start) * width..][..inner.len() * width];
            self.sides(output, inner.start);
            self.middle(isa, output, [inner.start - 1, 3], &self.filter, scratch);
        }
        for y in [0, height - 1].into_iter().filter(|y| self.rows.contains(y)) {
            let output = &mut output[(y - start) * width..][..width];
            (output[0], output[width - 1]) = (self.corner([y, 0]), self.corner([y, width - 1]));
            let mut filter = self.filter;
            if y == 0 {
                filter.taps.copy_within(3.., 0);
            }
            self.middle(isa, output, [y.saturating_sub(1), 2], &filter, scratch);
        }
    }

    /// Padding holds zeros, so a tap that was left out gives NaN if its weight is not finite.
    fn add_non_finite_padding(&self, output: &mut [f32]) {
        if self.filter.taps.iter().all(|weight| weight.is_finite()) {
            return;
        }
        self.each(output, |at, output| {
            let mut taps = cells(self.geometry, self.input, at).into_iter().zip(self.filter.taps);
            if taps.any(|(cell, weight)| cell.is_none() && !weight.is_finite()) {
                *output = f32::NAN;
            }
        });
    }

    /// Visits each output with its `[y, x]`.
    fn each(&self, output: &mut [f32], visit: impl Fn([usize; 2], &mut f32)) {
        for (y, row) in self.rows.clone().zip(output.chunks_mut(self.geometry.x.output)) {
            row.iter_mut().enumerate().for_each(|(x, output)| visit([y, x], output));
        }
    }
}

impl<K: DepthwiseLoops> Driver<ConvLayer> for Rows<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "depthwise_rows_3x3s1p1"]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer, geometry: &Geometry, _: &[Core]) -> usize {
        // Three rows, and the loads ahead of the last.
        scratch::bytes::<f32>(geometry.x.input.saturating_mul(3).saturating_add(2))
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let relu = layer.activation == Activation::Relu && part.residual.is_none();
        let after = match relu || layer.scale_shift.is_some() {
            true => AfterBias::ScaleShift { relu },
            false => AfterBias::Nothing,
        };
        for (index, channel) in part.channels.clone().enumerate() {
            let (bias, scale_shift) = (layer.bias[channel], layer.scale_shift_of(channel));
            let [scale, shift] = scale_shift.unwrap_or([1.0, 0.0]);
            let taps = *layer.filter(channel).first_chunk().expect("a 3x3 filter");
            let plane = Plane {
                geometry,
                input: &part.input[channel * geometry.in_plane()..],
                rows: part.rows.clone(),
                filter: RowFilter { taps, bias, scale, shift },
                after,
                scale_shift,
                edge_bias: if bias.to_bits() == 0 { -0.0 } else { bias },
            };
            let output = part.output.row(index);
            plane.compute(self.0, output, scratch);
            plane.add_non_finite_padding(output);
            let residual = part.residual.map(|all| all.block(index..index + 1, 0..output.len()));
            let activation = if relu { Activation::None } else { layer.activation };
            let rest = Epilogue::new(None, residual, activation);
            if !rest.is_idle() {
                self.0.apply_epilogue(output, &rest);
            }
            let pixels = 0..output.len();
            part.epilogue(layer).second_pass_over(
                self.0,
                &mut part.output,
                index..index + 1,
                pixels,
            );
        }
    }
}
