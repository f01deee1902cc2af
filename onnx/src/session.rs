//! Running a model.

use std::fmt;
use std::sync::Arc;

use neonconv::Context;

use crate::error::Result;
use crate::exec::{Feed, Plan, Program, Step};
use crate::ir::Buffer;
use crate::tensor::Tensor;
use crate::value_info::ValueInfo;

const KEPT_PLANS: usize = 8;

/// Runs a [`Model`](crate::Model), and owns the memory of the values in between.
///
/// The first run at each set of input shapes plans its steps, and the last eight plans are kept. A run of a
/// kept plan on one thread allocates nothing, unless a convolution's weights are not constants. After an
/// error the session works as before.
pub struct Session {
    program: Arc<Program>,
    context: Context,
    /// The latest comes first.
    plans: Vec<Plan>,
    /// All plans share it.
    arena: Buffer,
    profiling: bool,
}

impl Session {
    pub(crate) fn new(program: Arc<Program>, context: Context) -> Self {
        Self { program, context, plans: Vec::new(), arena: Buffer::default(), profiling: false }
    }

    /// Runs the model on its inputs, in the graph's order.
    ///
    /// # Errors
    ///
    /// If the number, a type or a shape of the inputs is not the model's, an operator cannot take the shapes
    /// that follow from them, an index is out of range, or memory cannot be had.
    pub fn run(&mut self, inputs: &[Tensor<'_>]) -> Result<Outputs<'_>> {
        check_count(&self.program.inputs, inputs.len())?;
        self.run_on(&|index| inputs[index])
    }

    /// As [`run`](Self::run), with the inputs by name and in any order.
    ///
    /// # Errors
    ///
    /// As `run`, and if a name is unknown or repeated.
    pub fn run_named(&mut self, inputs: &[(&str, Tensor<'_>)]) -> Result<Outputs<'_>> {
        let program = Arc::clone(&self.program);
        let position = |name: &str| inputs.iter().position(|input| input.0 == name);
        for (index, (name, _)) in inputs.iter().enumerate() {
            find("input", &program.inputs, name)?;
            ensure!(position(name) == Some(index), WrongTensor, "input {name:?} is given twice");
        }
        check_count(&program.inputs, inputs.len())?;
        self.run_on(&|index| {
            inputs[position(program.inputs[index].name()).expect("each is given once")].1
        })
    }

    fn run_on(&mut self, feed: Feed<'_>) -> Result<Outputs<'_>> {
        for (index, input) in self.program.inputs.iter().enumerate() {
            input.check(feed(index))?;
        }
        match self.plans.iter().position(|plan| plan.suits(feed)) {
            Some(index) => self.plans[..=index].rotate_right(1),
            None => {
                let plan = self.program.plan(feed)?;
                self.plans.truncate(KEPT_PLANS - 1);
                self.plans.insert(0, plan);
            }
        }
        let plan = &mut self.plans[0];
        if self.arena.len() < plan.arena_bytes {
            // The old one goes first, so that the two are never held together.
            self.arena = Buffer::default();
            self.arena = Buffer::zeroed(plan.arena_bytes)?;
        }
        plan.run(&mut self.context, feed, &mut self.arena, self.profiling)?;
        Ok(Outputs { infos: &self.program.outputs, plan, arena: &self.arena })
    }

    /// Whether later runs time each of their [`steps`](Self::steps).
    pub fn set_profiling(&mut self, on: bool) {
        self.profiling = on;
    }

    /// The steps of the last run, in order. Views and what is computed in advance take none.
    pub fn steps(&self) -> &[Step] {
        self.plans.first().map_or(&[], |plan| &plan.steps)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("context", &self.context).finish_non_exhaustive()
    }
}

fn check_count(inputs: &[ValueInfo], given: usize) -> Result<()> {
    let count = inputs.len();
    ensure!(
        given == count,
        WrongTensor,
        "{given} inputs were given, but the model takes {count}: {}",
        list(inputs)
    );
    Ok(())
}

fn find(what: &str, infos: &[ValueInfo], name: &str) -> Result<usize> {
    let index = infos.iter().position(|info| info.name() == name);
    index.ok_or_else(|| error!(WrongTensor, "no {what} is named {name:?}, only {}", list(infos)))
}

fn list(infos: &[ValueInfo]) -> String {
    infos.iter().map(ValueInfo::to_string).collect::<Vec<_>>().join(", ")
}

/// The outputs of a run, which borrow its session.
///
/// To keep one as the next run's state, copy it: `state.copy_from_slice(outputs.get("state")?.values()?)`.
#[derive(Clone, Copy)]
pub struct Outputs<'a> {
    infos: &'a [ValueInfo],
    plan: &'a Plan,
    arena: &'a [u8],
}

impl<'a> Outputs<'a> {
    /// Each output, in the graph's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Tensor<'a>> + use<'a> {
        let Self { plan, arena, .. } = *self;
        (0..self.len()).map(move |index| plan.output(index, arena))
    }

    /// The output of this name.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn get(&self, name: &str) -> Result<Tensor<'a>> {
        Ok(self.plan.output(find("output", self.infos, name)?, self.arena))
    }

    /// The number of outputs, which is at least one.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.infos.len()
    }
}

impl fmt::Debug for Outputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.infos.iter().map(ValueInfo::name).zip(self.iter())).finish()
    }
}
