//! Reordering the axes of a tensor, as transposes of matrices or as copies of runs.
//!
//! The output is `[images, channels, middle, last]`, where the channels are the input's last axis. Each
//! image and each place in the middle then has one matrix to transpose. If the input's last axis stays
//! last there is one channel, and runs of that axis are copied.

use core::ops::Range;

use bytemuck::Pod;

use super::layout::transpose;
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::MoveKernels;

pub(crate) const MAX_RANK: usize = 8;

/// An axis of the output, with its stride in the input.
#[derive(Clone, Copy, Default)]
struct Axis {
    size: usize,
    stride: usize,
}

/// The output's axes. Those of size 1 are dropped, and those that stay neighbours are merged.
#[derive(Clone, Copy)]
pub(crate) struct Permutation {
    axes: [Axis; MAX_RANK],
    rank: usize,
}

impl Permutation {
    /// Output axis `i` is axis `order[i]` of `dims`, which has no zero.
    pub fn new(dims: &[usize], order: &[usize]) -> Self {
        let (mut axes, mut rank) = ([Axis { size: 1, stride: 1 }; MAX_RANK], 0);
        for &axis in order.iter().filter(|&&axis| dims[axis] > 1) {
            let (size, stride) = (dims[axis], dims[axis + 1..].iter().product());
            match axes[..rank].last_mut() {
                Some(last) if last.stride == size * stride => {
                    *last = Axis { size: last.size * size, stride };
                }
                _ => (axes[rank], rank) = (Axis { size, stride }, rank + 1),
            }
        }
        Self { axes, rank: rank.max(1) }
    }

    /// How many elements stay side by side.
    pub fn run(&self) -> usize {
        let last = self.axes[self.rank - 1];
        if last.stride == 1 { last.size } else { 1 }
    }

    /// The same on elements that are each a whole [`run`](Self::run).
    pub fn of_runs(mut self) -> Self {
        let run = self.run();
        if self.rank == 1 {
            self.axes[0].size = 1;
        } else if run > 1 {
            self.rank -= 1;
            self.axes[..self.rank].iter_mut().for_each(|axis| axis.stride /= run);
        }
        self
    }

    pub fn matrices(&self) -> Matrices<'_> {
        let (&last, others) = self.axes[..self.rank].split_last().expect("there is an axis");
        match others.iter().position(|axis| axis.stride == 1) {
            Some(at) => {
                let (images, middle) = (&others[..at], &others[at + 1..]);
                Matrices { images, channels: others[at].size, middle, last }
            }
            None => Matrices { images: &[], channels: 1, middle: others, last },
        }
    }
}

/// The axes of a [`Permutation`] by their part in it.
pub(crate) struct Matrices<'a> {
    images: &'a [Axis],
    channels: usize,
    middle: &'a [Axis],
    last: Axis,
}

impl Matrices<'_> {
    /// The output's images, its channels, and the elements of one plane.
    pub fn dims(&self) -> [usize; 3] {
        let count = |axes: &[Axis]| axes.iter().map(|axis| axis.size).product::<usize>();
        [count(self.images), self.channels, count(self.middle) * self.last.size]
    }

    /// Where each of these images starts in the input.
    pub fn starts(&self, images: Range<usize>) -> impl Iterator<Item = usize> {
        offsets(self.images, images)
    }

    /// Fills `to` with a `span` of some planes. `input` starts at the first of their channels.
    pub fn copy<T: Pod>(
        &self,
        isa: impl MoveKernels<T>,
        mut to: MatrixMut<'_, T>,
        input: &[T],
        span: Range<usize>,
    ) {
        let (Axis { size, stride }, mut done) = (self.last, 0);
        let mut skipped = span.start % size;
        for offset in offsets(self.middle, span.start / size..span.end.div_ceil(size)) {
            let len = (size - skipped).min(span.len() - done);
            let from = &input[offset + skipped * stride..];
            match stride {
                1 => to.row(0)[done..][..len].copy_from_slice(&from[..len]),
                _ => transpose(isa, to.block(0..to.rows(), done..done + len), from, stride),
            }
            (skipped, done) = (0, done + len);
        }
    }
}

/// The input's offsets at these `places`, which count through `axes` in row-major order.
#[inline]
fn offsets(axes: &[Axis], places: Range<usize>) -> impl Iterator<Item = usize> {
    let (mut indices, mut next, mut left) = ([0; MAX_RANK], 0, places.start);
    for (index, axis) in indices.iter_mut().zip(axes).rev() {
        (*index, left) = (left % axis.size, left / axis.size);
        next += *index * axis.stride;
    }
    places.map(move |_| {
        let offset = next;
        for (index, axis) in indices.iter_mut().zip(axes).rev() {
            (*index, next) = (*index + 1, next + axis.stride);
            if *index < axis.size {
                break;
            }
            (*index, next) = (0, next - axis.size * axis.stride);
        }
        offset
    })
}
