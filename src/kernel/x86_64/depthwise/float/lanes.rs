//! Any kernel, with a channel in each lane.

use core::arch::x86_64::*;

use crate::kernel::api::depthwise::{LANE_PIXELS, Lanes};
use crate::kernel::api::epilogue::Step;
use crate::kernel::x86_64::epilogue::{activate, line};
use crate::kernel::x86_64::lane::{Lane, mla, narrow, round, widen};

/// Tiles of a vector for each of four pixels. Turned, a vector holds one channel in its low half,
/// and the channel four further on in its high half.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn any<T: Lane>(lanes: Lanes<'_, T>) {
    let Lanes { taps, weights, epilogue, .. } = lanes;
    // SAFETY: every access is to floats that a `LaneTile` promises.
    lanes.for_each(|tile| unsafe {
        let mut sums = [widen(tile.bias); LANE_PIXELS];
        for (&offset, weights) in taps.table().iter().zip(weights.as_chunks().0) {
            for (sum, cells) in sums.iter_mut().zip(tile.inputs) {
                let cell = widen::<T>(&*cells.add(offset as usize).cast());
                *sum = mla::<T>(*sum, cell, widen(weights));
            }
        }
        if epilogue.has(Step::Scale) {
            let [scale, shift] = [0, 1].map(|index| widen(&tile.pairs.map(|pair| pair[index])));
            sums = sums.map(|sum| line::<T>(sum, scale, shift));
        }
        let [a, b, c, d] = sums;
        let low = [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)];
        let high = [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)];
        sums = [
            _mm256_shuffle_ps::<0b01_00_01_00>(low[0], low[1]),
            _mm256_shuffle_ps::<0b11_10_11_10>(low[0], low[1]),
            _mm256_shuffle_ps::<0b01_00_01_00>(high[0], high[1]),
            _mm256_shuffle_ps::<0b11_10_11_10>(high[0], high[1]),
        ];
        if epilogue.has(Step::Residual) {
            let row = |channel: usize| *tile.residual.byte_add(channel * tile.out_pitch).cast();
            for (channel, sum) in sums.iter_mut().enumerate() {
                let rows: [[T; LANE_PIXELS]; 2] = [row(channel), row(channel + 4)];
                *sum = round::<T>(_mm256_add_ps(*sum, widen::<T>(&*rows.as_ptr().cast())));
            }
        }
        activate::<T>(&mut sums, epilogue.activation());
        let row = |channel: usize| tile.output.byte_add(channel * tile.out_pitch).cast();
        for (channel, sum) in sums.into_iter().enumerate() {
            let outputs = narrow::<T>(sum);
            let rows = outputs.as_chunks::<LANE_PIXELS>().0;
            (*row(channel), *row(channel + 4)) = (rows[0], rows[1]);
        }
    });
}
