//! Pooling and padding that are spelt out.

use neonconv::{AutoPad, Padding};

use crate::element::ElementType::F32;
use crate::ir::{Dims, Editor, Node, Rewrite, ValueId};
use crate::ops::layer::Layer;
use crate::ops::pad::Pad;
use crate::ops::pool::Pool;
use crate::ops::quantize::{Dequantize, Quantize};
use crate::ops::reduce::{Reduce, Reduction};
use crate::ops::shape::Reshape;
use crate::passes::inputs::{axes, params};

/// A mean of planes that only a layer or a QuantizeLinear reads becomes a pool, which can run in f16 and in
/// int8. The means of a norm must not: its squares could overflow f16, and a pool's sum is less exact.
pub fn mean_as_global_pool(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let is_reader = node.op::<Layer>().is_some() || node.op::<Quantize>().is_some();
    let before = editor.sole_producer(node.input(0)?).filter(|_| is_reader)?;
    let input = match before.op::<Reshape>() {
        Some(_) => {
            let pool = as_pool(editor, editor.sole_producer(before.input(0)?)?)?;
            Rewrite::copy_of(before).with_input(0, pool)
        }
        None => as_pool(editor, before)?,
    };
    Some(Rewrite::copy_of(node).with_input(0, input))
}

fn as_pool(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let reduce = node.op::<Reduce>().filter(|op| op.reduction == Reduction::Mean)?;
    let input = &editor.graph.values[node.input(0)?];
    input.rank.exact().filter(|&rank| rank == 4 && input.element == F32)?;
    axes(editor, node.input(1)?, 4).filter(|axes| matches!(axes[..], [2, 3] | [3, 2]))?;
    let pool = Rewrite::node(Pool::global(true), &[node.input(0)?], &node.title);
    Some(match reduce.keep_dims {
        true => pool,
        false => Rewrite::tree(Reshape::Flatten { axis: 1 }, [pool], &node.title),
    })
}

/// Zeros around the planes become a convolution's own padding.
pub fn pad_before_conv(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let layer = node.op::<Layer>()?;
    let (mut conv, rank) = (layer.geometry.conv?, layer.geometry.rank);
    let own = match conv.window.auto_pad {
        AutoPad::NotSet if !conv.transposed => conv.window.padding.sides(),
        AutoPad::Valid if !conv.transposed => [0; 4],
        _ => return None,
    };
    let (input, pad) = unpadded(editor, node.input(0)?, None, 2)?;
    let named = pad.input(3).map_or(Some((0..rank).collect()), |list| axes(editor, list, rank))?;
    let amounts = editor.constant(pad.input(1)?).filter(|list| *list.dims == [2 * named.len()])?;
    let mut sides = own;
    for (index, amount) in amounts.ints().into_iter().enumerate().filter(|one| one.1 != 0) {
        let (axis, after) = (named[index % named.len()], index / named.len());
        sides[axis.checked_sub(2)? + 4 - rank + 2 * after] += Dims::size(amount).ok()?;
    }
    conv.window.padding = Padding::new(sides[0], sides[1], sides[2], sides[3]);
    conv.window.auto_pad = AutoPad::NotSet;
    let mut layer = layer.clone();
    layer.geometry.conv = Some(conv);
    Some(Rewrite::tree(layer, [input], &node.title))
}

/// `value` as it would be without a Pad of zeros, and that Pad. It may lie behind this many `steps` of
/// quantising, which keep a zero. The zero of bytes is their `zero_point`.
fn unpadded<'a>(
    editor: &Editor<'a>,
    value: ValueId,
    zero_point: Option<i64>,
    steps: usize,
) -> Option<(Rewrite, &'a Node)> {
    let node = editor.sole_producer(value)?;
    if node.op::<Pad>() == Some(&Pad::Constant) {
        let fill = editor.constant(node.input(2)?)?.only()?;
        return (fill == zero_point.unwrap_or(0) as f64)
            .then_some((Rewrite::Alias(node.input(0)?), node));
    }
    let own = Some(params(editor.graph, node)?.zero_point);
    let before = match zero_point {
        None => node.op::<Dequantize>().map(|_| own)?,
        Some(_) => node.op::<Quantize>().filter(|_| own == zero_point).map(|_| None)?,
    };
    let (input, pad) = unpadded(editor, node.input(0)?, before, steps.checked_sub(1)?)?;
    Some((Rewrite::copy_of(node).with_input(0, input), pad))
}
