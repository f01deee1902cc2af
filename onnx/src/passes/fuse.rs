//! A layer takes in the nodes that follow it.
//!
//! Nothing that comes before a layer is taken in: an offset there would no longer cancel exactly, and a
//! factor would not leave quantised weights whole.

use std::ops::RangeInclusive;

use neonconv::Activation;

use crate::element::Number;
use crate::ir::{Editor, LONGEST_TITLE, Node, Pattern, Rewrite, ValueId};
use crate::ops::activation::Activate;
use crate::ops::arithmetic::Binary;
use crate::ops::layer::Layer;
use crate::ops::norm::BatchNorm;

pub const PATTERNS: &[Pattern] = &[batch_norm, channel_arithmetic, residual, activation];

/// Weights may be scaled by this much, which leaves them far from both ends of the range of f32.
const SAFE_MAGNITUDES: RangeInclusive<f64> = 1e-15..=1e15;

/// A copy of a layer that can still take in more.
struct Open<'a> {
    node: &'a Node,
    layer: Layer,
}

impl<'a> Open<'a> {
    /// The layer that makes `value` for one reader, if nothing follows its sum but perhaps a residual.
    fn with_any_residual(editor: &Editor<'a>, value: ValueId) -> Option<Self> {
        let node = editor.sole_producer(value).filter(|node| node.title.len() < LONGEST_TITLE)?;
        let layer = node.op::<Layer>()?;
        (layer.activation == Activation::None && layer.slopes.is_none())
            .then(|| Self { node, layer: layer.clone() })
    }

    fn new(editor: &Editor<'a>, value: ValueId) -> Option<Self> {
        Self::with_any_residual(editor, value).filter(|open| open.node.input(1).is_none())
    }

    /// The finite constant `value` for each output channel, if that is how it broadcasts.
    fn for_each_channel(&mut self, editor: &Editor<'_>, value: ValueId) -> Option<Vec<f64>> {
        let (constant, geometry) = (editor.constant(value)?, &mut self.layer.geometry);
        let (count, channels) = (constant.dims.count(), self.layer.channels.len());
        let dims = constant.dims.raised(geometry.rank);
        let axis = if geometry.conv.is_some() {
            (dims.len() == geometry.rank).then_some(1)?
        } else {
            dims.len() - 1
        };
        if count != 1 && (count != channels || dims[axis] != count) {
            return None;
        }
        geometry.rank = dims.len();
        (0..channels)
            .map(|index| Some(constant.float(index % count)).filter(|x| x.is_finite()))
            .collect()
    }

    /// Follows each channel's sum by `(sum - mean) * factor + term`.
    fn affine(mut self, of_channel: impl Fn(usize) -> [f64; 3]) -> Option<Self> {
        let mut scales_weights = false;
        for (index, channel) in self.layer.channels.iter_mut().enumerate() {
            let [mean, factor, term] = of_channel(index);
            (channel.scale, channel.bias) =
                (channel.scale * factor, (channel.bias - mean) * factor + term);
            let is_safe = channel.scale == 0.0 || SAFE_MAGNITUDES.contains(&channel.scale.abs());
            if !(is_safe && channel.bias.abs() <= *SAFE_MAGNITUDES.end()) {
                return None;
            }
            scales_weights |= factor != 1.0;
        }
        let weights = &self.layer.weights;
        let are_safe = || with_number!(weights.element, T => weights.values::<T>().iter().all(|w| w.float().abs() <= *SAFE_MAGNITUDES.end()));
        (!scales_weights || are_safe()).then_some(self)
    }

    fn replace(self, node: &Node, residual: Option<ValueId>) -> Rewrite {
        let inputs = Vec::from_iter(self.node.inputs.iter().flatten().copied().chain(residual));
        // The nodes that one operator of the file became go by its name once.
        let is_same = self.node.name == node.name;
        let title = if is_same {
            node.title.clone()
        } else {
            format!("{} + {}", self.node.title, node.title)
        };
        Rewrite::node(self.layer, &inputs, title)
    }
}

fn batch_norm(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let epsilon = node.op::<BatchNorm>()?.epsilon;
    let open =
        Open::new(editor, node.input(0)?).filter(|open| open.layer.geometry.conv.is_some())?;
    let list = |input| {
        let list = editor.constant(node.input(input)?)?;
        (*list.dims == [open.layer.channels.len()]).then(|| list.values::<f32>())
    };
    let (scale, bias, mean, variance) = (list(1)?, list(2)?, list(3)?, list(4)?);
    let of_channel = |c: usize| {
        [mean[c].into(), BatchNorm::factor(epsilon, scale[c], variance[c]), bias[c].into()]
    };
    Some(open.affine(of_channel)?.replace(node, None))
}

/// Add, Sub, Mul, Div or PRelu with a constant for each channel.
fn channel_arithmetic(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let op = *node.op::<Binary>()?;
    let side = usize::from(
        matches!(op, Binary::Add | Binary::Mul) && editor.constant(node.input(0)?).is_some(),
    );
    let mut open = Open::new(editor, node.input(side)?)?;
    let values = open.for_each_channel(editor, node.input(1 - side)?)?;
    let open = match op {
        Binary::Add => open.affine(|c| [0.0, 1.0, values[c]])?,
        Binary::Sub => open.affine(|c| [values[c], 1.0, 0.0])?,
        Binary::Mul => open.affine(|c| [0.0, values[c], 0.0])?,
        Binary::Div => open.affine(|c| [0.0, 1.0 / values[c], 0.0])?,
        Binary::PRelu => {
            open.layer.slopes = Some(values.into_iter().map(|slope| slope as f32).collect());
            open
        }
        _ => return None,
    };
    Some(open.replace(node, None))
}

fn residual(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    node.op::<Binary>().filter(|&&op| op == Binary::Add)?;
    [1, 0].into_iter().find_map(|side| {
        let (open, other) = (Open::new(editor, node.input(side)?)?, node.input(1 - side)?);
        let crops = open.layer.geometry.conv.is_some_and(|conv| conv.output_shape.is_some());
        (!crops && editor.constant(other).is_none()).then(|| open.replace(node, Some(other)))
    })
}

fn activation(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let activation = node.op::<Activate>()?.0;
    let mut open = Open::with_any_residual(editor, node.input(0)?)?;
    open.layer.activation = activation;
    Some(open.replace(node, None))
}
