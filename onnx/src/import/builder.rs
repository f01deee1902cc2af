//! What an operator's constructor has to work with.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::attributes::Attributes;
use crate::element::{Element, ElementType};
use crate::error::Result;
use crate::ir::{Buffer, Constant, Dims, Graph, Guard, MAX_OUTPUTS, Node, Operator, ValueId};

const MAX_NODES: usize = 200_000;

/// The graph so far.
#[derive(Default)]
pub struct Builder {
    pub graph: Graph,
    pub guards: Vec<Guard>,
    /// Values that come from something refused. The import goes on, to find what else the model lacks.
    unknown: HashSet<ValueId>,
}

impl Builder {
    pub fn add_unknown(&mut self) -> ValueId {
        let value = self.graph.add_value(ElementType::F32);
        self.unknown.insert(value);
        value
    }

    pub fn is_unknown(&self, value: ValueId) -> bool {
        self.unknown.contains(&value)
    }

    pub fn add_node(
        &mut self,
        op: Arc<dyn Operator>,
        inputs: Vec<Option<ValueId>>,
        (title, name): (&str, &Arc<str>),
    ) -> Result<Vec<ValueId>> {
        ensure!(
            self.graph.nodes.len() < MAX_NODES,
            Resources,
            "over the limit of {MAX_NODES} nodes"
        );
        if inputs.iter().flatten().any(|&input| self.is_unknown(input)) {
            return Ok(vec![self.add_unknown(); MAX_OUTPUTS]);
        }
        let types = self.graph.types(&*op, &inputs)?;
        let outputs =
            Vec::from_iter(types.into_iter().map(|element| self.graph.add_value(element)));
        let (guards, title, name) = (self.guards.clone(), title.into(), name.clone());
        self.graph.nodes.push(Node { op, inputs, outputs: outputs.clone(), guards, title, name });
        Ok(outputs)
    }
}

/// The values of a node's outputs. There may be fewer than the file names.
pub type Built = Result<Vec<ValueId>>;

pub type Constructor = fn(&mut Site<'_>) -> Built;

/// One node of the file. It may become any number of nodes in the graph.
pub struct Site<'a> {
    pub builder: &'a mut Builder,
    pub attributes: Attributes<'a>,
    pub inputs: Vec<Option<ValueId>>,
    pub output_count: usize,
    pub opset: i64,
    pub model_path: Option<&'a Path>,
    pub title: &'a str,
    pub name: Arc<str>,
}

impl Site<'_> {
    pub fn optional(&self, input: usize) -> Option<ValueId> {
        *self.inputs.get(input)?
    }

    pub fn input(&self, input: usize) -> Result<ValueId> {
        self.optional(input).ok_or_else(|| error!(InvalidModel, "input {input} is missing"))
    }

    pub fn element(&self, value: ValueId) -> ElementType {
        self.builder.graph.values[value].element
    }

    pub fn known(&self, value: ValueId) -> Option<&Constant> {
        self.builder.graph.values[value].constant.as_ref()
    }

    pub fn constant(&mut self, constant: Constant) -> ValueId {
        self.builder.graph.add_constant(constant)
    }

    pub fn scalar(&mut self, value: impl Element) -> Result<ValueId> {
        Ok(self.constant(Constant::scalar(value)?))
    }

    /// The value at `input`, or else a zero of this type.
    pub fn or_zero(&mut self, input: usize, element: ElementType) -> Result<ValueId> {
        let (dims, bytes) = (Dims::default(), Buffer::zeroed(element.size())?.into());
        Ok(self.optional(input).unwrap_or_else(|| self.constant(Constant { element, dims, bytes })))
    }

    /// A node on the file's own inputs.
    pub fn plain(&mut self, op: impl Operator) -> Built {
        self.node(op, self.inputs.clone())
    }

    pub fn node(&mut self, op: impl Operator, inputs: Vec<Option<ValueId>>) -> Built {
        self.builder.add_node(Arc::new(op), inputs, (self.title, &self.name))
    }

    /// The first output of a node on these inputs.
    pub fn apply(&mut self, op: impl Operator, inputs: &[ValueId]) -> Result<ValueId> {
        Ok(self.node(op, inputs.iter().copied().map(Some).collect())?[0])
    }

    /// Makes the second input of an attribute of integers that later opsets have there.
    pub fn second_input_from(&mut self, name: &str) -> Result<()> {
        if let Some(ints) = self.attributes.ints(name) {
            self.inputs = vec![self.optional(0), Some(self.constant(Constant::list(ints)?))];
        }
        Ok(())
    }
}
