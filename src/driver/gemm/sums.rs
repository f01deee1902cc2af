//! Adding staged inputs to the sums of a part. Between passes those of f32 wait in its output, and
//! those of narrower types in the scratch.

use core::ops::Range;

use super::feed::{COLUMN, Feed, pass_share};
use super::panels;
use crate::driver::cuts::pieces;
use crate::driver::{Part, scratch};
use crate::kernel::api::gemm::{DOT, MAX_DEPTH, Offsets, Product, Source, Summand, Waiting};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::weights::PANEL;

/// The bytes of scratch for the sums and the taps of one pixel past the last whole vector.
pub(super) const PIXEL_BYTES: usize = 4 * (COLUMN + MAX_DEPTH);

/// The totals that may wait at once: 512 KiB.
const MOST_TOTALS: usize = 1 << 17;

/// The room for waiting totals, as `[panel][pixel][PANEL]`. Without pixels there is none.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// The most output channels that are worked on at once.
    pub channels: usize,
    pixels: usize,
}

impl Room {
    /// For blocks of `pixels`, if they take `several` passes.
    #[inline]
    pub fn new<T: Summand>(layer: &ConvLayer<T>, pixels: usize, several: bool) -> Self {
        if !(T::NARROW && several) {
            return Self { channels: layer.out_channels, pixels: 0 };
        }
        // Short runs come back to their totals often, and floats are cheap to stage again.
        let most = if T::RUN.is_some() { MOST_TOTALS / 8 * 3 } else { MOST_TOTALS };
        let channels = (most / pixels / PANEL).max(1) * PANEL;
        Self { channels: channels.min(layer.out_channels), pixels }
    }

    pub fn waits(&self) -> bool {
        self.pixels > 0
    }

    /// A part may start within a panel.
    #[inline]
    pub fn bytes<T: Summand>(&self) -> usize {
        let panels = self.channels.div_ceil(PANEL) + 1;
        scratch::bytes::<T::Total>((panels * self.pixels).saturating_mul(PANEL))
            .next_multiple_of(64)
    }
}

pub(super) struct Sums<'a, T: Summand, K: Feed<T>> {
    pub isa: K,
    pub layer: &'a ConvLayer<T>,
    pub part: Part<'a, T>,
    /// The part's channels that are worked on now.
    pub within: Range<usize>,
    /// The output channels of each group, and the cells of a filter.
    outputs: usize,
    pub taps: usize,
    steps: T::Steps<'a>,
    /// For one pixel.
    pixel_sums: &'a mut [T::Bias],
    pixel_taps: &'a mut [K::Cell],
    totals: &'a mut [T::Total],
    room: Room,
}

/// Some of the taps of one group's filters.
pub(super) struct Pass<'a, C> {
    pub group: usize,
    pub taps: Range<usize>,
    pub offsets: &'a Offsets<C>,
}

/// The staged inputs of some pixels.
pub(super) struct Staged<'a, T, C> {
    /// Those of the whole vectors, in rows of `run` pixels.
    pub vectors: Matrix<'a, C>,
    pub run: usize,
    /// Starts with those of the other pixels.
    pub tail: &'a [C],
    pub source: Source<'a, T, C>,
    /// The pixels of the block before these.
    pub earlier: usize,
}

impl<'a, T, C: Copy> Staged<'a, T, C> {
    /// A block of one row, whose first `covered` pixels go in vectors of `lanes`.
    #[inline]
    pub fn row(cells: &'a [C], covered: usize, lanes: usize, source: Source<'a, T, C>) -> Self {
        let (vectors, run) =
            (Matrix::new(cells, 1, cells.len(), 0), covered.next_multiple_of(lanes));
        Self { vectors, run, tail: &cells[covered..], source, earlier: 0 }
    }
}

