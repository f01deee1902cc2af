//! The microkernel of f32: 8 channels by 24 pixels, as two register tiles of 4 channels.

use core::arch::asm;
use core::arch::x86_64::*;

use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Avx2, Core};
use crate::kernel::api::gemm::{
    EpilogueArgs, Microkernel, Panel, Planes, Stored, Tile, Tiles, Width, check_gemv, copy_tiles,
};
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::{Matrix, MatrixMut};

const MR: usize = 8;

// SAFETY: `compute` picks the tile of the panel's rows and width.
unsafe impl Microkernel<f32> for Avx2 {
    type Cell = f32;
    const MR: usize = MR;
    const NR: usize = 24;
    const KR: usize = 1;
    const LANES: usize = 8;
    const WHOLE_PANELS: bool = false;
    const PACKING: Packing = Packing::Tiles;

    #[inline(always)]
    fn tile_rows(_: Width, lane: usize, left: usize) -> usize {
        if lane == 0 && left >= MR { MR } else { left.min(MR - lane).min(4) }
    }

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, f32, f32>, tiles: impl Tiles<f32, f32>) {
        let args = &EpilogueArgs::of(panel);
        // SAFETY: the token proves AVX2 and FMA, and each tile has the panel's rows and width.
        self.enabled(
            #[inline(always)]
            || unsafe {
                match (panel.width, panel.rows.len()) {
                    (Width::Full, count @ 4..) => tiles.for_each(
                        #[inline(always)]
                        |tile| {
                            for four in 0..count / 4 {
                                rows::<4, 3>(panel, args, &tile, 4 * four);
                            }
                        },
                    ),
                    (Width::Full, 3) => tiles.for_each(|tile| rows::<3, 3>(panel, args, &tile, 0)),
                    (Width::Full, 2) => tiles.for_each(|tile| rows::<2, 3>(panel, args, &tile, 0)),
                    (Width::Full, _) => tiles.for_each(|tile| rows::<1, 3>(panel, args, &tile, 0)),
                    (_, 8) => tiles.for_each(|tile| rows::<8, 1>(panel, args, &tile, 0)),
                    (_, 4) => tiles.for_each(|tile| rows::<4, 1>(panel, args, &tile, 0)),
                    (_, 3) => tiles.for_each(|tile| rows::<3, 1>(panel, args, &tile, 0)),
                    (_, 2) => tiles.for_each(|tile| rows::<2, 1>(panel, args, &tile, 0)),
                    _ => tiles.for_each(|tile| rows::<1, 1>(panel, args, &tile, 0)),
                }
            },
        );
    }

    #[inline(always)]
    fn after_tiles(self, stored: Stored<'_, '_, f32>) {
        stored.second_pass(self);
    }

    fn gemv(self, _: &Core, column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { gemv(column, weights, accumulators) }
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        from.gather(self, to);
    }

    fn pack_tiles(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        self.enabled(
            #[inline(always)]
            || copy_tiles(to, from, 24),
        );
    }
}

#[target_feature(enable = "avx2,fma")]
fn gemv(column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
    let panels = check_gemv(MR, column, weights, accumulators);
    let mut vectors: [__m256; 4] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(accumulators));
    for (tap, &input) in column.iter().enumerate() {
        for (vector, panel) in vectors.iter_mut().zip(panels) {
            // SAFETY: by the check each panel has this tap.
            let weights = unsafe { _mm256_loadu_ps(panel.add(tap * MR)) };
            *vector = _mm256_fmadd_ps(_mm256_set1_ps(input), weights, *vector);
        }
    }
    accumulators.copy_from_slice(bytemuck::cast_slice(&vectors));
}

