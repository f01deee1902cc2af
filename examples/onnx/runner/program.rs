//! The steps of a model, as calls of neonconv on one buffer.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context as _, Result};
use neonconv::{Activation, Context, Conv2d, ConvAlgorithm, Pool2d, Resize2d, Shape, elementwise};

use super::conv::planes;
use super::gather::{Gather, concatenated};
use super::graph::{Binary, Graph, Kind, Node};
use super::memory::{self, LINE};
use super::tensor::{Data, aligned, filled};

type Place = Range<usize>;

/// A model, planned for one shape of input. It is immutable: values live in a [`Memory`].
pub struct Program {
    pub steps: Vec<Step>,
    pub output_dims: Vec<usize>,
    /// The floats of its memory.
    pub len: usize,
    input: Place,
    output: Place,
    constants: Vec<(Place, Rc<Vec<f32>>)>,
}

pub struct Step {
    /// The value in the file that it was made for.
    pub name: Rc<str>,
    /// What it does, such as `Conv 3x3 + Add + Relu`.
    pub title: String,
    pub dims: Vec<usize>,
    work: Work,
    inputs: Vec<Place>,
    output: Place,
}

/// Each shape is an input's.
enum Work {
    Conv(Conv2d, Shape),
    Pool(Pool2d, Shape),
    Resize(Resize2d, Shape),
    Gather(Gather),
    /// The run and the offset of each part, and the distance between runs.
    Concat((Vec<(usize, usize)>, usize)),
    Activation(Activation),
    Binary(Binary, [Shape; 2]),
    Softmax([usize; 2]),
}

/// The values of a program.
pub struct Memory {
    floats: Vec<f32>,
    /// Where the first cache line starts.
    skip: usize,
}

impl Program {
    pub fn new(graph: Graph, algorithm: ConvAlgorithm) -> Result<Self> {
        let (offsets, len) = memory::plan(&graph)?;
        let shapes: Vec<_> = graph.nodes.iter().map(|node| node.dims.clone()).collect();
        let place = |id: usize| offsets[id]..offsets[id] + shapes[id].iter().product::<usize>();
        let (output, output_dims) = (place(graph.output), graph.dims(graph.output));
        let (mut steps, mut constants, mut input) = (Vec::new(), Vec::new(), 0..0);
        // Each node is dropped once it is built, so the plain weights do not all wait for the packed.
        for (id, Node { name, kind, inputs, dims }) in graph.nodes.into_iter().enumerate() {
            match kind {
                Kind::Input => input = place(id),
                Kind::Constant(Data::Floats(values)) => constants.push((place(id), values)),
                kind => {
                    let from: Vec<_> = inputs.iter().map(|&input| &shapes[input][..]).collect();
                    let built = build(kind, &from, &dims, algorithm);
                    if let Some((title, work)) =
                        built.with_context(|| format!("making {name:?}"))?
                    {
                        let inputs = inputs.into_iter().map(place).collect();
                        steps.push(Step { name, title, dims, work, inputs, output: place(id) });
                    }
                }
            }
        }
        Ok(Self { steps, output_dims, len, input, output, constants })
    }

    /// Memory that holds the constants and `input`, which runs leave as they are.
    pub fn memory(&self, input: &[f32]) -> Result<Memory> {
        let mut floats = filled(self.len.saturating_add(LINE), 0.0)?;
        let skip = floats.as_ptr().align_offset(LINE * size_of::<f32>()) % LINE;
        floats[skip..][self.input.clone()].copy_from_slice(input);
        for (place, values) in &self.constants {
            floats[skip..][place.clone()].copy_from_slice(values);
        }
        Ok(Memory { floats, skip })
    }

    /// The result, once every step has run.
    pub fn output<'a>(&self, memory: &'a Memory) -> &'a [f32] {
        &memory.floats[memory.skip..][self.output.clone()]
    }
}

