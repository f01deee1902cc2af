//! Multiplying a staged block into a part's output.

use core::ops::Range;

use super::{BLOCK, Dense, panels};
use crate::activation::Activation;
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::geometry::Geometry;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{DOT, DenseKernels, MAX_DEPTH, Offsets, Product};
use crate::kernel::contract::epilogue::{Epilogue, Step};
use crate::layer::ConvLayer;

/// A part on its way to the output.
pub(super) struct Block<'a, 'p, K> {
    pub dense: &'a Dense<K>,
    pub layer: &'a ConvLayer,
    pub geometry: &'a Geometry,
    pub part: Part<'p>,
    pub epilogue: Epilogue<'a>,
    /// The sums of each pixel past the last whole vector, channel by channel.
    pub tails: &'a mut [f32],
}

/// Some of the taps of one group's filters.
pub(super) struct Pass<'a> {
    pub group: usize,
    pub taps: Range<usize>,
    pub offsets: &'a Offsets,
}

impl<'a, K: DenseKernels> Block<'a, '_, K> {
    /// The groups that the part has channels of.
    pub fn groups(&self) -> Range<usize> {
        let (outputs, channels) = (self.dense.outputs, &self.part.channels);
        if self.layer.groups == 1 { 0..1 } else { channels.start / outputs..channels.end / outputs }
    }

    /// The part's channels of a group.
    fn channels(&self, group: usize) -> Range<usize> {
        let (outputs, channels) = (self.dense.outputs, &self.part.channels);
        channels.start.max(group * outputs)..channels.end.min((group + 1) * outputs)
    }

    /// Adds a pass to `pixels` of the part. The inputs of its whole vectors lie in rows of `run`,
    /// and those of the other pixels at the start of `tail`.
    pub fn multiply(
        &mut self,
        pass: &Pass<'_>,
        pixels: Range<usize>,
        (input, run): (Matrix<'_>, usize),
        tail: &[f32],
    ) {
        let vectors = pixels.start..pixels.end - pixels.len() % K::LANES;
        // The tail finds these channels' weights still in L2.
        let at_once = (BLOCK / pass.taps.len()).next_multiple_of(DOT);
        for channels in pieces(self.channels(pass.group), at_once) {
            if !vectors.is_empty() {
                self.multiply_vectors(pass, channels.clone(), vectors.clone(), input, run);
            }
            for (slot, pixel) in (vectors.end..pixels.end).enumerate() {
                let mut column = [0.0; MAX_DEPTH];
                let column = pass.offsets.collect(&tail[slot..], &mut column);
                self.multiply_pixel(
                    pass.group,
                    &pass.taps,
                    channels.clone(),
                    column,
                    [slot, pixel],
                );
            }
        }
    }

    /// The whole of a fully connected layer, whose image is the taps of its one pixel.
    pub fn multiply_image(&mut self) {
        let (image, weights) = (self.part.input, &self.dense.weights);
        for group in self.groups() {
            for taps in pieces(0..weights.taps(), weights.depth()) {
                let column = &image[group * weights.taps()..][taps.clone()];
                self.multiply_pixel(group, &taps, self.channels(group), column, [0, 0]);
            }
        }
    }

    /// The rows of the part that hold `channels`, and their weights.
    #[inline]
    fn locate(
        &self,
        group: usize,
        taps: &Range<usize>,
        channels: &Range<usize>,
    ) -> (Range<usize>, Matrix<'a>) {
        let from = |first: usize| channels.start - first..channels.end - first;
        let weights = self.dense.weights.block(group, &from(group * self.dense.outputs), taps);
        (from(self.part.channels.start), weights)
    }

    #[inline]
    fn multiply_vectors(
        &mut self,
        pass: &Pass<'_>,
        channels: Range<usize>,
        pixels: Range<usize>,
        input: Matrix<'_>,
        run: usize,
    ) {
        let (dense, copies) = (self.dense, K::BIAS_COPIES);
        let (rows, weights) = self.locate(pass.group, &pass.taps, &channels);
        let last = pass.taps.end == dense.weights.taps();
        let bias =
            Matrix::new(&dense.bias[channels.start * copies..], channels.len(), copies, copies);
        dense.isa.multiply(Product {
            input,
            run,
            offsets: pass.offsets,
            weights,
            sums: self.part.output.block(rows.clone(), pixels.clone()),
            bias: (pass.taps.start == 0).then_some(bias),
            epilogue: match last {
                true => self.epilogue.block(rows.clone(), pixels.clone()),
                false => Epilogue::only(Activation::None),
            },
        });
        if last {
            self.epilogue.second_pass_over(dense.isa, &mut self.part.output, rows, pixels);
        }
    }

    /// Adds `column`, the inputs of `taps`, to one pixel. Its sums wait in `slot` of the tails.
    #[inline(always)]
    fn multiply_pixel(
        &mut self,
        group: usize,
        taps: &Range<usize>,
        channels: Range<usize>,
        column: &[f32],
        [slot, pixel]: [usize; 2],
    ) {
        let (dense, layer) = (self.dense, self.layer);
        let (rows, weights) = self.locate(group, taps, &channels);
        let first = slot * dense.tail_len() + channels.start - self.channels(group).start;
        let sums = &mut self.tails[first..][..channels.len().next_multiple_of(DOT)];
        if taps.start == 0 {
            sums[..channels.len()].copy_from_slice(&layer.bias[channels.clone()]);
        }
        panels::dot(dense.isa, column, weights, sums);
        if taps.end < dense.weights.taps() {
            return;
        }
        if self.epilogue.has(Step::Scale) || self.epilogue.has(Step::Residual) {
            for (row, sum) in rows.clone().zip(sums.iter_mut()) {
                *sum = self.epilogue.adjust_at([row, pixel], *sum);
            }
        }
        if layer.activation != Activation::None {
            dense.isa.finish(sums, &Epilogue::only(layer.activation));
        }
        self.part.output.block(rows.clone(), pixel..pixel + 1).set_column(&sums[..rows.len()]);
        self.epilogue.second_pass_over(dense.isa, &mut self.part.output, rows, pixel..pixel + 1);
    }
}
