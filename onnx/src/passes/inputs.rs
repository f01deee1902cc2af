//! The constant inputs that several passes read.

use crate::element::ElementType::{I8, U8};
use crate::ir::{Dims, Editor, Graph, MAX_RANK, Node, ValueId};
use crate::ops::quantize::Params;

/// Those of a QuantizeLinear or DequantizeLinear, if neonconv's kernels can take them.
pub fn params(graph: &Graph, node: &Node) -> Option<Params> {
    let constant = |input| graph.values[node.input(input)?].constant.as_ref();
    let (scale, zero) = (constant(1)?.only()? as f32, constant(2)?);
    let params = Params { element: zero.element, scale, zero_point: zero.only()? as i64 };
    // Ratios and products of such scales neither overflow nor underflow.
    ((1e-12..=1e12).contains(&scale) && matches!(zero.element, U8 | I8)).then_some(params)
}

/// The axes in the constant `list`, of a tensor of `rank` dimensions.
pub fn axes(editor: &Editor<'_>, list: ValueId, rank: usize) -> Option<Vec<usize>> {
    let list = editor.constant(list).filter(|list| list.dims.count() <= MAX_RANK)?;
    Dims::new(vec![1; rank]).ok()?.axes(&list.ints()).ok()
}
