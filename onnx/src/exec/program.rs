//! What all sessions of a model share.

use super::plan::{Feed, Plan};
use super::planner;
use crate::error::Result;
use crate::ir::{Arg, Constant, Dims, Graph, MAX_SHAPE_VALUES};
use crate::value_info::{Dim, ValueInfo};

pub struct Program {
    graph: Graph,
    pub inputs: Vec<ValueInfo>,
    pub outputs: Vec<ValueInfo>,
    /// For each input, whether its values decide a shape or a branch.
    decides: Vec<bool>,
}

impl Program {
    pub fn new(graph: Graph, inputs: Vec<ValueInfo>, outputs: Vec<ValueInfo>) -> Result<Self> {
        // For each value, a node that needs it when a run is planned.
        let mut askers = vec![None; graph.values.len()];
        for node in graph.nodes.iter().rev() {
            let later = node.outputs.iter().find_map(|&output| askers[output]);
            if later.is_some() && node.op.reads_values() {
                node.reads().for_each(|value| askers[value] = later);
            }
            let shapes = node.op.shape_inputs().iter().filter_map(|&input| node.input(input));
            let conditions = node.guards.iter().map(|guard| guard.condition);
            shapes.chain(conditions).for_each(|value| askers[value] = Some(node));
        }
        for (info, &input) in inputs.iter().zip(&graph.inputs) {
            let sizes = info.dims().unwrap_or_default().iter();
            let least = sizes.fold(1usize, |count, dim| match dim {
                Dim::Fixed(size) => count.saturating_mul(*size),
                Dim::Free(_) => count,
            });
            if let Some(node) = askers[input].filter(|_| least > MAX_SHAPE_VALUES) {
                bail!(
                    Unsupported,
                    "{node} has a size or a branch that depends on the data of {info}"
                );
            }
        }
        let decides = graph.inputs.iter().map(|&input| askers[input].is_some()).collect();
        Ok(Self { graph, inputs, outputs, decides })
    }

    pub fn plan(&self, feed: Feed<'_>) -> Result<Plan> {
        let arg = |(index, info): (usize, &ValueInfo)| {
            let tensor = feed(index);
            let dims = Dims::new(tensor.dims)?;
            if !self.decides[index] {
                return Ok(Arg { element: tensor.element, dims, value: None });
            }
            ensure!(
                dims.count() <= MAX_SHAPE_VALUES,
                Unsupported,
                "a size or a branch depends on the data of {info}, which is over {MAX_SHAPE_VALUES} values"
            );
            Constant::copy_of(tensor).map(Arg::from)
        };
        planner::plan(&self.graph, self.inputs.iter().enumerate().map(arg).collect::<Result<_>>()?)
    }
}
