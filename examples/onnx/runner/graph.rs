//! What is left of a model once its shapes are known: nodes of a few kinds, with one value each.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use neonconv::{Activation, Pool2dBuilder, Resize2d, f16};

use super::conv::{Conv, Int8Conv};
use super::element::{Element, Grid};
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

#[derive(Clone)]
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
    Int8Conv {
        conv: Int8Conv,
        title: String,
    },
    Pool {
        pool: Pool2dBuilder,
        max: bool,
    },
    Resize {
        resize: Resize2d,
        nearest: bool,
    },
    Gather(Gather),
    Concat {
        axis: usize,
    },
    /// From one type of float to the other.
    Convert,
    Quantize(Grid),
    Dequantize(Grid),
    /// The byte that each byte becomes: one table, or one for each channel.
    Tables(Vec<[u8; 256]>),
}

impl Kind {
    /// Whether it overwrites its first input.
    pub fn is_in_place(&self) -> bool {
        matches!(self, Self::Activation(_) | Self::Binary(_) | Self::Softmax(_) | Self::Tables(_))
    }

    /// Whether each output is one of the inputs, so that rounding may as well come first.
    pub fn only_picks(&self) -> bool {
        matches!(
            self,
            Self::Reshape
                | Self::Gather(_)
                | Self::Concat { .. }
                | Self::Resize { nearest: true, .. }
                | Self::Pool { max: true, .. }
        )
    }
}

pub struct Node {
    /// The value in the file that it was made for.
    pub name: Rc<str>,
    pub kind: Kind,
    pub inputs: Vec<Id>,
    pub dims: Vec<usize>,
    pub element: Element,
    /// Floats that were dequantised have the grid that they lie on, or one for each index of an
    /// axis. A node that computes on bytes has those of its inputs, and then its own.
    pub grids: Vec<Grid>,
}

impl Node {
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.len() * self.element.size()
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

    pub fn add(&mut self, kind: Kind, element: Element, inputs: &[Id], dims: Vec<usize>) -> Id {
        let (name, inputs) = (self.name.clone(), inputs.into());
        self.nodes.push(Node { name, kind, inputs, dims, element, grids: Vec::new() });
        self.nodes.len() - 1
    }

    pub fn constant(&mut self, Tensor { dims, data }: Tensor) -> Id {
        let element = if let Data::Bytes(element, _) = data { element } else { Element::F32 };
        self.add(Kind::Constant(data), element, &[], dims)
    }

    pub fn scalar(&mut self, value: f32) -> Id {
        self.constant(Tensor::floats(&[], vec![value]))
    }

    /// Adds a node of floats that is computed when the model runs, in f16 if any input is. Such
    /// nodes are never empty.
    pub fn push(&mut self, kind: Kind, inputs: &[Id], dims: Vec<usize>) -> Result<Id> {
        ensure!(length(&dims)? > 0, "shape {dims:?} is empty");
        let narrow = inputs.iter().any(|&id| self.nodes[id].element == Element::F16);
        let element = if narrow { Element::F16 } else { Element::F32 };
        let inputs: Result<Vec<_>> = inputs.iter().map(|&id| self.convert(id, element)).collect();
        Ok(self.add(kind, element, &inputs?, dims))
    }

    /// The floats of `x` as `element`. A constant waits for [`Self::narrow_constants`].
    pub fn convert(&mut self, x: Id, element: Element) -> Result<Id> {
        let node = &self.nodes[x];
        let integers = !node.element.is_float() || matches!(self.data(x), Some(Data::Ints(_)));
        ensure!(!integers && node.len() > 0, "{:?} has no floats", node.name);
        Ok(match node.element == element || self.data(x).is_some() {
            true => x,
            false => self.add(Kind::Convert, element, &[x], self.dims(x)),
        })
    }

    /// Gives the nodes of f16 their constants in that type.
    pub fn narrow_constants(&mut self) -> Result<()> {
        for id in 0..self.nodes.len() {
            for (index, input) in self.nodes[id].inputs.clone().into_iter().enumerate() {
                let (Element::F16, Some(Data::Floats(values))) =
                    (self.nodes[id].element, self.data(input))
                else {
                    continue;
                };
                let overflows = |x: &&f32| x.is_finite() && f16::from_f32(**x).is_infinite();
                if let Some(value) = values.iter().find(overflows) {
                    bail!("{:?} needs {value}, which f16 cannot hold", self.nodes[id].name);
                }
                let kind = self.nodes[input].kind.clone();
                self.nodes[id].inputs[index] = self.add(kind, Element::F16, &[], self.dims(input));
            }
        }
        Ok(())
    }

    /// Removes all but the input and what the output depends on.
    pub fn remove_unread(&mut self) {
        let (mut read, mut pending) = (vec![false; self.nodes.len()], vec![self.output]);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut read[id], true) {
                pending.extend(&self.nodes[id].inputs);
            }
        }
        for (node, read) in self.nodes.iter_mut().zip(read) {
            if !read && !matches!(node.kind, Kind::Input) {
                (node.kind, node.inputs) = (Kind::Removed, Vec::new());
            }
        }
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
            Some(Data::Bytes(element, values)) => {
                Tensor { dims, data: Data::Bytes(*element, gather.collect(values)?.into()) }
            }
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

    /// The values of a constant that has one for each channel of `dims`, which it is broadcast to.
    pub fn for_each_channel(&self, id: Id, dims: &[usize]) -> Option<Vec<f32>> {
        let Data::Floats(values) = self.data(id)? else { return None };
        let along = *aligned(&self.dims(id), dims.len()).get(1)?;
        (along == values.len()).then(|| values.iter().copied().cycle().take(dims[1]).collect())
    }

    /// The value of a constant that has just one.
    pub fn only_value(&self, id: Id) -> Result<f32> {
        let only = <[f32; 1]>::try_from(&self.floats(id)?[..]).ok();
        Ok(only.with_context(|| format!("{:?} has to be one number", self.nodes[id].name))?[0])
    }
}
