//! int8 with any kernel, stride, dilation and padding.
//!
//! A block of input is packed as signed bytes, with the zero point for padding, and neighbouring rows
//! share their padding. Tiles of 32 outputs then cross a plane as if it were one long row, so a plane
//! of 7x7 is two tiles. An indirection table sends each store of eight outputs to its place. Where
//! stores would straddle rows, the outputs go through a buffer instead.

mod layout;
mod terms;

use alloc::boxed::Box;
use core::ops::Range;

use self::layout::Layout;
use crate::cpu::Core;
use crate::cpu::blocking::depthwise::{TILE_ROWS, int8_aligned_column};
use crate::driver::chain::Reach;
use crate::driver::{Built, Driver, Grain, Part, pieces, scratch};
use crate::kernel::api::depthwise::Indirection;
use crate::kernel::api::depthwise::int8::{
    Filters, Int8DepthwiseKernels, PackedPlanes, Packing, RowCopy, STORE, STRIP,
};
use crate::layer::{ConvLayer, Geometry};

struct Int8Depthwise<K: Int8DepthwiseKernels> {
    isa: K,
    filters: Filters<K::Packing>,
    /// The [`terms`] that take the place of `filters` in the channels that have a zero point.
    split: Option<Filters<K::Packing>>,
}

pub(crate) fn driver<K: Int8DepthwiseKernels>(
    isa: K,
    layer: &ConvLayer<u8>,
) -> Built<ConvLayer<u8>, u8> {
    let pack = |weights, used: &dyn Fn(usize) -> bool| {
        Filters::new(layer, weights, K::COMPLEMENTS_INPUT, &|channel| K::FUSES && used(channel))
    };
    let has_zero = |channel| layer.quant.weight_zero(channel) != 0;
    let (mut filters, mut split) = (pack(&layer.weights, &|channel| !has_zero(channel))?, None);
    if !layer.quant.weight_zeros.is_empty() {
        let terms = terms::split(layer)?;
        let (_, steps) = K::Packing::choose(&layer.window, &terms);
        // Kernels of different strides cannot share a packed block.
        if steps.stride() == filters.steps().stride() {
            split = Some(pack(&terms, &has_zero)?);
        } else {
            filters = pack(&terms, &|_| true)?;
        }
    }
    Ok(Box::new(Int8Depthwise { isa, filters, split }))
}

impl<K: Int8DepthwiseKernels> Int8Depthwise<K> {
    /// The entries of the indirection table of `split`.
    fn split_taps(&self) -> usize {
        self.split.as_ref().map_or(0, |split| split.steps().offset_count() + 1)
    }
}

/// What the blocks of a part share.
struct Job<'a, K: Int8DepthwiseKernels> {
    driver: &'a Int8Depthwise<K>,
    layer: &'a ConvLayer<u8>,
    geometry: &'a Geometry,
    layout: &'a Layout,
    taps: Indirection<'a>,
    split: Option<(&'a Filters<K::Packing>, Indirection<'a>)>,
    stores: Indirection<'a>,
    packed: &'a mut [u8],
    buffer: &'a mut [u8],
    /// The outputs from one channel to the next.
    out_pitch: usize,
    core: Core,
}

