//! Adding packed inputs to the outputs of a part, pass by pass: tiles for the whole vectors of pixels,
//! and a GEMV for each other pixel.

use core::ops::Range;

use super::element::{ConvKernel, Filters};
use super::panels::panels;
use super::partials::PartialRoom;
use super::picker::Picker;
use crate::cpu::blocking::gemm::indirect::BAND_CHANNELS;
use crate::cpu::blocking::gemm::{self as blocking, COLUMN_PANELS, MAX_KC};
use crate::driver::{Part, pieces, scratch};
use crate::kernel::api::gemm::{GEMV_PANELS, Gemm, GemmElement, Indirection, Partials, Source};
use crate::kernel::{Matrix, tiling};
use crate::layer::ConvLayer;

/// A part, with the scratch and the epilogue that its passes share.
pub(super) struct Passes<'a, T: GemmElement, K: ConvKernel<T>> {
    pub filters: &'a Filters<T, K>,
    pub layer: &'a ConvLayer<T>,
    pub part: Part<'a, T>,
    /// The part's channels that are worked on now.
    within: Range<usize>,
    /// The bias of every channel and the cells of a filter. A band has its own, and picks its weights.
    bias: &'a [T::Accumulator],
    taps: usize,
    picker: Option<Picker<'a, K::Cell>>,
    epilogue: T::Epilogue<'a>,
    /// The accumulators and the taps of one pixel.
    accumulators: &'a mut [T::Accumulator],
    column: &'a mut [K::Cell],
    partials: &'a mut [T::Partial],
    room: PartialRoom,
}

/// Some of the taps of one group's filters.
pub(super) struct Pass<'a, C> {
    pub group: usize,
    pub taps: Range<usize>,
    pub table: &'a Indirection<C>,
    /// The taps that read cells of their own. The others read much the same ones, shifted.
    pub distinct: usize,
    /// As in [`Partials`].
    pub two_passes: bool,
}

/// The inputs of some pixels.
pub(super) struct Inputs<'a, C> {
    /// The `inputs`, `row_pixels` and `source` of a [`Gemm`], for the pixels that tiles take.
    pub vectors: Matrix<'a, C>,
    pub row_pixels: usize,
    pub source: Source<'a, C>,
    /// Starts with the first taps of the remaining pixels, which GEMVs take.
    pub tail: &'a [C],
    /// The pixels of the block before these.
    pub earlier: usize,
}

impl<'a, C: Copy> Inputs<'a, C> {
    /// Consecutive pixels, of which tiles take the first `covered`, in vectors of `lanes`.
    #[inline]
    pub fn one_row(cells: &'a [C], covered: usize, lanes: usize, source: Source<'a, C>) -> Self {
        let (vectors, row_pixels) =
            (Matrix::new(cells, 1, cells.len(), 0), covered.next_multiple_of(lanes));
        Self { vectors, row_pixels, source, tail: &cells[covered..], earlier: 0 }
    }
}

impl<'a, T: GemmElement, K: ConvKernel<T>> Passes<'a, T, K> {
    /// The scratch for one pixel.
    pub const COLUMN_BYTES: usize =
        COLUMN_PANELS * K::MR * size_of::<T::Accumulator>() + MAX_KC * size_of::<K::Cell>();

    /// Takes the room and [`COLUMN_BYTES`](Self::COLUMN_BYTES) off the scratch.
    #[inline]
    pub fn new<'s: 'a>(
        filters: &'a Filters<T, K>,
        layer: &'a ConvLayer<T>,
        part: Part<'a, T>,
        room: PartialRoom,
        scratch: &mut &'s mut [u8],
    ) -> Self {
        let (prepared, channels) = (&filters.prepared, part.channels.clone());
        Self {
            filters,
            layer,
            within: channels.start..channels.start,
            bias: K::bias(layer, prepared),
            taps: filters.taps,
            picker: None,
            epilogue: K::epilogue(layer, prepared, channels, part.residual, part.bare),
            partials: scratch::all(scratch::take(scratch, room.bytes)),
            accumulators: scratch::take(scratch, COLUMN_PANELS * K::MR),
            column: scratch::take(scratch, MAX_KC),
            room,
            part,
        }
    }

