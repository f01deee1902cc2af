//! A node between DequantizeLinear and QuantizeLinear becomes one on their bytes. What no pattern takes runs
//! in floats, as it is written.

use neonconv::ConvAlgorithm;

use crate::element::ElementType::I8;
use crate::exec::compute;
use crate::ir::{Constant, Dims, Editor, Node, Pattern, Rewrite, ValueId};
use crate::ops::arithmetic::Binary;
use crate::ops::concat::{Concat, DequantizingConcat};
use crate::ops::layer::Layer;
use crate::ops::movement::Strided;
use crate::ops::norm::BatchNorm;
use crate::ops::pad::Pad;
use crate::ops::pool::Pool;
use crate::ops::quantize::{Dequantize, LookUpByChannel, Params, Quantize};
use crate::ops::quantized_binary::QuantizedBinary;
use crate::ops::resize::{Filter, QuantizedResize, Resize};
use crate::passes::inputs::params;

/// The most channels that get a table each.
const MOST_TABLES: usize = 4096;

/// The patterns beside [`layer`].
pub const PATTERNS: &[Pattern] = &[pool, resize, by_channel];

/// The node that feeds only this QuantizeLinear, and the output's quantisation.
fn quantized<'a>(editor: &Editor<'a>, node: &Node) -> Option<(&'a Node, Params)> {
    node.op::<Quantize>()?;
    Some((editor.sole_producer(node.input(0)?)?, params(editor.graph, node)?))
}

/// The bytes that `value` is dequantised from, if they have the type of `output`.
fn bytes_of(editor: &Editor<'_>, value: ValueId, output: Params) -> Option<(ValueId, Params)> {
    let node = editor.producer(value).filter(|node| node.op::<Dequantize>().is_some())?;
    Some((node.input(0)?, params(editor.graph, node).filter(|own| own.element == output.element)?))
}

pub fn layer(editor: &Editor<'_>, node: &Node, algorithm: ConvAlgorithm) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let layer = inner.op::<Layer>().filter(|_| inner.input(1).is_none())?;
    let (bytes, input) = bytes_of(editor, inner.input(0)?, output)?;
    with_int8!(output.element, T => Some(Rewrite::node(layer.pack_int8::<T>(input, output, algorithm)?, &[bytes], &inner.title)))
}

fn pool(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let (pool, (bytes, input)) = (inner.op::<Pool>()?, bytes_of(editor, inner.input(0)?, output)?);
    Some(Rewrite::node(Pool { params: Some([input, output]), ..*pool }, &[bytes], &inner.title))
}

/// A blend of bytes is rounded once, so they must mean the same on both sides.
fn resize(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let resize =
        inner.op::<Resize>().filter(|resize| matches!(resize.sampling.filter, Filter::Linear))?;
    let (bytes, params) =
        bytes_of(editor, inner.input(0)?, output).filter(|own| own.1 == output)?;
    let op = QuantizedResize { resize: resize.clone(), params };
    Some(Rewrite::copy_of(inner).with_input(0, Rewrite::Alias(bytes)).with_op(op))
}

pub fn arithmetic(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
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

/// The same with constant bytes, which folding would turn into floats.
pub fn arithmetic_with_constants(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let is_constant = |&value: &ValueId| {
        bytes_of(editor, value, output).is_some_and(|(bytes, _)| editor.constant(bytes).is_some())
    };
    inner.inputs.iter().flatten().any(is_constant).then(|| arithmetic(editor, node))?
}

/// PRelu or a batch norm becomes a table for each channel.
fn by_channel(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, output) = quantized(editor, node)?;
    let (bytes, input) = bytes_of(editor, inner.input(0)?, output)?;
    let constants = inner.inputs[1..].iter().map(|&input| editor.constant(input?).cloned());
    let mut constants = constants.collect::<Option<Vec<_>>>()?;
    let dims = &mut constants.first_mut()?.dims;
    let channels = Some(dims.count()).filter(|&channels| channels > 1)?;
    let axis = if inner.op::<BatchNorm>().is_some() {
        1
    } else {
        inner.op::<Binary>().filter(|&&op| op == Binary::PRelu)?;
        let axis = dims.iter().position(|&size| size == channels)? as i64 - dims.len() as i64;
        *dims = Dims::new([channels, 1]).ok()?;
        axis
    };
    let dims = Dims::new([1, channels, 256]).ok().filter(|_| channels <= MOST_TABLES)?;
    let signed =
        |byte: usize| if input.element == I8 { i64::from(byte as i8) } else { byte as i64 };
    let floats =
        (0..dims.count()).map(|at| (signed(at % 256) - input.zero_point) as f32 * input.scale);
    constants.insert(0, Constant { dims, ..Constant::list(&Vec::from_iter(floats)).ok()? });
    let [scale, zero] = [1, 2].map(|input| editor.constant(node.input(input)?).cloned());
    let entries = compute(&*node.op, [compute(&*inner.op, constants).ok()?, scale?, zero?]).ok()?;
    Some(Rewrite::node(LookUpByChannel::new(&entries.bytes, axis).ok()?, &[bytes], &inner.title))
}

/// A Concat of floats takes in the DequantizeLinear of every input, so that those floats are written once.
pub fn concat(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let concat = *node.op::<Concat>()?;
    let first = params(editor.graph, editor.producer(node.input(0)?)?)?;
    let bytes = node.inputs.iter().map(|&input| bytes_of(editor, input?, first));
    let (inputs, params): (Vec<_>, _) = bytes.collect::<Option<_>>()?;
    Some(Rewrite::node(DequantizingConcat { concat, params }, &inputs, "DequantizeLinear + Concat"))
}

/// Whether `node` gives the same on bytes as on their floats: it only moves values or takes their maximum.
fn commutes(editor: &Editor<'_>, node: &Node) -> bool {
    let has_fill = || node.input(2).and_then(|fill| editor.constant(fill)?.only()).is_some();
    node.op.only_moves()
        || node.op::<Pool>().is_some_and(|pool| !pool.average)
        || node.op::<Pad>().is_some() && has_fill()
}

/// A QuantizeLinear goes ahead of such a node, and so reaches the one that computed the values.
pub fn before_moving(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (inner, _) = quantized(editor, node).filter(|(inner, _)| commutes(editor, inner))?;
    Some(editor.graph.float_data(inner).fold(Rewrite::copy_of(inner), |moved, (index, value)| {
        moved.with_input(index, Rewrite::copy_of(node).with_input(0, Rewrite::Alias(value)))
    }))
}

/// A DequantizeLinear goes behind such a node, if it is all that the node reads. It does so for each part of a
/// tensor that is cut up, so that what follows works on that part alone.
pub fn after_moving(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (input, is_part) =
        (node.input(0)?, matches!(node.op(), Some(Strided::Split { .. } | Strided::Slice)));
    let before = if is_part { editor.producer(input) } else { editor.sole_producer(input) }?;
    before.op::<Dequantize>().and(params(editor.graph, before))?;
    let moved = Rewrite::copy_of(node).with_input(0, Rewrite::Alias(before.input(0)?));
    (commutes(editor, node) && editor.graph.float_data(node).count() == 1)
        .then(|| Rewrite::copy_of(before).with_input(0, moved))
}