/// The title and the work of a node with `inputs` of these shapes, if it has any to do.
fn build(
    kind: Kind,
    inputs: &[&[usize]],
    dims: &[usize],
    algorithm: ConvAlgorithm,
) -> Result<Option<(String, Work)>> {
    let word = |activation| format!("{activation:?}").split(' ').take(1).collect::<String>();
    Ok(Some(match kind {
        Kind::Input | Kind::Constant(_) | Kind::Removed | Kind::Reshape => return Ok(None),
        Kind::Conv(conv) => {
            let steps = [
                Some(conv.title()),
                inputs.get(1).map(|_| "Add".into()),
                conv.slopes.as_ref().map(|_| "PRelu".into()),
                (conv.activation != Activation::None).then(|| word(conv.activation)),
            ];
            let title = steps.into_iter().flatten().collect::<Vec<_>>().join(" + ");
            (title, Work::Conv(conv.build(algorithm)?, planes(inputs[0])?))
        }
        Kind::Pool(pool) => ("Pool".into(), Work::Pool(pool, planes(inputs[0])?)),
        Kind::Resize(resize) => ("Resize".into(), Work::Resize(resize, planes(inputs[0])?)),
        Kind::Gather(gather) => ("Gather".into(), Work::Gather(gather)),
        Kind::Concat { axis } => {
            let parts = concatenated(dims, axis, inputs.iter().map(|part| part[axis]));
            ("Concat".into(), Work::Concat(parts))
        }
        Kind::Activation(activation) => {
            // This checks its numbers.
            activation.run(&mut Context::new(), &mut [])?;
            (word(activation), Work::Activation(activation))
        }
        Kind::Binary(binary) => {
            // Beyond four dimensions the operand is whole or a scalar.
            let shape = |own: &[usize]| match dims.len() {
                ..=4 => planes(&aligned(own, 4)),
                _ => planes(&[1, 1, own.iter().product()]),
            };
            (format!("{binary:?}"), Work::Binary(binary, [shape(dims)?, shape(inputs[1])?]))
        }
        Kind::Softmax(sizes) => ("Softmax".into(), Work::Softmax(sizes)),
    }))
}

impl Step {
    /// The kernel that does the work, where neonconv names one.
    pub fn kernel(&self) -> Option<String> {
        match &self.work {
            Work::Conv(conv, shape) => Some(conv.kernel_name(*shape)),
            Work::Pool(pool, shape) => Some(pool.kernel_name(*shape)),
            Work::Resize(resize, shape) => Some(resize.kernel_name(*shape)),
            _ => None,
        }
    }

    pub fn run(&self, context: &mut Context, memory: &mut Memory) -> neonconv::Result<()> {
        let (floats, Range { start, end }) =
            (&mut memory.floats[memory.skip..], self.output.clone());
        // Copy what is not where it belongs already.
        let mut fetch = |from: usize, len: usize, to: usize| {
            if from != to {
                floats.copy_within(from..from + len, to);
            }
        };
        match &self.work {
            Work::Concat((parts, pitch)) => {
                for (part, &(run, offset)) in self.inputs.iter().zip(parts) {
                    for (index, from) in part.clone().step_by(run).enumerate() {
                        fetch(from, run, start + index * pitch + offset);
                    }
                }
            }
            Work::Activation(_) | Work::Binary(..) | Work::Softmax(_) => {
                fetch(self.inputs[0].start, end - start, start);
            }
            _ => {}
        }

        let (before, rest) = floats.split_at_mut(start);
        let (output, after) = rest.split_at_mut(end - start);
        let input = |index: usize| match self.inputs[index].clone() {
            place if place.end <= start => &before[place],
            place => &after[place.start - end..place.end - end],
        };
        match &self.work {
            Work::Conv(conv, shape) if self.inputs.len() == 2 => {
                conv.run_add(context, *shape, input(0), input(1), output)?;
            }
            Work::Conv(conv, shape) => conv.run(context, *shape, input(0), output)?,
            Work::Pool(pool, shape) => pool.run(context, *shape, input(0), output)?,
            Work::Resize(resize, shape) => resize.run(context, *shape, input(0), output)?,
            Work::Gather(gather) => gather.copy(input(0), output),
            Work::Concat(_) => {}
            Work::Activation(activation) => activation.run(context, output)?,
            &Work::Binary(binary, [shape, operand]) => match binary {
                Binary::Add => elementwise::add(context, shape, output, operand, input(1))?,
                Binary::Mul => elementwise::mul(context, shape, output, operand, input(1))?,
                Binary::PRelu => elementwise::prelu(context, shape, output, operand, input(1))?,
                Binary::Div => output.iter_mut().zip(input(1)).for_each(|(a, b)| *a /= b),
            },
            &Work::Softmax([len, inner]) => {
                for block in output.chunks_mut(len * inner) {
                    (0..inner).for_each(|first| softmax(&mut block[first..], inner));
                }
            }
        }
        Ok(())
    }
}

/// Over every `step`-th value. `libm` gives the same bits on every target, which the system's
/// library does not.
fn softmax(values: &mut [f32], step: usize) {
    let largest = values.iter().step_by(step).copied().fold(f32::NEG_INFINITY, f32::max);
    values.iter_mut().step_by(step).for_each(|value| *value = libm::expf(*value - largest));
    let total: f32 = values.iter().step_by(step).sum();
    values.iter_mut().step_by(step).for_each(|value| *value /= total);
}
