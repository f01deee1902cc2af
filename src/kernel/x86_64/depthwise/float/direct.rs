//! 3x3 and 5x5 in place, in tiles of one vector by `ROWS` rows.

use core::arch::x86_64::*;

use crate::kernel::api::depthwise::Direct;
use crate::kernel::tiling::depthwise::direct::{PADDING_ROW, for_each_tile};
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::x86_64::lane::{Lane, mla, narrow, splat, widen};

/// Swaps the middle two pairs of lanes. Picking every second float within the 128-bit lanes of two
/// vectors leaves them so, and at stride 2 the accumulators stay in that order until they are stored.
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

/// Each input row is loaded once, and added to every accumulator whose window holds it.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn convolve<
    T: Lane,
    const SIZE: usize,
    const STRIDE_Y: usize,
    const STRIDE_X: usize,
    const ROWS: usize,
>(
    problem: Direct<'_, T>,
) {
    let epilogue = problem.epilogue;
    // SAFETY: every access is to elements that the `Tile` promises.
    for_each_tile::<T, SIZE, STRIDE_Y, STRIDE_X, ROWS>(
        problem,
        #[inline(always)]
        |mut tile| unsafe {
            // This hides the pitch, or the compiler would keep a pointer to every row from tile to
            // tile, on the stack.
            core::arch::asm!("/* {} */", inout(reg) tile.pitch, options(nomem, nostack, preserves_flags));
            let filter = core::slice::from_raw_parts(tile.filter, SIZE * SIZE);
            let mut accs = [splat(bytemuck::cast_slice::<_, T>(&tile.channel.bias)[0]); ROWS];
            let rows = (ROWS - 1) * STRIDE_Y + SIZE;
            // The compiler keeps the accumulators in registers only if the rows are unrolled.
            macro_rules! dw_add_rows {
            ($($row:literal)+) => {$(
                let row: usize = $row;
                if row < rows {
                    let mut input = tile.input.wrapping_byte_add(row * tile.pitch);
                    if row >= SIZE - STRIDE_Y {
                        let below = input.wrapping_byte_add(ROWS * STRIDE_Y * tile.pitch);
                        _mm_prefetch::<_MM_HINT_T0>(below.cast());
                    }
                    let outer = row < SIZE / 2 || row >= rows - SIZE / 2;
                    if outer && tile.flags & (PADDING_ROW << row) != 0 {
                        input = tile.border.zeros.as_ptr();
                    }
                    for tap in 0..SIZE {
                        let mut values = inputs::<T, SIZE, STRIDE_X>(input, tap);
                        if let Some(mask) = tile.mask(SIZE, tap) {
                            // In f16 a mask is a NaN. Widened, it keeps every bit that an f16 can set.
                            let mask = widen(mask);
                            values = _mm256_and_ps(values, reorder::<STRIDE_X>(mask));
                        }
                        for (y, acc) in accs.iter_mut().enumerate() {
                            let kernel_row = row.wrapping_sub(y * STRIDE_Y);
                            if kernel_row < SIZE {
                                let weight = filter[kernel_row * SIZE + tap];
                                *acc = mla::<T>(*acc, values, splat(weight));
                            }
                        }
                    }
                }
            )+};
        }
            dw_add_rows!(0 1 2 3 4 5 6 7 8 9 10 11 12);

            for acc in &mut accs {
                *acc = reorder::<STRIDE_X>(*acc);
            }
            let pair = |_| *tile.channel.scale_shift;
            let residual =
                |y: usize| widen::<T>(&*tile.residual().byte_add(y * tile.out_pitch).cast());
            epilogue_in_registers(&mut accs, &epilogue, pair, residual);
            for (y, acc) in accs.into_iter().enumerate() {
                *tile.output.byte_add(y * tile.out_pitch).cast() = narrow::<T>(acc);
            }
        },
    );
}
