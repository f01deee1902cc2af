//! Depthwise kernels.

mod lanes;

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::api::depthwise::{DepthwiseKernels, Lanes, PlaneTile, Planes, Runs};
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::x86_64::epilogue::finish;
use crate::kernel::x86_64::lane::{Lane, mla, narrow, round, splat, widen};

impl<T: Lane> DepthwiseKernels<T> for Avx2
where
    Self: EpilogueKernel<T> + TransposeKernel<T>,
{
    fn tiles(self, planes: Planes<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe {
            match planes.window() {
                (3, 2, 1) if planes.suits_rows(6) => tiles::<T, 3, 2, 1, 6>(planes),
                (3, 1, 1) => tiles::<T, 3, 1, 1, 4>(planes),
                (3, 1, _) => tiles::<T, 3, 1, 2, 4>(planes),
                (3, _, 1) => tiles::<T, 3, 2, 1, 4>(planes),
                (3, _, _) => tiles::<T, 3, 2, 2, 4>(planes),
                (_, 1, _) => tiles::<T, 5, 1, 1, 4>(planes),
                _ => tiles::<T, 5, 2, 2, 4>(planes),
            }
        }
    }

    fn runs(self, runs: Runs<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { runs_32(runs) }
    }

    fn lanes(self, lanes: Lanes<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { lanes::any(lanes) }
    }
}

/// Swaps the middle two pairs of lanes. Picking every second float within the halves of two
/// vectors leaves them so, and at stride 2 the sums stay in that order until they are stored.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn reorder<const STRIDE: usize>(vector: __m256) -> __m256 {
    match STRIDE {
        1 => vector,
        _ => _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(vector))),
    }
}

/// The inputs of eight outputs under column `tap`, in the order of [`reorder`].
///
/// # Safety
///
/// `row` has `7 * STRIDE + SIZE` readable floats, and `tap < SIZE`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn inputs<T: Lane, const SIZE: usize, const STRIDE: usize>(
    row: *const T,
    tap: usize,
) -> __m256 {
    // SAFETY: the last column loads from one float earlier, so no load passes the row's end.
    unsafe {
        let at = |first: usize| widen::<T>(&*row.add(first).cast());
        match STRIDE {
            1 => at(tap),
            _ if tap.is_multiple_of(2) && tap + 1 < SIZE => {
                _mm256_shuffle_ps::<0b10_00_10_00>(at(tap), at(tap + 8))
            }
            _ => _mm256_shuffle_ps::<0b11_01_11_01>(at(tap - 1), at(tap + 7)),
        }
    }
}

/// Tiles of one vector a row. Each input row is loaded once, for all the sums that it feeds.
#[target_feature(enable = "avx2,fma,f16c")]
fn tiles<T: Lane, const SIZE: usize, const DOWN: usize, const ACROSS: usize, const ROWS: usize>(
    planes: Planes<'_, T>,
) {
    let epilogue = planes.epilogue;
    // SAFETY: every access is to floats that a `PlaneTile` promises.
    planes.for_each::<SIZE, DOWN, ACROSS, ROWS>(
        #[inline(always)]
        |mut tile| unsafe {
            // Else the compiler keeps a pointer to every row from tile to tile, on the stack.
            core::arch::asm!("/* {} */", inout(reg) tile.pitch, options(nomem, nostack, preserves_flags));
            let filter = core::slice::from_raw_parts(tile.filter, SIZE * SIZE);
            let mut sums = [splat(bytemuck::cast_slice::<_, T>(&tile.channel.bias)[0]); ROWS];
            let rows = (ROWS - 1) * DOWN + SIZE;
            // The compiler keeps the sums in registers only if the rows are spelt out.
            macro_rules! add_rows {
            ($($row:literal)+) => {$(
                let row: usize = $row;
                if row < rows {
                    let mut input = tile.input.wrapping_byte_add(row * tile.pitch);
                    if row >= SIZE - DOWN {
                        let ahead = input.wrapping_byte_add(ROWS * DOWN * tile.pitch);
                        _mm_prefetch::<_MM_HINT_T0>(ahead.cast());
                    }
                    let outer = row < SIZE / 2 || row >= rows - SIZE / 2;
                    if outer && tile.flags & (PlaneTile::PADDING << row) != 0 {
                        input = tile.edges.zeros.as_ptr();
                    }
                    for tap in 0..SIZE {
                        let mut values = inputs::<T, SIZE, ACROSS>(input, tap);
                        if let Some(mask) = tile.mask(SIZE, tap) {
                            // The NaN of a mask of f16 widens to ones over every bit that such a value has.
                            let mask = widen(mask);
                            values = _mm256_and_ps(values, reorder::<ACROSS>(mask));
                        }
                        for (y, sum) in sums.iter_mut().enumerate() {
                            let kernel_row = row.wrapping_sub(y * DOWN);
                            if kernel_row < SIZE {
                                let weight = filter[kernel_row * SIZE + tap];
                                *sum = mla::<T>(*sum, values, splat(weight));
                            }
                        }
                    }
                }
            )+};
        }
            add_rows!(0 1 2 3 4 5 6 7 8 9 10 11 12);

            for sum in &mut sums {
                *sum = reorder::<ACROSS>(*sum);
            }
            let pair = |_| *tile.channel.pair;
            let residual = |y: usize| widen::<T>(&*tile.residual().byte_add(y * tile.out_pitch).cast());
            finish(&mut sums, &epilogue, pair, residual);
            for (y, sum) in sums.into_iter().enumerate() {
                *tile.output.byte_add(y * tile.out_pitch).cast() = narrow::<T>(sum);
            }
        },
    );
}

/// Tiles of four vectors along a run.
#[target_feature(enable = "avx2,fma,f16c")]
fn runs_32<T: Lane>(runs: Runs<'_, T>) {
    let (offsets, filter, epilogue) =
        (&runs.taps.table()[..runs.taps.count()], runs.filter, runs.epilogue);
    let (bias, pair) =
        (bytemuck::cast_slice::<_, T>(runs.bias)[0], epilogue.pair(0).unwrap_or_default());
    runs.for_each(|input, output, residual| {
        let run = |start, first: usize| {
            let mut sums = [start; 4];
            for (offset, &weight) in offsets[first..].iter().zip(&filter[first..]).take(T::RUN) {
                for (index, sum) in sums.iter_mut().enumerate() {
                    let at = *offset as usize + 8 * index;
                    // SAFETY: the input holds a tile at each tap's offset.
                    let values = widen::<T>(unsafe { &*input.as_ptr().add(at).cast() });
                    *sum = mla::<T>(*sum, values, splat(weight));
                }
            }
            sums
        };
        let mut sums = run(splat(bias), 0);
        for first in (T::RUN..filter.len()).step_by(T::RUN) {
            for (total, sum) in sums.iter_mut().zip(run(_mm256_setzero_ps(), first)) {
                *total = _mm256_add_ps(*total, sum);
            }
        }
        for sum in &mut sums {
            *sum = round::<T>(*sum);
        }
        finish(&mut sums, epilogue, |_| pair, |index| widen(&residual.as_chunks().0[index]));
        for (output, sum) in output.as_chunks_mut().0.iter_mut().zip(sums) {
            *output = narrow(sum);
        }
    });
}
