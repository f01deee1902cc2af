//! Depthwise kernels, in loops of fixed length that the compiler can vectorise.

use super::Portable;
use crate::arith;
use crate::kernel::contract::common::{Finish, Steps};
use crate::kernel::contract::depthwise::{
    DepthwiseKernels, Ending, Planes, RUN_TILE, Runs, TILE_COLUMNS, Tile, WEIGHTS, filter_len,
};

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
        let Runs { taps, filter, ending, .. } = runs;
        let adds = runs.residual.is_some();
        runs.for_each(|input, output, residual| {
            let mut sums = [filter[0]; RUN_TILE];
            for (offset, &weight) in taps.table().iter().zip(&filter[WEIGHTS..][..taps.count()]) {
                let input = &input[*offset as usize..][..RUN_TILE];
                for (sum, &value) in sums.iter_mut().zip(input) {
                    *sum = arith::mla(*sum, value, weight);
                }
            }
            *output = finish(sums, filter, ending, adds.then_some(residual));
        });
    }
}

#[inline]
fn finish<const N: usize>(
    sums: [f32; N],
    filter: &[f32],
    ending: Ending,
    residual: Option<&[f32]>,
) -> [f32; N] {
    let scale_shift = filter.last_chunk().copied().filter(|_| ending.scale);
    let finish = Finish { scale_shift, residual, activation: ending.activation };
    core::array::from_fn(|index| finish.apply(index, sums[index]))
}

fn tiles<const SIZE: usize, const STRIDE: usize>(planes: Planes<'_>) {
    let ending = planes.ending;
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
            let residual = (tile.flags & Steps::RESIDUAL != 0).then(|| {
                core::slice::from_raw_parts(
                    tile.residual.byte_add(y * tile.out_pitch),
                    TILE_COLUMNS,
                )
            });
            let output = tile.output.byte_add(y * tile.out_pitch).cast();
            core::ptr::write(output, finish(sums, filter, ending, residual));
        }
    });
}
