//! Depthwise kernels, in loops of fixed length that the compiler can vectorise.

use crate::cpu::Portable;
use crate::kernel::api::depthwise::{
    DepthwiseKernels, LANE_PIXELS, LANES, Lanes, PlaneTile, Planes, RUN_TILE, Runs, TILE_COLUMNS,
};
use crate::kernel::api::epilogue::Epilogue;
use crate::numeric::element::Real;

impl<T: Real> DepthwiseKernels<T> for Portable {
    fn tiles(self, planes: Planes<'_, T>) {
        match planes.window() {
            (3, 1, 1) => tiles::<T, 3, 1, 1>(planes),
            (3, 1, _) => tiles::<T, 3, 1, 2>(planes),
            (3, _, 1) => tiles::<T, 3, 2, 1>(planes),
            (3, _, _) => tiles::<T, 3, 2, 2>(planes),
            (_, 1, _) => tiles::<T, 5, 1, 1>(planes),
            _ => tiles::<T, 5, 2, 2>(planes),
        }
    }

    fn runs(self, runs: Runs<'_, T>) {
        let Runs { taps, filter, bias, epilogue, .. } = runs;
        let pair = || epilogue.pair(0).unwrap_or_default();
        runs.for_each(|input, output, residual| {
            let mut sums = [bytemuck::cast_slice::<_, T>(bias)[0]; RUN_TILE];
            let mut totals = [-0.0; RUN_TILE];
            for (tap, (offset, &weight)) in taps.table().iter().zip(filter).enumerate() {
                if tap > 0 && tap % T::RUN == 0 {
                    for (total, sum) in totals.iter_mut().zip(&mut sums) {
                        *total += core::mem::take(sum).widen();
                    }
                }
                let input = &input[*offset as usize..][..RUN_TILE];
                for (sum, &value) in sums.iter_mut().zip(input) {
                    *sum = sum.mla(value, weight);
                }
            }
            if filter.len() > T::RUN {
                sums = core::array::from_fn(|x| T::narrow(totals[x] + sums[x].widen()));
            }
            *output = finish(sums, pair, epilogue, |x| residual[x]);
        });
    }

    fn lanes(self, lanes: Lanes<'_, T>) {
        let Lanes { taps, weights, epilogue, .. } = lanes;
        // SAFETY: every access is to floats that a `LaneTile` promises.
        lanes.for_each(|tile| unsafe {
            let mut sums = [*tile.bias; LANE_PIXELS];
            for (&offset, weights) in taps.table().iter().zip(weights.as_chunks::<LANES>().0) {
                for (sums, cells) in sums.iter_mut().zip(tile.inputs) {
                    let cell = &*cells.add(offset as usize).cast::<[T; LANES]>();
                    *sums = core::array::from_fn(|at| sums[at].mla(cell[at], weights[at]));
                }
            }
            for (channel, &pair) in tile.pairs.iter().enumerate() {
                let at = channel * tile.out_pitch;
                let residual = |x| *tile.residual.byte_add(at).add(x);
                let outputs = finish(sums.map(|sums| sums[channel]), || pair, epilogue, residual);
                core::ptr::write(tile.output.byte_add(at).cast(), outputs);
            }
        });
    }
}

#[inline]
fn finish<T: Real, const N: usize>(
    sums: [T; N],
    pair: impl Fn() -> [T; 2],
    epilogue: &Epilogue<'_, T>,
    residual: impl Fn(usize) -> T,
) -> [T; N] {
    core::array::from_fn(|x| {
        epilogue.activation().apply(epilogue.adjust(sums[x], &pair, || residual(x)))
    })
}

fn tiles<T: Real, const SIZE: usize, const DOWN: usize, const ACROSS: usize>(
    planes: Planes<'_, T>,
) {
    let epilogue = planes.epilogue;
    // SAFETY: each slice is one that a `PlaneTile` promises.
    planes.for_each::<SIZE, DOWN, ACROSS, 4>(|tile| unsafe {
        let filter = core::slice::from_raw_parts(tile.filter, SIZE * SIZE);
        for y in 0..4 {
            let mut sums = [bytemuck::cast_slice::<_, T>(&tile.channel.bias)[0]; TILE_COLUMNS];
            for (row, weights) in (y * DOWN..).zip(filter.chunks(SIZE)) {
                let first = match tile.flags & (PlaneTile::PADDING << row) {
                    0 => tile.input.wrapping_byte_add(row * tile.pitch),
                    _ => tile.edges.zeros.as_ptr(),
                };
                let input = core::slice::from_raw_parts(first, 7 * ACROSS + SIZE);
                for (tap, &weight) in weights.iter().enumerate() {
                    let mask = tile.mask(SIZE, tap);
                    for (x, sum) in sums.iter_mut().enumerate() {
                        let padding = mask.is_some_and(|mask| mask[x] == T::default());
                        let value = if padding { T::default() } else { input[x * ACROSS + tap] };
                        *sum = sum.mla(value, weight);
                    }
                }
            }
            let residual = |x| *tile.residual().byte_add(y * tile.out_pitch).add(x);
            let output = tile.output.byte_add(y * tile.out_pitch).cast();
            core::ptr::write(output, finish(sums, || *tile.channel.pair, &epilogue, residual));
        }
    });
}
