//! The orders of `conv_3x3s1_depthwise_fp32` and of the three `DepthwiseConv` functions.

use super::taps::Taps;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Activation;
use crate::numeric::arith::{ARMV7, add, mul};
use crate::reference::conv::epilogue;
use crate::reference::fill;

/// Fills `plane` with `value(taps, [y, x])`.
fn fill_from_taps(
    (layer, geometry, image, channel): (&ConvLayer, &Geometry, &[f32], usize),
    plane: &mut [f32],
    value: impl Fn(Taps<'_>, [usize; 2]) -> f32,
) {
    fill(geometry, plane, |y, x| {
        let taps = Taps::of(layer, geometry, image, channel, [y, x]).next();
        value(taps.expect("one input channel"), [y, x])
    });
}

/// The rounded products, added to `sum` from the left by the vector unit.
fn vector_sum(sum: f32, taps: impl Iterator<Item = (f32, f32)>) -> f32 {
    taps.fold(sum, |sum, (input, weight)| add(sum, mul(input, weight)))
}

/// `conv_3x3s1_depthwise_fp32`: the taps row by row, and the bias last.
pub(crate) fn c4(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    fill_from_taps((layer, geometry, image, channel), plane, |taps, _| {
        let sum = taps.mla(mul(taps.inputs[0], taps.weights[0]), "12345678");
        epilogue(layer, channel, add(sum, layer.bias[channel]))
    });
}

/// `DepthwiseConv3x3`: a whole window by columns, and any other row by row in scalar code.
pub(crate) fn window(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    fill_from_taps((layer, geometry, image, channel), plane, |taps, [y, x]| {
        // The zeros that the original adds decide the sign of a zero sum.
        let sum = if geometry.y.taps(y).len() < 3 || geometry.x.taps(x).len() < 3 {
            0.0 + taps.scalar_sum("012345678")
        } else if ARMV7 {
            let column = |order| taps.mla(0.0, order);
            add(column("036"), column("258")) + add(column("147"), 0.0)
        } else {
            let column = |order| vector_sum(-0.0, taps.in_order(order));
            (column("258") + 0.0) + (column("036") + column("147"))
        };
        epilogue(layer, channel, layer.bias[channel] + sum)
    });
}

/// `DepthwiseConv3x3s1p1` and `DepthwiseConvAddBNRelu3x3s1p1`: the rounded products row by row, and
/// the bias last. The first and last column, and a plane of one row, are scalar code.
pub(crate) fn rows(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let (bias, scale_shift) = (layer.bias[channel], layer.scale_shift_of(channel));
    let relu = layer.activation == Activation::Relu;
    fill_from_taps((layer, geometry, image, channel), plane, |taps, [y, x]| {
        let (rows, columns) = (geometry.y.taps(y), geometry.x.taps(x));
        // A zero of the padding counts only where its product is NaN.
        let counted = (0..9)
            .filter(|tap| {
                let inside = rows.contains(&(tap / 3)) && columns.contains(&(tap % 3));
                inside || !taps.weights[*tap].is_finite()
            })
            .map(|tap| (taps.inputs[tap], taps.weights[tap]));
        if rows.len() > 1 && columns.len() == 3 {
            return epilogue(layer, channel, add(vector_sum(-0.0, counted), bias));
        }
        let mut sum = counted.fold(-0.0, |sum, (input, weight)| sum + input * weight);
        let side = rows.len() == 3 && columns.len() == 2;
        if bias.to_bits() != 0 || (side && (relu || scale_shift.is_some())) {
            sum += bias;
        }
        if let Some([scale, shift]) = scale_shift {
            sum = sum * scale + shift;
        }
        match relu {
            true if sum < 0.0 => 0.0,
            true => sum,
            false => layer.activation_of(channel).apply(sum),
        }
    });
}
