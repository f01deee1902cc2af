//! Multiplying a staged block into a part's output.

use core::ops::Range;

use super::{BLOCK, Dense, panels, pieces};
use crate::activation::Activation;
use crate::driver::Part;
use crate::geometry::Geometry;
use crate::kernel::Matrix;
use crate::kernel::contract::common::Finish;
use crate::kernel::contract::dense::{DOT, DenseKernels, MAX_DEPTH, Offsets, PANEL, Product};
use crate::layer::ConvLayer;

/// A part on its way to the output.
pub(super) struct Block<'a, 'p, K> {
    pub dense: &'a Dense<K>,
    pub layer: &'a ConvLayer,
    pub geometry: &'a Geometry,
    pub part: Part<'p>,
    /// The sums of each pixel past the last whole vector, channel by channel.
    pub tails: &'a mut [f32],
}

/// Some of the taps of one group's filters.
pub(super) struct Pass<'a> {
    pub group: usize,
    pub taps: Range<usize>,
    pub offsets: &'a Offsets,
}

impl<K: DenseKernels> Block<'_, '_, K> {
    /// The groups that the part has channels of.
    pub fn groups(&self) -> Range<usize> {
        let (outputs, channels) = (self.dense.outputs, &self.part.channels);
        if self.layer.groups == 1 { 0..1 } else { channels.start / outputs..channels.end / outputs }
    }

    /// The part's channels of a group, and the group's first channel.
    fn channels(&self, group: usize) -> (Range<usize>, usize) {
        let (outputs, channels) = (self.dense.outputs, &self.part.channels);
        let first = group * outputs;
        (channels.start.max(first)..channels.end.min(first + outputs), first)
    }

    /// Adds a pass to `pixels` of the part, whole vectors whose inputs lie in rows of `run`.
    pub fn multiply(
        &mut self,
        pass: &Pass<'_>,
        pixels: Range<usize>,
        input: Matrix<'_>,
        run: usize,
    ) {
        let (dense, (channels, first)) = (self.dense, self.channels(pass.group));
        let last = pass.taps.end == dense.weights.taps();
        let at_once = (BLOCK / pass.taps.len()).next_multiple_of(PANEL);
        for channels in pieces(channels, at_once) {
            let rows =
                channels.start - self.part.channels.start..channels.end - self.part.channels.start;
            let copies = K::BIAS_COPIES;
            let bias =
                Matrix::new(&dense.bias[channels.start * copies..], channels.len(), copies, copies);
            dense.isa.multiply(Product {
                input,
                run,
                offsets: pass.offsets,
                weights: dense.weights.block(
                    pass.group,
                    &(channels.start - first..channels.end - first),
                    &pass.taps,
                ),
                sums: self.part.output.block(rows.clone(), pixels.clone()),
                bias: (pass.taps.start == 0).then_some(bias),
                scale_shift: dense.scale_shift.as_chunks().0.get(channels).filter(|_| last),
                residual: self
                    .part
                    .residual
                    .filter(|_| last)
                    .map(|all| all.block(rows, pixels.clone())),
                activation: if last { self.layer.activation } else { Activation::None },
            });
        }
    }

    /// Adds a pass to `pixels` of the part, fewer than a vector, which are the first of `input`.
    pub fn multiply_tail(&mut self, pass: &Pass<'_>, pixels: Range<usize>, input: &[f32]) {
        let mut column = [0.0; MAX_DEPTH];
        for (slot, pixel) in pixels.enumerate() {
            let column = pass.offsets.collect(&input[slot..], &mut column);
            self.multiply_pixel(pass.group, pass.taps.start, column, [slot, pixel]);
        }
    }

    /// Adds `column`, the taps from `first_tap` on, to one pixel of the part. Its sums wait in `slot`
    /// of the tails.
    #[inline]
    pub fn multiply_pixel(
        &mut self,
        group: usize,
        first_tap: usize,
        column: &[f32],
        [slot, pixel]: [usize; 2],
    ) {
        let (Dense { isa, weights, .. }, layer) = (self.dense, self.layer);
        let (taps, (channels, first)) = (first_tap..first_tap + column.len(), self.channels(group));
        let weights = weights.block(group, &(channels.start - first..channels.end - first), &taps);
        let pitch = channels.len().next_multiple_of(DOT);
        let sums = &mut self.tails[slot * pitch..][..pitch];
        if first_tap == 0 {
            sums[..channels.len()].copy_from_slice(&layer.bias[channels.clone()]);
        }
        panels::dot(*isa, column, weights, sums);
        if taps.end < self.dense.weights.taps() {
            return;
        }
        let rows =
            channels.start - self.part.channels.start..channels.end - self.part.channels.start;
        let idle = Finish { scale_shift: None, residual: None, activation: Activation::None };
        if layer.scale_shift.is_some() || self.part.residual.is_some() {
            for ((row, channel), sum) in rows.clone().zip(channels).zip(sums.iter_mut()) {
                let residual = self.part.residual.map(|residual| residual.row(row));
                *sum = Finish { scale_shift: layer.scale_shift_of(channel), residual, ..idle }
                    .apply(pixel, *sum);
            }
        }
        if layer.activation != Activation::None {
            isa.finish(sums, Finish { activation: layer.activation, ..idle });
        }
        self.part.output.block(rows.clone(), pixel..pixel + 1).set_column(&sums[..rows.len()]);
    }
}
