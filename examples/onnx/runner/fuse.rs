//! Moving work into the convolutions, where it costs no pass over memory.

use std::mem;

use neonconv::Activation;

use super::conv::Conv;
use super::graph::{Binary, Graph, Id, Kind};
use super::tensor::Tensor;

const SIXTH: f32 = 1.0 / 6.0;

pub fn fuse(graph: &mut Graph) {
    let (count, mut readers) = (graph.nodes.len(), vec![Vec::new(); graph.nodes.len()]);
    for (id, node) in graph.nodes.iter().enumerate() {
        node.inputs.iter().for_each(|&input| readers[input].push(id));
    }
    let fuser = &mut Fuser { graph, readers };
    (0..count).for_each(|id| fuser.drop_if_unread(id));
    for rule in [Fuser::name_activation, Fuser::merge_gate, Fuser::round_once, Fuser::into_producer]
    {
        (0..count).for_each(|id| _ = rule(fuser, id));
    }
    (0..count).rev().for_each(|id| _ = fuser.into_readers(id));
}

/// Each rule looks at one node, and returns `None` if it does not apply.
struct Fuser<'a> {
    graph: &'a mut Graph,
    /// For each node, those that read it, once for each time.
    readers: Vec<Vec<Id>>,
}

/// Exporters round 1 / 6 to various lengths.
fn is_near(value: f32, exact: f32) -> bool {
    (value - exact).abs() <= 1e-6
}

