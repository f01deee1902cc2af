//! The steps of a model, as calls of neonconv on one buffer.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context as _, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use neonconv::{Context, ConvAlgorithm, convert};

use super::conv::name_of;
use super::element::Element;
use super::gather::concatenated;
use super::graph::{Graph, Kind, Node};
use super::memory::{self, LINE};
use super::tensor::{Data, filled};
use super::work::{self, Work};

/// Bytes of the buffer.
type Place = Range<usize>;

/// A model, planned for one shape of input. It is immutable: values live in a [`Memory`].
pub struct Program {
    pub steps: Vec<Step>,
    pub output_dims: Vec<usize>,
    /// The bytes of its memory.
    pub len: usize,
    /// Why it is slower than its types promise.
    pub warnings: Vec<String>,
    input: Place,
    output: Place,
    constants: Vec<(Place, Element, Data)>,
}

pub struct Step {
    /// The value in the file that it was made for.
    pub name: Rc<str>,
    /// What it does, such as `Conv 3x3 + Add + Relu`, and the output's type unless that is f32.
    pub title: String,
    pub dims: Vec<usize>,
    /// What is not yet where the work expects it.
    fetches: Vec<Fetch>,
    work: Work,
    /// The inputs that lie outside the output.
    inputs: Vec<Place>,
    output: Place,
}

/// A copy of a value, in runs that land `pitch` apart.
struct Fetch {
    from: Place,
    run: usize,
    to: usize,
    pitch: usize,
}

/// The values of a program.
pub struct Memory {
    bytes: Vec<u8>,
    /// Where the first cache line starts.
    skip: usize,
}

impl Program {
    pub fn new(mut graph: Graph, algorithm: ConvAlgorithm, warnings: Vec<String>) -> Result<Self> {
        let (offsets, len) = memory::plan(&graph)?;
        let places = graph.nodes.iter().zip(offsets).map(|(node, at)| at..at + node.bytes());
        let places: Vec<Place> = places.collect();
        let (mut steps, mut constants, mut input) = (Vec::new(), Vec::new(), 0..0);
        for (id, output) in places.iter().cloned().enumerate() {
            let node = &graph.nodes[id];
            match &node.kind {
                Kind::Input => input = output,
                Kind::Constant(data) => constants.push((output, node.element, data.clone())),
                Kind::Removed | Kind::Reshape => {}
                kind => {
                    let (name, dims) = (node.name.clone(), node.dims.clone());
                    let work = work::build(&graph, node, algorithm)
                        .with_context(|| format!("making {name:?}"))?;
                    let mut inputs: Vec<_> =
                        node.inputs.iter().map(|&id| places[id].clone()).collect();
                    let fetches = fetches(&graph, node, &inputs, output.start);
                    match kind {
                        Kind::Concat { .. } => inputs.clear(),
                        _ if kind.is_in_place() => drop(inputs.remove(0)),
                        _ => {}
                    }
                    steps.push(Step {
                        name,
                        title: title(node),
                        dims,
                        fetches,
                        work,
                        inputs,
                        output,
                    });
                }
            }
            // So that the plain weights do not all wait for the packed.
            graph.nodes[id].kind = Kind::Removed;
        }
        let (output, output_dims) = (places[graph.output].clone(), graph.dims(graph.output));
        Ok(Self { steps, output_dims, len, warnings, input, output, constants })
    }

    /// Memory that holds the constants and `input`, which runs leave as they are.
    pub fn memory(&self, input: &[f32]) -> Result<Memory> {
        let mut bytes = filled(self.len.saturating_add(LINE), 0u8)?;
        let skip = bytes.as_ptr().addr().wrapping_neg() % LINE;
        bytes[skip..][self.input.clone()].copy_from_slice(cast_slice(input));
        for (place, element, data) in &self.constants {
            let to = &mut bytes[skip..][place.clone()];
            match data {
                Data::Floats(values) if *element == Element::F16 => {
                    convert::to_f16(&mut Context::new(), values, cast_slice_mut(to))?;
                }
                Data::Floats(values) => to.copy_from_slice(cast_slice(values)),
                Data::Bytes(_, values) => to.copy_from_slice(values),
                Data::Ints(_) => unreachable!("no step reads integers"),
            }
        }
        Ok(Memory { bytes, skip })
    }

    /// The result, once every step has run.
    pub fn output<'a>(&self, memory: &'a Memory) -> &'a [f32] {
        cast_slice(&memory.bytes[memory.skip..][self.output.clone()])
    }
}

fn title(node: &Node) -> String {
    let work = match &node.kind {
        Kind::Conv(conv) => conv.title(node.inputs.len() > 1),
        Kind::Int8Conv { title, .. } => title.clone(),
        &Kind::Activation(activation) => name_of(activation),
        Kind::Binary(binary) => format!("{binary:?}"),
        Kind::Pool { .. } => "Pool".into(),
        Kind::Resize { .. } => "Resize".into(),
        Kind::Gather(_) => "Gather".into(),
        Kind::Concat { .. } => "Concat".into(),
        Kind::Softmax(_) => "Softmax".into(),
        Kind::Convert => "Cast".into(),
        Kind::Quantize(_) => "Quantize".into(),
        Kind::Dequantize(_) => "Dequantize".into(),
        Kind::Tables(_) => "Table".into(),
        Kind::Input | Kind::Constant(_) | Kind::Removed | Kind::Reshape => String::new(),
    };
    match node.element {
        Element::F32 => work,
        other => format!("{work}, {}", format!("{other:?}").to_lowercase()),
    }
}

/// The copies that bring `inputs` into the node's own place, which is at `start`.
fn fetches(graph: &Graph, node: &Node, inputs: &[Place], start: usize) -> Vec<Fetch> {
    let (parts, pitch) = match node.kind {
        Kind::Concat { axis } => {
            let sizes = node.inputs.iter().map(|&part| graph.nodes[part].dims[axis]);
            concatenated(&node.dims, axis, sizes)
        }
        _ if node.kind.is_in_place() => (vec![(node.len(), 0)], 0),
        _ => return Vec::new(),
    };
    let size = node.element.size();
    let fetch = |(from, (run, offset)): (&Place, (usize, usize))| Fetch {
        from: from.clone(),
        run: run * size,
        to: start + offset * size,
        pitch: pitch * size,
    };
    inputs.iter().zip(parts).map(fetch).filter(|fetch| fetch.from.start != fetch.to).collect()
}

impl Step {
    /// The kernel that does the work, where neonconv names one.
    pub fn kernel(&self) -> Option<&str> {
        self.work.kernel.as_deref()
    }

    pub fn run(&self, context: &mut Context, memory: &mut Memory) -> neonconv::Result<()> {
        let (bytes, Range { start, end }) = (&mut memory.bytes[memory.skip..], self.output.clone());
        for Fetch { from, run, to, pitch } in &self.fetches {
            for (index, from) in from.clone().step_by(*run).enumerate() {
                bytes.copy_within(from..from + run, to + index * pitch);
            }
        }
        let (before, rest) = bytes.split_at_mut(start);
        let (output, after) = rest.split_at_mut(end - start);
        let input = |index: usize| match self.inputs.get(index).cloned() {
            None => &[],
            Some(place) if place.end <= start => &before[place],
            Some(place) => &after[place.start - end..place.end - end],
        };
        (self.work.call)(context, [input(0), input(1)], output)
    }
}
