//! What a kernel is given when it runs.

use std::mem::take;

use bytemuck::Pod;
use neonconv::Context;

use crate::element::{typed, typed_mut};
use crate::error::Result;

/// The most outputs of a node. The importer gives each output of a Split or an If a node of its own.
pub const MAX_OUTPUTS: usize = 3;

/// Writes all of its outputs, and allocates nothing.
pub type Kernel = Box<dyn Fn(&mut Call<'_>) -> Result<()> + Send + Sync>;

pub fn kernel(run: impl Fn(&mut Call<'_>) -> Result<()> + Send + Sync + 'static) -> Kernel {
    Box::new(run)
}

/// The bytes of each input of a step, by its index.
pub type Inputs<'a> = &'a (dyn Fn(usize) -> &'a [u8] + Sync);

/// The memory and the threads of one run of a [`Kernel`]. It can take each output and the scratch once.
pub struct Call<'a> {
    pub context: &'a mut Context,
    pub inputs: Inputs<'a>,
    pub outputs: [&'a mut [u8]; MAX_OUTPUTS],
    pub scratch: &'a mut [u8],
    /// In a loop, the values of the output that come before this block.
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

    /// The block of a loop, after the same values of the first input unless the output has replaced that.
    pub fn blocks<A: Pod, B: Pod>(&mut self) -> (&'a [A], &'a mut [B]) {
        let (input, output) = self.ends::<A, B>();
        (input.get(self.start..self.start + output.len()).unwrap_or_default(), output)
    }

    /// The block of a loop, holding the same values of the first input.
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
