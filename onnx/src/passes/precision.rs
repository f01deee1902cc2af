//! Chooses the nodes that compute in f16, and converts the values around them.
//!
//! A pool does, and so does a layer or a product if f16 holds its numbers. Another node does if its operator takes
//! f16, f16 holds its constants, its other inputs are made in f16, and it leads on to one of those. So the squares
//! and differences of a norm that is spelt out stay in f32.

use std::sync::Arc;

use neonconv::{Activation, ConvAlgorithm, f16};

use crate::element::ElementType::{self, F16, F32};
use crate::error::Result;
use crate::exec::compute;
use crate::ir::{Graph, Node, Types, ValueId};
use crate::ops::activation::Activate;
use crate::ops::layer::{Layer, Packed};
use crate::ops::matmul::MatMul;
use crate::ops::pool::Pool;
use crate::ops::shape::Cast;

/// Twice the most by which rounding to a normal f16 changes a number.
const PRECISION: f64 = 1.0 / 1024.0;

pub fn lower_to_f16(graph: &mut Graph, algorithm: ConvAlgorithm) -> Result<()> {
    let mut nodes = std::mem::take(&mut graph.nodes);
    let allow = |node: &mut Node| Ok(can_use_f16(graph, node) && pack(node, algorithm)?);
    let mut allowed = nodes.iter_mut().map(allow).collect::<Result<Vec<_>>>()?;
    let mut leads_on = vec![false; graph.values.len()];
    for (node, allowed) in nodes.iter().zip(&mut allowed).rev() {
        *allowed &= is_heavy(node) || leads_on[node.outputs[0]];
        node.reads().for_each(|value| leads_on[value] |= *allowed);
    }

    // Each float gets a twin in f16, made just after it or just before. Pruning drops those that go unread.
    let (mut twins, mut made_in_f16) =
        (vec![None; graph.values.len()], vec![false; graph.values.len()]);
    for input in graph.inputs.clone() {
        if graph.values[input].element == F32 {
            twins[input] = Some(add_twin(graph, None, input));
        }
    }
    for (mut node, allowed) in nodes.into_iter().zip(allowed) {
        let data = Vec::from_iter(graph.float_data(&node));
        let is_ready = |&(_, value): &(_, ValueId)| {
            made_in_f16[value] || graph.values[value].constant.is_some()
        };
        let in_f16 = allowed && (is_heavy(&node) || data.iter().all(is_ready));
        if in_f16 || !node.op.reads_values() && data.iter().all(|&(_, value)| made_in_f16[value]) {
            for (index, value) in data {
                if let Some(constant) =
                    graph.values[value].constant.clone().filter(|_| twins[value].is_none())
                {
                    twins[value] = Some(graph.add_constant(compute(&Cast(F16), [constant])?));
                }
                node.inputs[index] = twins[value];
            }
        }
        let first = node.outputs[0];
        if in_f16 {
            node.outputs[0] = graph.add_value(F16);
            (twins[first], made_in_f16[first]) = (Some(node.outputs[0]), true);
            graph.nodes.extend([node.clone(), cast(Some(&node), node.outputs[0], first, F32)]);
            continue;
        }
        graph.nodes.push(node.clone());
        for &output in &node.outputs {
            if graph.values[output].element == F32 {
                twins[output] = Some(add_twin(graph, Some(&node), output));
            }
        }
    }
    graph.finish_pass();
    Ok(())
}

fn is_heavy(node: &Node) -> bool {
    node.op::<Packed<f16>>().is_some()
        || node.op::<MatMul>().is_some()
        || node.op::<Pool>().is_some()
}

/// The conversion of a value that `producer` makes, or that is an input of the graph.
fn cast(producer: Option<&Node>, input: ValueId, output: ValueId, to: ElementType) -> Node {
    let (guards, name) =
        producer.map(|node| (node.guards.clone(), node.name.clone())).unwrap_or_default();
    let title = format!("Cast to {to}");
    Node {
        op: Arc::new(Cast(to)),
        inputs: vec![Some(input)],
        outputs: vec![output],
        guards,
        title,
        name,
    }
}

fn add_twin(graph: &mut Graph, producer: Option<&Node>, value: ValueId) -> ValueId {
    let twin = graph.add_value(F16);
    graph.nodes.push(cast(producer, value, twin, F16));
    twin
}

fn can_use_f16(graph: &Graph, node: &Node) -> bool {
    let mut types =
        Vec::from_iter(node.inputs.iter().map(|&input| Some(graph.values[input?].element)));
    let mut holds_constants = true;
    for (index, value) in graph.float_data(node) {
        types[index] = Some(F16);
        let constant = graph.values[value].constant.as_ref();
        holds_constants &=
            constant.is_none_or(|constant| constant.values().iter().all(|&x| holds(&[x])));
    }
    let was_f32 = graph.values[node.outputs[0]].element == F32;
    was_f32
        && holds_constants
        && node.op.types(Types(&types)) == Ok(vec![F16])
        && node.op::<Activate>().is_none_or(|activate| holds_activation(activate.0))
}

/// Packs a layer for f16 while its weights are at hand as floats. Gives false for one that f16 does not hold.
fn pack(node: &mut Node, algorithm: ConvAlgorithm) -> Result<bool> {
    let Some(layer) = node.op::<Layer>() else { return Ok(true) };
    let are_in_range = |values: &[f32]| values.iter().all(|&x| f16::from_f32(x).is_finite());
    let weights = layer.float_weights()?;
    let is_held = holds(&weights)
        && are_in_range(&layer.bias())
        && are_in_range(layer.slopes.as_deref().unwrap_or_default())
        && holds_activation(layer.activation);
    if is_held {
        let packed = layer.pack_f16(algorithm, node.input(1).is_some(), &weights);
        node.op = Arc::new(packed.map_err(|error| error.within(&*node))?);
    }
    Ok(is_held)
}

/// Whether rounding to f16 changes `values`, taken as a whole, by no more than its precision.
fn holds(values: &[f32]) -> bool {
    let (mut error, mut size) = (0.0, 0.0);
    for &value in values.iter().filter(|value| value.is_finite()) {
        error += f64::from(f16::from_f32(value).to_f32() - value).abs();
        size += f64::from(value).abs();
    }
    error <= size * PRECISION
}

fn holds_activation(activation: Activation) -> bool {
    let numbers = match activation {
        Activation::Clamp { min, max } => [min, max],
        Activation::LeakyRelu { alpha } => [alpha; 2],
        Activation::HardSigmoid { alpha, beta } => [alpha, beta],
        _ => return true,
    };
    numbers.iter().all(|&number| holds(&[number]))
}
