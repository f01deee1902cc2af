//! A node between DequantizeLinear and QuantizeLinear becomes one on their bytes. What no pattern takes runs
//! in floats, as it is written.

use crate::element::ElementType::{I8, U8};
use crate::ir::{Editor, Node, Pattern, Rewrite, ValueId};
use crate::ops::arithmetic::{Binary, QuantizedBinary};
use crate::ops::layer::Layer;
use crate::ops::pool::Pool;
use crate::ops::quantize::{Dequantize, Params, Quantize};

pub const PATTERNS: &[Pattern] = &[layer, pool, arithmetic, movement];

/// Those of a QuantizeLinear or DequantizeLinear, if neonconv's kernels can take them.
fn params(editor: &Editor<'_>, node: &Node) -> Option<Params> {
    let (scale, zero) =
        (editor.constant(node.input(1)?)?.only()? as f32, editor.constant(node.input(2)?)?);
    let params = Params { element: zero.element, scale, zero_point: zero.only()? as i64 };
    // Ratios and products of such scales neither overflow nor underflow.
    ((1e-12..=1e12).contains(&scale) && matches!(zero.element, U8 | I8)).then_some(params)
}

/// The node that feeds only this QuantizeLinear, and the output's quantisation.
fn quantized<'a>(editor: &Editor<'a>, node: &Node) -> Option<(&'a Node, Params)> {
    node.op::<Quantize>()?;
    Some((editor.sole_producer(node.input(0)?)?, params(editor, node)?))
}

/// The bytes that `value` is dequantised from, if they have the type of `output`.
fn bytes_of(editor: &Editor<'_>, value: ValueId, output: Params) -> Option<(ValueId, Params)> {
    let node = editor.producer(value).filter(|node| node.op::<Dequantize>().is_some())?;
    Some((node.input(0)?, params(editor, node).filter(|own| own.element == output.element)?))
}

fn layer(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let layer = inner.op::<Layer>().filter(|_| inner.input(1).is_none())?;
    let (bytes, input) = bytes_of(editor, inner.input(0)?, output)?;
    with_int8!(output.element, T => Some(Rewrite::node(layer.pack_int8::<T>(input, output)?, &[bytes], &inner.title)))
}

fn pool(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let (pool, (bytes, input)) = (inner.op::<Pool>()?, bytes_of(editor, inner.input(0)?, output)?);
    Some(Rewrite::node(Pool { params: Some([input, output]), ..*pool }, &[bytes], &inner.title))
}

fn arithmetic(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let op = *inner.op::<Binary>().filter(|op| matches!(op, Binary::Add | Binary::Mul))?;
    let (left, right) =
        (bytes_of(editor, inner.input(0)?, output)?, bytes_of(editor, inner.input(1)?, output)?);
    Some(Rewrite::node(
        QuantizedBinary { op, params: [left.1, right.1, output] },
        &[left.0, right.0],
        &inner.title,
    ))
}

/// Values that are only moved keep their bytes, if their quantisation stays the same.
fn movement(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node).filter(|(inner, _)| inner.op.only_moves())?;
    let mut inputs = inner.inputs.clone();
    for (index, input) in inputs.iter_mut().enumerate() {
        if let Some(value) =
            input.as_mut().filter(|value| editor.graph.is_float_data(inner, index, **value))
        {
            *value = bytes_of(editor, *value, output).filter(|bytes| bytes.1 == output)?.0;
        }
    }
    Some(Rewrite::Node { op: inner.op.clone(), inputs, title: inner.title.clone() })
}
