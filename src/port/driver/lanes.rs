//! Weights with one output channel in each lane of a vector, as the ports load them.

use alloc::vec::Vec;

use crate::base::{Result, buffer};

/// The `len` values of each of `channels` as `[channel / lanes][value][lanes]`, with zeros for the
/// channels that the last group lacks.
pub(super) fn pack<'a, I: IntoIterator<Item = &'a f32>>(
    [channels, len]: [usize; 2],
    lanes: usize,
    values: impl Fn(usize) -> I,
) -> Result<Vec<f32>> {
    let mut packed =
        buffer::filled("packed weights", &[channels.div_ceil(lanes), len, lanes], 0.0)?;
    for channel in 0..channels {
        let lane =
            packed[channel / lanes * len * lanes + channel % lanes..].iter_mut().step_by(lanes);
        lane.zip(values(channel)).for_each(|(to, from)| *to = *from);
    }
    Ok(packed)
}
