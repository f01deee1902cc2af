//! Depthwise kernels.

mod lanes;

use core::arch::x86_64::*;

use super::Avx2;
use super::common::{finish, load, store};
use crate::kernel::contract::depthwise::{DepthwiseKernels, Lanes, PlaneTile, Planes, Runs};

impl DepthwiseKernels for Avx2 {
    fn tiles(self, planes: Planes<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            match planes.window() {
                (3, 2, 1) if planes.suits_rows(6) => tiles::<3, 2, 1, 6>(planes),
                (3, 1, 1) => tiles::<3, 1, 1, 4>(planes),
                (3, 1, _) => tiles::<3, 1, 2, 4>(planes),
                (3, _, 1) => tiles::<3, 2, 1, 4>(planes),
                (3, _, _) => tiles::<3, 2, 2, 4>(planes),
                (_, 1, _) => tiles::<5, 1, 1, 4>(planes),
                _ => tiles::<5, 2, 2, 4>(planes),
            }
        }
    }

    fn runs(self, runs: Runs<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { runs_32(runs) }
    }

    fn lanes(self, lanes: Lanes<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { lanes::any(lanes) }
    }
}

/// Swaps the middle two pairs of lanes. Picking every second float within the halves of two
/// vectors leaves them so, and at stride 2 the sums stay in that order until they are stored.
#[inline]
#[target_feature(enable = "avx2,fma")]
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
#[target_feature(enable = "avx2,fma")]
unsafe fn inputs<const SIZE: usize, const STRIDE: usize>(row: *const f32, tap: usize) -> __m256 {
    // SAFETY: the last column loads from one float earlier, so no load passes the row's end.
    unsafe {
        let at = |first: usize| _mm256_loadu_ps(row.add(first));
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
#[target_feature(enable = "avx2,fma")]
fn tiles<const SIZE: usize, const DOWN: usize, const ACROSS: usize, const ROWS: usize>(
    planes: Planes<'_>,
) {
    let epilogue = planes.epilogue;
    // SAFETY: every access is to floats that a `PlaneTile` promises.
    planes.for_each::<SIZE, DOWN, ACROSS, ROWS>(
        #[inline(always)]
        |mut tile| unsafe {
            // Else the compiler keeps a pointer to every row from tile to tile, on the stack.
            core::arch::asm!("/* {} */", inout(reg) tile.pitch, options(nomem, nostack, preserves_flags));
            let filter = core::slice::from_raw_parts(tile.filter, SIZE * SIZE);
            let mut sums = [_mm256_set1_ps(tile.channel.bias[0]); ROWS];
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
                        let mut values = inputs::<SIZE, ACROSS>(input, tap);
                        if let Some(mask) = tile.mask(SIZE, tap) {
                            let mask = _mm256_loadu_ps(mask.as_ptr().cast());
                            values = _mm256_and_ps(values, reorder::<ACROSS>(mask));
                        }
                        for (y, sum) in sums.iter_mut().enumerate() {
                            let kernel_row = row.wrapping_sub(y * DOWN);
                            if kernel_row < SIZE {
                                let weight = filter[kernel_row * SIZE + tap];
                                *sum = _mm256_fmadd_ps(values, _mm256_set1_ps(weight), *sum);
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
let residual = |y: usize| _mm256_loadu_ps(tile.residual().byte_add(y * tile.out_pitch));
finish(&mut sums, &epilogue, pair, residual);
            for (y, sum) in sums.into_iter().enumerate() {
                _mm256_storeu_ps(tile.output.byte_add(y * tile.out_pitch), sum);
            }
        },
    );
}

/// Tiles of four vectors along a run.
#[target_feature(enable = "avx2,fma")]
fn runs_32(runs: Runs<'_>) {
    let (offsets, filter, epilogue) =
        (&runs.taps.table()[..runs.taps.count()], runs.filter, runs.epilogue);
    let (bias, pair) = (runs.bias[0], epilogue.pair(0).unwrap_or_default());
    runs.for_each(|input, output, residual| {
        let mut sums = [_mm256_set1_ps(bias); 4];
        for (offset, &weight) in offsets.iter().zip(filter) {
            for (index, sum) in sums.iter_mut().enumerate() {
                let at = *offset as usize + 8 * index;
                // SAFETY: the input holds a tile at each tap's offset.
                let values = unsafe { _mm256_loadu_ps(input.as_ptr().add(at)) };
                *sum = _mm256_fmadd_ps(values, _mm256_set1_ps(weight), *sum);
            }
        }
        finish(&mut sums, epilogue, |_| pair, |index| load(&residual.as_chunks().0[index]));
        for (output, sum) in output.as_chunks_mut().0.iter_mut().zip(sums) {
            store(output, sum);
        }
    });
}
