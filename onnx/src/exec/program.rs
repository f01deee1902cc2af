//! What all sessions of a model share.

use super::plan::{Feed, Plan};
use super::planner;
use crate::error::Result;
use crate::ir::{Arg, Constant, Dims, Graph, MAX_SHAPE_VALUES};
use crate::value_info::ValueInfo;

pub struct Program {
    graph: Graph,
    pub inputs: Vec<ValueInfo>,
    pub outputs: Vec<ValueInfo>,
    /// For each input, whether its values decide a shape or a branch.
    decides: Vec<bool>,
}

impl Program {
    pub fn new(graph: Graph, inputs: Vec<ValueInfo>, outputs: Vec<ValueInfo>) -> Self {
        let deciders = graph.deciders();
        let decides = graph.inputs.iter().map(|&input| deciders[input].is_some()).collect();
        Self { graph, inputs, outputs, decides }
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
