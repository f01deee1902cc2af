//! The tile loop of the GEMM, for every element type and instruction set.
//!
//! A span is the pixels of some tiles, whose inputs stay in L1 while each panel of weights passes over
//! them. So the loops run over spans, then panels, then tiles. Each tile is told what to prefetch for
//! those that follow it.

use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::null_mut;

use super::weight_zeros;
use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::blocking::gemm::{INPUT_PREFETCH_BYTES, MAX_SPAN_BYTES};
use crate::kernel::api::gemm::{
    Gemm, GemmElement, MAX_MR, Microkernel, Panel, Source, Stored, Tile, Tiles, Width,
};

/// A row of a span's outputs is at most this long, with what is left after the last full tile.
const SPAN_ROW_BYTES: usize = MAX_SPAN_BYTES + 2 * CACHE_LINE;

/// Room for the vectors of a span.
const MAX_SPAN_VECTORS: usize = SPAN_ROW_BYTES / 4;

/// One panel of a span's outputs.
type Buffer = MaybeUninit<[[u32; SPAN_ROW_BYTES / 4]; MAX_MR]>;

/// Checks one pass and computes it.
#[inline]
pub(crate) fn run<T: GemmElement, K: Microkernel<T>>(isa: K, gemm: &mut Gemm<'_, T, K::Cell>) {
    /// A frame of its own keeps the buffer from spreading the loop's variables over more pages.
    #[inline(never)]
    fn with_buffer<T: GemmElement, K: Microkernel<T>>(isa: K, gemm: &mut Gemm<'_, T, K::Cell>) {
        run_spans::<T, K, false>(isa, gemm, Some(&mut Buffer::uninit()));
    }
    #[inline(never)]
    fn with_zeros<T: GemmElement, K: Microkernel<T>>(isa: K, gemm: &mut Gemm<'_, T, K::Cell>) {
        run_spans::<T, K, true>(isa, gemm, Some(&mut Buffer::uninit()));
    }
    if T::HAS_WEIGHT_ZEROS && !T::weight_zeros(&gemm.epilogue).is_empty() {
        return with_zeros(isa, gemm);
    }
    let whole = gemm.lane == 0 && gemm.outputs.rows().is_multiple_of(K::MR);
    if K::WHOLE_PANELS && !whole {
        with_buffer(isa, gemm)
    } else {
        run_spans::<T, K, false>(isa, gemm, None)
    }
}

