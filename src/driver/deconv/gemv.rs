//! Deconvolutions of tiny inputs, where most taps lie in the padding and a GEMM would multiply zeros.
//!
//! Each output pixel of a subconvolution is a GEMV over only those of its taps that lie inside the
//! input. Their weights are gathered from the packed panels, once for a block of images, so the layer
//! still holds its weights once. The driver takes a whole batch, of any size, as its one image.
//!
//! The bits are those of the full sum. The weights must be finite, so each product that is left out is
//! a zero, which changes nothing but an accumulator of -0, to +0. Only a result of -0 can therefore be
//! wrong, and that is computed again with all its taps.

use alloc::boxed::Box;
use core::ops::Range;

use super::element::{ConvDriver, DeconvKernels, GemvElement};
use super::taps::Taps;
use crate::cpu::Core;
use crate::cpu::blocking::{deconv as blocking, even_share};
use crate::driver::{Driver, Grain, Part, pieces, scratch};
use crate::kernel::api::gemm::{GEMV_PANELS, MAX_MR, Microkernel};
use crate::kernel::{Matrix, MatrixMut, tiling};
use crate::layer::{Axis, ConvLayer, Geometry};

/// The output channels of a panel of weights, and those of one GEMV.
const MR: usize = MAX_MR;
const GEMV_CHANNELS: usize = GEMV_PANELS * MR;

/// The limits and the costs are those of cells of up to so many channels. A larger one counts as several.
const COSTED_KR: usize = 4;

struct GemvDriver<K>(K);

/// The driver, if the layer allows it. Its `as_one_image` says which inputs it is faster for. `isa` must
/// be the one that packed the subconvolutions' weights.
pub(crate) fn driver<T: GemvElement, K: Microkernel<T> + DeconvKernels<T>>(
    isa: K,
    layer: &ConvLayer<T>,
) -> Option<ConvDriver<T>> {
    const { assert!(K::MR == MR, "the gather copies panels of this size") };
    let suits = |subconv: &ConvLayer<T>| {
        // f16 is summed in passes of `FIXED_KC` taps, which must hold whole input channels.
        let area = subconv.window.kernel[0] * subconv.window.kernel[1];
        T::FIXED_KC.is_none_or(|kc| area <= kc) && T::are_finite(subconv.weights.all())
    };
    let subconvs = &layer.as_deconv().subconvs;
    let allowed = layer.depth() >= blocking::GEMV_MIN_DEPTH && subconvs.iter().all(suits);
    allowed.then(|| Box::new(GemvDriver(isa)) as _)
}

/// The geometry of one image of a `batch`, which has a plane for each image and a row for each channel.
fn image_geometry<T: GemvElement>(layer: &ConvLayer<T>, batch: &Geometry) -> Geometry {
    let input = [batch.y.input / layer.in_channels, batch.x.input];
    let [y, x] = layer.as_deconv().window.over(input).expect("the call has been checked");
    Geometry { in_channels: layer.in_channels, out_channels: layer.out_channels, y, x }
}

/// The most cells of packed inputs that one image has, and that one output pixel has.
fn input_cells<T: GemvElement>(layer: &ConvLayer<T>, kr: usize, in_plane: usize) -> [usize; 2] {
    // The first subconvolution has the most taps, and each tap meets each input pixel at most once.
    let [rows, columns] = layer.as_deconv().subconvs[0].window.kernel;
    let (area, depth) = (rows * columns, layer.depth().div_ceil(kr));
    [in_plane.saturating_mul(area * depth), in_plane.min(area) * depth]
}

/// The lengths of the fields of [`Buffers`] after `partials`, and the images of a block.
fn buffer_lens<T: GemvElement>(layer: &ConvLayer<T>, kr: usize, batch: &Geometry) -> [usize; 5] {
    let [image, pixel] = input_cells(layer, kr, batch.in_plane() / layer.in_channels);
    let images =
        even_share(batch.in_channels, blocking::gemv_images(image * kr.div_ceil(COSTED_KR)));
    let gathered = blocking::GEMV_GATHERED.max(pixel).min(image);
    [gathered / layer.depth().div_ceil(kr), gathered * GEMV_CHANNELS, images * image, image, images]
}

/// What the GEMVs of one group of one subconvolution share.
struct Group<'a, T: GemvElement, K> {
    isa: K,
    core: Core,
    subconv: &'a ConvLayer<T>,
    taps: Taps<'a>,
    /// The group's output channels of the subconvolution that the part has.
    channels: Range<usize>,
    /// The group's input channels in each image of a block.
    images: Matrix<'a, T>,
}