impl<K: Int8DepthwiseKernels> Job<'_, K> {
    /// Packs the block of some `inputs` that lies under some output rows and columns. `input` starts with the
    /// first of them.
    fn pack(&mut self, input: &[u8], inputs: &Range<usize>, [rows, columns]: [&Range<usize>; 2]) {
        let (Layout { block, step, .. }, quant) = (self.layout, &self.layer.quant);
        let (plane, fill) = (self.geometry.in_plane(), quant.input.zero as u8);
        if block.columns < self.geometry.x.output {
            self.packed.fill(fill);
        }
        let corner = [rows.start, columns.start];
        block.for_each_phase(self.geometry, corner, [rows.len(), *step], |at, patch| {
            let (to, [top, left]) = (&mut self.packed[at..], patch.first);
            if block.rows < self.geometry.y.output {
                // The block before may have had input where this one has rows of padding.
                to[..top * block.pitch].fill(fill);
                to[(top + patch.size[0]) * block.pitch..block.size[0] * block.pitch].fill(fill);
            }
            self.driver.isa.copy_rows(RowCopy {
                from: &input[patch.offset..],
                from_pitches: [plane, patch.pitch, *step],
                to: &mut to[top * block.pitch + left..],
                to_pitches: [block.len(), block.pitch],
                size: [inputs.len(), patch.size[0], patch.size[1]],
                flip: quant.input.flip,
                fill,
            });
        });
    }

    /// Computes some channels from a packed block that starts with input channel `first_input`.
    /// `output` starts at the block's first output, and whatever follows the block in it may be
    /// overwritten.
    fn compute(
        &mut self,
        (channels, first_input): (Range<usize>, usize),
        [rows, columns]: [usize; 2],
        output: &mut [u8],
        prefetch: &[u8],
    ) {
        let Layout { ref block, stores_in_place, row_pitch, .. } = *self.layout;
        let (Int8Depthwise { isa, filters, .. }, pitch) = (self.driver, self.out_pitch);
        let stores = self.stores.first(self.layout.store_count([rows, columns]));
        let (span, multiplier) = (stores.max_offset() + STORE, self.layer.group_outputs());
        let convolve_with =
            |(filters, taps), channels: Range<usize>, output: &mut [u8], out_pitch| {
                let planes = PackedPlanes {
                    input: &self.packed
                        [(channels.start / multiplier - first_input) * block.len()..],
                    in_pitch: block.len(),
                    multiplier,
                    channels,
                    taps,
                    stores,
                    output,
                    out_pitch,
                    prefetch,
                    core: self.core,
                };
                isa.convolve(filters, planes);
            };
        let convolve = |channels: Range<usize>, output: &mut [u8], out_pitch: usize| {
            let (plain, mut done) = ((filters, self.taps), channels.start);
            let Some(split) = self.split else {
                return convolve_with(plain, channels, output, out_pitch);
            };
            while done < channels.end {
                let (run, has_zero) =
                    terms::first_run(&self.layer.quant.weight_zeros, done..channels.end);
                let output = &mut output[(done - channels.start) * out_pitch..];
                done = run.end;
                convolve_with(if has_zero { split } else { plain }, run, output, out_pitch);
            }
        };
        // The last stores of a block pass its end, so the last planes of `output` need the buffer too.
        let room =
            if stores_in_place { (output.len() + pitch).saturating_sub(span) / pitch } else { 0 };
        let in_place = room.min(channels.len());
        if in_place > 0 {
            convolve(channels.start..channels.start + in_place, output, pitch);
        }
        if in_place == channels.len() {
            return;
        }
        convolve(channels.start + in_place..channels.end, self.buffer, span);
        let width = self.geometry.x.output;
        let copy = RowCopy {
            from: self.buffer,
            from_pitches: [span, if stores_in_place { columns } else { row_pitch }, 1],
            to: &mut output[in_place * pitch..],
            to_pitches: [pitch, width],
            size: [channels.len() - in_place, rows, columns],
            flip: 0,
            fill: 0,
        };
        // A strip that is wider than a piece of a row would overwrite finished outputs of the next row.
        if columns < STRIP && columns < width { copy.copy_exactly(0) } else { isa.copy_rows(copy) }
    }
}

