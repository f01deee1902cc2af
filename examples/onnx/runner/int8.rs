//! From the QDQ form, in which each operator works on floats between a `Dequantize` and a
//! `Quantize`, to nodes that work on the bytes. What has no int8 kernel stays as it is.

use std::collections::HashMap;
use std::mem;

use anyhow::anyhow;
use neonconv::Activation;

use super::element::Grid;
use super::gather::Gather;
use super::graph::{Binary, Graph, Id, Kind, Node};
use super::table::{ALL_BYTES, Function};
use super::tensor::{Data, Tensor};

/// How many nodes a `Quantize` may be moved up through, which bounds the recursion.
const MOST_MOVES: usize = 64;

/// Builds a quantised graph anew. Returns a warning if that leaves a convolution on floats.
pub fn rewrite(graph: &mut Graph) -> Option<String> {
    graph.nodes.iter().find(|node| matches!(node.kind, Kind::Quantize(_)))?;
    let mut nodes: Vec<_> = mem::take(&mut graph.nodes).into_iter().enumerate().collect();
    // Constants, which fusing puts last, come before their readers again.
    nodes.sort_by_key(|(_, node)| !node.inputs.is_empty());
    let mut ids = vec![0; nodes.len()];
    let (functions, made, obstacles) = Default::default();
    let mut rewriter = Rewriter { graph, functions, made, obstacles };
    for (old, mut node) in nodes {
        node.inputs.iter_mut().for_each(|input| *input = ids[*input]);
        ids[old] = rewriter.take(node);
    }
    let obstacles = rewriter.obstacles;
    graph.output = ids[graph.output];
    graph.remove_unread();

    let mut left =
        (0..graph.nodes.len()).filter(|&id| matches!(graph.nodes[id].kind, Kind::Conv(_)));
    let (first, count) = (left.next()?, left.count() + 1);
    let obstacle = obstacles.get(&first).map_or("its output is not quantised", String::as_str);
    let name = &graph.nodes[first].name;
    Some(format!("floats are used for {count} of the convolutions, first for {name:?}: {obstacle}"))
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    functions: HashMap<Id, Function>,
    /// The quantised forms that a node of floats has so far.
    made: HashMap<Id, Vec<(Grid, Id)>>,
    /// Why a convolution has none.
    obstacles: HashMap<Id, String>,
}