/// Computes `ROWS` of a tile's channels, from its channel `first`.
///
/// # Safety
///
/// As `Microkernel::compute`, and the panel has those rows.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn rows<const ROWS: usize, const VECTORS: usize>(
    panel: &Panel<'_, '_, f32, f32>,
    args: &EpilogueArgs<f32>,
    tile: &Tile<f32, f32, VECTORS>,
    first: usize,
) {
    let mut accumulators = [[_mm256_setzero_ps(); VECTORS]; ROWS];
    let place = |row: usize, vector: usize| {
        tile.outputs.wrapping_byte_add((first + row) * panel.output_pitch).wrapping_add(8 * vector)
    };
    // The last tile prefetches the next panel's weights, and the others later ones of their own.
    let prefetch = match tile.l2_weights {
        0 => panel.weights.wrapping_add(32 * MR),
        bytes => panel.weights.wrapping_byte_add(bytes),
    };
    // SAFETY: by the contract each pointer covers those rows and vectors, and the table's taps.
    unsafe {
        for (row, accumulators) in accumulators.iter_mut().enumerate() {
            for (vector, accumulator) in accumulators.iter_mut().enumerate() {
                *accumulator = match panel.bias {
                    Some(bias) => _mm256_set1_ps(*bias.get_unchecked(first + row)),
                    None => _mm256_loadu_ps(place(row, vector)),
                };
            }
        }
        match (ROWS, VECTORS) {
            (4, 3) => {
                k_loop_4x24(panel, &tile.inputs, prefetch, first, accumulators.as_flattened_mut())
            }
            _ => k_loop(panel, tile.inputs, prefetch, first, &mut accumulators),
        }
        for (row, mut accumulators) in accumulators.into_iter().enumerate() {
            if panel.last {
                let residual = |vector| _mm256_loadu_ps(args.residual_of(place(row, vector)));
                let pair = |_| *args.scale_shift.add(first + row);
                epilogue_in_registers(&mut accumulators, panel.epilogue, pair, residual);
            }
            for (vector, accumulator) in accumulators.into_iter().enumerate() {
                _mm256_storeu_ps(place(row, vector), accumulator);
            }
        }
    }
}

/// # Safety
///
/// As [`rows`].
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn k_loop<const ROWS: usize, const VECTORS: usize>(
    panel: &Panel<'_, '_, f32, f32>,
    first_taps: [*const f32; VECTORS],
    prefetch: *const f32,
    first: usize,
    accumulators: &mut [[__m256; VECTORS]; ROWS],
) {
    // SAFETY: by the contract the inputs and the weights have the table's taps.
    unsafe {
        for (tap, offset) in panel.table.offsets().enumerate() {
            _mm_prefetch::<_MM_HINT_T0>(prefetch.wrapping_add(tap * MR).cast());
            let mut inputs = [_mm256_setzero_ps(); VECTORS];
            for (input, first_tap) in inputs.iter_mut().zip(first_taps) {
                *input = _mm256_loadu_ps(first_tap.byte_offset(offset));
            }
            for (row, accumulators) in accumulators.iter_mut().enumerate() {
                let weight =
                    _mm256_set1_ps(*panel.weights.add(tap * MR + panel.lane + first + row));
                for (accumulator, input) in accumulators.iter_mut().zip(inputs) {
                    *accumulator = _mm256_fmadd_ps(input, weight, *accumulator);
                }
            }
        }
    }
}

/// [`k_loop`] for four channels of three vectors. That takes all sixteen registers, and the
/// compiler would spill some.
///
/// # Safety
///
/// As [`rows`].
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn k_loop_4x24(
    panel: &Panel<'_, '_, f32, f32>,
    inputs: &[*const f32],
    prefetch: *const f32,
    first: usize,
    accumulators: &mut [__m256],
) {
    let kc = panel.table.kc();
    // SAFETY: the tile has `kc` taps, at least one. `tap` counts up to zero from their ends.
    unsafe {
        asm!(
            ".p2align 5",
            "2:",
            "vmovups {x0}, [{input0} + {offset}]",
            "vmovups {x1}, [{input1} + {offset}]",
            "vmovups {x2}, [{input2} + {offset}]",
            "mov {offset}, [{table} + {tap}]",
            "prefetcht0 [{prefetch} + 4 * {tap}]",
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
            a0 = inout(ymm_reg) accumulators[0],
            a1 = inout(ymm_reg) accumulators[1],
            a2 = inout(ymm_reg) accumulators[2],
            b0 = inout(ymm_reg) accumulators[3],
            b1 = inout(ymm_reg) accumulators[4],
            b2 = inout(ymm_reg) accumulators[5],
            c0 = inout(ymm_reg) accumulators[6],
            c1 = inout(ymm_reg) accumulators[7],
            c2 = inout(ymm_reg) accumulators[8],
            d0 = inout(ymm_reg) accumulators[9],
            d1 = inout(ymm_reg) accumulators[10],
            d2 = inout(ymm_reg) accumulators[11],
            x0 = out(ymm_reg) _,
            x1 = out(ymm_reg) _,
            x2 = out(ymm_reg) _,
            weight = out(ymm_reg) _,
            input0 = in(reg) inputs[0],
            input1 = in(reg) inputs[1],
            input2 = in(reg) inputs[2],
            offset = inout(reg) 0usize => _,
            table = in(reg) panel.table.entries().add(kc),
            weights = in(reg) panel.weights.wrapping_add(kc * MR + panel.lane + first),
            prefetch = in(reg) prefetch.wrapping_add(kc * MR),
            tap = inout(reg) (kc * 8).wrapping_neg() => _,
            options(nostack, readonly),
        );
    }
}
