//! Rewriting a graph, one node at a time.
//!
//! A pattern looks back from a node at those that feed it, and replaces only that node. So the graph stays
//! in order, and what is no longer read goes when the graph is pruned.

use std::sync::Arc;

use super::constant::Constant;
use super::graph::{Graph, Node, ValueId};
use super::operator::Operator;
use crate::error::Result;

pub enum Rewrite {
    /// Another operation computes the same outputs.
    Node {
        op: Arc<dyn Operator>,
        inputs: Vec<Option<ValueId>>,
        title: String,
    },
    /// The output is this earlier value.
    Alias(ValueId),
    Constants(Vec<Constant>),
}

impl Rewrite {
    pub fn node(op: impl Operator, inputs: &[ValueId], title: impl Into<String>) -> Self {
        let inputs = inputs.iter().copied().map(Some).collect();
        Self::Node { op: Arc::new(op), inputs, title: title.into() }
    }
}

/// Gives `None` where it does not fire.
pub type Pattern = fn(&Editor<'_>, &Node) -> Option<Rewrite>;

/// What a pattern can see of the graph.
pub struct Editor<'a> {
    pub graph: &'a Graph,
    producers: &'a [Option<usize>],
    /// A node that is replaced still counts, so this may be too high until the next pass.
    readers: &'a [usize],
}

impl<'a> Editor<'a> {
    pub fn constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.graph.values[value].constant.as_ref()
    }

    pub fn producer(&self, value: ValueId) -> Option<&'a Node> {
        Some(&self.graph.nodes[self.producers[value]?])
    }

    /// The node that makes `value`, if only one input reads that and it is no output of the graph.
    pub fn sole_producer(&self, value: ValueId) -> Option<&'a Node> {
        self.producer(value).filter(|_| self.readers[value] == 1)
    }
}

impl Graph {
    /// Offers each node in order to `rewrite`, and then prunes.
    pub fn rewrite(
        &mut self,
        mut rewrite: impl FnMut(&Editor<'_>, &Node) -> Result<Option<Rewrite>>,
    ) -> Result<()> {
        let count = self.values.len();
        let (mut producers, mut readers) = (vec![None; count], vec![0; count]);
        let mut aliases = Vec::from_iter(0..count);
        for value in self.nodes.iter().flat_map(Node::reads).chain(self.outputs.iter().copied()) {
            readers[value] += 1;
        }
        for index in 0..self.nodes.len() {
            let Node { inputs, guards, .. } = &mut self.nodes[index];
            let conditions = guards.iter_mut().map(|guard| &mut guard.condition);
            inputs.iter_mut().flatten().chain(conditions).for_each(|id| *id = aliases[*id]);

            let editor = Editor { graph: self, producers: &producers, readers: &readers };
            let node = &self.nodes[index];
            let found = rewrite(&editor, node).map_err(|error| error.within(node))?;
            let node = &mut self.nodes[index];
            node.outputs.iter().for_each(|&output| producers[output] = Some(index));
            match found {
                None => {}
                Some(Rewrite::Node { op, inputs, title }) => {
                    inputs.iter().flatten().for_each(|&input| readers[input] += 1);
                    (node.op, node.inputs, node.title) = (op, inputs, title);
                }
                Some(Rewrite::Alias(value)) => {
                    aliases[node.outputs[0]] = value;
                    readers[value] += readers[node.outputs[0]];
                }
                Some(Rewrite::Constants(constants)) => {
                    for (&output, constant) in node.outputs.iter().zip(constants) {
                        (self.values[output].constant, producers[output]) = (Some(constant), None);
                    }
                }
            }
        }
        self.outputs.iter_mut().for_each(|output| *output = aliases[*output]);
        self.finish_pass();
        Ok(())
    }

    /// Applies to each node the first of `patterns` that fires.
    pub fn apply(&mut self, patterns: &[Pattern]) -> Result<()> {
        self.rewrite(|editor, node| Ok(patterns.iter().find_map(|pattern| pattern(editor, node))))
    }

    pub fn finish_pass(&mut self) {
        self.prune();
        if cfg!(debug_assertions) {
            self.verify();
        }
    }
}