impl<K: Int8DepthwiseKernels> Driver<ConvLayer<u8>, u8> for Int8Depthwise<K> {
    fn name(&self, _: &ConvLayer<u8>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, self.filters.packing().kernel_name()]
    }

    fn reach(&self, layer: &ConvLayer<u8>) -> Reach {
        super::reach(layer)
    }

    fn grain(&self, _: &ConvLayer<u8>, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: TILE_ROWS, rows_first: false }
    }

    fn scratch(&self, layer: &ConvLayer<u8>, geometry: &Geometry, _: &[Core]) -> usize {
        let steps = self.filters.steps();
        let lens = Layout::new(geometry, steps).scratch(steps, layer.group_outputs());
        // One more strip allows for aligning the packed input.
        let tables = scratch::bytes::<u32>(lens.taps + lens.stores + self.split_taps())
            .saturating_add(STRIP);
        lens.packed.saturating_add(lens.buffered).saturating_add(tables)
    }

    fn run(
        &self,
        layer: &ConvLayer<u8>,
        geometry: &Geometry,
        mut part: Part<'_, u8>,
        mut scratch: &mut [u8],
    ) {
        let (steps, multiplier) = (self.filters.steps(), layer.group_outputs());
        let layout = &Layout::new(geometry, steps);
        let (Geometry { y, x, .. }, block) = (geometry, &layout.block);
        let lens = layout.scratch(steps, multiplier);
        let tables = scratch::take::<u32>(&mut scratch, lens.taps + lens.stores);
        let (taps, stores) = tables.split_at_mut(lens.taps);
        let taps = Indirection::new(taps, steps.offsets(|tap| block.offset(tap)));
        let split = self.split.as_ref().map(|split| {
            let table = scratch::take(&mut scratch, self.split_taps());
            (split, Indirection::new(table, split.steps().offsets(|tap| block.offset(tap))))
        });
        let aligned = int8_aligned_column(&part.core, x.before) % STRIP;
        let skip = (scratch.as_ptr().addr() + aligned).wrapping_neg() % STRIP;
        let (packed, buffer) = scratch[skip..].split_at_mut(lens.packed);
        let inputs = part.channels.start / multiplier..part.channels.end.div_ceil(multiplier);
        // The padding lies at the same offsets in every channel.
        packed[..layout.group.min(inputs.len()) * block.len()].fill(layer.quant.input.zero as u8);
        let (stores, out_pitch, core) = (layout.stores(stores), part.output.columns(), part.core);
        let mut job = Job {
            driver: self,
            layer,
            geometry,
            layout,
            taps,
            split,
            stores,
            packed,
            buffer,
            out_pitch,
            core,
        };

        let (first, planes) = (inputs.start, part.planes_from(inputs.start, geometry));
        // Output planes make one slice if they have no gaps, and are written one after another.
        let mut output = part.output.block(0..part.channels.len(), 0..out_pitch);
        if multiplier == 1 || [block.rows, block.columns] == [y.output, x.output] {
            output = output.joined();
        }
        let slice_planes = if output.rows() == 1 { part.channels.len() } else { 1 };
        for inputs in pieces(inputs, layout.group) {
            let channels = part.channels.start.max(inputs.start * multiplier)
                ..part.channels.end.min(inputs.end * multiplier);
            let input = &planes[(inputs.start - first) * geometry.in_plane()..];
            for rows in pieces(part.rows.clone(), block.rows) {
                // The input of the next block follows this one's, and is about as long.
                let below = (rows.end * y.stride).min(y.input);
                let next = &input[(inputs.len() - 1) * geometry.in_plane() + below * x.input..];
                let len = inputs.len() * rows.len().saturating_mul(y.stride).min(y.input) * x.input;
                for columns in pieces(0..x.output, block.columns) {
                    job.pack(input, &inputs, [&rows, &columns]);
                    let prefetch =
                        if columns.end == x.output { &next[..len.min(next.len())] } else { &[] };
                    let pixel = (rows.start - part.rows.start) * x.output + columns.start;
                    let size = [rows.len(), columns.len()];
                    for channels in pieces(channels.clone(), slice_planes) {
                        let index = channels.start - part.channels.start;
                        let slice = output.row(index / slice_planes);
                        let output = &mut slice[index % slice_planes * out_pitch + pixel..];
                        job.compute((channels, inputs.start), size, output, prefetch);
                    }
                }
            }
        }
    }
}
