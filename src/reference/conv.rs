//! The standard order of accumulation in a convolution, and what the other orders share with it.

use super::{cell, fill};
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::{Item, Real};

/// The bias, then input channels ascending, then taps row by row.
pub(crate) fn standard<T: Accumulate>(
    layer: &ConvLayer<T>,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let [rows, columns] = layer.window.kernel;
    let first = channel / layer.group_outputs() * layer.depth();
    fill(geometry, plane, |y, x| {
        let mut acc = T::start(layer, channel, rows * columns);
        for index in 0..layer.depth() {
            let input = geometry.plane(image, first + index);
            for row in 0..rows {
                for column in 0..columns {
                    let value = cell(geometry, input, [y, x], [row, column]);
                    let tap = (index * rows + row) * columns + column;
                    T::add(&mut acc, value, layer.weights.get(channel, tap));
                }
            }
        }
        T::end(layer, channel, acc)
    });
}

/// The epilogue: scale, shift, activation.
pub(crate) fn epilogue<T: Real>(layer: &ConvLayer<T>, channel: usize, acc: T) -> T {
    layer.activation_of(channel).apply(match layer.scale_shift_of(channel) {
        Some([scale, shift]) => acc.times(scale).plus(shift),
        None => acc,
    })
}

/// How an element type accumulates the taps of one output.
pub(crate) trait Accumulate: Item {
    type State;

    /// The state of an output that has `area` taps in each input channel.
    fn start(layer: &ConvLayer<Self>, channel: usize, area: usize) -> Self::State;

    /// Adds one tap. `input` is `None` in the padding.
    fn add(acc: &mut Self::State, input: Option<Self>, weight: Self::Weight);

    fn end(layer: &ConvLayer<Self>, channel: usize, acc: Self::State) -> Self;
}

impl Accumulate for f32 {
    type State = Self;

    fn start(layer: &ConvLayer, channel: usize, _: usize) -> Self {
        layer.bias[channel]
    }

    #[inline]
    fn add(acc: &mut Self, input: Option<Self>, weight: Self) {
        *acc = acc.mla(input.unwrap_or(0.0), weight);
    }

    fn end(layer: &ConvLayer, channel: usize, acc: Self) -> Self {
        epilogue(layer, channel, acc)
    }
}

pub(crate) struct Int8Accumulator {
    value: i32,
    flip: u8,
    zero: i32,
    weight_zero: i32,
}

impl Accumulate for u8 {
    type State = Int8Accumulator;

    fn start(layer: &ConvLayer<Self>, channel: usize, _: usize) -> Int8Accumulator {
        let (flip, zero) = (layer.quant.input.flip, layer.quant.input.zero.into());
        let weight_zero = layer.quant.weight_zero(channel).into();
        Int8Accumulator { value: layer.bias[channel], flip, zero, weight_zero }
    }

    #[inline]
    fn add(acc: &mut Int8Accumulator, input: Option<Self>, weight: i8) {
        if let Some(byte) = input {
            let input = i32::from((byte ^ acc.flip) as i8) - acc.zero;
            acc.value += input * (i32::from(weight) - acc.weight_zero);
        }
    }

    fn end(layer: &ConvLayer<Self>, channel: usize, acc: Int8Accumulator) -> Self {
        layer.quant.apply(channel, acc.value)
    }
}

#[cfg(feature = "f16")]
mod f16_runs {
    use half::f16;

    use super::*;
    use crate::numeric::arith::float16::{RUN, run_channels};

    /// f16 accumulates runs of at most [`RUN`] taps, and adds the runs in f32.
    pub(crate) struct Runs {
        /// The partial sum of the runs before this one.
        partial: f32,
        run: f16,
        /// The taps of the whole channels that make a run, and how many of them are done.
        period: usize,
        done: usize,
    }

    impl Accumulate for f16 {
        type State = Runs;

        fn start(layer: &ConvLayer<Self>, channel: usize, area: usize) -> Runs {
            let period = run_channels(area.max(1)) * area;
            Runs { partial: -0.0, run: layer.bias[channel], period, done: 0 }
        }

        #[inline]
        fn add(acc: &mut Runs, input: Option<Self>, weight: Self) {
            if acc.done == acc.period || acc.done > 0 && acc.done.is_multiple_of(RUN) {
                (acc.partial, acc.run) = (acc.partial + acc.run.widen(), Self::ZERO);
                acc.done %= acc.period;
            }
            acc.run = acc.run.mla(input.unwrap_or_default(), weight);
            acc.done += 1;
        }

        fn end(layer: &ConvLayer<Self>, channel: usize, acc: Runs) -> Self {
            epilogue(layer, channel, Self::narrow(acc.partial + acc.run.widen()))
        }
    }
}
