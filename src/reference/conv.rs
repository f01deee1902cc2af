//! The standard order of a convolution, and what the other orders share with it.

use super::{cell, fill};
use crate::layer::ConvLayer;
use crate::layer::geometry::Geometry;
use crate::numeric::element::{Item, Real};

/// The bias, then input channels ascending, then taps row by row.
pub(crate) fn standard<T: Summed>(
    layer: &ConvLayer<T>,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let [rows, columns] = layer.window.kernel;
    let first = channel / layer.group_outputs() * layer.depth();
    fill(geometry, plane, |y, x| {
        let mut sum = T::start(layer, channel, rows * columns);
        for index in 0..layer.depth() {
            let input = geometry.plane(image, first + index);
            for row in 0..rows {
                for column in 0..columns {
                    let value = cell(geometry, input, [y, x], [row, column]);
                    let tap = (index * rows + row) * columns + column;
                    T::add(&mut sum, value, layer.weights.get(channel, tap));
                }
            }
        }
        T::end(layer, channel, sum)
    });
}

/// The steps after the sum: scale, shift, activation.
pub(crate) fn finish<T: Real>(layer: &ConvLayer<T>, channel: usize, sum: T) -> T {
    layer.activation_of(channel).apply(match layer.scale_shift_of(channel) {
        Some([scale, shift]) => sum.times(scale).plus(shift),
        None => sum,
    })
}

/// How an element type sums the taps of one output.
pub(crate) trait Summed: Item {
    type Sum;

    /// For an output that has `area` taps in each input channel.
    fn start(layer: &ConvLayer<Self>, channel: usize, area: usize) -> Self::Sum;

    /// Padding has no `input`.
    fn add(sum: &mut Self::Sum, input: Option<Self>, weight: Self::Weight);

    fn end(layer: &ConvLayer<Self>, channel: usize, sum: Self::Sum) -> Self;
}

impl Summed for f32 {
    type Sum = Self;

    fn start(layer: &ConvLayer, channel: usize, _: usize) -> Self {
        layer.bias[channel]
    }

    #[inline]
    fn add(sum: &mut Self, input: Option<Self>, weight: Self) {
        *sum = sum.mla(input.unwrap_or(0.0), weight);
    }

    fn end(layer: &ConvLayer, channel: usize, sum: Self) -> Self {
        finish(layer, channel, sum)
    }
}

pub(crate) struct IntegerSum {
    total: i32,
    flip: u8,
    zero: i32,
}

impl Summed for u8 {
    type Sum = IntegerSum;

    fn start(layer: &ConvLayer<Self>, channel: usize, _: usize) -> IntegerSum {
        let (flip, zero) = (layer.quant.input.flip, layer.quant.input.zero.into());
        IntegerSum { total: layer.bias[channel], flip, zero }
    }

    #[inline]
    fn add(sum: &mut IntegerSum, input: Option<Self>, weight: i8) {
        if let Some(byte) = input {
            sum.total += (i32::from((byte ^ sum.flip) as i8) - sum.zero) * i32::from(weight);
        }
    }

    fn end(layer: &ConvLayer<Self>, channel: usize, sum: IntegerSum) -> Self {
        layer.quant.apply(channel, sum.total)
    }
}

#[cfg(feature = "f16")]
mod half_floats {
    use half::f16;

    use super::*;
    use crate::numeric::arith::half::{RUN, run_channels};

    pub(crate) struct Runs {
        /// Of the runs before this one.
        total: f32,
        run: f16,
        /// The taps of the whole channels that make a run, and how many of them are done.
        period: usize,
        done: usize,
    }

    impl Summed for f16 {
        type Sum = Runs;

        fn start(layer: &ConvLayer<Self>, channel: usize, area: usize) -> Runs {
            let period = run_channels(area.max(1)) * area;
            Runs { total: -0.0, run: layer.bias[channel], period, done: 0 }
        }

        #[inline]
        fn add(sum: &mut Runs, input: Option<Self>, weight: Self) {
            if sum.done == sum.period || sum.done > 0 && sum.done.is_multiple_of(RUN) {
                (sum.total, sum.run) = (sum.total + sum.run.widen(), Self::ZERO);
                sum.done %= sum.period;
            }
            sum.run = sum.run.mla(input.unwrap_or_default(), weight);
            sum.done += 1;
        }

        fn end(layer: &ConvLayer<Self>, channel: usize, sum: Runs) -> Self {
            finish(layer, channel, Self::narrow(sum.total + sum.run.widen()))
        }
    }
}
