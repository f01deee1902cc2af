//! Computes the nodes that read only constants.

use crate::error::Result;
use crate::exec::{Budget, evaluate};
use crate::ir::{Arg, Args, Editor, Graph, Node, Rewrite};

pub fn constants(graph: &mut Graph, may_fold: fn(&Editor<'_>, &Node) -> bool) -> Result<()> {
    let weights =
        graph.values.iter().filter_map(|value| Some(value.constant.as_ref()?.bytes.len()));
    let mut budget = Budget::for_weights(weights.sum());
    graph.rewrite(|editor, node| {
        let arg = |input: &Option<_>| match *input {
            Some(value) => Some(Some(Arg::from(editor.constant(value)?.clone()))),
            None => Some(None),
        };
        let args = node.inputs.iter().map(arg).collect::<Option<Vec<_>>>();
        let Some(args) = args.filter(|_| may_fold(editor, node)) else { return Ok(None) };
        let types = editor.graph.types(&*node.op, &node.inputs)?;
        let outputs = node.op.prepare(Args(&args)).and_then(|prepared| {
            budget
                .spend(&prepared, &types)
                .then(|| evaluate(prepared, Args(&args), &types))
                .transpose()
        });
        // A node in a branch is at fault only if that branch is taken.
        let outputs = if node.guards.is_empty() { outputs? } else { outputs.unwrap_or(None) };
        Ok(outputs.map(Rewrite::Constants))
    })
}
