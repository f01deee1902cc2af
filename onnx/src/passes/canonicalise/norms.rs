//! Layer norm that is spelt out, as exporters do below opset 17 and for the channels of planes.

use super::spelling::{operands, with_constant, with_scalar};
use crate::ir::{Constant, Dims, Editor, Node, Rewrite, ValueId};
use crate::ops::arithmetic::{Binary, Pow};
use crate::ops::norm::LayerNorm;
use crate::ops::reduce::{Reduce, Reduction};
use crate::ops::unary::Unary;

/// What `value` is the mean of, and along which one axis.
fn mean(editor: &Editor<'_>, value: ValueId) -> Option<(ValueId, i64)> {
    let node = editor.producer(value)?;
    node.op::<Reduce>().filter(|op| op.reduction == Reduction::Mean && op.keep_dims)?;
    Some((node.input(0)?, editor.constant(node.input(1)?)?.only()? as i64))
}

/// What `value` is the square of.
fn squared(editor: &Editor<'_>, value: ValueId) -> Option<ValueId> {
    let node = editor.producer(value)?;
    let is_two = |two: &&Constant| two.only() == Some(2.0) && two.dims.len() <= 1;
    match node.op::<Pow>() {
        Some(_) => editor.constant(node.input(1)?).filter(is_two).and(node.input(0)),
        None => operands(node, Binary::Mul).find(|[a, b]| a == b).map(|[x, _]| x),
    }
}

/// The `x` and the axis of `x - mean(x)`.
fn centred(editor: &Editor<'_>, value: ValueId) -> Option<(ValueId, i64)> {
    let [x, centre] = operands(editor.producer(value)?, Binary::Sub).next()?;
    mean(editor, centre).filter(|mean| mean.0 == x)
}

/// `(x - mean(x)) / sqrt(mean((x - mean(x))²) + epsilon)`.
pub fn spelt_layer_norm(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let [difference, deviation] = operands(node, Binary::Div).next()?;
    let (x, axis) = centred(editor, difference)?;
    let root = editor.sole_producer(deviation)?;
    let Unary::Sqrt = root.op()? else { return None };
    let (variance, epsilon) = with_scalar(editor, editor.producer(root.input(0)?)?, Binary::Add)?;
    let (squares, _) = mean(editor, variance).filter(|mean| mean.1 == axis)?;
    centred(editor, squared(editor, squares)?).filter(|&other| other == (x, axis))?;
    let epsilon = Some(epsilon as f32).filter(|epsilon| (0.0..f32::INFINITY).contains(epsilon))?;
    Some(Rewrite::node(LayerNorm { axis, flattens: false, epsilon }, &[x], "LayerNormalization"))
}

/// Such a norm takes in a scale along its axis, and then a bias.
pub fn scale_and_bias(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let op = *node.op::<Binary>()?;
    let slot = 1 + [Binary::Mul, Binary::Add].iter().position(|&own| own == op)?;
    let (value, constant) = with_constant(editor, node, op)?;
    let norm = editor.sole_producer(value).filter(|norm| norm.inputs.len() == slot)?;
    let axis = norm.op::<LayerNorm>().filter(|op| !op.flattens)?.axis;
    let rank = if axis < 0 { 0 } else { editor.graph.values[value].rank.exact()? };
    let (count, along) = (constant.dims.count(), constant.dims.axis(axis - rank as i64).ok()?);
    let list = Constant { dims: Dims::new([count]).ok()?, ..constant.clone() };
    (count > 1 && constant.dims[along] == count)
        .then(|| Rewrite::copy_of(norm).with_input(slot, list))
}