#[allow(clippy::wrong_self_convention, reason = "`into` is where a node goes")]
impl Fuser<'_> {
    fn drop_if_unread(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let node = &mut self.graph.nodes[id];
            if self.readers[id].is_empty()
                && id != self.graph.output
                && !matches!(node.kind, Kind::Input)
            {
                node.kind = Kind::Removed;
                pending.extend(self.set_inputs(id, &[]));
            }
        }
    }

    /// Returns the former inputs.
    fn set_inputs(&mut self, id: Id, inputs: &[Id]) -> Vec<Id> {
        let former = mem::replace(&mut self.graph.nodes[id].inputs, inputs.into());
        former.iter().for_each(|&input| self.readers[input].retain(|&reader| reader != id));
        inputs.iter().for_each(|&input| self.readers[input].push(id));
        former
    }

    /// Gives a node another way to compute its value.
    fn replace(&mut self, id: Id, kind: Kind, inputs: &[Id]) {
        self.graph.nodes[id].kind = kind;
        self.set_inputs(id, inputs).into_iter().for_each(|input| self.drop_if_unread(input));
    }

    /// A new constant. Only constants may come after their readers.
    fn constant(&mut self, dims: &[usize], values: Vec<f32>) -> Id {
        self.readers.push(Vec::new());
        self.graph.constant(Tensor::floats(dims, values))
    }

    fn operands(&self, id: Id, wanted: Binary) -> Option<[Id; 2]> {
        let node = &self.graph.nodes[id];
        matches!(node.kind, Kind::Binary(binary) if binary == wanted)
            .then(|| [0, 1].map(|at| node.inputs[at]))
    }

    /// The operands in both orders.
    fn either_way(&self, id: Id, binary: Binary) -> impl Iterator<Item = [Id; 2]> + use<> {
        self.operands(id, binary).into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
    }

    /// The first operand, if the second is just `scalar`.
    fn with_scalar(&self, id: Id, binary: Binary, scalar: f32) -> Option<Id> {
        let [x, operand] = self.operands(id, binary)?;
        is_near(self.graph.only_value(operand).ok()?, scalar).then_some(x)
    }

    /// The first operand, and the second if that is a finite constant for each channel.
    fn with_channels(&self, id: Id, binary: Binary) -> Option<(Id, Vec<f32>)> {
        let [x, operand] = self.operands(id, binary)?;
        let values = self.graph.for_each_channel(operand, &self.graph.dims(id))?;
        values.iter().all(|value| value.is_finite()).then_some((x, values))
    }

    fn activation(&self, id: Id) -> Option<(Activation, Id)> {
        let node = &self.graph.nodes[id];
        if let Kind::Activation(activation) = node.kind {
            Some((activation, node.inputs[0]))
        } else {
            None
        }
    }

    /// The `x` of `Clip(x + 3, 0, 6)`.
    fn under_relu6(&self, id: Id) -> Option<Id> {
        let relu6 = Activation::Clamp { min: 0.0, max: 6.0 };
        self.with_scalar(self.activation(id).filter(|found| found.0 == relu6)?.1, Binary::Add, 3.0)
    }

    /// Finds hard sigmoid, hard swish and SiLU where they are spelt out.
    fn name_activation(&mut self, id: Id) -> Option<()> {
        let sixth_of = |inner| match self.under_relu6(inner) {
            Some(x) => Some((Activation::HardSigmoid { alpha: SIXTH, beta: 0.5 }, x)),
            None => (self.either_way(inner, Binary::Mul))
                .find(|&[x, gate]| self.under_relu6(gate) == Some(x))
                .map(|[x, _]| (Activation::HardSwish, x)),
        };
        let gated = |[x, gate]: [Id; 2]| match self.activation(gate).filter(|found| found.1 == x)?.0
        {
            Activation::Sigmoid => Some((Activation::Silu, x)),
            Activation::HardSigmoid { alpha, beta: 0.5 } if is_near(alpha, SIXTH) => {
                Some((Activation::HardSwish, x))
            }
            _ => None,
        };
        let (activation, x) = (self.with_scalar(id, Binary::Mul, SIXTH).and_then(sixth_of))
            .or_else(|| self.either_way(id, Binary::Mul).find_map(gated))?;
        self.replace(id, Kind::Activation(activation), &[x]);
        Some(())
    }

    /// Turns the `x + x * gate` of squeeze-and-excite into `x * (gate + 1)`.
    fn merge_gate(&mut self, id: Id) -> Option<()> {
        let (x, product, gate) = self.either_way(id, Binary::Add).find_map(|[x, product]| {
            let [factor, gate] = self.operands(product, Binary::Mul)?;
            let whole = self.graph.dims(x) == self.graph.dims(id);
            (whole && factor == x && self.readers[product].len() == 1).then_some((x, product, gate))
        })?;
        let one = self.constant(&[], vec![1.0]);
        self.graph.nodes[product].dims = self.graph.dims(gate);
        self.replace(product, Kind::Binary(Binary::Add), &[gate, one]);
        self.replace(id, Kind::Binary(Binary::Mul), &[x, product]);
        Some(())
    }

    /// Where ReLU or a clip is quantised alike before and after, drops the first, which changes no
    /// byte. The activation can then join a convolution.
    fn round_once(&mut self, id: Id) -> Option<()> {
        let nodes = &self.graph.nodes;
        let source =
            |id: Id| nodes[id].inputs.first().copied().filter(|&x| self.readers[x].len() == 1);
        let bounds = source(id)?;
        let dequantize = source(bounds)?;
        let quantize = source(dequantize)?;
        match [quantize, dequantize, bounds, id].map(|id| &nodes[id].kind) {
            [
                Kind::Quantize(first),
                Kind::Dequantize(second),
                &Kind::Activation(activation @ (Activation::Relu | Activation::Clamp { .. })),
                Kind::Quantize(third),
            ] if first == second && first == third => {
                self.replace(bounds, Kind::Activation(activation), &[nodes[quantize].inputs[0]]);
                Some(())
            }
            _ => None,
        }
    }

    fn conv(&mut self, id: Id) -> Option<&mut Conv> {
        if let Kind::Conv(conv) = &mut self.graph.nodes[id].kind { Some(conv) } else { None }
    }

    /// A convolution with one reader and no activation yet, and with a residual only if `may_add`.
    fn open_conv(&mut self, id: Id, may_add: bool) -> Option<&mut Conv> {
        let open =
            self.readers[id].len() == 1 && (may_add || self.graph.nodes[id].inputs.len() == 1);
        self.conv(id)
            .filter(|conv| open && conv.activation == Activation::None && conv.slopes.is_none())
    }

    /// Moves a node into the convolution that it follows. That takes the node's place in the order,
    /// by when a residual is ready.
    fn into_producer(&mut self, id: Id) -> Option<()> {
        let (conv, residual) = if let Some((activation, x)) = self.activation(id) {
            self.open_conv(x, true)?.activation = activation;
            (x, None)
        } else if let Some((x, slopes)) = self.with_channels(id, Binary::PRelu) {
            self.open_conv(x, true)?.slopes = Some(slopes);
            (x, None)
        } else if let Some((x, factors)) = self.with_channels(id, Binary::Mul) {
            self.open_conv(x, false)?.scale_outputs(&factors);
            (x, None)
        } else if let Some((x, terms)) = self.with_channels(id, Binary::Add) {
            let bias = &mut self.open_conv(x, true)?.bias;
            bias.iter_mut().zip(terms).for_each(|(bias, term)| *bias += term);
            (x, None)
        } else {
            let [x, residual] = self.either_way(id, Binary::Add).find(|&[x, residual]| {
                self.graph.dims(x) == self.graph.dims(residual)
                    && self.open_conv(x, false).is_some()
            })?;
            (x, Some(residual))
        };
        let node = &mut self.graph.nodes[conv];
        let inputs: Vec<_> = node.inputs.iter().copied().chain(residual).collect();
        let (kind, name) = (mem::replace(&mut node.kind, Kind::Removed), node.name.clone());
        self.graph.nodes[id].name = name;
        self.replace(id, kind, &inputs);
        Some(())
    }

    /// Moves a factor or a term for each channel into the convolutions that read it. Padding would
    /// miss the term, so there `a * x + b` becomes `a * (x + b / a)`, and only the factor moves.
    fn into_readers(&mut self, id: Id) -> Option<()> {
        let (readers, mut unpadded) = (self.readers[id].clone(), true);
        for &reader in &readers {
            unpadded &= self.conv(reader)?.reads_no_padding();
            (self.graph.nodes[reader].inputs.get(1) != Some(&id)).then_some(())?;
        }
        let (mut take_in, mut found): (fn(&mut Conv, &[f32]), _) =
            (Conv::scale_inputs, self.with_channels(id, Binary::Mul));
        if let Some((x, terms)) = self.with_channels(id, Binary::Add) {
            if unpadded {
                (take_in, found) = (Conv::shift_inputs, Some((x, terms)));
            } else {
                found = Some((x, self.add_first(x, &terms)?));
            }
        }
        let (x, values) = found?;
        for reader in readers {
            take_in(self.conv(reader)?, &values);
            let mut inputs = self.graph.nodes[reader].inputs.clone();
            inputs[0] = x;
            self.set_inputs(reader, &inputs);
        }
        self.drop_if_unread(id);
        Some(())
    }

    /// Turns the node `a * x` into `x + terms / a`, and returns `a`.
    fn add_first(&mut self, id: Id, terms: &[f32]) -> Option<Vec<f32>> {
        let (x, factors) = self.with_channels(id, Binary::Mul)?;
        let terms: Vec<_> =
            terms.iter().zip(&factors).map(|(term, factor)| term / factor).collect();
        (self.readers[id].len() == 1 && terms.iter().all(|term| term.is_finite())).then_some(())?;
        let along = [vec![terms.len()], vec![1; self.graph.dims(id).len() - 2]].concat();
        let terms = self.constant(&along, terms);
        self.replace(id, Kind::Binary(Binary::Add), &[x, terms]);
        Some(factors)
    }
}
