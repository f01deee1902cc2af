//! Adding staged inputs to the sums of a part, which wait in its output between passes.

use core::ops::Range;

use super::panels;
use crate::activation::Activation;
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{DOT, DenseKernels, MAX_DEPTH, Offsets, Product, Source};
use crate::kernel::contract::epilogue::{Epilogue, Step};
use crate::layer::ConvLayer;
use crate::weights::PANEL;

/// The most channels of one pixel that are summed before they are stored.
const COLUMN: usize = 8 * DOT;

/// The floats of scratch for the taps and the sums of one pixel past the last whole vector.
pub(super) const PIXEL_LEN: usize = MAX_DEPTH + COLUMN;

pub(super) struct Sums<'a, 'p, K> {
    pub isa: K,
    pub layer: &'a ConvLayer,
    pub part: Part<'p>,
    /// The output channels of each group.
    pub outputs: usize,
    pub epilogue: Epilogue<'a>,
    /// [`PIXEL_LEN`] floats.
    pub pixel: &'a mut [f32],
}

/// Some of the taps of one group's filters.
pub(super) struct Pass<'a> {
    pub group: usize,
    pub taps: Range<usize>,
    pub offsets: &'a Offsets,
}

/// The staged inputs of some pixels.
pub(super) struct Staged<'a> {
    /// Those of the whole vectors, in rows of `run` pixels.
    pub vectors: Matrix<'a>,
    pub run: usize,
    /// Starts with those of the other pixels.
    pub tail: &'a [f32],
    pub source: Source<'a>,
}

impl<K: DenseKernels> Sums<'_, '_, K> {
    /// The groups that the part has channels of.
    pub fn groups(&self) -> Range<usize> {
        let (outputs, channels) = (self.outputs, &self.part.channels);
        if self.layer.groups == 1 { 0..1 } else { channels.start / outputs..channels.end / outputs }
    }

    /// The part's channels of a group.
    pub fn channels(&self, group: usize) -> Range<usize> {
        let (outputs, channels) = (self.outputs, &self.part.channels);
        channels.start.max(group * outputs)..channels.end.min((group + 1) * outputs)
    }

    /// The rows of the part that hold `channels`.
    fn rows(&self, channels: &Range<usize>) -> Range<usize> {
        channels.start - self.part.channels.start..channels.end - self.part.channels.start
    }

    /// Adds a pass to `pixels` of some of its group's `channels`.
    pub fn add(
        &mut self,
        pass: &Pass<'_>,
        channels: Range<usize>,
        pixels: Range<usize>,
        mut staged: Staged<'_>,
    ) {
        let vectors = pixels.start..pixels.end - pixels.len() % K::LANES;
        // Every span, and the tail, finds these channels' weights in L2.
        let at_once = (self.part.core.l2 / 16 / pass.taps.len()).next_multiple_of(DOT);
        for channels in pieces(channels, at_once) {
            if !vectors.is_empty() {
                self.add_vectors(pass, channels.clone(), vectors.clone(), &mut staged);
            }
            for (index, pixel) in (vectors.end..pixels.end).enumerate() {
                let all = core::mem::take(&mut self.pixel);
                let (column, sums) = all.split_at_mut(MAX_DEPTH);
                let column = pass.offsets.collect(&staged.tail[index..], column);
                self.add_pixel(&pass.taps, channels.clone(), column, pixel, sums);
                self.pixel = all;
            }
        }
    }

    /// The whole of a fully connected layer, whose image is the taps of its one pixel.
    pub fn add_image(&mut self) {
        let (image, taps) = (self.part.input, self.layer.weights.taps());
        let sums = core::mem::take(&mut self.pixel);
        for group in self.groups() {
            let column = &image[group * taps..][..taps];
            self.add_pixel(&(0..taps), self.channels(group), column, 0, sums);
        }
    }

    #[inline]
    fn add_vectors(
        &mut self,
        pass: &Pass<'_>,
        channels: Range<usize>,
        pixels: Range<usize>,
        staged: &mut Staged<'_>,
    ) {
        let (layer, rows) = (self.layer, self.rows(&channels));
        // The products that finish the last channel each fetch their pixels' share.
        let finishes = rows.end == self.part.output.rows() && pass.taps.end == layer.weights.taps();
        let later = self.part.later.filter(|_| finishes).and_then(|later| {
            let share = |pixel: usize| pixel * later.rows() / self.part.output.columns();
            let rows = share(pixels.start)..share(pixels.end);
            (!rows.is_empty()).then(|| later.block(rows, 0..later.columns()))
        });
        let source = match (core::mem::replace(&mut staged.source, Source::Scratch), later) {
            (Source::Scratch, Some(later)) => Source::ScratchBefore(later),
            (Source::Planes, Some(later)) => Source::PlanesBefore(later),
            (source, _) => source,
        };
        self.isa.multiply(Product {
            input: staged.vectors,
            run: staged.run,
            offsets: pass.offsets,
            weights: panels::block(&layer.weights, &channels, &pass.taps),
            lane: channels.start % PANEL,
            sums: self.part.output.block(rows.clone(), pixels.clone()),
            bias: (pass.taps.start == 0).then(|| &layer.bias[channels]),
            epilogue: match pass.taps.end == layer.weights.taps() {
                true => self.epilogue.block(rows, pixels),
                false => Epilogue::only(Activation::None),
            },
            core: &self.part.core,
            source,
        });
    }

    /// Adds `column`, the inputs of `taps`, to one pixel. `spare` has room for [`COLUMN`] sums.
    #[inline(always)]
    fn add_pixel(
        &mut self,
        taps: &Range<usize>,
        channels: Range<usize>,
        column: &[f32],
        pixel: usize,
        spare: &mut [f32],
    ) {
        let core = self.part.core;
        let (layer, last) = (self.layer, taps.end == self.layer.weights.taps());
        // Whole panels are summed, and the lanes of other groups dropped.
        for panels in pieces(channels.start / PANEL * PANEL..channels.end, COLUMN) {
            let channels = channels.start.max(panels.start)..panels.end;
            let (rows, own) = (self.rows(&channels), channels.start - panels.start..panels.len());
            let mut output = self.part.output.block(rows.clone(), pixel..pixel + 1);
            let sums = &mut spare[..panels.len().next_multiple_of(DOT)];
            match taps.start {
                0 => sums[own.clone()].copy_from_slice(&layer.bias[channels]),
                _ => output.get_column(&mut sums[own.clone()]),
            }
            panels::dot(
                self.isa,
                &core,
                column,
                panels::block(&layer.weights, &panels, taps),
                sums,
            );
            if last {
                if self.epilogue.has(Step::Scale) || self.epilogue.has(Step::Residual) {
                    for (row, sum) in rows.clone().zip(&mut sums[own.clone()]) {
                        *sum = self.epilogue.adjust_at([row, pixel], *sum);
                    }
                }
                if self.epilogue.activation() != Activation::None {
                    self.isa.finish(sums, &Epilogue::only(self.epilogue.activation()));
                }
                self.epilogue.second_pass_down(self.isa, rows, &mut sums[own.clone()]);
            }
            output.set_column(&sums[own]);
        }
    }
}
