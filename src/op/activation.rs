//! An activation as an operator of its own.

use super::float::Float;
use super::parallel_for::{BY_CHANNELS, MEMORY_COST, parallel_for};
use crate::base::Result;
use crate::context::Context;
use crate::numeric::Activation;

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
    /// If a clamp's bounds are out of order or both beyond the same end of `T`'s range, or an `alpha` or
    /// `beta` is not finite once rounded to `T`. The data is then untouched.
    pub fn run<T: Float>(self, context: &mut Context, data: &mut [T]) -> Result<()> {
        let activation = self.checked_for::<T>()?;
        let cost = match activation {
            Self::None => return Ok(()),
            Self::Sigmoid | Self::Silu | Self::Gelu | Self::Tanh => 3 * MEMORY_COST,
            _ => MEMORY_COST,
        };
        let data = ([1, 1, data.len(), 1], data);
        parallel_for(context, data, BY_CHANNELS, cost, &|piece| {
            T::run_activation(activation, piece.output)
        })
    }
}
