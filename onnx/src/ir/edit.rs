//! Rewriting a graph, one node at a time.
//!
//! A pattern looks back from a node at those that feed it, and replaces only that node, perhaps with a tree of
//! new ones. So the graph stays in order.

use std::sync::Arc;

use super::constant::Constant;
use super::graph::{Graph, Node, Rank, ValueId};
use super::operator::Operator;
use crate::error::Result;

/// Another way to get a node's outputs, or an input of such a way.
pub enum Rewrite {
    Node {
        op: Arc<dyn Operator>,
        inputs: Vec<Option<Rewrite>>,
        title: String,
    },
    /// An earlier value.
    Alias(ValueId),
    Constants(Vec<Constant>),
}

impl From<Constant> for Rewrite {
    fn from(constant: Constant) -> Self {
        Self::Constants(vec![constant])
    }
}

impl Rewrite {
    pub fn node(op: impl Operator, inputs: &[ValueId], title: impl Into<String>) -> Self {
        Self::tree(op, inputs.iter().copied().map(Self::Alias), title)
    }

    pub fn tree(
        op: impl Operator,
        inputs: impl IntoIterator<Item = Self>,
        title: impl Into<String>,
    ) -> Self {
        let inputs = inputs.into_iter().map(Some).collect();
        Self::Node { op: Arc::new(op), inputs, title: title.into() }
    }

    /// `node` as it is.
    pub fn copy_of(node: &Node) -> Self {
        let inputs = node.inputs.iter().map(|input| input.map(Self::Alias)).collect();
        Self::Node { op: node.op.clone(), inputs, title: node.title.clone() }
    }

    /// This node with another input at `index`.
    pub fn with_input(mut self, index: usize, input: impl Into<Self>) -> Self {
        if let Self::Node { inputs, .. } = &mut self {
            inputs.resize_with(inputs.len().max(index + 1), || None);
            inputs[index] = Some(input.into());
        }
        self
    }

    /// This node with another operator.
    pub fn with_op(mut self, other: impl Operator) -> Self {
        if let Self::Node { op, .. } = &mut self {
            *op = Arc::new(other);
        }
        self
    }
}

/// Gives `None` where it does not fire.
pub type Pattern = fn(&Editor<'_>, &Node) -> Option<Rewrite>;

/// What a pass knows of a value.
#[derive(Clone, Copy, Default)]
struct Links {
    /// An index among the nodes that are done.
    producer: Option<usize>,
    /// The inputs of live nodes that read it, and the outputs of the graph that it is.
    readers: usize,
    alias: Option<ValueId>,
}

/// What a pattern can see of the graph: the values, and the nodes before its own.
pub struct Editor<'a> {
    pub graph: &'a Graph,
    done: &'a [Option<Node>],
    links: &'a [Links],
}

impl<'a> Editor<'a> {
    pub fn constant(&self, value: ValueId) -> Option<&'a Constant> {
        self.graph.values[value].constant.as_ref()
    }

    pub fn producer(&self, value: ValueId) -> Option<&'a Node> {
        self.done[self.links[value].producer?].as_ref()
    }

    /// The node that makes `value`, if only one input reads that and it is no output of the graph.
    pub fn sole_producer(&self, value: ValueId) -> Option<&'a Node> {
        self.producer(value).filter(|_| self.links[value].readers == 1)
    }
}

/// A graph in the middle of a pass, which holds its nodes meanwhile.
struct Pass<'a> {
    graph: &'a mut Graph,
    links: Vec<Links>,
    /// A node goes as soon as nothing reads it, so that the next layer is packed into the memory of its weights.
    done: Vec<Option<Node>>,
    /// The other nodes, with the next one last, and whether each is still to be offered to the patterns.
    pending: Vec<(Node, bool)>,
}

