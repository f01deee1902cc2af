//! What is left of a model once its shapes are known: nodes of a few kinds, with one value each.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use neonconv::{Activation, Pool2d, Resize2d};

use super::conv::Conv;
use super::gather::Gather;
use super::tensor::{Data, Tensor, aligned, broadcast, length};

/// A node, and so its value. A node comes after its inputs.
pub type Id = usize;

/// Arithmetic in place on a first operand, which has the output's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Mul,
    PRelu,
    /// The second operand has the output's shape too.
    Div,
}

pub enum Kind {
    Input,
    Constant(Data),
    /// Nothing reads it any more.
    Removed,
    /// The same values under other dimensions.
    Reshape,
    Activation(Activation),
    Binary(Binary),
    /// Over `[len, inner]`: the size of the axis, and of all that follow it.
    Softmax([usize; 2]),
    /// A second input is its residual.
    Conv(Box<Conv>),
    Pool(Pool2d),
    Resize(Resize2d),
    Gather(Gather),
    Concat {
        axis: usize,
    },
}

pub struct Node {
    /// The value in the file that it was made for.
    pub name: Rc<str>,
    pub kind: Kind,
    pub inputs: Vec<Id>,
    pub dims: Vec<usize>,
}

impl Node {
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub output: Id,
    /// The name that new nodes get.
    pub name: Rc<str>,
}

impl Graph {
    pub fn dims(&self, id: Id) -> Vec<usize> {
        self.nodes[id].dims.clone()
    }

    pub fn data(&self, id: Id) -> Option<&Data> {
        if let Kind::Constant(data) = &self.nodes[id].kind { Some(data) } else { None }
    }

    /// The values of a node that has to be a constant.
    pub fn floats(&self, id: Id) -> Result<Rc<Vec<f32>>> {
        let Some(Data::Floats(values)) = self.data(id) else {
            bail!("{:?} has to be constant floats", self.nodes[id].name);
        };
        Ok(values.clone())
    }

    pub fn ints(&self, id: Id) -> Result<Rc<Vec<i64>>> {
        let Some(Data::Ints(values)) = self.data(id) else {
            bail!("{:?} has to be constant integers", self.nodes[id].name);
        };
        Ok(values.clone())
    }

    pub fn constant(&mut self, Tensor { dims, data }: Tensor) -> Id {
        let (name, kind) = (self.name.clone(), Kind::Constant(data));
        self.nodes.push(Node { name, kind, inputs: Vec::new(), dims });
        self.nodes.len() - 1
    }

    pub fn scalar(&mut self, value: f32) -> Id {
        self.constant(Tensor::floats(&[], vec![value]))
    }

    /// Adds a node that is computed when the model runs. Such nodes are floats, and never empty.
    pub fn push(&mut self, kind: Kind, inputs: &[Id], dims: Vec<usize>) -> Result<Id> {
        ensure!(length(&dims)? > 0, "shape {dims:?} is empty");
        for input in inputs.iter().map(|&id| &self.nodes[id]) {
            let integers = matches!(input.kind, Kind::Constant(Data::Ints(_)));
            ensure!(!integers && input.len() > 0, "{:?} has no floats", input.name);
        }
        self.nodes.push(Node { name: self.name.clone(), kind, inputs: inputs.into(), dims });
        Ok(self.nodes.len() - 1)
    }

    pub fn activation(&mut self, activation: Activation, x: Id) -> Result<Id> {
        self.push(Kind::Activation(activation), &[x], self.dims(x))
    }

    pub fn reshape(&mut self, x: Id, dims: Vec<usize>) -> Result<Id> {
        let from = self.dims(x);
        ensure!(length(&dims)? == length(&from)?, "shape {from:?} cannot become {dims:?}");
        match self.data(x).cloned() {
            _ if from == dims => Ok(x),
            Some(data) => Ok(self.constant(Tensor { dims, data })),
            None => self.push(Kind::Reshape, &[x], dims),
        }
    }

    pub fn gather(&mut self, x: Id, gather: Gather) -> Result<Id> {
        let dims = gather.dims();
        let folded = match self.data(x) {
            Some(Data::Floats(values)) => Tensor::floats(&dims, gather.collect(values)?),
            Some(Data::Ints(values)) => Tensor::ints(&dims, gather.collect(values)?),
            None => return self.push(Kind::Gather(gather), &[x], dims),
        };
        Ok(self.constant(folded))
    }

    /// Broadcasts `x` to `dims`.
    pub fn expand(&mut self, x: Id, dims: &[usize]) -> Result<Id> {
        let from = self.dims(x);
        match aligned(&from, dims.len()) == dims {
            true => self.reshape(x, dims.into()),
            false => self.gather(x, Gather::expand(&from, dims)),
        }
    }

    /// Arithmetic with ONNX's broadcasting. neonconv broadcasts the second operand, in up to four
    /// dimensions, and anything else is expanded first.
    pub fn binary(&mut self, binary: Binary, mut a: Id, mut b: Id) -> Result<Id> {
        let dims = broadcast(&self.dims(a), &self.dims(b))?;
        // The larger operand goes first, and of two alike the one that is no constant.
        let priority = |id: Id| (self.nodes[id].len(), self.data(id).is_none());
        if matches!(binary, Binary::Add | Binary::Mul) && priority(a) < priority(b) {
            (a, b) = (b, a);
        }
        if binary == Binary::Div || dims.len() > 4 && self.nodes[b].len() > 1 {
            b = self.expand(b, &dims)?;
        }
        a = self.expand(a, &dims)?;
        self.push(Kind::Binary(binary), &[a, b], dims)
    }

    /// A constant of floats with `change` applied to each.
    pub fn mapped(&mut self, x: Id, change: impl Fn(f32) -> f32) -> Result<Id> {
        let values = self.floats(x)?.iter().copied().map(change).collect();
        Ok(self.constant(Tensor::floats(&self.dims(x), values)))
    }

    /// The value of a constant that has just one.
    pub fn only_value(&self, id: Id) -> Result<f32> {
        let only = <[f32; 1]>::try_from(&self.floats(id)?[..]).ok();
        Ok(only.with_context(|| format!("{:?} has to be one number", self.nodes[id].name))?[0])
    }
}
