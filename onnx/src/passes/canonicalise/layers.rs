//! Convolutions and products whose weights are constants.

use neonconv::Activation;

use crate::element::ElementType::I32;
use crate::exec::compute;
use crate::ir::{Constant, Editor, Node, Rewrite, ValueId};
use crate::ops::conv::{Conv, Geometry};
use crate::ops::layer::{Channel, Layer};
use crate::ops::matmul::MatMul;
use crate::ops::movement::Strided;
use crate::ops::quantize::Dequantize;

/// Whether `node` turns constant bytes into floats. A single one is left to the tables.
pub fn dequantizes_weights(editor: &Editor<'_>, node: &Node) -> bool {
    let is_weights = |stored: &Constant| {
        stored.element != I32 && (stored.dims.count() > 1 || stored.dims.len() > 1)
    };
    node.op::<Dequantize>().is_some()
        && node.input(0).and_then(|x| editor.constant(x)).is_some_and(is_weights)
}

/// Constant weights as they are stored, and a channel for each index along their `output_axis`.
fn weights<'a>(
    editor: &Editor<'a>,
    value: ValueId,
    output_axis: usize,
) -> Option<(&'a Constant, Vec<Channel>)> {
    let channel = |zero_point, scale| Channel { zero_point, scale, bias: 0.0 };
    if let Some(floats) = editor.constant(value) {
        return (floats.dims.count() > 0)
            .then_some((floats, vec![channel(0, 1.0); *floats.dims.get(output_axis)?]));
    }
    let node = editor.producer(value).filter(|node| dequantizes_weights(editor, node))?;
    let [stored, scales, zeros] = [0, 1, 2].map(|input| editor.constant(node.input(input)?));
    let (stored, scales, zeros) =
        (stored.filter(|stored| stored.dims.count() > 0)?, scales?, zeros?);
    let (count, along) =
        (*stored.dims.get(output_axis)?, stored.dims.axis(node.op::<Dequantize>()?.axis).ok());
    let suits = |list: &Constant| {
        list.dims.count() == 1 || along == Some(output_axis) && *list.dims == [count]
    };
    let each = |index| {
        channel(zeros.int(index % zeros.dims.count()), scales.float(index % scales.dims.count()))
    };
    (suits(scales) && suits(zeros)).then(|| (stored, (0..count).map(each).collect()))
}

fn layer(
    node: &Node,
    geometry: Geometry,
    weights: Constant,
    channels: Vec<Channel>,
) -> Option<Rewrite> {
    let layer = Layer { geometry, weights, channels, activation: Activation::None, slopes: None };
    Some(Rewrite::node(layer, &[node.input(0)?], &node.title))
}

pub fn conv_of_constants(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let conv = *node.op::<Conv>()?;
    let (stored, of_group) = weights(editor, node.input(1)?, usize::from(conv.transposed))?;
    let [_, outputs] = conv.channels(&stored.dims).ok()?;
    let mut channels = Vec::from_iter(of_group.into_iter().cycle().take(outputs));
    if let Some(bias) = node.input(2) {
        let bias = editor.constant(bias).filter(|bias| *bias.dims == [outputs])?;
        channels
            .iter_mut()
            .enumerate()
            .for_each(|(index, channel)| channel.bias = bias.float(index));
    }
    layer(node, Geometry { conv: Some(conv), rank: stored.dims.len() }, stored.clone(), channels)
}

pub fn product_with_constants(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let by_columns = node.op::<MatMul>().filter(|op| !op.left_transposed)?.right_transposed;
    let (stored, channels) = weights(editor, node.input(1)?, usize::from(!by_columns))?;
    let mut stored = Some(stored.clone()).filter(|stored| stored.dims.len() == 2)?;
    if !by_columns {
        stored = compute(&Strided::Transpose(None), [stored]).ok()?;
    }
    layer(node, Geometry { conv: None, rank: 1 }, stored, channels)
}
