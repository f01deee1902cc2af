//! The weights of a convolution, held once in the order that its kernels read.

use alloc::vec::Vec;

use crate::base::{Result, buffer};

/// The fewest taps after the last panel, which kernels may load early. There is at least one input channel's.
pub(crate) const SPARE_TAPS: usize = 2;

/// One filter for each output channel. Packed for the GEMM they lie as `[channel / mr][cell][channel % mr]`,
/// where a cell is the same tap of `kr` input channels, with zeros after the last.
pub(crate) struct Weights<T = f32> {
    values: Vec<T>,
    taps: usize,
    /// Both are 1 for plain filters.
    mr: usize,
    kr: usize,
    /// The taps of each input channel, where `kr` is above 1.
    area: usize,
    /// The distance from one filter or panel to the next.
    pitch: usize,
}

impl<T: Copy + Default> Weights<T> {
    /// Filters of `taps`, one after another.
    pub fn plain(values: Vec<T>, taps: usize) -> Self {
        Self { values, taps, mr: 1, kr: 1, area: 1, pitch: taps }
    }

    /// Panels of zeros, for filters whose input channels have `area` taps each.
    pub fn panels(channels: usize, taps: usize, [mr, kr, area]: [usize; 3]) -> Result<Self> {
        let cells = (taps / area).div_ceil(kr) * area;
        // Panels that are read side by side must not fall in the same cache sets.
        let pitch = if cells.is_multiple_of(256) { cells + 8 } else { cells };
        let rows = channels.div_ceil(mr).saturating_mul(pitch).saturating_add(SPARE_TAPS.max(area));
        let values = buffer::filled("packed weights", &[rows, mr, kr], T::default())?;
        Ok(Self { values, taps, mr, kr, area, pitch: pitch * mr * kr })
    }

    /// Plain weights as [`panels`](Self::panels).
    pub fn to_panels(&self, layout: [usize; 3]) -> Result<Self> {
        let mut panels = Self::panels(self.values.len() / self.taps, self.taps, layout)?;
        for (channel, filter) in self.values.chunks(self.taps).enumerate() {
            match panels.kr {
                2 => panels.set_cells::<2>(channel, filter),
                4 => panels.set_cells::<4>(channel, filter),
                8 => panels.set_cells::<8>(channel, filter),
                _ => panels.set(channel, filter.iter().copied()),
            }
        }
        Ok(panels)
    }

    /// [`set`](Self::set), a whole cell at a time.
    fn set_cells<const KR: usize>(&mut self, channel: usize, filter: &[T]) {
        let (mr, area, first) = (self.mr, self.area, self.index(channel, 0));
        let cells = self.values[first..].as_chunks_mut::<KR>().0;
        if area == 1 {
            let places = cells.iter_mut().step_by(mr);
            places.zip(filter.as_chunks().0).for_each(|(to, from)| *to = *from);
        } else {
            for (index, inputs) in filter.chunks_exact(KR * area).enumerate() {
                let inputs: [_; KR] = core::array::from_fn(|input| &inputs[input * area..][..area]);
                for tap in 0..area {
                    cells[(index * area + tap) * mr] = inputs.map(|input| input[tap]);
                }
            }
        }
        for (tap, &weight) in filter.iter().enumerate().skip(self.taps - self.taps % (KR * area)) {
            let index = self.index(channel, tap);
            self.values[index] = weight;
        }
    }

    /// Gives `value` to a filter's places for the input channels that its last cells lack.
    pub fn fill_last_cells(&mut self, channel: usize, value: T) {
        for tap in self.taps..self.taps.next_multiple_of(self.kr * self.area) {
            let index = self.index(channel, tap);
            self.values[index] = value;
        }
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
        let Self { mr, kr, area, pitch, .. } = *self;
        if mr == 1 {
            return channel * pitch + tap;
        }
        let (cell, within) = match kr {
            1 => (tap, 0),
            _ => (tap / area / kr * area + tap % area, tap / area % kr),
        };
        channel / mr * pitch + (cell * mr + channel % mr) * kr + within
    }

    /// One weight, in either order.
    #[inline]
    pub fn get(&self, channel: usize, tap: usize) -> T {
        self.values[self.index(channel, tap)]
    }

    /// Replaces the filter of a channel.
    pub fn set(&mut self, channel: usize, filter: impl Iterator<Item = T>) {
        let (mut filter, step) = (filter.take(self.taps), self.mr * self.kr);
        let run = if self.kr == 1 { self.taps } else { self.area };
        for tap in (0..self.taps).step_by(run) {
            let first = self.index(channel, tap);
            let places = self.values[first..].iter_mut().step_by(step).take(run);
            places.zip(&mut filter).for_each(|(to, from)| *to = from);
        }
    }

    /// The filter of a channel. Panics unless the weights are plain.
    #[inline]
    pub fn filter(&self, channel: usize) -> &[T] {
        assert!(self.mr == 1);
        &self.values[channel * self.pitch..][..self.taps]
    }

    /// Each filter in turn. Panics unless the weights are plain.
    pub fn filters_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        assert!(self.mr == 1);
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
            let panels = Weights::plain(values.clone(), taps).to_panels([8, 1, 1]).unwrap();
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
