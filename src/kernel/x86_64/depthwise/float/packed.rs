//! Any kernel on packed input.

use core::arch::x86_64::*;

use crate::kernel::api::depthwise::Packed;
use crate::kernel::tiling::depthwise::packed::for_each_tile;
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::x86_64::lane::{Lane, mla, narrow, round, splat, widen};

/// A tile is four vectors along a row.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn convolve<T: Lane>(problem: Packed<'_, T>) {
    let (offsets, filter, epilogue) =
        (&problem.taps.table()[..problem.taps.count()], problem.filter, problem.epilogue);
    let (bias, pair) = (
        bytemuck::cast_slice::<_, T>(problem.bias)[0],
        epilogue.scale_shift(0).unwrap_or_default(),
    );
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
            for (total, acc) in accs.iter_mut().zip(partial_sums(_mm256_setzero_ps(), first)) {
                *total = _mm256_add_ps(*total, acc);
            }
        }
        for acc in &mut accs {
            *acc = round::<T>(*acc);
        }
        epilogue_in_registers(
            &mut accs,
            epilogue,
            |_| pair,
            |index| widen(&residual.as_chunks().0[index]),
        );
        for (output, acc) in output.as_chunks_mut().0.iter_mut().zip(accs) {
            *output = narrow(acc);
        }
    });
}