    /// Leaves out the taps that a band does not keep.
    pub fn for_band(self, picker: Picker<'a, K::Cell>, bias: &'a [T::Accumulator]) -> Self {
        let taps = self.taps / (picker.kernel[0] * picker.kernel[1]) * picker.band.area();
        Self { bias, taps, picker: Some(picker), ..self }
    }

    /// Moves on to as many channels as have room for their partial sums, if any are left.
    #[inline]
    pub fn next_channels(&mut self) -> bool {
        self.within =
            self.within.end..self.part.channels.end.min(self.within.end + self.room.channels);
        !self.within.is_empty()
    }

    /// The groups that have channels to work on.
    #[inline]
    pub fn groups(&self) -> Range<usize> {
        let (outputs, channels) = (self.filters.outputs, &self.within);
        match self.layer.groups {
            1 => 0..1,
            _ => channels.start / outputs..channels.end.div_ceil(outputs),
        }
    }

    /// The channels of a group that are worked on now.
    #[inline]
    pub fn channels(&self, group: usize) -> Range<usize> {
        let (outputs, channels) = (self.filters.outputs, &self.within);
        channels.start.max(group * outputs)..channels.end.min((group + 1) * outputs)
    }

    /// The rows of the part that hold `channels`, and their panels among those that are worked on.
    #[inline]
    fn locate(&self, channels: &Range<usize>) -> [Range<usize>; 2] {
        let (row, panel) = (self.part.channels.start, self.within.start / K::MR);
        [
            channels.start - row..channels.end - row,
            channels.start / K::MR - panel..channels.end.div_ceil(K::MR) - panel,
        ]
    }

    /// Adds a pass to `pixels` of some of its group's `channels`.
    pub fn add(
        &mut self,
        pass: &Pass<'_, K::Cell>,
        channels: Range<usize>,
        pixels: Range<usize>,
        mut inputs: Inputs<'_, K::Cell>,
    ) {
        let (layer, filters, core) = (self.layer, self.filters, &{ self.part.core });
        let tiled = pixels.start..pixels.start + K::SHAPE.covered(pixels.len());
        let mc =
            blocking::mc(core, &K::SHAPE, pass.taps.len()).next_multiple_of(GEMV_PANELS * K::MR);
        let mut picker = self.picker.take();
        let mc = if picker.is_some() { BAND_CHANNELS } else { mc };
        for whole in pieces(channels.start / K::MR * K::MR..channels.end, mc) {
            let channels = channels.start.max(whole.start)..whole.end;
            let weights = match &mut picker {
                None => panels::<T, K>(&layer.weights, &channels, &pass.taps),
                Some(picker) => picker.panels::<T, K>(&layer.weights, &channels, &pass.taps),
            };
            if !tiled.is_empty() {
                let [rows, own] = self.locate(&channels);
                let places = inputs.earlier..inputs.earlier + tiled.len();
                let partials = self.room.block(self.partials, K::MR, own, places);
                let gemm = &mut Gemm {
                    inputs: inputs.vectors,
                    row_pixels: inputs.row_pixels,
                    source: core::mem::replace(&mut inputs.source, Source::Packed),
                    table: pass.table,
                    weights,
                    lane: channels.start % K::MR,
                    outputs: self.part.output.block(rows.clone(), tiled.clone()),
                    bias: (pass.taps.start == 0).then(|| &self.bias[channels.clone()]),
                    last: pass.taps.end == self.taps,
                    partials: partials.map(|sums| Partials { sums, two_passes: pass.two_passes }),
                    epilogue: T::epilogue_block(&self.epilogue, rows, tiled.clone()),
                    span: blocking::span(core, &K::SHAPE, pass.distinct),
                    core,
                };
                tiling::gemm::run(filters.isa, gemm);
            }
            for (index, pixel) in (tiled.end..pixels.end).enumerate() {
                let room = core::mem::take(&mut self.column);
                let column = pass.table.collect(&inputs.tail[index..], room);
                let place = inputs.earlier + tiled.len() + index;
                self.add_pixel(&pass.taps, channels.clone(), (weights, column), [pixel, place]);
                self.column = room;
            }
        }
        self.picker = picker;
    }

