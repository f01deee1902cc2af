//! The tile loop of the GEMM, for every element type and instruction set.
//!
//! A span is the pixels of some tiles, whose inputs stay in L1 while each panel of weights passes over
//! them. So the loops run over spans, then panels, then tiles. Each tile is told what to prefetch for
//! those that follow it.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::blocking::gemm::{INPUT_PREFETCH_BYTES, MAX_SPAN_BYTES};
use crate::kernel::api::gemm::{
    Gemm, GemmElement, MAX_MR, Microkernel, Panel, Source, Stored, Tile, Tiles, Width,
};

/// A row of a span's outputs is at most this long, with what is left after the last full tile.
const SPAN_ROW_BYTES: usize = MAX_SPAN_BYTES + 2 * CACHE_LINE;

/// Room for the vectors of a span.
const MAX_SPAN_VECTORS: usize = SPAN_ROW_BYTES / 4;

/// The tiles of one width in a span.
struct Run<'a, C> {
    width: Width,
    /// The first tap of each vector.
    inputs: &'a [*const C],
    pixel: usize,
    /// The channels that it has computed.
    done: usize,
}

/// One panel of a span's outputs.
type Buffer = MaybeUninit<[[u32; SPAN_ROW_BYTES / 4]; MAX_MR]>;

/// Checks one pass and computes it.
#[inline]
pub(crate) fn run<T: GemmElement, K: Microkernel<T>>(isa: K, gemm: &mut Gemm<'_, T, K::Cell>) {
    /// A frame of its own keeps the buffer from spreading the loop's variables over more pages.
    #[inline(never)]
    fn with_buffer<T: GemmElement, K: Microkernel<T>>(isa: K, gemm: &mut Gemm<'_, T, K::Cell>) {
        run_spans(isa, gemm, Some(&mut Buffer::uninit()));
    }
    let whole = gemm.lane == 0 && gemm.outputs.rows().is_multiple_of(K::MR);
    if K::WHOLE_PANELS && !whole { with_buffer(isa, gemm) } else { run_spans(isa, gemm, None) }
}

