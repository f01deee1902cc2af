//! The steps for one set of input shapes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use neonconv::Context;

use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Arg, Buffer, Call, Dims, LONGEST_TITLE, MAX_OUTPUTS, MEMORY_COST, Work};
use crate::tensor::Tensor;

/// The caller's inputs, by their index in the graph.
pub type Feed<'a> = &'a (dyn Fn(usize) -> Tensor<'a> + Sync);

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

    fn bytes<'a, 'f: 'a>(&'a self, feed: Feed<'f>, gaps: &Gaps<'a>) -> &'a [u8] {
        match self {
            Self::Input(index, range) => &feed(*index).bytes[range.clone()],
            Self::Constant(bytes) => bytes,
            Self::Arena(range) if range.is_empty() => &[],
            Self::Arena(range) => {
                let within = |&(start, gap): &(usize, &'a [u8])| {
                    gap.get(range.start.checked_sub(start)?..range.end - start)
                };
                gaps.iter().find_map(within).expect("inputs are not written")
            }
        }
    }
}

/// The scratch of a step, and then its outputs.
pub(super) type Writes = [Range<usize>; 1 + MAX_OUTPUTS];

/// One step of a run, from [`Session::steps`](crate::Session::steps).
pub struct Step {
    pub(super) inputs: Vec<Place>,
    /// The parts of a join that are not made in their places, each with that place.
    pub(super) copies: Vec<(Place, Range<usize>)>,
    pub(super) work: Work,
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

    /// Takes in the `next` step if both are loops over the same memory, and else gives it back.
    pub(super) fn join(&mut self, next: Self) -> Option<Self> {
        let is_same = self.writes[1] == next.writes[1] && self.title.len() < LONGEST_TITLE;
        match (&mut self.work, next.work) {
            (Work::Loop(own), Work::Loop(other)) if is_same && own.can_join(&other) => {
                own.join(other, self.inputs.len());
                self.inputs.extend(next.inputs);
                self.title = format!("{} + {}", self.title, next.title);
                (self.name, self.element, self.dims) = (next.name, next.element, next.dims);
                None
            }
            (_, work) => Some(Self { work, ..next }),
        }
    }

    fn run(&self, context: &mut Context, feed: Feed<'_>, arena: &mut [u8]) -> Result<()> {
        for (from, to) in &self.copies {
            let mut writes = Writes::default();
            writes[0] = to.clone();
            let ([to, ..], gaps) = divide(arena, &writes);
            let from = from.bytes(feed, &gaps);
            context.parallel_for(to, 1, MEMORY_COST / size_of::<f32>(), |start, run| {
                run.copy_from_slice(&from[start..][..run.len()]);
            })?;
        }
        let ([scratch, outputs @ ..], gaps) = divide(arena, &self.writes);
        let inputs =
            |input| self.inputs.get(input).map_or(&[][..], |at: &Place| at.bytes(feed, &gaps));
        self.work.run(&mut Call { context, inputs: &inputs, outputs, scratch, start: 0 })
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