    /// The whole of a fully connected layer, whose image is the taps of its one pixel.
    #[inline]
    pub fn add_image(&mut self, packed: &mut [K::Cell]) {
        let (image, depth, taps) = (self.part.input, self.layer.weights.taps(), self.filters.taps);
        let kc = T::FIXED_KC.unwrap_or(taps);
        for group in self.groups() {
            let column = K::pack_pixel(self.layer, &image[group * depth..][..depth], packed);
            // Several passes go over a few panels at a time, so that each follows the one before in memory.
            let channels = self.channels(group);
            let at_once = if taps > kc { GEMV_PANELS * K::MR } else { channels.len() };
            for channels in pieces(channels, at_once) {
                for pass in pieces(0..taps, kc) {
                    let weights = panels::<T, K>(&self.layer.weights, &channels, &pass);
                    self.add_pixel(
                        &pass,
                        channels.clone(),
                        (weights, &column[pass.clone()]),
                        [0, 0],
                    );
                }
            }
        }
    }

    /// Adds `column`, the inputs of `taps`, to one pixel of the part, which has a `place` in its block.
    /// `all_weights` has the panels of `channels`.
    fn add_pixel(
        &mut self,
        taps: &Range<usize>,
        channels: Range<usize>,
        (all_weights, column): (Matrix<'_, K::Cell>, &[K::Cell]),
        [pixel, place]: [usize; 2],
    ) {
        let (isa, first_panel) = (self.filters.isa, channels.start / K::MR);
        let (first, last) = (taps.start == 0, taps.end == self.taps);
        // Whole panels are computed, and the lanes of other groups dropped.
        for whole in pieces(channels.start / K::MR * K::MR..channels.end, COLUMN_PANELS * K::MR) {
            let channels = channels.start.max(whole.start)..whole.end;
            let ([rows, own_panels], own) =
                (self.locate(&channels), channels.start - whole.start..whole.len());
            let mut output = self.part.output.block(rows.clone(), pixel..pixel + 1);
            let accumulators =
                &mut self.accumulators[..whole.len().next_multiple_of(GEMV_PANELS * K::MR)];
            if first {
                accumulators[own.clone()].copy_from_slice(&self.bias[channels]);
            } else {
                T::resume(&mut accumulators[own.clone()], &output);
            }
            let panels = whole.start / K::MR - first_panel..whole.end.div_ceil(K::MR) - first_panel;
            let weights = all_weights.block(panels, 0..all_weights.columns());
            let gemvs = pieces(0..weights.rows(), GEMV_PANELS)
                .zip(accumulators.chunks_mut(GEMV_PANELS * K::MR));
            for (panels, accumulators) in gemvs {
                isa.gemv(
                    &self.part.core,
                    column,
                    weights.block(panels, 0..weights.columns()),
                    accumulators,
                );
            }
            if T::HAS_WEIGHT_ZEROS && !T::weight_zeros(&self.epilogue).is_empty() {
                let zeros = &T::weight_zeros(&self.epilogue)[rows.clone()];
                tiling::weight_zeros::correct_pixel(&mut accumulators[own.clone()], zeros, column);
            }
            let partials = self.room.block(self.partials, K::MR, own_panels, place..place + 1);
            if let Some(partials) = partials {
                isa.join(accumulators, partials, first);
            }
            if last {
                let epilogue = T::epilogue_block(&self.epilogue, rows, pixel..pixel + 1);
                isa.store_pixel(&epilogue, accumulators, own, output);
            } else {
                T::suspend(&accumulators[own], &mut output);
            }
        }
    }
}
