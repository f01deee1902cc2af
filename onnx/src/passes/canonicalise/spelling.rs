//! Reading arithmetic back from a node.

use neonconv::f16;

use crate::element::ElementType::F32;
use crate::ir::{Constant, Editor, Node, ValueId};
use crate::ops::arithmetic::Binary;

/// The inputs of `node` if it is `op`: as they are, and also swapped if that changes nothing.
pub fn operands(node: &Node, op: Binary) -> impl Iterator<Item = [ValueId; 2]> + use<> {
    let pair = node.input(0).zip(node.input(1)).filter(|_| node.op::<Binary>() == Some(&op));
    let commutes = matches!(op, Binary::Add | Binary::Mul | Binary::Min | Binary::Max);
    let swapped = pair.filter(|_| commutes).map(|(a, b)| [b, a]);
    pair.map(<[_; 2]>::from).into_iter().chain(swapped)
}

/// The other input of `node`, if that is `op` with constant floats that add no dimension.
pub fn with_constant<'a>(
    editor: &Editor<'a>,
    node: &Node,
    op: Binary,
) -> Option<(ValueId, &'a Constant)> {
    operands(node, op).find_map(|[x, other]| {
        let constant = editor.constant(other).filter(|constant| constant.element == F32)?;
        (constant.dims.len() <= editor.graph.values[x].rank.least).then_some((x, constant))
    })
}

/// The same for a constant of one value.
pub fn with_scalar(editor: &Editor<'_>, node: &Node, op: Binary) -> Option<(ValueId, f64)> {
    let (x, constant) = with_constant(editor, node, op)?;
    Some((x, constant.only()?))
}

/// The other input of `node` and its factor, if that multiplies or divides by a scalar.
pub fn scaled(editor: &Editor<'_>, node: &Node) -> Option<(ValueId, f64)> {
    let divided = || with_scalar(editor, node, Binary::Div).map(|(x, by)| (x, 1.0 / by));
    with_scalar(editor, node, Binary::Mul).or_else(divided)
}

/// Whether `factor` is `exact` as a file of f32 or f16 holds it, as a factor or as a divisor.
pub fn is_factor(factor: f64, exact: f64) -> bool {
    let roundings: [fn(f64) -> f64; 2] = [|x| (x as f32).into(), |x| f16::from_f64(x).into()];
    roundings.iter().any(|round| factor == round(exact) || factor == 1.0 / round(1.0 / exact))
}
