//! Any run of pointwise nodes from one tensor of bytes to another becomes a table of its 256 results.

use std::collections::HashMap;

use crate::element::ElementType::{I8, U8};
use crate::error::Result;
use crate::exec::compute;
use crate::ir::{Constant, Dims, Editor, Graph, Node, Rewrite, ValueId};
use crate::ops::quantize::{Dequantize, LookUp, Quantize};

/// A value that is a function of the bytes of `source`.
#[derive(Clone)]
struct Function {
    source: ValueId,
    /// For each pattern of bits, in order.
    results: Constant,
    /// The most dimensions of a constant on the way, which the value broadcasts to.
    rank: usize,
}

pub fn replace_runs(graph: &mut Graph) -> Result<()> {
    let every_byte = Constant::list(&Vec::from_iter(0..=u8::MAX))?;
    let mut functions = HashMap::new();
    graph.rewrite(|editor, node| {
        let Some(function) = follow(editor, node, &functions, &every_byte) else { return Ok(None) };
        let Function { source, ref results, rank } = function;
        let is_identity = results.bytes[..] == every_byte.bytes[..]
            && results.element == editor.graph.values[source].element
            && rank == 0;
        let rewrite = match node.op::<Quantize>() {
            Some(_) if is_identity => Some(Rewrite::Alias(source)),
            Some(_) => Some(Rewrite::node(
                LookUp::new(&results.bytes, results.element, rank),
                &[source],
                "Table",
            )),
            None => None,
        };
        functions.insert(node.outputs[0], function);
        Ok(rewrite)
    })
}

/// The output of `node`, if each input is a function of the same bytes or a constant of one value.
fn follow(
    editor: &Editor<'_>,
    node: &Node,
    functions: &HashMap<ValueId, Function>,
    every_byte: &Constant,
) -> Option<Function> {
    let (mut source, mut rank, mut args) = (None, 0, Vec::new());
    let has_scales = node.op::<Quantize>().is_some() || node.op::<Dequantize>().is_some();
    for &input in node.op.is_pointwise().then_some(&node.inputs)? {
        let (input, is_scale) = (input?, has_scales && !args.is_empty());
        let element = editor.graph.values[input].element;
        let results = if let Some(constant) = editor.constant(input) {
            constant.only()?;
            rank = rank.max(if is_scale { 0 } else { constant.dims.len() });
            Constant { dims: Dims::default(), ..constant.clone() }
        } else {
            let own = || Function {
                source: input,
                results: Constant { element, ..every_byte.clone() },
                rank: 0,
            };
            let function =
                functions.get(&input).cloned().or_else(|| matches!(element, U8 | I8).then(own))?;
            if is_scale || *source.get_or_insert(function.source) != function.source {
                return None;
            }
            rank = rank.max(function.rank);
            function.results
        };
        args.push(results);
    }
    Some(Function { source: source?, results: compute(&*node.op, args).ok()?, rank })
}
