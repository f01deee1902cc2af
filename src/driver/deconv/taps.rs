//! For the GEMV path: which taps of a subconvolution lie inside the input, and where its outputs go.

use core::ops::Range;

use crate::cpu::blocking::deconv::Work;
use crate::layer::deconv::{DeconvWindow, PhaseSet};
use crate::layer::{Axis, Geometry};

/// A subconvolution over one image.
pub(super) struct Taps<'a> {
    /// The geometry of the whole deconvolution.
    pub geometry: &'a Geometry,
    sets: [&'a PhaseSet; 2],
    /// The forward window of each axis, and its outputs that are wanted. They start after 0 where the
    /// deconvolution's padding crops the input.
    axes: [Axis; 2],
    outputs: [Range<usize>; 2],
}

/// Where a channel of a subconvolution is stored: the start of its plane, and the row and the column
/// that its phase reaches from the first input pixel. Those wrap if they are negative.
pub(super) type Target = [usize; 3];

impl<'a> Taps<'a> {
    pub fn new(window: &DeconvWindow, sets: [&'a PhaseSet; 2], geometry: &'a Geometry) -> Self {
        let axis = |index: usize, axis: &Axis| {
            let (set, dilation) = (sets[index], window.axes[index].dilation);
            let [first, before] = [set.origin.max(0), -set.origin.min(0)].map(isize::unsigned_abs);
            let end = first + axis.output.div_ceil(axis.stride) + set.extra;
            let plain = Axis::plain(axis.input, end);
            (Axis { kernel: set.taps, dilation, before, ..plain }, first..end)
        };
        let ((y, rows), (x, columns)) = (axis(0, &geometry.y), axis(1, &geometry.x));
        Self { geometry, sets, axes: [y, x], outputs: [rows, columns] }
    }

    /// Each row with each column.
    #[inline]
    pub fn each([rows, columns]: [Range<usize>; 2]) -> impl Iterator<Item = [usize; 2]> {
        rows.flat_map(move |row| columns.clone().map(move |column| [row, column]))
    }

    /// The subconvolution's output pixels.
    #[inline]
    pub fn pixels(&self) -> impl Iterator<Item = [usize; 2]> {
        Self::each(self.outputs.clone())
    }

    /// The rows and the columns of a pixel's taps that lie inside the input.
    pub fn inside(&self, [y, x]: [usize; 2]) -> [Range<usize>; 2] {
        [self.axes[0].taps(y), self.axes[1].taps(x)]
    }

    /// How many such taps all the pixels have.
    pub fn inside_count(&self) -> usize {
        let along = |axis: &Axis, outputs: &Range<usize>| -> usize {
            let under = |tap| axis.inside(outputs.start + tap * axis.dilation, 1, outputs.len());
            (0..axis.kernel).map(|tap| under(tap).len()).sum()
        };
        along(&self.axes[0], &self.outputs[0]) * along(&self.axes[1], &self.outputs[1])
    }

    /// The place in an input plane that a tap of a pixel reads, or `None` in the padding.
    #[inline]
    pub fn input(&self, pixel: [usize; 2], tap: [usize; 2]) -> Option<usize> {
        let [y, x] = &self.axes;
        Some(y.position(pixel[0], tap[0])? * x.input + x.position(pixel[1], tap[1])?)
    }

    pub fn work(&self, group_outputs: usize, gemv_channels: usize) -> Work {
        let channels = group_outputs * self.sets[0].phases.len() * self.sets[1].phases.len();
        Work {
            pixels: self.outputs[0].len() as f32 * self.outputs[1].len() as f32,
            kernel_taps: (self.axes[0].kernel * self.axes[1].kernel) as f32,
            inside_taps: self.inside_count() as f32,
            channels: channels as f32,
            gemv_channels: channels.next_multiple_of(gemv_channels) as f32,
        }
    }

    /// The targets of up to `N` of the subconvolution's `channels`, in planes that start at that of `first`.
    pub fn targets<const N: usize>(&self, channels: Range<usize>, first: usize) -> [Target; N] {
        let ([rows, columns], mut targets) = (self.sets.map(|set| &set.phases), [[0; 3]; N]);
        let Geometry { y, x, .. } = self.geometry;
        let landing = |axis: &Axis, tap: usize| (tap * axis.dilation).wrapping_sub(axis.before);
        for (target, channel) in targets.iter_mut().zip(channels) {
            let (row, column) =
                ((channel - first) / columns.len(), (channel - first) % columns.len());
            *target = [
                row / rows.len() * self.geometry.out_plane(),
                landing(y, rows.start + row % rows.len()),
                landing(x, columns.start + column),
            ];
        }
        targets
    }

    /// The offset of a pixel's output for each target, or `usize::MAX` where it is cropped.
    pub fn offsets<const N: usize>(&self, targets: &[Target; N], pixel: [usize; 2]) -> [usize; N] {
        let Geometry { y, x, .. } = self.geometry;
        // The subconvolution's last tap is the lowest of each phase.
        let [top, left] = [(0, y.stride), (1, x.stride)].map(|(index, stride)| {
            let Axis { kernel, dilation, before, .. } = self.axes[index];
            (pixel[index] + (kernel - 1) * dilation).wrapping_sub(before).wrapping_mul(stride)
        });
        targets.map(|[plane, row, column]| {
            let (row, column) = (top.wrapping_add(row), left.wrapping_add(column));
            if row < y.output && column < x.output {
                plane + row * x.output + column
            } else {
                usize::MAX
            }
        })
    }
}
