//! Values, and the nodes that compute them.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::constant::Constant;
use super::dims::MAX_RANK;
use super::operator::{Operator, Types};
use crate::element::ElementType;
use crate::error::Result;

/// A node or a step whose title has so many bytes takes in no more, which bounds the work on a long chain.
pub const LONGEST_TITLE: usize = 80;

/// An index into [`Graph::values`].
pub type ValueId = usize;

pub struct Value {
    pub element: ElementType,
    pub constant: Option<Constant>,
    pub rank: Rank,
}

/// The bounds on a value's number of dimensions, in any run.
#[derive(Clone, Copy)]
pub struct Rank {
    pub least: usize,
    pub most: usize,
}

impl Rank {
    pub const ANY: Self = Self { least: 0, most: MAX_RANK };

    pub fn of(rank: usize) -> Self {
        Self { least: rank, most: rank }
    }

    pub fn exact(self) -> Option<usize> {
        (self.least == self.most).then_some(self.least)
    }

    /// That of a value that both broadcast to.
    pub fn broadcast(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), most: self.most.max(other.most) }
    }
}

/// The branches of an If lie in the one graph. A node of a branch runs only if `condition` equals `branch`.
#[derive(Clone, Copy)]
pub struct Guard {
    pub condition: ValueId,
    pub branch: bool,
}

#[derive(Clone)]
pub struct Node {
    pub op: Arc<dyn Operator>,
    pub inputs: Vec<Option<ValueId>>,
    pub outputs: Vec<ValueId>,
    /// Those of the enclosing Ifs, from the outermost on.
    pub guards: Vec<Guard>,
    /// The file's operators that it stands for, such as `Conv + Relu`.
    pub title: String,
    /// The name of its first output in the file.
    pub name: Arc<str>,
}

impl Node {
    /// The operator, if it is an `Op`.
    pub fn op<Op: Operator>(&self) -> Option<&Op> {
        (&*self.op as &dyn Any).downcast_ref()
    }

    pub fn input(&self, index: usize) -> Option<ValueId> {
        *self.inputs.get(index)?
    }

    /// Every value that must exist before it.
    pub fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().flatten().copied().chain(self.guards.iter().map(|guard| guard.condition))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.title, self.name)
    }
}

#[derive(Default)]
pub struct Graph {
    pub values: Vec<Value>,
    /// Each comes after those that it reads.
    pub nodes: Vec<Node>,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
}

impl Graph {
    pub fn add_value(&mut self, element: ElementType) -> ValueId {
        self.values.push(Value { element, constant: None, rank: Rank::ANY });
        self.values.len() - 1
    }

    pub fn add_constant(&mut self, constant: Constant) -> ValueId {
        let (element, rank) = (constant.element, Rank::of(constant.dims.len()));
        self.values.push(Value { element, constant: Some(constant), rank });
        self.values.len() - 1
    }

    /// The types that `op` gives for these inputs.
    pub fn types(&self, op: &dyn Operator, inputs: &[Option<ValueId>]) -> Result<Vec<ElementType>> {
        let element = |input: &Option<ValueId>| input.map(|id| self.values[id].element);
        op.types(Types(&Vec::from_iter(inputs.iter().map(element))))
    }

    /// The inputs of `node` that are f32 and decide no shape, each with its index.
    pub fn float_data(&self, node: &Node) -> impl Iterator<Item = (usize, ValueId)> {
        let inputs = node.inputs.iter().enumerate();
        inputs.filter_map(|(index, input)| Some((index, (*input)?))).filter(|(index, value)| {
            self.values[*value].element == ElementType::F32
                && !node.op.shape_inputs().contains(index)
        })
    }

    /// For each value, a node that needs it when a run is planned, for a shape or a branch.
    pub fn deciders(&self) -> Vec<Option<&Node>> {
        let mut askers = vec![None; self.values.len()];
        for node in self.nodes.iter().rev() {
            let later = node.outputs.iter().find_map(|&output| askers[output]);
            if later.is_some() && node.op.reads_values() {
                node.reads().for_each(|value| askers[value] = later);
            }
            let shapes = node.op.shape_inputs().iter().filter_map(|&input| node.input(input));
            let conditions = node.guards.iter().map(|guard| guard.condition);
            shapes.chain(conditions).for_each(|value| askers[value] = Some(node));
        }
        askers
    }

    /// Drops the nodes and the constants that no output needs.
    pub fn prune(&mut self) {
        let mut needed = vec![false; self.values.len()];
        self.outputs.iter().for_each(|&output| needed[output] = true);
        self.nodes.reverse();
        self.nodes.retain(|node| {
            let is_computed = |&output: &ValueId| self.values[output].constant.is_none();
            let keep = node.outputs.iter().any(|output| needed[*output] && is_computed(output));
            node.reads().for_each(|value| needed[value] |= keep);
            keep
        });
        self.nodes.reverse();
        for (value, _) in self.values.iter_mut().zip(needed).filter(|(_, needed)| !needed) {
            value.constant = None;
        }
    }

    /// Panics unless each value is made once, before it is read, and with the type that its node gives.
    pub fn verify(&self) {
        let mut made = Vec::from_iter(self.values.iter().map(|value| value.constant.is_some()));
        self.inputs.iter().for_each(|&input| made[input] = true);
        for node in &self.nodes {
            assert!(node.reads().all(|value| made[value]), "{node} is out of order:\n{self}");
            let types = node.outputs.iter().map(|&output| self.values[output].element).collect();
            assert_eq!(self.types(&*node.op, &node.inputs), Ok(types), "{node}:\n{self}");
            for &output in &node.outputs {
                assert!(!std::mem::replace(&mut made[output], true), "{node} repeats:\n{self}");
            }
        }
        assert!(self.outputs.iter().all(|&output| made[output]), "an output is lost:\n{self}");
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for node in &self.nodes {
            writeln!(f, "{:?} = {node} of {:?}", node.outputs, Vec::from_iter(node.reads()))?;
        }
        Ok(())
    }
}