impl Rewriter<'_> {
    fn take(&mut self, mut node: Node) -> Id {
        if let Kind::Quantize(grid) = node.kind {
            return self.bytes(node.inputs[0], grid, MOST_MOVES);
        }
        if node.kind.only_picks() {
            let grids = |&input: &Id| &self.graph.nodes[input].grids;
            let first = grids(&node.inputs[0]);
            if first.len() == 1 && node.inputs.iter().all(|input| grids(input) == first) {
                node.grids = first.clone();
            }
        }
        let id = self.graph.nodes.len();
        self.graph.nodes.push(node);
        if let Some(function) = self.function(id) {
            self.functions.insert(id, function);
        }
        id
    }

    fn function(&mut self, id: Id) -> Option<Function> {
        let node = &self.graph.nodes[id];
        let x = *node.inputs.first()?;
        match (&node.kind, &node.grids[..]) {
            (&Kind::Dequantize(grid), _) => Some(match &self.graph.nodes[x].kind {
                Kind::Tables(tables) => Function::new(self.graph.nodes[x].inputs[0], tables, grid),
                _ => Function::new(x, &[ALL_BYTES], grid),
            }),
            (_, &[grid]) => {
                Some(Function::new(self.bytes(id, grid, MOST_MOVES), &[ALL_BYTES], grid))
            }
            (&Kind::Activation(activation), _) => {
                self.functions.get(&x)?.clone().activated(activation)
            }
            (&Kind::Binary(binary), _) => {
                let (function, operand) = (self.functions.get(&x)?, node.inputs[1]);
                if let Some(other) = self.functions.get(&operand) {
                    return function.combined(binary, other);
                }
                let values = (self.graph.only_value(operand).ok().map(|value| vec![value]))
                    .or_else(|| self.graph.for_each_channel(operand, &node.dims))?;
                function.combined(binary, &Function::constant(function.source, &values)?)
            }
            _ => None,
        }
    }

    /// A node that holds the floats of `x` quantised to `grid`.
    fn bytes(&mut self, x: Id, grid: Grid, moves: usize) -> Id {
        if let Some(made) = self.made.entry(x).or_default().iter().find(|made| made.0 == grid) {
            return made.1;
        }
        // One table beats a kernel, and a kernel beats a table for each channel.
        let function = self.functions.get(&x).cloned();
        let kernel = match function.as_ref().is_some_and(Function::is_one_table) {
            true => None,
            false => self.kernel(x, grid, moves),
        };
        let id = match (kernel, function) {
            (Some(id), _) => id,
            (None, Some(function)) => self.look_up(x, &function, grid),
            (None, None) => self.add(x, Kind::Quantize(grid), grid, &[x]),
        };
        self.made.entry(x).or_default().push((grid, id));
        id
    }

    /// The node `x` itself on bytes, if it can be.
    fn kernel(&mut self, x: Id, to: Grid, moves: usize) -> Option<Id> {
        let (node, moves) = (&self.graph.nodes[x], moves.checked_sub(1)?);
        let inputs = node.inputs.clone();
        // The grid that an input lies on. A kernel reads and writes one type.
        let from = |index: usize| match self.graph.nodes[inputs[index]].grids[..] {
            [grid] if grid.element == to.element => Some(grid),
            _ => None,
        };
        let (kind, grids) = match &node.kind {
            Kind::Constant(Data::Floats(values)) => {
                let bytes: Vec<_> = values.iter().map(|&value| to.quantize(value)).collect();
                let data = Data::Bytes(to.element, bytes.into());
                return Some(self.graph.constant(Tensor { dims: node.dims.clone(), data }));
            }
            // Rounding keeps the order, so bounds can follow it.
            &Kind::Activation(bounds @ (Activation::Relu | Activation::Clamp { .. }))
                if !self.functions.contains_key(&x) =>
            {
                let source = self.bytes(inputs[0], to, moves);
                let function = Function::new(source, &[ALL_BYTES], to).activated(bounds)?;
                return Some(self.look_up(x, &function, to));
            }
            Kind::Resize { nearest: true, .. } => {
                (Kind::Gather(Gather::nearest(&self.graph.dims(inputs[0]), &node.dims)), vec![to])
            }
            kind if kind.only_picks() => (kind.clone(), vec![to; inputs.len()]),
            Kind::Conv(conv) => {
                let built = match from(0) {
                    _ if inputs.len() > 1 => {
                        Err(anyhow!("its sum is not quantised before the Add"))
                    }
                    None => Err(anyhow!("its input is not quantised to the type of its output")),
                    Some(from) => conv.build_int8(from, to),
                };
                let built =
                    built.map_err(|obstacle| self.obstacles.insert(x, obstacle.to_string()));
                (Kind::Int8Conv { conv: built.ok()?, title: conv.title(false) }, vec![from(0)?])
            }
            Kind::Pool { .. } => (node.kind.clone(), vec![from(0)?]),
            Kind::Binary(Binary::Add | Binary::Mul) => {
                (node.kind.clone(), vec![from(0)?, from(1)?])
            }
            _ => return None,
        };
        let inputs: Vec<_> = inputs
            .iter()
            .zip(&grids)
            .map(|(&input, &grid)| self.bytes(input, grid, moves))
            .collect();
        let id = self.add(x, kind, to, &inputs);
        self.graph.nodes[id].grids = [grids, vec![to]].concat();
        Some(id)
    }

    fn look_up(&mut self, x: Id, function: &Function, to: Grid) -> Id {
        match function.tables(to) {
            tables if tables == [ALL_BYTES] => function.source,
            tables => self.add(x, Kind::Tables(tables), to, &[function.source]),
        }
    }

    /// A node of bytes that stands for `x`.
    fn add(&mut self, x: Id, kind: Kind, grid: Grid, inputs: &[Id]) -> Id {
        self.graph.name = self.graph.nodes[x].name.clone();
        self.graph.add(kind, grid.element, inputs, self.graph.dims(x))
    }
}