/// The scratch of a part.
struct Buffers<'a, T: GemvElement, C> {
    partials: &'a mut [T::Partial],
    /// An entry for each tap that is gathered: its index in the kernel, its place in a gathered panel,
    /// and the distance from there to the same tap of the next cell.
    table: &'a mut [[u32; 3]],
    /// The gathered weights, as `[panel][output pixel][cell][tap][MR]`.
    weights: &'a mut [C],
    /// The inputs, as `[image][output pixel][cell][tap]`.
    inputs: &'a mut [C],
    /// The inputs of one more output pixel.
    column: &'a mut [C],
}

impl<T: GemvElement, K: Microkernel<T> + DeconvKernels<T>> Group<'_, T, K> {
    fn depth(&self) -> usize {
        self.subconv.depth().div_ceil(K::KR)
    }

    /// Packs the inputs under some `taps` of an output `pixel`, as `[cell][tap]`.
    #[inline(never)]
    fn pack(&self, image: &[T], pixel: [usize; 2], taps: [Range<usize>; 2], to: &mut [K::Cell]) {
        let (count, plane) = (taps[0].len() * taps[1].len(), self.taps.geometry.in_plane());
        let (to, padding) = (bytemuck::cast_slice_mut::<_, T>(to), K::padding(self.subconv));
        for (index, tap) in Taps::each(taps).enumerate() {
            let input = self.taps.input(pixel, tap);
            for channel in 0..self.subconv.depth() {
                let item = input.map_or(padding, |at| image[channel * plane + at]);
                let cell = channel / K::KR * count + index;
                to[cell * K::KR + channel % K::KR] = T::packed(self.subconv, item);
            }
        }
    }

    /// Copies the weights of the first of some `pixels` out of `panels`, for as many as there is room.
    /// Returns them and the number of those pixels. The panels are read in order, since a stride through
    /// them for each pixel would wait on memory.
    fn gather<'w>(
        &self,
        panels: Matrix<'_, K::Cell>,
        pixels: impl Iterator<Item = [usize; 2]>,
        table: &mut [[u32; 3]],
        to: &'w mut [K::Cell],
    ) -> (Matrix<'w, K::Cell>, usize) {
        let ([height, width], depth) = (self.subconv.window.kernel, self.depth());
        let (mut entries, mut taken) = (0, 0);
        for pixel in pixels {
            let inside = self.taps.inside(pixel);
            let count = inside[0].len() * inside[1].len();
            let Some(own) = table.get_mut(entries..entries + count) else { break };
            for (index, [row, column]) in Taps::each(inside).enumerate() {
                own[index] =
                    [row * width + column, entries * depth + index, count].map(|n| n as u32);
            }
            (entries, taken) = (entries + count, taken + 1);
        }
        let (area, len) = (height * width, entries * depth);
        let mut gathered = MatrixMut::new(to.as_chunks_mut::<MR>().0, GEMV_PANELS, len, len);
        let gathered = gathered.rows_from::<GEMV_PANELS>(0);
        for cell in 0..depth {
            // If there are fewer panels, the last repeats.
            let from: [_; GEMV_PANELS] = core::array::from_fn(|panel| {
                &panels.row(panel.min(panels.rows() - 1)).as_chunks::<MR>().0[cell * area..][..area]
            });
            for &[tap, first, step] in &table[..entries] {
                for panel in 0..GEMV_PANELS {
                    gathered[panel][first as usize + cell * step as usize] =
                        from[panel][tap as usize];
                }
            }
        }
        (Matrix::new(to, GEMV_PANELS, len * MR, len * MR), taken)
    }

    /// Adds a packed `column` to `accumulators`. A pass of f16 ends at the same input channel as in
    /// the GEMM, where it has all its taps.
    #[inline(never)]
    fn gemv(
        &self,
        column: &[K::Cell],
        (weights, zeros): (Matrix<'_, K::Cell>, &[i8]),
        accumulators: &mut [T::Accumulator; GEMV_CHANNELS],
        partials: &mut [T::Partial],
    ) {
        let [height, width] = self.subconv.window.kernel;
        let kc = T::FIXED_KC
            .map_or(column.len(), |kc| kc / (height * width) * (column.len() / self.depth()));
        for pass in pieces(0..column.len(), kc) {
            if pass.start > 0 {
                accumulators.fill(Default::default());
            }
            let weights = weights.skip_columns(pass.start * MR);
            self.isa.gemv(&self.core, &column[pass.clone()], weights, accumulators);
            if kc < column.len() {
                let partials = MatrixMut::new(partials, GEMV_CHANNELS / MR, MR, MR);
                self.isa.join(accumulators, partials, pass.start == 0);
            }
        }
        if T::HAS_WEIGHT_ZEROS && !zeros.is_empty() {
            tiling::weight_zeros::correct_pixel(accumulators, zeros, column);
        }
    }

    /// Stores the group's outputs, with a row for each image. A row starts at the group's first channel.
    fn run(&self, buffers: &mut Buffers<'_, T, K::Cell>, mut outputs: MatrixMut<'_, T>) {
        let Self { subconv, taps, channels, images, .. } = self;
        let Buffers { partials, table, weights, inputs, column } = buffers;
        let (depth, all) = (self.depth(), subconv.window.kernel.map(|side| 0..side));
        let (pitch, full) = (taps.inside_count() * depth, all[0].len() * all[1].len() * depth);
        let mut packed = 0..0;
        for pixel in taps.pixels() {
            let inside = taps.inside(pixel);
            packed = packed.end..packed.end + inside[0].len() * inside[1].len() * depth;
            for image in 0..images.rows() {
                let to = &mut inputs[image * pitch..][packed.clone()];
                self.pack(images.row(image), pixel, inside.clone(), to);
            }
        }

        let all_weights: &[K::Cell] = bytemuck::cast_slice(subconv.weights.all());
        let panel_pitch = subconv.weights.pitch() / K::KR;
        // Whole panels are computed, and the lanes of other channels dropped.
        for lanes in pieces(channels.start / MR * MR..channels.end, GEMV_CHANNELS) {
            let first = &all_weights[lanes.start / MR * panel_pitch..];
            let panels = Matrix::new(first, lanes.len().div_ceil(MR), full * MR, panel_pitch);
            let own = channels.start.max(lanes.start)..lanes.end;
            let targets = taps.targets::<GEMV_CHANNELS>(own.clone(), channels.start);
            let mut biases = [Default::default(); GEMV_CHANNELS];
            biases[..lanes.len()].copy_from_slice(&subconv.bias[lanes.clone()]);
            let zeros = T::weight_zeros_of(subconv).get(lanes.clone()).unwrap_or_default();
            // `gathered` starts `skipped` cells into an image, and serves `left` more pixels.
            let (mut packed, mut skipped, mut left) = (0..0, 0, 0);
            let mut gathered = panels;
            for (index, pixel) in taps.pixels().enumerate() {
                let inside = taps.inside(pixel);
                packed = packed.end..packed.end + inside[0].len() * inside[1].len() * depth;
                if left == 0 {
                    (gathered, left) =
                        self.gather(panels, taps.pixels().skip(index), table, weights);
                    skipped = packed.start;
                }
                left -= 1;
                let weights = (gathered.skip_columns((packed.start - skipped) * MR), zeros);
                let starts = T::starts(biases, || {
                    let (column, mut products) = (&mut column[..packed.len()], Default::default());
                    bytemuck::cast_slice_mut(column).fill(T::packed(subconv, K::padding(subconv)));
                    self.gemv(column, weights, &mut products, partials);
                    products
                });
                let offsets = taps.offsets(&targets, pixel);
                for image in 0..images.rows() {
                    let mut results = starts;
                    let own_inputs = &inputs[image * pitch..][packed.clone()];
                    self.gemv(own_inputs, weights, &mut results, partials);
                    if T::any_negative_zero(&results) {
                        self.pack(images.row(image), pixel, all.clone(), column);
                        results = biases;
                        self.gemv(&column[..full], (panels, zeros), &mut results, partials);
                    }
                    let (row, results) = (outputs.row(image), &results[own.start - lanes.start..]);
                    for ((channel, &result), &offset) in own.clone().zip(results).zip(&offsets) {
                        if let Some(output) = row.get_mut(offset) {
                            *output = K::stored(subconv, channel, result);
                        }
                    }
                }
            }
        }
    }
}

