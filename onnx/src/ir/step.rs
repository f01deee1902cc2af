//! The work that an operator prepares for one set of shapes.

use super::call::{Call, Kernel, kernel};
use super::constant::Constant;
use super::dims::Dims;
use super::loops::Loop;
use crate::error::Result;

pub enum Work {
    Run(Kernel),
    Loop(Loop),
    /// The output is the values of an input, from this offset on.
    View {
        input: usize,
        offset: usize,
    },
    /// The output is the values of all inputs, one after another.
    Join,
    /// The output follows from the shapes alone.
    Known(Constant),
}

impl Work {
    /// Does what is left once the inputs of a view or a join are in their places.
    pub fn run(&self, call: &mut Call<'_>) -> Result<()> {
        match self {
            Self::Run(kernel) => kernel(call),
            Self::Loop(work) => work.run(call),
            Self::View { .. } | Self::Join | Self::Known(_) => Ok(()),
        }
    }
}

pub struct Prepared {
    /// The shape of each output.
    pub outputs: Vec<Dims>,
    pub work: Work,
    pub scratch_bytes: usize,
    /// What neonconv calls the kernel, for a profile.
    pub kernel_name: Option<String>,
}

impl Prepared {
    pub fn new(output: Dims, work: Work) -> Self {
        Self::several(vec![output], work)
    }

    pub fn several(outputs: Vec<Dims>, work: Work) -> Self {
        Self { outputs, work, scratch_bytes: 0, kernel_name: None }
    }

    /// One output, which `run` fills.
    pub fn run(
        output: Dims,
        run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(output, Work::Run(kernel(run)))
    }

    /// One output, of which `run` fills any block. It may replace one of the `reusable` inputs.
    pub fn by_values(
        output: Dims,
        cost: usize,
        reusable: &'static [usize],
        run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::by_rows(output, 1, cost, reusable, run)
    }

    /// The same where a block must be whole rows of `width`.
    pub fn by_rows(
        output: Dims,
        width: usize,
        cost: usize,
        reusable: &'static [usize],
        run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let work = Loop::new(output.count(), width, cost, reusable, kernel(run));
        Self::new(output, Work::Loop(work))
    }

    /// The first input in another shape.
    pub fn view(output: Dims) -> Self {
        Self::new(output, Work::View { input: 0, offset: 0 })
    }

    /// Asks for scratch memory of `count` values.
    pub fn scratch<T>(self, count: usize) -> Self {
        Self { scratch_bytes: count.saturating_mul(size_of::<T>()), ..self }
    }

    pub fn named(self, kernel_name: String) -> Self {
        Self { kernel_name: Some(kernel_name), ..self }
    }
}
