//! The work that an operator prepares for one set of shapes.

use std::mem::take;

use bytemuck::Pod;
use neonconv::Context;

use super::constant::Constant;
use super::dims::Dims;
use super::loops::Loop;
use crate::element::{typed, typed_mut};
use crate::error::Result;

/// The most outputs of a node. The importer gives each output of a Split or an If a node of its own.
pub const MAX_OUTPUTS: usize = 3;

/// Writes all of its outputs, and allocates nothing.
pub type Kernel = Box<dyn Fn(&mut Call<'_>) -> Result<()> + Send + Sync>;

pub fn kernel(run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static) -> Kernel {
    Box::new(run)
}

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

/// The bytes of each input of a step, by its index.
pub type Inputs<'a> = &'a (dyn Fn(usize) -> &'a [u8] + Sync);

/// The memory and the threads of one run of a [`Kernel`]. It can take each output and the scratch once.
pub struct Call<'a> {
    pub context: &'a mut Context,
    pub inputs: Inputs<'a>,
    pub outputs: [&'a mut [u8]; MAX_OUTPUTS],
    pub scratch: &'a mut [u8],
    /// In a [`Loop`], the values of the output that come before this block.
    pub start: usize,
}

impl<'a> Call<'a> {
    /// An absent input is empty.
    pub fn input<T: Pod>(&self, input: usize) -> &'a [T] {
        typed((self.inputs)(input))
    }

    pub fn output<T: Pod>(&mut self, output: usize) -> &'a mut [T] {
        typed_mut(take(&mut self.outputs[output]))
    }

    /// The first input and the first output.
    pub fn ends<A: Pod, B: Pod>(&mut self) -> (&'a [A], &'a mut [B]) {
        (self.input(0), self.output(0))
    }

    /// The block of a [`Loop`], after the same values of the first input unless the output has replaced that.
    pub fn blocks<A: Pod, B: Pod>(&mut self) -> (&'a [A], &'a mut [B]) {
        let (input, output) = self.ends::<A, B>();
        (input.get(self.start..self.start + output.len()).unwrap_or_default(), output)
    }

    /// The block of a [`Loop`], holding the same values of the first input.
    pub fn in_place<T: Pod>(&mut self) -> &'a mut [T] {
        let (input, output) = self.blocks();
        if !input.is_empty() {
            output.copy_from_slice(input);
        }
        output
    }

    /// Its contents are unspecified.
    pub fn scratch<T: Pod>(&mut self) -> &'a mut [T] {
        typed_mut(take(&mut self.scratch))
    }
}
