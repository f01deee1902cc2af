//! The weights of a convolution, held once in the order that its kernels read.

use alloc::vec::Vec;

use crate::base::buffer;
use crate::base::error::Result;

/// The output channels whose weights a panel holds together, as `[tap][PANEL]`.
pub(crate) const PANEL: usize = 8;

/// The taps after the last panel, which kernels may load ahead into.
pub(crate) const SPARE_TAPS: usize = 2;

/// One filter for each output channel, as `[channel / lanes][tap][channel % lanes]`. In int8 each of
/// those may be a cell: the same tap of several input channels, with zeros after the last.
pub(crate) struct Weights<T = f32> {
    values: Vec<T>,
    taps: usize,
    /// 1 or [`PANEL`].
    lanes: usize,
    /// The input channels in a cell, and the taps of each.
    cell: usize,
    area: usize,
    /// The distance from one filter or panel to the next.
    pitch: usize,
}

impl<T: Copy + Default> Weights<T> {
    /// Filters of `taps`, one after another.
    pub fn plain(values: Vec<T>, taps: usize) -> Self {
        Self { values, taps, lanes: 1, cell: 1, area: 1, pitch: taps }
    }

    /// Panels of zeros.
    pub fn panels(channels: usize, taps: usize) -> Result<Self> {
        Self::cells(channels, taps, [1, 1])
    }

    fn cells(channels: usize, taps: usize, [cell, area]: [usize; 2]) -> Result<Self> {
        let cells = (taps / area).div_ceil(cell) * area;
        // Panels that are read side by side must not fall in the same cache sets.
        let pitch = if cells.is_multiple_of(256) { cells + 8 } else { cells };
        let rows = channels.div_ceil(PANEL).saturating_mul(pitch).saturating_add(SPARE_TAPS);
        let values = buffer::filled("packed weights", &[rows, PANEL, cell], T::default())?;
        Ok(Self { values, taps, lanes: PANEL, cell, area, pitch: pitch * PANEL * cell })
    }

    /// Plain weights as panels, in cells of `cell` input channels that have `area` taps each.
    pub fn to_panels(&self, [cell, area]: [usize; 2]) -> Result<Self> {
        let mut panels = Self::cells(self.values.len() / self.taps, self.taps, [cell, area])?;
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
        let (panel, lane) = (channel / PANEL * self.pitch, channel % PANEL);
        match (self.lanes, self.cell) {
            (1, _) => channel * self.pitch + tap,
            (_, 1) => panel + tap * PANEL + lane,
            (_, cell) => {
                let (input, tap) = (tap / self.area, tap % self.area);
                panel + ((input / cell * self.area + tap) * PANEL + lane) * cell + input % cell
            }
        }
    }

    /// One weight, in either order.
    #[inline]
    pub fn get(&self, channel: usize, tap: usize) -> T {
        self.values[self.index(channel, tap)]
    }

    /// Replaces the filter of a channel.
    pub fn set(&mut self, channel: usize, filter: impl Iterator<Item = T>) {
        let (mut filter, step) = (filter.take(self.taps), self.lanes * self.cell);
        let run = if self.cell == 1 { self.taps } else { self.area };
        for tap in (0..self.taps).step_by(run) {
            let first = self.index(channel, tap);
            let places = self.values[first..].iter_mut().step_by(step).take(run);
            places.zip(&mut filter).for_each(|(to, from)| *to = from);
        }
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
            let panels = Weights::plain(values.clone(), taps).to_panels([1, 1]).unwrap();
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
