//! Bounds each value's number of dimensions. Patterns need that to resolve an axis, and to know that a
//! constant adds no dimension.

use crate::ir::{Graph, MAX_RANK, Node, Rank};
use crate::ops::activation::Softmax;
use crate::ops::concat::Concat;
use crate::ops::layer::Layer;
use crate::ops::matmul::MatMul;
use crate::ops::movement::Strided;
use crate::ops::norm::{BatchNorm, GroupNorm, LayerNorm};
use crate::ops::pad::Pad;
use crate::ops::pool::Pool;
use crate::ops::quantize::{Dequantize, Quantize};
use crate::ops::reduce::Reduce;
use crate::ops::resize::Resize;
use crate::ops::shape::Reshape;

pub fn infer(graph: &mut Graph) {
    for index in 0..graph.nodes.len() {
        let node = &graph.nodes[index];
        let (output, rank) = (node.outputs[0], of_output(graph, node).unwrap_or(Rank::ANY));
        graph.values[output].rank = rank;
    }
}

fn of_output(graph: &Graph, node: &Node) -> Option<Rank> {
    let input = |index| Some(&graph.values[node.input(index)?]);
    let first = input(0)?.rank;
    let at_least = |least| first.broadcast(Rank::of(least));
    if let Some(layer) = node.op::<Layer>() {
        let rank = layer.geometry.rank;
        return Some(if layer.geometry.conv.is_some() { Rank::of(rank) } else { at_least(rank) });
    }
    if let Some(op) = node.op::<Strided>() {
        return match op {
            Strided::Transpose(Some(order)) => Some(Rank::of(order.len())),
            Strided::Expand => Some(Rank { most: MAX_RANK, ..first }),
            _ => Some(first),
        };
    }
    if let Some(Reshape::To { .. }) = node.op() {
        return Some(Rank::of(input(1)?.constant.as_ref()?.dims.count()));
    }
    if node.op::<MatMul>().is_some() {
        let second = input(1)?.rank;
        return (first.least.min(second.least) >= 2).then(|| first.broadcast(second));
    }
    if node.op::<Quantize>().is_some() || node.op::<Dequantize>().is_some() {
        return Some(first);
    }
    if node.op.is_pointwise() {
        let ranks = node.inputs.iter().flatten().map(|&input| graph.values[input].rank);
        return ranks.reduce(Rank::broadcast);
    }
    let has_axis = node.op::<Concat>().is_some()
        || node.op::<Softmax>().is_some()
        || node.op::<LayerNorm>().is_some()
        || node.op::<BatchNorm>().is_some()
        || node.op::<GroupNorm>().is_some()
        || node.op::<Pool>().is_some();
    let keeps_rank = node.op::<Pad>().is_some()
        || node.op::<Resize>().is_some()
        || node.op::<Reduce>().is_some_and(|op| op.keep_dims);
    (has_axis || keeps_rank).then(|| at_least(has_axis.into()))
}
