//! The steps for one set of input shapes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use neonconv::Context;

use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Arg, Buffer, Call, Dims, Kernel, MAX_OUTPUTS};
use crate::tensor::Tensor;

/// The caller's inputs, by their index in the graph.
pub type Feed<'a> = &'a dyn Fn(usize) -> Tensor<'a>;

/// Where the bytes of a value are during a run.
#[derive(Clone)]
pub(super) enum Place {
    Input(usize, Range<usize>),
    Constant(Arc<Buffer>),
    Arena(Range<usize>),
}

impl Place {
    /// That of an absent input.
    pub const NONE: Self = Self::Arena(0..0);
}

/// The scratch of a step, and then its outputs.
pub(super) type Writes = [Range<usize>; 1 + MAX_OUTPUTS];

/// One step of a run, from [`Session::steps`](crate::Session::steps).
pub struct Step {
    pub(super) inputs: Vec<Place>,
    /// What is copied before the kernel runs, and to which offset in the arena.
    pub(super) copies: Vec<(Place, usize)>,
    pub(super) kernel: Option<Kernel>,
    pub(super) writes: Writes,
    pub(super) title: String,
    pub(super) name: Arc<str>,
    pub(super) element: ElementType,
    pub(super) dims: Dims,
    pub(super) kernel_name: Option<String>,
    pub(super) time: Option<Duration>,
}

impl Step {
    /// The operators that it stands for, such as `Conv + Relu`. The words are for people and may change.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The name in the file of the value that it computes, or helps to.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its first output.
    pub fn element_type(&self) -> ElementType {
        self.element
    }

    /// The shape of its first output.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The kernel of a convolution, pooling or resize, as [`neonconv::Conv2d::kernel_name`] gives it.
    pub fn kernel_name(&self) -> Option<&str> {
        self.kernel_name.as_deref()
    }

    /// What it took in the last run, if that was [profiled](crate::Session::set_profiling).
    pub fn time(&self) -> Option<Duration> {
        self.time
    }

    fn run(&self, context: &mut Context, feed: Feed<'_>, arena: &mut [u8]) -> Result<()> {
        for (from, to) in &self.copies {
            let bytes = match from {
                Place::Input(index, range) => &feed(*index).bytes[range.clone()],
                Place::Constant(bytes) => bytes,
                Place::Arena(range) => {
                    arena.copy_within(range.clone(), *to);
                    continue;
                }
            };
            arena[*to..][..bytes.len()].copy_from_slice(bytes);
        }
        let Some(kernel) = &self.kernel else { return Ok(()) };
        let ([scratch, outputs @ ..], gaps) = divide(arena, &self.writes);
        let inputs = |input: usize| match self.inputs.get(input) {
            Some(Place::Input(index, range)) => &feed(*index).bytes[range.clone()],
            Some(Place::Constant(bytes)) => bytes,
            Some(Place::Arena(range)) if !range.is_empty() => {
                let within = |(start, gap): &(usize, &'_ [u8])| {
                    *start <= range.start && range.end <= start + gap.len()
                };
                let (start, gap) = gaps.into_iter().find(within).expect("inputs are not written");
                &gap[range.start - start..range.end - start]
            }
            _ => &[],
        };
        kernel(&mut Call { context, inputs: &inputs, outputs, scratch })
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.title, self.name)
    }
}

/// The parts of the arena between those that a step writes, each with its offset.
type Gaps<'a> = [(usize, &'a [u8]); 2 + MAX_OUTPUTS];

/// Cuts the disjoint `writes` out of the arena.
fn divide<'a>(arena: &'a mut [u8], writes: &Writes) -> ([&'a mut [u8]; 1 + MAX_OUTPUTS], Gaps<'a>) {
    let mut order: [usize; 1 + MAX_OUTPUTS] = std::array::from_fn(|index| index);
    order.sort_unstable_by_key(|&index| writes[index].start);
    let (mut parts, mut gaps): ([&mut [u8]; _], Gaps<'a>) = Default::default();
    let (mut rest, mut start) = (arena, 0);
    for index in order.into_iter().filter(|&index| !writes[index].is_empty()) {
        let (gap, tail) = rest.split_at_mut(writes[index].start - start);
        (parts[index], rest) = tail.split_at_mut(writes[index].len());
        gaps[index] = (start, gap);
        start = writes[index].end;
    }
    gaps[1 + MAX_OUTPUTS] = (start, rest);
    (parts, gaps)
}

pub struct Plan {
    /// What it was made for. An input has its values if they decide a shape or a branch.
    pub(super) inputs: Vec<Arg>,
    pub(super) outputs: Vec<(Arg, Place)>,
    pub steps: Vec<Step>,
    pub arena_bytes: usize,
}

impl Plan {
    pub fn suits(&self, feed: Feed<'_>) -> bool {
        self.inputs.iter().enumerate().all(|(index, arg)| {
            let Tensor { dims, bytes, .. } = feed(index);
            *arg.dims == *dims && arg.value.as_ref().is_none_or(|value| value.bytes[..] == *bytes)
        })
    }

    pub fn run(
        &mut self,
        context: &mut Context,
        feed: Feed<'_>,
        arena: &mut [u8],
        profiling: bool,
    ) -> Result<()> {
        for step in &mut self.steps {
            let start = profiling.then(Instant::now);
            step.run(context, feed, arena)
                .map_err(|error| error.within(format_args!("{step:?}")))?;
            step.time = start.map(|start| start.elapsed());
        }
        Ok(())
    }

    pub fn output<'a>(&'a self, index: usize, arena: &'a [u8]) -> Tensor<'a> {
        let (Arg { element, dims, .. }, place) = &self.outputs[index];
        let bytes = match place {
            Place::Constant(bytes) => bytes,
            Place::Arena(range) => &arena[range.clone()],
            Place::Input(..) => unreachable!("the planner copies an input that is an output"),
        };
        Tensor { element: *element, dims, bytes }
    }
}
