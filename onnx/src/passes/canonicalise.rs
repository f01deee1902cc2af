//! Gives one form to what files spell in several ways.

use neonconv::Activation;

use crate::element::ElementType::{F32, I32};
use crate::exec::evaluate;
use crate::ir::{Args, Constant, Editor, Node, Operator, Pattern, Rewrite, ValueId};
use crate::ops::activation::Activate;
use crate::ops::arithmetic::Binary;
use crate::ops::conv::Conv;
use crate::ops::layer::{Channel, Geometry, Layer};
use crate::ops::matmul::MatMul;
use crate::ops::movement::Strided;
use crate::ops::norm::BatchNorm;
use crate::ops::quantize::Dequantize;

pub const PATTERNS: &[Pattern] =
    &[conv_of_constants, product_with_constants, bound_as_clamp, self_gate, spelt_hard_swish];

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

fn conv_of_constants(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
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

fn product_with_constants(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let by_columns = node.op::<MatMul>()?.by_columns;
    let (stored, channels) = weights(editor, node.input(1)?, usize::from(!by_columns))?;
    let mut stored = Some(stored.clone()).filter(|stored| stored.dims.len() == 2)?;
    if !by_columns {
        let (element, args) = (stored.element, [Some(stored.into())]);
        let transpose = Strided::Transpose(None).prepare(Args(&args)).ok()?;
        stored = evaluate(transpose, Args(&args), &[element]).ok()?.pop()?;
    }
    layer(node, Geometry { conv: None, rank: 1 }, stored, channels)
}

/// Max or Min with a finite scalar, which also joins a lower bound just before it.
fn bound_as_clamp(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (op, mut input) = (*node.op::<Binary>()?, node.input(0)?);
    let bound = editor
        .constant(node.input(1)?)
        .filter(|bound| bound.element == F32 && bound.dims.is_empty())?;
    let bound = Some(bound.only()? as f32).filter(|bound| bound.is_finite())?;
    let activation = match op {
        Binary::Max if bound == 0.0 => Activation::Relu,
        Binary::Max => Activation::Clamp { min: bound, max: f32::INFINITY },
        Binary::Min => {
            let before =
                editor.sole_producer(input).and_then(|before| match before.op::<Activate>()?.0 {
                    Activation::Relu => Some((0.0, before.input(0)?)),
                    Activation::Clamp { min, max: f32::INFINITY } => Some((min, before.input(0)?)),
                    _ => None,
                });
            let min;
            (min, input) =
                before.filter(|before| before.0 <= bound).unwrap_or((f32::NEG_INFINITY, input));
            Activation::Clamp { min, max: bound }
        }
        _ => return None,
    };
    Some(Rewrite::node(Activate(activation), &[input], "Clip"))
}

/// `x * Sigmoid(x)` is SiLU, and `x * HardSigmoid(x)` with PyTorch's slope is HardSwish.
fn self_gate(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    node.op::<Binary>().filter(|&&op| op == Binary::Mul)?;
    [0, 1].into_iter().find_map(|side| {
        let (x, gate) = (node.input(side)?, editor.sole_producer(node.input(1 - side)?)?);
        let (activation, title) =
            match gate.op::<Activate>().filter(|_| gate.input(0) == Some(x))?.0 {
                Activation::Sigmoid => (Activation::Silu, "SiLU"),
                Activation::HardSigmoid { alpha, beta: 0.5 } if alpha == 1.0 / 6.0 => {
                    (Activation::HardSwish, "HardSwish")
                }
                _ => return None,
            };
        Some(Rewrite::node(Activate(activation), &[x], title))
    })
}

/// The other input of `node`, if that is `op` with the one value `number`, which adds no dimension.
fn beside(editor: &Editor<'_>, node: &Node, op: Binary, number: f64) -> Option<ValueId> {
    let constant = editor.constant(node.input(1)?)?;
    let matches = *node.op::<Binary>()? == op && constant.only() == Some(number);
    // A shape of [1] would show only beside a scalar, which no layer makes.
    let follows_layer = || layer_before(editor, node.input(0)?, 5);
    (matches && (constant.dims.is_empty() || constant.dims.len() == 1 && follows_layer().is_some()))
        .then_some(node.input(0)?)
}

/// Whether a layer lies within `steps` pointwise nodes before `value`, which then has a dimension.
fn layer_before(editor: &Editor<'_>, value: ValueId, steps: usize) -> Option<()> {
    let node = editor.producer(value)?;
    if node.op::<Layer>().is_some() || node.op::<BatchNorm>().is_some() {
        return Some(());
    }
    let steps = steps.checked_sub(1).filter(|_| node.op.is_pointwise())?;
    node.inputs.iter().flatten().find_map(|&input| layer_before(editor, input, steps))
}

/// `x * Clip(x + 3, 0, 6) / 6`, as exporters write HardSwish below opset 14.
fn spelt_hard_swish(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let product = editor.sole_producer(beside(editor, node, Binary::Div, 6.0)?)?;
    product.op::<Binary>().filter(|&&op| op == Binary::Mul)?;
    [0, 1].into_iter().find_map(|side| {
        let (x, clip) = (product.input(side)?, editor.sole_producer(product.input(1 - side)?)?);
        let is_relu6 = clip.op::<Activate>()?.0 == Activation::Clamp { min: 0.0, max: 6.0 };
        let shifted = beside(editor, editor.producer(clip.input(0)?)?, Binary::Add, 3.0)?;
        (is_relu6 && shifted == x)
            .then(|| Rewrite::node(Activate(Activation::HardSwish), &[x], "HardSwish"))
    })
}
