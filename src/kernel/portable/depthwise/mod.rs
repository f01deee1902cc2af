//! Depthwise kernels, in loops of fixed length that the compiler can vectorise.

use super::Portable;
use crate::arith;
use crate::kernel::contract::depthwise::{
    DepthwiseKernels, Planes, RUN_TILE, Runs, TILE_COLUMNS, Tile, WEIGHTS, filter_len,
};
use crate::kernel::contract::epilogue::Epilogue;

impl DepthwiseKernels for Portable {
    fn tiles(self, planes: Planes<'_>) {
        match (planes.geometry.x.kernel, planes.geometry.x.stride) {
            (3, 1) => tiles::<3, 1>(planes),
            (3, _) => tiles::<3, 2>(planes),
            (_, 1) => tiles::<5, 1>(planes),
            _ => tiles::<5, 2>(planes),
        }
    }

    fn runs(self, runs: Runs<'_>) {
        let Runs { taps, filter, epilogue, .. } = runs;
        runs.for_each(|input, output, residual| {
            let mut sums = [filter[0]; RUN_TILE];
            for (offset, &weight) in taps.table().iter().zip(&filter[WEIGHTS..][..taps.count()]) {
                let input = &input[*offset as usize..][..RUN_TILE];
                for (sum, &value) in sums.iter_mut().zip(input) {
                    *sum = arith::mla(*sum, value, weight);
                }
            }
            *output = finish(sums, filter, &epilogue, |x| residual[x]);
        });
    }
}

#[inline]
fn finish<const N: usize>(
    sums: [f32; N],
    filter: &[f32],
    epilogue: &Epilogue<'_>,
    residual: impl Fn(usize) -> f32,
) -> [f32; N] {
    let pair = || filter.last_chunk().copied().unwrap_or_default();
    core::array::from_fn(|x| {
        epilogue.activation().apply(epilogue.adjust(sums[x], pair, || residual(x)))
    })
}

fn tiles<const SIZE: usize, const STRIDE: usize>(planes: Planes<'_>) {
    let epilogue = planes.epilogue;
    // SAFETY: each slice is one that a `Tile` promises.
    planes.for_each::<SIZE, STRIDE, 4>(|tile| unsafe {
        let filter = core::slice::from_raw_parts(tile.filter, filter_len(SIZE * SIZE));
        for y in 0..4 {
            let mut sums = [filter[0]; TILE_COLUMNS];
            for (row, weights) in (y * STRIDE..).zip(filter[WEIGHTS..].chunks(SIZE).take(SIZE)) {
                let first = match tile.flags & (Tile::PADDING << row) {
                    0 => tile.input.wrapping_byte_add(row * tile.pitch),
                    _ => tile.strip.zeros.as_ptr(),
                };
                let input = core::slice::from_raw_parts(first, 7 * STRIDE + SIZE);
                for (tap, &weight) in weights.iter().enumerate() {
                    let mask = tile.mask(SIZE, tap).unwrap_or(&[!0; TILE_COLUMNS]);
                    for (x, sum) in sums.iter_mut().enumerate() {
                        let value = f32::from_bits(input[x * STRIDE + tap].to_bits() & mask[x]);
                        *sum = arith::mla(*sum, value, weight);
                    }
                }
            }
            let residual = |x| *tile.residual.byte_add(y * tile.out_pitch).add(x);
            let output = tile.output.byte_add(y * tile.out_pitch).cast();
            core::ptr::write(output, finish(sums, filter, &epilogue, residual));
        }
    });
}