impl<K> GemvDriver<K> {
    /// Applies the late epilogue to the part's channels of one image.
    fn epilogue<T: GemvElement>(&self, layer: &ConvLayer<T>, part: &mut Part<'_, T>, image: usize)
    where
        K: DeconvKernels<T>,
    {
        let Some(epilogue) = K::LATE_EPILOGUE else { return };
        // Without parameters for each channel, all the planes are one run.
        let by_channel = layer.scale_shift.is_some() || layer.slopes.is_some();
        let runs = if by_channel { part.rows.len() } else { 1 };
        let len = part.output.columns() / runs;
        let mut planes = Part {
            channels: part.rows.start..part.rows.start + runs,
            rows: 0..1,
            output: MatrixMut::new(part.output.row(image), runs, len, len),
            residual: part.residual.map(|all| Matrix::new(all.row(image), runs, len, len)),
            ..*part
        };
        (0..runs).for_each(|run| epilogue(&mut planes, self.0, layer, run, 0..len));
    }
}

impl<T: GemvElement, K: Microkernel<T> + DeconvKernels<T>> Driver<ConvLayer<T>, T>
    for GemvDriver<K>
{
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "deconv_gemv"]
    }

    /// Parts of different channels read different weights, so those are cut first.
    fn grain(&self, _: &ConvLayer<T>, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: MR, rows_first: true }
    }

    fn as_one_image(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer<T>, T>, Geometry)> {
        let kr = K::KR.min(COSTED_KR);
        let [image, pixel] = input_cells(layer, kr, geometry.in_plane());
        if image > blocking::GEMV_MAX_INPUTS || pixel > blocking::GEMV_MAX_COLUMN {
            return None;
        }
        let (window, sharing) =
            (&layer.as_deconv().window, even_share(images, blocking::gemv_images(image)));
        let mut gain = 0.0;
        for sets in window.subconvs() {
            let work = Taps::new(window, sets, geometry).work(layer.group_outputs(), GEMV_CHANNELS);
            gain += blocking::gemv_gain(work, [layer.depth().div_ceil(kr), kr], sharing.max(1));
        }
        let y = Axis::plain(layer.in_channels * geometry.y.input, layer.out_channels);
        let x = Axis::plain(geometry.x.input, geometry.out_plane());
        (gain > 0.0).then_some((self, Geometry { in_channels: images, out_channels: images, y, x }))
    }

    fn scratch(&self, layer: &ConvLayer<T>, batch: &Geometry, _: &[Core]) -> usize {
        let [table, weights, inputs, column, _] = buffer_lens(layer, K::KR, batch);
        scratch::bytes::<T::Partial>(GEMV_CHANNELS)
            + scratch::bytes::<[u32; 3]>(table)
            + scratch::bytes::<K::Cell>(weights + inputs + column)
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        batch: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (deconv, geometry) = (layer.as_deconv(), &image_geometry(layer, batch));
        let [table, weights, inputs, column, block] = buffer_lens(layer, K::KR, batch);
        let buffers = &mut Buffers {
            partials: scratch::take(&mut scratch, GEMV_CHANNELS),
            weights: scratch::take(&mut scratch, weights),
            table: scratch::take(&mut scratch, table),
            inputs: scratch::take(&mut scratch, inputs),
            column: scratch::take(&mut scratch, column),
        };
        let (channels, group_outputs) = (part.rows.clone(), layer.group_outputs());
        let (plane, group_len) = (geometry.out_plane(), layer.depth() * geometry.in_plane());
        let input = &part.input[part.channels.start * batch.in_plane()..];
        let input = Matrix::new(input, part.channels.len(), batch.in_plane(), batch.in_plane());
        for images in pieces(0..input.rows(), block) {
            for image in images.clone().filter(|_| deconv.window.has_gaps()) {
                let planes = part.output.row(image).chunks_mut(plane);
                for (plane, channel) in planes.zip(channels.clone()) {
                    plane.fill(K::stored(layer, channel, layer.bias[channel]));
                }
            }
            for group in channels.start / group_outputs..channels.end.div_ceil(group_outputs) {
                let first = channels.start.max(group * group_outputs);
                let end = channels.end.min((group + 1) * group_outputs);
                let slab = deconv.slab_of(first);
                let planes = (first - channels.start) * plane..(end - channels.start) * plane;
                let subconvs = &deconv.subconvs[slab.subconv..];
                for (subconv, sets) in subconvs.iter().zip(deconv.window.subconvs()) {
                    let phases = sets[0].phases.len() * sets[1].phases.len();
                    let work = Group {
                        isa: self.0,
                        core: part.core,
                        subconv,
                        taps: Taps::new(&deconv.window, sets, geometry),
                        channels: (first - slab.output) * phases..(end - slab.output) * phases,
                        images: input
                            .block(images.clone(), group * group_len..(group + 1) * group_len),
                    };
                    work.run(buffers, part.output.block(images.clone(), planes.clone()));
                }
            }
            images.for_each(|image| self.epilogue(layer, &mut part, image));
        }
    }
}
