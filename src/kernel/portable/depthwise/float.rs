//! Depthwise kernels of f32 and f16, in loops of fixed length that the compiler can vectorise.

use crate::cpu::Portable;
use crate::cpu::blocking::depthwise::TILE_ROWS;
use crate::kernel::api::depthwise::{
    CHANNEL_TILE, ChannelsLast, DepthwiseKernels, Direct, PACKED_TILE, PIXEL_TILE, Packed,
    TILE_COLUMNS,
};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::tiling::depthwise::{channels_last, direct, packed};
use crate::numeric::Real;

impl<T: Real> DepthwiseKernels<T> for Portable {
    fn direct(self, problem: Direct<'_, T>) {
        match problem.window() {
            (3, 1, 1) => direct_tiles::<T, 3, 1, 1>(problem),
            (3, 1, _) => direct_tiles::<T, 3, 1, 2>(problem),
            (3, _, 1) => direct_tiles::<T, 3, 2, 1>(problem),
            (3, _, _) => direct_tiles::<T, 3, 2, 2>(problem),
            (_, 1, _) => direct_tiles::<T, 5, 1, 1>(problem),
            _ => direct_tiles::<T, 5, 2, 2>(problem),
        }
    }

    fn packed(self, problem: Packed<'_, T>) {
        let Packed { taps, filter, bias, epilogue, .. } = problem;
        let pair = || epilogue.scale_shift(0).unwrap_or_default();
        packed::for_each_tile(problem, |input, output, residual| {
            let mut accs = [bytemuck::cast_slice::<_, T>(bias)[0]; PACKED_TILE];
            let mut partial_sums = [-0.0; PACKED_TILE];
            for (tap, (offset, &weight)) in taps.table().iter().zip(filter).enumerate() {
                if tap > 0 && tap % T::RUN == 0 {
                    for (partial_sum, acc) in partial_sums.iter_mut().zip(&mut accs) {
                        *partial_sum += core::mem::take(acc).widen();
                    }
                }
                let input = &input[*offset as usize..][..PACKED_TILE];
                for (acc, &value) in accs.iter_mut().zip(input) {
                    *acc = acc.mla(value, weight);
                }
            }
            if filter.len() > T::RUN {
                accs = core::array::from_fn(|x| T::narrow(partial_sums[x] + accs[x].widen()));
            }
            *output = apply_epilogue(accs, pair, epilogue, |x| residual[x]);
        });
    }

    fn channels_last(self, problem: ChannelsLast<'_, T>) {
        let ChannelsLast { taps, weights, epilogue, .. } = problem;
        // SAFETY: every access is to elements that the `Tile` promises.
        channels_last::for_each_tile(problem, |tile| unsafe {
            let mut accs = [*tile.bias; PIXEL_TILE];
            for (&offset, weights) in taps.table().iter().zip(weights.as_chunks::<CHANNEL_TILE>().0)
            {
                for (accs, window) in accs.iter_mut().zip(tile.inputs) {
                    let pixel = &*window.add(offset as usize).cast::<[T; CHANNEL_TILE]>();
                    *accs = core::array::from_fn(|at| accs[at].mla(pixel[at], weights[at]));
                }
            }
            for (channel, &pair) in tile.scale_shift.iter().enumerate() {
                let at = channel * tile.out_pitch;
                let residual = |x| *tile.residual.byte_add(at).add(x);
                let outputs =
                    apply_epilogue(accs.map(|accs| accs[channel]), || pair, epilogue, residual);
                core::ptr::write(tile.output.byte_add(at).cast(), outputs);
            }
        });
    }
}

#[inline]
fn apply_epilogue<T: Real, const N: usize>(
    accs: [T; N],
    pair: impl Fn() -> [T; 2],
    epilogue: &Epilogue<'_, T>,
    residual: impl Fn(usize) -> T,
) -> [T; N] {
    core::array::from_fn(|x| {
        epilogue.activation().apply(epilogue.scale_and_add(accs[x], &pair, || residual(x)))
    })
}

fn direct_tiles<T: Real, const SIZE: usize, const STRIDE_Y: usize, const STRIDE_X: usize>(
    problem: Direct<'_, T>,
) {
    let epilogue = problem.epilogue;
    // SAFETY: each slice is one that the `Tile` promises.
    direct::for_each_tile::<T, SIZE, STRIDE_Y, STRIDE_X, TILE_ROWS>(problem, |tile| unsafe {
        let filter = core::slice::from_raw_parts(tile.filter, SIZE * SIZE);
        for y in 0..TILE_ROWS {
            let mut accs = [bytemuck::cast_slice::<_, T>(&tile.channel.bias)[0]; TILE_COLUMNS];
            for (row, weights) in (y * STRIDE_Y..).zip(filter.chunks(SIZE)) {
                let first = match tile.flags & (direct::PADDING_ROW << row) {
                    0 => tile.input.wrapping_byte_add(row * tile.pitch),
                    _ => tile.border.zeros.as_ptr(),
                };
                let input = core::slice::from_raw_parts(first, 7 * STRIDE_X + SIZE);
                for (tap, &weight) in weights.iter().enumerate() {
                    let mask = tile.mask(SIZE, tap);
                    for (x, acc) in accs.iter_mut().enumerate() {
                        let padding = mask.is_some_and(|mask| mask[x] == T::default());
                        let value = if padding { T::default() } else { input[x * STRIDE_X + tap] };
                        *acc = acc.mla(value, weight);
                    }
                }
            }
            let residual = |x| *tile.residual().byte_add(y * tile.out_pitch).add(x);
            let outputs = apply_epilogue(accs, || *tile.channel.scale_shift, &epilogue, residual);
            core::ptr::write(tile.output.byte_add(y * tile.out_pitch).cast(), outputs);
        }
    });
}
