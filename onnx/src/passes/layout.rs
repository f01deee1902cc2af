//! A Transpose sinks through the nodes after it until it meets another, and the two merge or cancel.
//!
//! So a model from TensorFlow stays in planes between its convolutions, and in a block that goes channels-last
//! for a layer norm and some products, those become a norm over the channels and 1x1 convolutions.

use crate::element::ElementType::F32;
use crate::error::Result;
use crate::exec::compute;
use crate::ir::{Constant, Dims, Editor, Graph, Node, Rewrite, ValueId};
use crate::ops::activation::Softmax;
use crate::ops::chain::Role;
use crate::ops::concat::Concat;
use crate::ops::conv::{Conv, Geometry};
use crate::ops::layer::{Channel, Layer};
use crate::ops::matmul::MatMul;
use crate::ops::movement::Strided;
use crate::ops::norm::LayerNorm;
use crate::ops::pad::Pad;
use crate::ops::quantize::{Dequantize, Quantize};
use crate::ops::reduce::Reduce;
use crate::passes::inputs::axes;

/// For each axis of a Transpose's output, the axis of its input.
#[derive(Clone, PartialEq)]
struct Order(Vec<usize>);

impl Order {
    /// That of `node`, if it is a Transpose.
    fn of(node: &Node) -> Option<Self> {
        let Strided::Transpose(Some(order)) = node.op()? else { return None };
        Dims::new(vec![1; order.len()]).ok()?.axes(order).ok().map(Self)
    }

    fn transpose(&self) -> Strided {
        Strided::Transpose(Some(self.0.iter().map(|&axis| axis as i64).collect()))
    }

    fn inverse(&self) -> Self {
        let mut axes = Vec::from_iter(0..self.0.len());
        axes.sort_by_key(|&axis| self.0[axis]);
        Self(axes)
    }

    /// `input` in this order.
    fn applied_to(&self, input: Rewrite) -> Rewrite {
        if self.0.is_sorted() {
            input
        } else {
            Rewrite::tree(self.transpose(), [input], "Transpose")
        }
    }

    /// Where `axis`, which may count from the end, was before the Transpose.
    fn source(&self, axis: i64) -> Option<i64> {
        let axis = if axis < 0 { axis + self.0.len() as i64 } else { axis };
        Some(*self.0.get(usize::try_from(axis).ok()?)? as i64)
    }

    fn sources(&self, axes: impl IntoIterator<Item = usize>) -> Option<Constant> {
        let sources = axes.into_iter().map(|axis| self.source(axis as i64));
        Constant::list(&sources.collect::<Option<Vec<_>>>()?).ok()
    }

    /// The same for an operator that may take the later axes as part of `axis`.
    fn lone_source(&self, axis: i64, flattens: bool) -> Option<i64> {
        self.source(axis).filter(|&source| !flattens || Some(source) == self.source(-1))
    }
}

