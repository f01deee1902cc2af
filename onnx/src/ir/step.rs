//! The work that an operator prepares for one set of shapes.

use std::mem::take;

use bytemuck::Pod;
use neonconv::Context;

use super::constant::Constant;
use super::dims::Dims;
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
    /// The output starts with the values of this input, which the kernel reads only there. The planner saves
    /// the copy where it can.
    InPlace(usize, Kernel),
    /// The output replaces the first of these inputs that no later step needs, if there is one. The kernel then
    /// finds that input empty, and its values in the output. Nothing is copied.
    Reusing(&'static [usize], Kernel),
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

    /// One output, which `run` finds holding the first input.
    pub fn in_place(
        output: Dims,
        run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(output, Work::InPlace(0, kernel(run)))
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

/// The memory and the threads of one run of a [`Kernel`]. It can take each output and the scratch once.
pub struct Call<'a> {
    pub context: &'a mut Context,
    pub inputs: &'a dyn Fn(usize) -> &'a [u8],
    pub outputs: [&'a mut [u8]; MAX_OUTPUTS],
    pub scratch: &'a mut [u8],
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

    /// Its contents are unspecified.
    pub fn scratch<T: Pod>(&mut self) -> &'a mut [T] {
        typed_mut(take(&mut self.scratch))
    }
}