impl<'a, T: Summand, K: Feed<T>> Sums<'a, T, K> {
    /// Takes [`PIXEL_BYTES`] and the room off the scratch.
    #[inline(always)]
    pub fn new<'s: 'a>(
        isa: K,
        (layer, [outputs, taps]): (&'a ConvLayer<T>, [usize; 2]),
        part: Part<'a, T>,
        room: Room,
        scratch: &mut &'s mut [u8],
    ) -> Self {
        let mut pixel = scratch::take(scratch, PIXEL_BYTES);
        Self {
            isa,
            layer,
            within: part.channels.clone(),
            outputs,
            taps,
            steps: K::steps(layer, part.channels.clone(), part.residual, part.bare),
            pixel_sums: scratch::take(&mut pixel, COLUMN),
            pixel_taps: scratch::take(&mut pixel, MAX_DEPTH),
            totals: if T::NARROW {
                scratch::all(scratch::take(scratch, room.bytes::<T>()))
            } else {
                &mut []
            },
            room,
            part,
        }
    }

    /// Calls `work` for as many channels at a time as there is room for.
    #[inline(always)]
    pub fn for_each_share(mut self, mut work: impl FnMut(&mut Self)) {
        if !T::NARROW {
            return work(&mut self);
        }
        for channels in pieces(self.part.channels.clone(), self.room.channels) {
            self.within = channels;
            work(&mut self);
        }
    }

    /// The groups that have channels to work on.
    pub fn groups(&self) -> Range<usize> {
        let (outputs, channels) = (self.outputs, &self.within);
        if self.layer.groups == 1 {
            0..1
        } else {
            channels.start / outputs..channels.end.div_ceil(outputs)
        }
    }

    /// Those channels of a group.
    pub fn channels(&self, group: usize) -> Range<usize> {
        let (outputs, channels) = (self.outputs, &self.within);
        channels.start.max(group * outputs)..channels.end.min((group + 1) * outputs)
    }

    /// The rows of the part that hold `channels`.
    fn rows(&self, channels: &Range<usize>) -> Range<usize> {
        channels.start - self.part.channels.start..channels.end - self.part.channels.start
    }

    /// The taps of the first pass, where the arithmetic fixes them.
    fn first_run(&self) -> usize {
        let area = self.layer.window.kernel[0] * self.layer.window.kernel[1];
        pass_share::<T>(self.layer.depth(), area, MAX_DEPTH) * pass_share::<T>(area, 1, MAX_DEPTH)
    }

    /// Adds a pass to `pixels` of some of its group's `channels`.
    pub fn add(
        &mut self,
        pass: &Pass<'_, K::Cell>,
        channels: Range<usize>,
        pixels: Range<usize>,
        mut staged: Staged<'_, T, K::Cell>,
    ) {
        let vectors = pixels.start..pixels.start + K::covered(pixels.len());
        // Every span, and the tail, finds these channels' weights in L2.
        let weights = self.part.core.l2 / 4 / size_of::<K::Cell>();
        let at_once = (weights / pass.taps.len()).next_multiple_of(DOT);
        for panels in pieces(channels.start / PANEL * PANEL..channels.end, at_once) {
            let channels = channels.start.max(panels.start)..panels.end;
            if !vectors.is_empty() {
                self.add_vectors(pass, channels.clone(), vectors.clone(), &mut staged);
            }
            for (index, pixel) in (vectors.end..pixels.end).enumerate() {
                let all = core::mem::take(&mut self.pixel_taps);
                let column = pass.offsets.collect(&staged.tail[index..], all);
                let place = staged.earlier + vectors.len() + index;
                self.add_pixel(&pass.taps, channels.clone(), column, [pixel, place]);
                self.pixel_taps = all;
            }
        }
    }

    /// The whole of a fully connected layer, whose image is the taps of its one pixel.
    #[inline]
    pub fn add_image(&mut self, staged: &mut [K::Cell]) {
        let (image, depth) = (self.part.input, self.layer.weights.taps());
        for group in self.groups() {
            let column = K::column(self.layer, &image[group * depth..][..depth], staged);
            if T::RUN.is_none_or(|run| self.taps <= run) {
                self.add_pixel(&(0..self.taps), self.channels(group), column, [0, 0]);
                continue;
            }
            // Each run follows the one before in memory.
            for channels in pieces(self.channels(group), DOT) {
                for run in pieces(0..self.taps, pass_share::<T>(self.taps, 1, MAX_DEPTH)) {
                    self.add_pixel(&run, channels.clone(), &column[run.clone()], [0, 0]);
                }
            }
        }
    }

    #[inline]
    fn add_vectors(
        &mut self,
        pass: &Pass<'_, K::Cell>,
        channels: Range<usize>,
        pixels: Range<usize>,
        staged: &mut Staged<'_, T, K::Cell>,
    ) {
        let (layer, rows, last) = (self.layer, self.rows(&channels), pass.taps.end == self.taps);
        let places = staged.earlier..staged.earlier + pixels.len();
        let twice = T::RUN.is_some() && self.taps <= 2 * self.first_run();
        let waiting = (T::NARROW && pass.taps.len() < self.taps).then(|| Waiting {
            totals: totals(self.totals, self.room, &self.within, &channels, places),
            last,
            twice,
        });
        // The products that finish the last channel each fetch their pixels' share.
        let finishes = last && rows.end == self.part.output.rows();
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
            bias: (pass.taps.start == 0).then(|| &K::starts(layer)[channels]),
            waiting,
            epilogue: K::block(&self.steps, rows, pixels, last),
            core: &self.part.core,
            source,
        });
    }

    /// Adds `column`, the inputs of `taps`, to one pixel of the part, which has a `place` in its block.
    #[inline(always)]
    fn add_pixel(
        &mut self,
        taps: &Range<usize>,
        channels: Range<usize>,
        column: &[K::Cell],
        [pixel, place]: [usize; 2],
    ) {
        let (layer, core) = (self.layer, self.part.core);
        let (first, last) = (taps.start == 0, taps.end == self.taps);
        // Whole panels are summed, and the lanes of other groups dropped.
        for panels in pieces(channels.start / PANEL * PANEL..channels.end, COLUMN) {
            let channels = channels.start.max(panels.start)..panels.end;
            let (rows, own) = (self.rows(&channels), channels.start - panels.start..panels.len());
            let mut output = self.part.output.block(rows.clone(), pixel..pixel + 1);
            let sums = &mut self.pixel_sums[..panels.len().next_multiple_of(DOT)];
            match (first, T::NARROW) {
                (true, _) => sums[own.clone()].copy_from_slice(&K::starts(layer)[channels.clone()]),
                (_, true) => sums.fill(Default::default()),
                _ => output.get_column(bytemuck::cast_slice_mut(&mut sums[own.clone()])),
            }
            let weights = panels::block(&layer.weights, &panels, taps);
            panels::dot(self.isa, &core, column, weights, sums);
            if T::NARROW && !(first && last) {
                let totals =
                    totals(self.totals, self.room, &self.within, &channels, place..place + 1);
                self.isa.join(sums, totals, first);
            }
            if last {
                self.isa.finish_pixel(&self.steps, (rows, pixel), (sums, own), output);
            } else if !T::NARROW {
                output.set_column(bytemuck::cast_slice(&sums[own]));
            }
        }
    }
}

/// The totals of the panels of `channels`, which are among those `within`, at some places of a block.
#[inline]
fn totals<'a, V: Copy>(
    all: &'a mut [V],
    room: Room,
    within: &Range<usize>,
    channels: &Range<usize>,
    places: Range<usize>,
) -> MatrixMut<'a, V> {
    let (first, pitch) = (channels.start / PANEL, room.pixels * PANEL);
    let all = &mut all[(first - within.start / PANEL) * pitch + places.start * PANEL..];
    assert!(places.end <= room.pixels);
    MatrixMut::new(all, channels.end.div_ceil(PANEL) - first, places.len() * PANEL, pitch)
}
