//! Any kernel on packed input.

use core::arch::x86_64::*;

use crate::kernel::api::depthwise::Packed;
use crate::kernel::tiling::depthwise::packed::for_each_tile;
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::x86_64::lane::{Lane, mla, narrow, round, splat, widen};

/// A tile is four vectors along a row.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn convolve<T: Lane>(problem: Packed<'_, T>) {
    let Packed { taps, filter, bias, epilogue, .. } = problem;
    let (offsets, bias) = (&taps.table()[..taps.count()], bytemuck::cast_slice::<_, T>(bias)[0]);
    let pair = epilogue.scale_shift(0).unwrap_or_default();
    for_each_tile(problem, |input, output, residual| {
        let partial_sums = |start, first: usize| {
            let mut accs = [start; 4];
            for (offset, &weight) in offsets[first..].iter().zip(&filter[first..]).take(T::RUN) {
                for (index, acc) in accs.iter_mut().enumerate() {
                    let at = *offset as usize + 8 * index;
                    // SAFETY: the input holds a tile at each tap's offset.
                    let values = widen::<T>(unsafe { &*input.as_ptr().add(at).cast() });
                    *acc = mla::<T>(*acc, values, splat(weight));
                }
            }
            accs
        };
        let mut accs = partial_sums(splat(bias), 0);
        for first in (T::RUN..filter.len()).step_by(T::RUN) {
            for (acc, partial) in accs.iter_mut().zip(partial_sums(_mm256_setzero_ps(), first)) {
                *acc = _mm256_add_ps(*acc, partial);
            }
        }
        for acc in &mut accs {
            *acc = round::<T>(*acc);
        }
        let residual = |index: usize| widen(&residual.as_chunks().0[index]);
        epilogue_in_registers(&mut accs, epilogue, |_| pair, residual);
        for (output, acc) in output.as_chunks_mut().0.iter_mut().zip(accs) {
            *output = narrow(acc);
        }
    });
}