#[inline(never)]
fn run_spans<T: GemmElement, K: Microkernel<T>>(
    isa: K,
    gemm: &mut Gemm<'_, T, K::Cell>,
    mut buffer: Option<&mut Buffer>,
) {
    const {
        assert!(K::NR * size_of::<T>() <= SPAN_ROW_BYTES - MAX_SPAN_BYTES);
        assert!(SPAN_ROW_BYTES / size_of::<T>() / K::LANES <= MAX_SPAN_VECTORS);
    }
    gemm.check(K::SHAPE);
    let (channels, pixels) = (gemm.outputs.rows(), gemm.outputs.columns());
    let span = gemm.span.min(MAX_SPAN_BYTES / size_of::<T>() / K::NR) * K::NR;
    let (cold, packed) = match &mut gemm.source {
        Source::Packed => (false, null_mut()),
        Source::Planes => (true, null_mut()),
        Source::PackingInto(packed) => (true, packed.as_mut_ptr()),
    };
    let (mut row, mut column) = (gemm.inputs.row_ptr(0).wrapping_add(gemm.table.extent()[0]), 0);
    let mut inputs = [MaybeUninit::uninit(); MAX_SPAN_VECTORS];
    let mut end = 0;
    while end < pixels {
        // The last span also takes what is left after its last full tile.
        let start = end;
        end = if pixels - start < span + K::NR { pixels } else { start + span };
        let inputs = &mut inputs[..(end - start).div_ceil(K::LANES)];
        for input in inputs.iter_mut() {
            input.write(row.wrapping_add(column));
            column += K::LANES;
            if column == gemm.row_pixels {
                (row, column) = (row.wrapping_byte_add(gemm.inputs.pitch_bytes()), 0);
            }
        }
        // SAFETY: the loop wrote each one.
        let inputs = unsafe { inputs.assume_init_ref() };
        let (full, whole) = ((end - start) / K::NR * (K::NR / K::LANES), (end - start) / K::LANES);
        let run = |width, from: usize, to: usize| Run {
            width,
            inputs: &inputs[from..to],
            pixel: start + from * K::LANES,
            done: if from < to { 0 } else { channels },
        };
        let mut runs = [
            run(Width::Full, 0, full),
            run(Width::Vector, full, whole),
            run(Width::HalfVector, whole, inputs.len()),
        ];
        let widths = if K::HALF_VECTOR { 3 } else { 1 + usize::from(K::NR > K::LANES) };
        let runs = &mut runs[..if full == inputs.len() { 1 } else { widths }];

        let mut channel = 0;
        while channel < channels {
            let (index, lane) = ((gemm.lane + channel) / K::MR, (gemm.lane + channel) % K::MR);
            let rows = channel..channel + K::tile_rows(Width::Full, lane, channels - channel);
            let buffer = (K::WHOLE_PANELS && rows.len() < K::MR).then(|| {
                buffer.as_mut().expect("a short panel has a buffer").as_mut_ptr().cast::<T>()
            });
            for run in runs.iter_mut().filter(|run| run.done <= channel) {
                run.done = channel + K::tile_rows(run.width, lane, channels - channel);
                let panel = Panel {
                    width: run.width,
                    rows: channel..run.done,
                    lane,
                    weights: gemm.weights.row_ptr(index),
                    weights_pitch: gemm.weights.pitch_bytes(),
                    table: gemm.table,
                    output_pitch: if buffer.is_some() {
                        SPAN_ROW_BYTES
                    } else {
                        gemm.outputs.pitch_bytes()
                    },
                    bias: gemm.bias.map(|bias| &bias[channel..run.done]),
                    last: gemm.last,
                    two_passes: gemm.partials.as_ref().is_some_and(|all| all.two_passes),
                    epilogue: &gemm.epilogue,
                    origin: gemm.outputs.row_ptr(0),
                    core: gemm.core,
                };
                let partials =
                    gemm.partials.as_ref().map_or(null_mut(), |all| all.sums.row_ptr(index));
                let tiles = TileLoop::<T, K> {
                    inputs: run.inputs,
                    vectors: if run.width == Width::Full { K::NR / K::LANES } else { 1 },
                    outputs: match buffer {
                        Some(buffer) => buffer.wrapping_add(run.pixel - start),
                        None => gemm.outputs.row_ptr(channel).wrapping_add(run.pixel),
                    },
                    partials: partials.wrapping_add(run.pixel * K::MR),
                    packed: match packed.is_null() || run.width != Width::Full {
                        true => null_mut(),
                        false => packed.wrapping_add(start * gemm.table.kc()),
                    },
                    next_panel: match run.done < channels {
                        true => gemm.outputs.row_ptr(run.done).wrapping_add(run.pixel),
                        false => gemm.outputs.row_ptr(0).wrapping_add(end),
                    },
                    // Later spans find the weights in L2. A tile has loaded a line before it prefetches.
                    next_weights: match run.pixel {
                        0 => (panel.rows.len().div_ceil(K::MR) * panel.weights_pitch)
                            .wrapping_sub(CACHE_LINE),
                        _ => 0,
                    },
                    cold: cold && channel == 0,
                    kc: gemm.table.kc(),
                    kernel: PhantomData,
                };
                // SAFETY: the rows and the vectors lie within the checked GEMM, and the buffer holds a
                // panel of a span. A GEMM that packs has one panel, so it takes each pixel once.
                unsafe { isa.compute(&panel, tiles) };
            }
            if let Some(buffer) = buffer.filter(|_| gemm.last) {
                for (place, row) in (lane..).zip(rows.clone()) {
                    let to = &mut gemm.outputs.row(row)[start..end];
                    let from = buffer.wrapping_byte_add(place * SPAN_ROW_BYTES);
                    // SAFETY: the last pass has written each of the span's pixels in every row.
                    to.copy_from_slice(unsafe { core::slice::from_raw_parts(from, end - start) });
                }
            }
            channel = rows.end;
            if gemm.last {
                let (epilogue, outputs) = (&gemm.epilogue, &mut gemm.outputs);
                isa.after_tiles(Stored { epilogue, outputs, rows, pixels: start..end });
            }
        }
    }
}

/// The innermost loop, which the microkernel runs once it has chosen its tile. The addresses are those
/// of the first tile.
struct TileLoop<'a, T: GemmElement, K: Microkernel<T>> {
    inputs: &'a [*const K::Cell],
    /// The vectors of one tile.
    vectors: usize,
    outputs: *mut T,
    partials: *mut T::Partial,
    packed: *mut K::Cell,
    /// What the last tile prefetches: the next panel's outputs, and the distance to its weights.
    next_panel: *const T,
    next_weights: usize,
    /// Whether the inputs are not in the cache yet.
    cold: bool,
    kc: usize,
    kernel: PhantomData<K>,
}

impl<T: GemmElement, K: Microkernel<T>> Tiles<T, K::Cell> for TileLoop<'_, T, K> {
    #[inline(always)]
    fn packs(&self) -> bool {
        !self.packed.is_null()
    }

    #[inline(always)]
    fn for_each<const VECTORS: usize>(self, mut compute: impl FnMut(Tile<T, K::Cell, VECTORS>)) {
        assert!(VECTORS == self.vectors);
        let Self { mut outputs, mut partials, mut packed, .. } = self;
        let (pixels, mut rest) = (VECTORS * K::LANES, self.inputs);
        let input_lead = if self.cold { INPUT_PREFETCH_BYTES } else { 0 };
        while let Some((&inputs, later)) = rest.split_first_chunk::<VECTORS>() {
            rest = later;
            let (next, l2_weights) = match rest.is_empty() {
                true => (self.next_panel, self.next_weights),
                false => (outputs.wrapping_add(pixels).cast_const(), 0),
            };
            compute(Tile {
                inputs,
                outputs,
                partials,
                packed,
                next_outputs: next.wrapping_add(pixels - 1),
                l2_weights,
                l2_input: inputs[0].wrapping_byte_add(input_lead),
            });
            outputs = outputs.wrapping_add(pixels);
            partials = partials.wrapping_add(pixels * K::MR);
            packed = packed.wrapping_add(pixels * self.kc);
        }
    }
}