/// Under `ZEROS`, the weights have [zero points](weight_zeros).
#[inline(never)]
fn run_spans<T: GemmElement, K: Microkernel<T>, const ZEROS: bool>(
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
    let mut sums = if ZEROS { Some([0; SPAN_ROW_BYTES]) } else { None };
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
        if let Some(sums) = &mut sums
            && T::weight_zeros(&gemm.epilogue).iter().any(|&zero| zero != 0)
        {
            assert!(!K::HALF_VECTOR);
            for (&vector, sums) in inputs.iter().zip(sums.chunks_mut(K::LANES)) {
                // SAFETY: it is a whole vector of the checked GEMM.
                unsafe { isa.sum_taps(vector, gemm.table, sums) };
            }
        }
        let sums = sums.as_ref().map_or(&[][..], |sums| sums);
        let (inputs, half) = inputs.split_at((end - start) / K::LANES);
        let (full, vectors) = inputs.split_at((end - start) / K::NR * (K::NR / K::LANES));

        // Tiles of one vector may take several panels at once, and so get ahead of the others.
        let (mut channel, mut vectors_done) = (0, 0);
        while channel < channels {
            let (lane, left) = ((gemm.lane + channel) % K::MR, channels - channel);
            let rows = channel..channel + K::tile_rows(Width::Full, lane, left);
            let buffer = (K::WHOLE_PANELS && rows.len() < K::MR).then(|| {
                buffer.as_mut().expect("a short panel has a buffer").as_mut_ptr().cast::<T>()
            });
            let cold = cold && channel == 0;
            let span = Span::<T, K, ZEROS> { isa, gemm, start, end, cold, buffer, sums };
            // SAFETY: the rows and the vectors lie within the checked GEMM, and the buffer holds a panel
            // of a span. A GEMM that packs has one panel, so it takes each pixel once.
            unsafe {
                if !full.is_empty() {
                    span.compute(Width::Full, rows.clone(), start, full, packed);
                }
                if K::NR > K::LANES && !vectors.is_empty() && vectors_done <= channel {
                    vectors_done = channel + K::tile_rows(Width::Vector, lane, left);
                    span.compute(
                        Width::Vector,
                        channel..vectors_done,
                        start + full.len() * K::LANES,
                        vectors,
                        null_mut(),
                    );
                }
                if K::HALF_VECTOR && !half.is_empty() {
                    span.compute(
                        Width::HalfVector,
                        rows.clone(),
                        end - K::LANES / 2,
                        half,
                        null_mut(),
                    );
                }
            }
            if let Some(buffer) = buffer.filter(|_| gemm.last) {
                for (place, row) in (lane..).zip(rows.clone()) {
                    let (to, from) =
                        (gemm.outputs.row(row), buffer.wrapping_byte_add(place * SPAN_ROW_BYTES));
                    // SAFETY: the last pass has written each of the span's pixels in every row.
                    to[start..end]
                        .copy_from_slice(unsafe { core::slice::from_raw_parts(from, end - start) });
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

/// The pixels from `start` to `end` of a checked GEMM, as one panel passes over them.
struct Span<'a, 'e, T: GemmElement, K: Microkernel<T>, const ZEROS: bool> {
    isa: K,
    gemm: &'a Gemm<'e, T, K::Cell>,
    start: usize,
    end: usize,
    /// Whether the inputs are not in the cache yet.
    cold: bool,
    /// Where the panel stores, in place of the outputs.
    buffer: Option<*mut T>,
    /// The sum of each pixel's inputs, if any weights have a zero point.
    sums: &'a [i32],
}

impl<T: GemmElement, K: Microkernel<T>, const ZEROS: bool> Span<'_, '_, T, K, ZEROS> {
    /// Computes some `rows` of the tiles that start at `pixel`, whose vectors' first taps are `inputs`.
    ///
    /// # Safety
    ///
    /// Those are whole tiles of the span, and the rows are the microkernel's choice. `packed` is null, or
    /// the slice of [`Source::PackingInto`].
    #[inline(always)]
    unsafe fn compute(
        &self,
        width: Width,
        rows: Range<usize>,
        pixel: usize,
        inputs: &[*const K::Cell],
        packed: *mut K::Cell,
    ) {
        let (Self { gemm, buffer, .. }, place) = (self, self.gemm.lane + rows.start);
        let (partials, weights_pitch) = (gemm.partials.as_ref(), gemm.weights.pitch_bytes());
        let tiles = TileLoop::<T, K> {
            inputs,
            vectors: if width == Width::Full { K::NR / K::LANES } else { 1 },
            outputs: match buffer {
                Some(buffer) => buffer.wrapping_add(pixel - self.start),
                None => gemm.outputs.row_ptr(rows.start).wrapping_add(pixel),
            },
            partials: partials
                .map_or(null_mut(), |all| all.sums.row_ptr(place / K::MR))
                .wrapping_add(pixel * K::MR),
            packed: if packed.is_null() {
                packed
            } else {
                packed.wrapping_add(pixel * gemm.table.kc())
            },
            next_panel: match rows.end < gemm.outputs.rows() {
                true => gemm.outputs.row_ptr(rows.end).wrapping_add(pixel),
                false => gemm.outputs.row_ptr(0).wrapping_add(self.end),
            },
            // Later spans find the weights in L2. A tile has loaded a line before it prefetches.
            next_weights: match pixel {
                0 => (rows.len().div_ceil(K::MR) * weights_pitch).wrapping_sub(CACHE_LINE),
                _ => 0,
            },
            input_lead: if self.cold { INPUT_PREFETCH_BYTES } else { 0 },
            kc: gemm.table.kc(),
        };
        let panel = Panel {
            width,
            lane: place % K::MR,
            weights: gemm.weights.row_ptr(place / K::MR),
            weights_pitch,
            table: gemm.table,
            output_pitch: if buffer.is_some() {
                SPAN_ROW_BYTES
            } else {
                gemm.outputs.pitch_bytes()
            },
            bias: gemm.bias.map(|bias| &bias[rows.clone()]),
            rows,
            last: gemm.last,
            two_passes: partials.is_some_and(|all| all.two_passes),
            epilogue: &gemm.epilogue,
            origin: gemm.outputs.row_ptr(0),
            core: gemm.core,
        };
        if ZEROS {
            let zeros = &T::weight_zeros(&gemm.epilogue)[panel.rows.clone()];
            if zeros.iter().any(|&zero| zero != 0) {
                let sums = &self.sums[pixel - self.start..];
                // SAFETY: the caller's contract, and only such an element has zero points.
                return unsafe { weight_zeros::compute(self.isa, panel, tiles, zeros, sums) };
            }
        }
        // SAFETY: the caller's contract.
        unsafe { self.isa.compute(&panel, tiles) };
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
    /// The bytes from a tile's inputs to those that it prefetches.
    input_lead: usize,
    kc: usize,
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
                l2_input: inputs[0].wrapping_byte_add(self.input_lead),
            });
            outputs = outputs.wrapping_add(pixels);
            partials = partials.wrapping_add(pixels * K::MR);
            packed = packed.wrapping_add(pixels * self.kc);
        }
    }
}