/// Gives `node` as it would be before a Transpose of its data, and then that Transpose.
type Rule = fn(&Editor<'_>, &Node, &Order) -> Option<Rewrite>;

fn rule(node: &Node) -> Option<Rule> {
    let is_product = node.op::<Layer>().is_some_and(|layer| layer.geometry.conv.is_none());
    let rules: [(bool, Rule); _] = [
        (node.op.is_pointwise() || node.op::<Concat>().is_some(), all_inputs),
        (node.op::<Softmax>().is_some(), softmax),
        (node.op::<LayerNorm>().is_some(), layer_norm),
        (node.op::<Pad>().is_some(), pad),
        (matches!(node.op(), Some(Strided::Slice | Strided::Split { .. })), part),
        (node.op::<Reduce>().is_some(), reduce),
        (is_product, product),
        (sums_channels(node), left_product),
    ];
    rules.into_iter().find_map(|(applies, rule)| applies.then_some(rule))
}

pub fn sink_transposes(graph: &mut Graph) -> Result<()> {
    // Sinking pays only towards another Transpose, or a reduction, which leaves less to move.
    let mut leads_to_gain = vec![false; graph.values.len()];
    for node in graph.nodes.iter().rev() {
        let output = &mut leads_to_gain[node.outputs[0]];
        *output |= node.op::<Reduce>().is_some() || sums_channels(node);
        if *output && rule(node).is_some() || Order::of(node).is_some() {
            node.reads().for_each(|value| leads_to_gain[value] = true);
        }
    }
    graph.rewrite(|editor, node| {
        let pays = leads_to_gain.get(node.outputs[0]) == Some(&true);
        Ok(merge(editor, node).or_else(|| sink(editor, node).filter(|_| pays)))
    })
}

fn merge(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let (second, before) = (Order::of(node)?, editor.producer(node.input(0)?)?);
    let first = Order::of(before).filter(|first| first.0.len() == second.0.len())?;
    let both = Order(second.0.iter().map(|&axis| first.0[axis]).collect());
    Some(both.applied_to(Rewrite::Alias(before.input(0)?)))
}

fn sink(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let mut inputs = node.inputs.iter().flatten();
    rule(node)?(editor, node, &inputs.find_map(|&input| Order::of(editor.producer(input)?))?)
}

/// `value` as it would be before a Transpose into `order`, if that takes no step.
fn untransposed(editor: &Editor<'_>, value: ValueId, order: &Order) -> Option<Rewrite> {
    let Some(constant) = editor.constant(value) else {
        let node = editor.producer(value).filter(|node| Order::of(node).as_ref() == Some(order))?;
        return Some(Rewrite::Alias(node.input(0)?));
    };
    let raised = Constant { dims: constant.dims.raised(order.0.len()), ..constant.clone() };
    let transposed = compute(&order.inverse().transpose(), [raised]).ok()?;
    Some(if constant.dims.is_empty() { Rewrite::Alias(value) } else { transposed.into() })
}

/// `node` with its first input as it would be before the Transpose.
fn on_source(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    Some(Rewrite::copy_of(node).with_input(0, untransposed(editor, node.input(0)?, order)?))
}

fn all_inputs(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let mut moved = on_source(editor, node, order)?;
    if node.op::<Quantize>().is_some() || node.op::<Dequantize>().is_some() {
        editor.constant(node.input(1)?)?.only()?;
        return Some(order.applied_to(moved));
    }
    for index in 1..node.inputs.len() {
        moved = moved.with_input(index, untransposed(editor, node.input(index)?, order)?);
    }
    if let Some(concat) = node.op::<Concat>() {
        moved = moved.with_op(Concat { axis: order.source(concat.axis)? });
    }
    Some(order.applied_to(moved))
}

fn softmax(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let &Softmax { axis, flattens, log } = node.op()?;
    let op = Softmax { axis: order.lone_source(axis, flattens)?, flattens: false, log };
    Some(order.applied_to(on_source(editor, node, order)?.with_op(op)))
}

fn layer_norm(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let &LayerNorm { axis, flattens, epsilon } = node.op()?;
    for &list in node.inputs[1..].iter().flatten() {
        editor.constant(list).filter(|list| matches!(*list.dims, [(2..)]))?;
    }
    let op = LayerNorm { axis: order.lone_source(axis, flattens)?, flattens: false, epsilon };
    Some(order.applied_to(on_source(editor, node, order)?.with_op(op)))
}

/// A Pad or a Slice, whose fourth input has its axes. Without that it has the first `count`.
fn with_axes(editor: &Editor<'_>, node: &Node, order: &Order, count: usize) -> Option<Rewrite> {
    let sources = match node.input(3) {
        Some(list) => order.sources(axes(editor, list, order.0.len())?)?,
        None => order.sources(0..count)?,
    };
    Some(order.applied_to(on_source(editor, node, order)?.with_input(3, sources)))
}

fn pad(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    with_axes(editor, node, order, order.0.len())
}

fn part(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let &Strided::Split { axis, index, count } = node.op()? else {
        return with_axes(editor, node, order, editor.constant(node.input(1)?)?.dims.count());
    };
    let op = Strided::Split { axis: order.source(axis)?, index, count };
    Some(order.applied_to(on_source(editor, node, order)?.with_op(op)))
}

fn reduce(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let reduced = axes(editor, node.input(1)?, order.0.len()).filter(|axes| !axes.is_empty())?;
    let moved = on_source(editor, node, order)?.with_input(1, order.sources(reduced.clone())?);
    if node.op::<Reduce>()?.keep_dims {
        return Some(order.applied_to(moved));
    }
    let gone_before = |source| reduced.iter().filter(|&&axis| order.0[axis] < source).count();
    let kept = order.0.iter().enumerate().filter(|(axis, _)| !reduced.contains(axis));
    Some(Order(kept.map(|(_, &source)| source - gone_before(source)).collect()).applied_to(moved))
}

/// A product along what were the channels is a 1x1 convolution.
fn product(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let ([_, _, 1] | [_, _, _, 1]) = order.0[..] else { return None };
    let (mut layer, rank) = (node.op::<Layer>()?.clone(), order.0.len());
    layer.weights.dims = Dims::new([&layer.weights.dims[..], &[1; 2][..rank - 2]].concat()).ok()?;
    layer.geometry = Geometry { conv: Some(Conv::POINTWISE), rank };
    Some(order.applied_to(on_source(editor, node, order)?.with_op(layer)))
}

/// Whether `node` is a 1x1 convolution of floats that only takes a weighted sum of the channels.
fn sums_channels(node: &Node) -> bool {
    node.op::<Layer>().is_some_and(|layer| {
        matches!(layer.role(), Role::Pointwise { .. })
            && layer.weights.element == F32
            && matches!(layer.channels[..], [Channel { scale: 1.0, bias: 0.0, .. }])
    })
}

/// Such a sum down what were the rows is a product with its weights on the left.
fn left_product(editor: &Editor<'_>, node: &Node, order: &Order) -> Option<Rewrite> {
    let ([0, 2, 1, 3], weights) = (&order.0[..], &node.op::<Layer>()?.weights) else { return None };
    let row = Constant { dims: Dims::new(&weights.dims[..2]).ok()?, ..weights.clone() };
    let inputs = [row.into(), untransposed(editor, node.input(0)?, order)?];
    Some(order.applied_to(Rewrite::tree(MatMul::default(), inputs, &node.title)))
}
