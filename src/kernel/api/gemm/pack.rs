//! The inputs of packing.

use core::ops::Range;

use crate::kernel::api::gather::GatherKernel;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::numeric::Item;

/// The same pixels of some consecutive input channels.
pub(crate) struct Planes<'a, T: Item> {
    /// From the first pixel of the first channel, to the end of the last channel or beyond.
    pub items: &'a [T],
    pub count: usize,
    /// The distances between channels, between rows and between columns.
    pub plane: usize,
    pub pitch: usize,
    pub step: usize,
    pub quant: &'a T::Quant,
}

impl<T: Item> Clone for Planes<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Item> Copy for Planes<'_, T> {}

impl<'a, T: Item> Planes<'a, T> {
    /// `count` channels that lie `plane` apart, each of which is one run of pixels.
    #[inline]
    pub fn flat(items: &'a [T], count: usize, plane: usize, quant: &'a T::Quant) -> Self {
        Self { items, count, plane, pitch: plane, step: 1, quant }
    }

    /// Views flat channels with a row for every `kr` of them. It gives the rows that have all `kr`,
    /// and then the row that has fewer, if any.
    #[inline(always)]
    pub fn in_cells(self, kr: usize) -> impl Iterator<Item = (Range<usize>, Self)> {
        let (whole, pitch) = (self.count / kr, kr * self.plane);
        let both = [0..whole, whole..self.count.div_ceil(kr)];
        both.into_iter().filter(|rows| !rows.is_empty()).map(move |rows| {
            let (items, count) = (&self.items[rows.start * pitch..], self.count - rows.start * kr);
            (rows, Self { items, count, pitch, ..self })
        })
    }

    /// The first `KR` channels under `rows` by `columns` cells, as matrices of one pitch whose rows end
    /// with the last item that is taken. The last channel stands in for any that are missing, whose
    /// weights are zero. Panics if there is no cell, or the items are too few.
    #[inline(always)]
    pub fn channels<const KR: usize>(&self, rows: usize, columns: usize) -> [Matrix<'a, T>; KR] {
        assert!(rows > 0 && columns > 0);
        let width = (columns - 1).saturating_mul(self.step).saturating_add(1);
        let mut channels = [Matrix::new(self.items, rows, width, self.pitch); KR];
        for (index, channel) in channels.iter_mut().enumerate().skip(1) {
            let items = &self.items[index.min(self.count - 1) * self.plane..];
            *channel = Matrix::new(items, rows, width, self.pitch);
        }
        channels
    }

    /// [`Microkernel::pack`](super::Microkernel::pack) for floats, whose cells are plain items.
    #[inline(always)]
    pub fn gather(self, isa: impl GatherKernel<T>, to: MatrixMut<'_, T>) {
        let [from] = self.channels(to.rows(), to.columns());
        isa.gather_prefetching(to, from, self.step, self.plane);
    }
}

/// [`Microkernel::pack_tiles`](super::Microkernel::pack_tiles) for floats, in plain Rust.
#[inline(always)]
#[allow(dead_code, reason = "some targets have no use for it")]
pub(crate) fn copy_tiles<T: Item>(mut to: MatrixMut<'_, T>, from: Planes<'_, T>, nr: usize) {
    let [from] = from.channels(from.count, to.rows() * nr);
    for channel in 0..from.rows() {
        for (tile, pixels) in from.row(channel).chunks_exact(nr).enumerate() {
            to.row(tile)[channel * nr..][..nr].copy_from_slice(pixels);
        }
    }
}
