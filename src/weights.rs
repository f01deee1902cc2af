//! The weights of a convolution, held once in the order that its kernels read.

use alloc::vec::Vec;

use crate::buffer;
use crate::error::Result;

/// The output channels whose weights a panel holds together, as `[tap][PANEL]`.
pub(crate) const PANEL: usize = 8;

/// The taps after the last panel, which kernels may load ahead into.
pub(crate) const SPARE_TAPS: usize = 2;

/// One filter for each output channel, as `[channel / lanes][tap][channel % lanes]`.
pub(crate) struct Weights<T = f32> {
    values: Vec<T>,
    taps: usize,
    /// 1 or [`PANEL`].
    lanes: usize,
    /// The distance from one filter or panel to the next.
    pitch: usize,
}

impl<T: Copy + Default> Weights<T> {
    /// Filters of `taps`, one after another.
    pub fn plain(values: Vec<T>, taps: usize) -> Self {
        Self { values, taps, lanes: 1, pitch: taps }
    }

    /// Panels of zeros.
    pub fn panels(channels: usize, taps: usize) -> Result<Self> {
        // Panels that are read side by side must not fall in the same cache sets.
        let pitch = if taps.is_multiple_of(256) { taps + 8 } else { taps };
        let rows = channels.div_ceil(PANEL).saturating_mul(pitch).saturating_add(SPARE_TAPS);
        let values = buffer::filled("packed weights", &[rows, PANEL], T::default())?;
        Ok(Self { values, taps, lanes: PANEL, pitch: pitch * PANEL })
    }

    /// Plain weights as panels.
    pub fn to_panels(&self) -> Result<Self> {
        let mut panels = Self::panels(self.values.len() / self.taps, self.taps)?;
        for (channel, filter) in self.values.chunks(self.taps).enumerate() {
            panels.set(channel, filter.iter().copied());
        }
        Ok(panels)
    }

    /// The weights in a filter: its input channels, each with its taps row by row.
    #[inline]
    pub fn taps(&self) -> usize {
        self.taps
    }

    #[inline]
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    #[inline]
    pub fn all(&self) -> &[T] {
        &self.values
    }

    #[inline]
    fn index(&self, channel: usize, tap: usize) -> usize {
        match self.lanes {
            1 => channel * self.pitch + tap,
            _ => channel / PANEL * self.pitch + tap * PANEL + channel % PANEL,
        }
    }

    /// One weight, in either order.
    #[inline]
    pub fn get(&self, channel: usize, tap: usize) -> T {
        self.values[self.index(channel, tap)]
    }

    /// Replaces the filter of a channel.
    pub fn set(&mut self, channel: usize, filter: impl Iterator<Item = T>) {
        let first = self.index(channel, 0);
        let places = self.values[first..].iter_mut().step_by(self.lanes).take(self.taps);
        places.zip(filter).for_each(|(to, from)| *to = from);
    }

    /// The filter of a channel. Panics unless the weights are plain.
    #[inline]
    pub fn filter(&self, channel: usize) -> &[T] {
        assert!(self.lanes == 1);
        &self.values[channel * self.pitch..][..self.taps]
    }

    /// Each filter in turn. Panics unless the weights are plain.
    pub fn filters_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        assert!(self.lanes == 1);
        self.values.chunks_mut(self.taps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panels_hold_the_plain_weights() {
        for [channels, taps] in [[1, 1], [8, 3], [13, 27], [17, 256]] {
            let values: Vec<u32> = (1..).take(channels * taps).collect();
            let panels = Weights::plain(values.clone(), taps).to_panels().unwrap();
            for (index, &value) in values.iter().enumerate() {
                let (channel, tap) = (index / taps, index % taps);
                assert_eq!(panels.get(channel, tap), value);
                assert_eq!(
                    panels.all()[channel / 8 * panels.pitch() + tap * 8 + channel % 8],
                    value
                );
            }
            assert_eq!(panels.all().iter().filter(|&&value| value != 0).count(), values.len());
        }
    }
}
