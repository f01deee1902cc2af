//! The register tiles, channels x pixels. Each keeps its sums in registers over all taps.

use core::arch::asm;
use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::api::gemm::{Band, Tile, Tiles};
use crate::kernel::x86_64::epilogue::finish;
use crate::layer::weights::PANEL;

impl Tiles for Avx2 {
    const LANES: usize = 8;
    const VECTORS: usize = 3;

    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        band: &Band,
        tile: Tile<VECTORS>,
    ) {
        // SAFETY: the token proves AVX2 and FMA, and the rows are the tile's.
        unsafe {
            if ROWS * VECTORS > 12 {
                // Sixteen registers hold half of the widest tile.
                rows::<4, VECTORS>(band, &tile, 0);
                rows::<4, VECTORS>(band, &tile, 4);
            } else {
                rows::<ROWS, VECTORS>(band, &tile, 0);
            }
        }
    }
}

/// # Safety
///
/// The tile has `VECTORS` vectors, and `ROWS` channels from its channel `first`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn rows<const ROWS: usize, const VECTORS: usize>(
    band: &Band,
    tile: &Tile<VECTORS>,
    first: usize,
) {
    let mut sums = [[_mm256_setzero_ps(); VECTORS]; ROWS];
    let place = |row: usize, vector: usize| {
        tile.sums.wrapping_byte_add((first + row) * band.sums_pitch).wrapping_add(8 * vector)
    };
    // SAFETY: by the contract each pointer covers those rows and vectors, and `depth` taps.
    unsafe {
        for (row, sums) in sums.iter_mut().enumerate() {
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum = match band.bias.is_null() {
                    true => _mm256_loadu_ps(place(row, vector)),
                    false => _mm256_set1_ps(*band.bias.add(first + row)),
                };
            }
        }
        match (ROWS, VECTORS) {
            (4, 3) => add_taps_4x24(
                band,
                &tile.inputs,
                weights_ahead(band, tile),
                first,
                sums.as_flattened_mut(),
            ),
            _ => add_taps(band, tile, first, &mut sums),
        }
        for (row, mut sums) in sums.into_iter().enumerate() {
            let residual = |vector| _mm256_loadu_ps(band.residual_of(place(row, vector)));
            finish(&mut sums, band.epilogue, |_| *band.scale_shift.add(first + row), residual);
            for (vector, sum) in sums.into_iter().enumerate() {
                _mm256_storeu_ps(place(row, vector), sum);
            }
        }
    }
}

/// # Safety
///
/// As [`rows`].
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn add_taps<const ROWS: usize, const VECTORS: usize>(
    band: &Band,
    tile: &Tile<VECTORS>,
    first: usize,
    sums: &mut [[__m256; VECTORS]; ROWS],
) {
    // SAFETY: by the contract the inputs, the weights and the table have `depth` taps.
    unsafe {
        let (mut at, ahead) = (0, weights_ahead(band, tile));
        for tap in 0..band.depth {
            _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(tap * PANEL).cast());
            let mut inputs = [_mm256_setzero_ps(); VECTORS];
            for (input, first_tap) in inputs.iter_mut().zip(tile.inputs) {
                *input = _mm256_loadu_ps(first_tap.byte_offset(at));
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let weight = _mm256_set1_ps(*band.weights.add(tap * PANEL + first + row));
                for (sum, input) in sums.iter_mut().zip(inputs) {
                    *sum = _mm256_fmadd_ps(input, weight, *sum);
                }
            }
            at = (*band.table.add(tap)).next;
        }
    }
}

/// The weights to fetch: the next panel's if the tile is its band's last, or else later ones of its own.
#[inline(always)]
fn weights_ahead<const VECTORS: usize>(band: &Band, tile: &Tile<VECTORS>) -> *const f32 {
    match tile.ahead.weights {
        0 => band.weights.wrapping_add(32 * PANEL),
        bytes => band.weights.wrapping_byte_add(bytes),
    }
}

/// [`add_taps`] for four channels of three vectors. That takes all sixteen registers, and the
/// compiler would spill some.
///
/// # Safety
///
/// As [`rows`].
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn add_taps_4x24(
    band: &Band,
    inputs: &[*const f32],
    ahead: *const f32,
    first: usize,
    sums: &mut [__m256],
) {
    // SAFETY: the tile has `depth` taps, at least one. `tap` counts up to zero from their ends.
    unsafe {
        asm!(
            ".p2align 5",
            "2:",
            "vmovups {x0}, [{input0} + {at}]",
            "vmovups {x1}, [{input1} + {at}]",
            "vmovups {x2}, [{input2} + {at}]",
            "mov {at}, [{table} + {tap}]",
            "prefetcht0 [{ahead} + 4 * {tap}]",
            "vbroadcastss {weight}, [{weights} + 4 * {tap} + 0]",
            "vfmadd231ps {a0}, {x0}, {weight}",
            "vfmadd231ps {a1}, {x1}, {weight}",
            "vfmadd231ps {a2}, {x2}, {weight}",
            "vbroadcastss {weight}, [{weights} + 4 * {tap} + 4]",
            "vfmadd231ps {b0}, {x0}, {weight}",
            "vfmadd231ps {b1}, {x1}, {weight}",
            "vfmadd231ps {b2}, {x2}, {weight}",
            "vbroadcastss {weight}, [{weights} + 4 * {tap} + 8]",
            "vfmadd231ps {c0}, {x0}, {weight}",
            "vfmadd231ps {c1}, {x1}, {weight}",
            "vfmadd231ps {c2}, {x2}, {weight}",
            "vbroadcastss {weight}, [{weights} + 4 * {tap} + 12]",
            "vfmadd231ps {d0}, {x0}, {weight}",
            "vfmadd231ps {d1}, {x1}, {weight}",
            "vfmadd231ps {d2}, {x2}, {weight}",
            "add {tap}, 8",
            "jnz 2b",
            a0 = inout(ymm_reg) sums[0],
            a1 = inout(ymm_reg) sums[1],
            a2 = inout(ymm_reg) sums[2],
            b0 = inout(ymm_reg) sums[3],
            b1 = inout(ymm_reg) sums[4],
            b2 = inout(ymm_reg) sums[5],
            c0 = inout(ymm_reg) sums[6],
            c1 = inout(ymm_reg) sums[7],
            c2 = inout(ymm_reg) sums[8],
            d0 = inout(ymm_reg) sums[9],
            d1 = inout(ymm_reg) sums[10],
            d2 = inout(ymm_reg) sums[11],
            x0 = out(ymm_reg) _,
            x1 = out(ymm_reg) _,
            x2 = out(ymm_reg) _,
            weight = out(ymm_reg) _,
            input0 = in(reg) inputs[0],
            input1 = in(reg) inputs[1],
            input2 = in(reg) inputs[2],
            at = inout(reg) 0usize => _,
            table = in(reg) band.table.add(band.depth),
            weights = in(reg) band.weights.wrapping_add(band.depth * PANEL + first),
            ahead = in(reg) ahead.wrapping_add(band.depth * PANEL),
            tap = inout(reg) (band.depth * 8).wrapping_neg() => _,
            options(nostack, readonly),
        );
    }
}