impl Pass<'_> {
    fn replace(&mut self, node: Node, rewrite: Rewrite) -> Result<()> {
        match rewrite {
            Rewrite::Node { op, inputs, title } => {
                let mut added = Vec::new();
                let inputs = self.add_inputs(inputs, &node, &mut added)?;
                let root = Node { op, inputs, title, ..node.clone() };
                self.links.resize(self.graph.values.len(), Links::default());
                for value in added.iter().chain([&root]).flat_map(Node::reads) {
                    self.links[value].readers += 1;
                }
                self.pending.push((root, false));
                self.pending.extend(added.into_iter().rev().map(|node| (node, true)));
            }
            Rewrite::Alias(value) => {
                self.links[node.outputs[0]].alias = Some(value);
                self.links[value].readers += self.links[node.outputs[0]].readers;
            }
            Rewrite::Constants(constants) => {
                for (&output, constant) in node.outputs.iter().zip(constants) {
                    let value = &mut self.graph.values[output];
                    (value.rank, value.constant) = (Rank::of(constant.dims.len()), Some(constant));
                }
            }
        }
        self.release(&node);
        Ok(())
    }

    /// The values of `inputs`. The new nodes that make them take the name and the guards of `place`.
    fn add_inputs(
        &mut self,
        inputs: Vec<Option<Rewrite>>,
        place: &Node,
        added: &mut Vec<Node>,
    ) -> Result<Vec<Option<ValueId>>> {
        let mut value = |input| match input {
            Rewrite::Alias(value) => Ok(value),
            Rewrite::Constants(mut constants) => Ok(self.graph.add_constant(constants.remove(0))),
            Rewrite::Node { op, inputs, title } => {
                let inputs = self.add_inputs(inputs, place, added)?;
                let types = self.graph.types(&*op, &inputs)?;
                let outputs = Vec::from_iter(types.into_iter().map(|t| self.graph.add_value(t)));
                let (first, guards, name) = (outputs[0], place.guards.clone(), place.name.clone());
                added.push(Node { op, inputs, outputs, guards, title, name });
                Ok(first)
            }
        };
        inputs.into_iter().map(|input| input.map(&mut value).transpose()).collect()
    }

    /// Stops counting the reads of `node`, and drops the nodes that worked only for it.
    fn release(&mut self, node: &Node) {
        let mut reads = Vec::from_iter(node.reads());
        while let Some(value) = reads.pop() {
            self.links[value].readers -= 1;
            let Some(index) = self.links[value].producer else { continue };
            let is_unread = |node: &mut Node| {
                node.outputs.iter().all(|&output| self.links[output].readers == 0)
            };
            reads.extend(self.done[index].take_if(is_unread).iter().flat_map(Node::reads));
        }
    }
}

impl Graph {
    /// Offers each node in order to `rewrite`, and then prunes. Of a tree, it offers all but the root.
    pub fn rewrite(
        &mut self,
        mut rewrite: impl FnMut(&Editor<'_>, &Node) -> Result<Option<Rewrite>>,
    ) -> Result<()> {
        let mut links = vec![Links::default(); self.values.len()];
        for value in self.nodes.iter().flat_map(Node::reads).chain(self.outputs.iter().copied()) {
            links[value].readers += 1;
        }
        let pending = self.nodes.drain(..).rev().map(|node| (node, true)).collect();
        let mut pass = Pass { graph: self, links, done: Vec::new(), pending };
        while let Some((mut node, is_offered)) = pass.pending.pop() {
            let conditions = node.guards.iter_mut().map(|guard| &mut guard.condition);
            for value in node.inputs.iter_mut().flatten().chain(conditions) {
                *value = pass.links[*value].alias.unwrap_or(*value);
            }
            let editor = Editor { graph: pass.graph, done: &pass.done, links: &pass.links };
            let found = if is_offered { rewrite(&editor, &node) } else { Ok(None) };
            if let Some(found) = found.map_err(|error| error.within(&node))? {
                pass.replace(node, found)?;
                continue;
            }
            for &output in &node.outputs {
                pass.links[output].producer = Some(pass.done.len());
            }
            pass.done.push(Some(node));
        }
        let Pass { links, done, .. } = pass;
        self.nodes.extend(done.into_iter().flatten());
        self.outputs
            .iter_mut()
            .for_each(|output| *output = links[*output].alias.unwrap_or(*output));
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
