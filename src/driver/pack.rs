//! Copying input into scratch, where padding is real zeros and a kernel may read ahead.

use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Geometry;

/// Cells of a padded plane: `origin` is the first, and `step` leads to the next. Both are `[y, x]`.
#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    pub origin: [usize; 2],
    pub step: [usize; 2],
}

/// The cells of a lattice that lie inside the input. They are the same for every channel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Patch {
    /// The first such cell and their count, as `[y, x]` in the lattice.
    pub first: [usize; 2],
    pub size: [usize; 2],
    /// The offset of the first in a plane, and the distances to the next row and column.
    pub offset: usize,
    pub pitch: usize,
    step: usize,
}

impl Patch {
    /// Clips the first `[rows, columns]` cells of `lattice`.
    pub fn new(
        Geometry { y, x, .. }: &Geometry,
        lattice: Lattice,
        [rows, columns]: [usize; 2],
    ) -> Self {
        let Lattice { origin, step } = lattice;
        let rows = y.inside(origin[0], step[0], rows);
        let columns = x.inside(origin[1], step[1], columns);
        if rows.is_empty() || columns.is_empty() {
            return Self::default();
        }
        let top = origin[0] + rows.start * step[0] - y.before;
        let left = origin[1] + columns.start * step[1] - x.before;
        Self {
            first: [rows.start, columns.start],
            size: [rows.len(), columns.len()],
            offset: top * x.input + left,
            pitch: step[0].min(y.input) * x.input,
            step: step[1],
        }
    }

    /// The offset of the first cell in a plane, and the distances to the next row and column, if any
    /// cell is inside.
    #[inline]
    pub fn source(&self) -> Option<(usize, [usize; 2])> {
        (self.size[0] > 0).then_some((self.offset, [self.pitch, self.step]))
    }

    /// The places of the cells in `packed`, whose rows are `pitch` apart.
    #[inline]
    pub fn target<'a, C: Copy>(&self, packed: &'a mut [C], pitch: usize) -> MatrixMut<'a, C> {
        let packed = &mut packed[self.first[0] * pitch + self.first[1]..];
        MatrixMut::new(packed, self.size[0], self.size[1], pitch)
    }

    /// Copies the cells from `plane` to their places in `packed`. The places of the padding keep what
    /// they hold.
    #[inline]
    pub fn copy<T: Copy>(
        &self,
        isa: impl GatherKernel<T>,
        plane: &[T],
        packed: &mut [T],
        pitch: usize,
    ) {
        let [rows, columns] = self.size;
        if rows == 0 {
            return;
        }
        let from =
            Matrix::new(&plane[self.offset..], rows, (columns - 1) * self.step + 1, self.pitch);
        isa.gather_prefetching(self.target(packed, pitch), from, self.step, plane.len());
    }

    /// The same for `planes` of `plane` items each, which go `len` apart in `packed`.
    #[inline]
    pub fn copy_each<T: Copy>(
        &self,
        isa: impl GatherKernel<T>,
        (planes, plane): (&[T], usize),
        packed: &mut [T],
        [pitch, len]: [usize; 2],
    ) {
        let [1, columns] = self.size else {
            let planes = planes.chunks(plane).enumerate();
            return planes.for_each(|(index, plane)| {
                self.copy(isa, plane, &mut packed[index * len..], pitch)
            });
        };
        // The rows of signals are too short to repay a call each.
        let (count, first) = (planes.len() / plane, self.first[0] * pitch + self.first[1]);
        let from = Matrix::new(&planes[self.offset..], count, (columns - 1) * self.step + 1, plane);
        isa.gather_prefetching(
            MatrixMut::new(&mut packed[first..], count, columns, len),
            from,
            self.step,
            0,
        );
    }
}
