//! An activation as a step of its own.

use super::spread::{BY_CHANNELS, MOVE_COST, spread, with_float};
use crate::base::error::Result;
use crate::context::Context;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::numeric::activation::Activation;
use crate::numeric::element::Float;

impl Activation {
    /// Applies the activation to each of `data`, in place, with the bits that it has in a
    /// convolution. There it costs less, since the outputs are still in the cache.
    ///
    /// ```
    /// use neonconv::{Activation, Context};
    ///
    /// let mut data = [f32::NEG_INFINITY, 0.0, f32::INFINITY];
    /// Activation::Sigmoid.run(&mut Context::new(), &mut data)?;
    /// assert_eq!(data, [0.0, 0.5, 1.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a clamp's bounds are out of order, or an `alpha` or `beta` is not finite once rounded to `T`. The
    /// data is then untouched.
    pub fn run<T: Float>(self, context: &mut Context, data: &mut [T]) -> Result<()> {
        let activation = self.checked_for::<T>()?;
        let cost = match activation {
            Self::None => return Ok(()),
            Self::Sigmoid | Self::Silu | Self::Gelu | Self::Tanh => 3 * MOVE_COST,
            _ => MOVE_COST,
        };
        with_float!(T as Own, |isa| {
            let data = ([1, 1, data.len(), 1], bytemuck::cast_slice_mut::<T, Own>(data));
            spread(context, data, BY_CHANNELS, cost, |mut piece| {
                let epilogue = Epilogue::only(activation);
                if !epilogue.is_idle() {
                    isa.apply_epilogue(piece.output.row(0), &epilogue);
                }
                epilogue.second_pass(isa, piece.output);
            })
        })
    }
}
