//! A node between DequantizeLinear and QuantizeLinear becomes one on their bytes. What no pattern takes runs
//! in floats, as it is written.

use crate::element::ElementType::{I8, U8};
use crate::exec::evaluate;
use crate::ir::{Arg, Args, Constant, Dims, Editor, Graph, Node, Pattern, Rewrite, ValueId};
use crate::ops::arithmetic::Binary;
use crate::ops::layer::Layer;
use crate::ops::norm::BatchNorm;
use crate::ops::pool::Pool;
use crate::ops::quantize::{Dequantize, LookUpByChannel, Params, Quantize};
use crate::ops::quantized_binary::QuantizedBinary;

/// The most channels that get a table each.
const MOST_TABLES: usize = 4096;

pub const PATTERNS: &[Pattern] = &[layer, pool, by_channel];

/// Those of a QuantizeLinear or DequantizeLinear, if neonconv's kernels can take them.
fn params(graph: &Graph, node: &Node) -> Option<Params> {
    let constant = |input| graph.values[node.input(input)?].constant.as_ref();
    let (scale, zero) = (constant(1)?.only()? as f32, constant(2)?);
    let params = Params { element: zero.element, scale, zero_point: zero.only()? as i64 };
    // Ratios and products of such scales neither overflow nor underflow.
    ((1e-12..=1e12).contains(&scale) && matches!(zero.element, U8 | I8)).then_some(params)
}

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
    let run = |node: &Node, inputs: Vec<Constant>| {
        let args = Vec::from_iter(inputs.into_iter().map(|input| Some(Arg::from(input))));
        let element = editor.graph.values[node.outputs[0]].element;
        evaluate(node.op.prepare(Args(&args)).ok()?, Args(&args), &[element]).ok()?.pop()
    };
    let [scale, zero] = [1, 2].map(|input| editor.constant(node.input(input)?).cloned());
    let entries = run(node, vec![run(inner, constants)?, scale?, zero?])?;
    Some(Rewrite::node(LookUpByChannel::new(&entries.bytes, axis).ok()?, &[bytes], &inner.title))
}

/// Lets a QuantizeLinear change places with a node before it that only moves values or takes their maximum.
/// The bytes are the same, and the QuantizeLinear reaches the node that computed them.
pub fn before_moving(graph: &mut Graph) {
    let (mut producers, mut readers) =
        (vec![None; graph.values.len()], vec![0; graph.values.len()]);
    for (index, node) in graph.nodes.iter().enumerate() {
        producers[node.outputs[0]] = Some(index);
        node.reads().for_each(|value| readers[value] += 1);
    }
    graph.outputs.iter().for_each(|&output| readers[output] += 1);
    // For each node, the QuantizeLinears of its later inputs.
    let mut added = vec![Vec::new(); graph.nodes.len()];
    for index in (0..graph.nodes.len()).rev() {
        let node = &graph.nodes[index];
        let Some(output) = node.op::<Quantize>().and_then(|_| params(graph, node)) else {
            continue;
        };
        let Some(between) = node.input(0).filter(|&value| readers[value] == 1) else { continue };
        let Some(earlier) = producers[between] else { continue };
        let (mut quantize, mut inner) = (node.clone(), graph.nodes[earlier].clone());
        let commutes =
            inner.op.only_moves() || inner.op::<Pool>().is_some_and(|pool| !pool.average);
        if !commutes || inner.input(0).is_none() {
            continue;
        }
        std::mem::swap(&mut quantize.outputs, &mut inner.outputs);
        std::mem::swap(&mut quantize.guards, &mut inner.guards);
        for input in 1..inner.inputs.len() {
            if inner.input(input).is_some_and(|value| graph.is_float_data(&inner, input, value)) {
                let (mut own, bytes) = (quantize.clone(), graph.add_value(output.element));
                (own.inputs[0], own.outputs[0]) = (inner.inputs[input].replace(bytes), bytes);
                added[index].push(own);
            }
        }
        quantize.inputs[0] = inner.inputs[0].replace(between);
        graph.values[between].element = output.element;
        (graph.nodes[earlier], graph.nodes[index]) = (quantize, inner);
    }
    let nodes = added.into_iter().zip(std::mem::take(&mut graph.nodes));
    graph.nodes = nodes.flat_map(|(added, node)| added.into_iter().chain([node])).collect();
    graph.finish_pass();
}
