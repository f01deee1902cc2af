//! Any kernel on channels-last input.

use core::arch::x86_64::*;

use crate::kernel::api::depthwise::{ChannelsLast, PIXEL_TILE};
use crate::kernel::api::epilogue::EpilogueOp;
use crate::kernel::tiling::depthwise::channels_last::for_each_tile;
use crate::kernel::x86_64::epilogue::{activate, mul_then_add};
use crate::kernel::x86_64::lane::{Lane, mla, narrow, round, transpose_4x4s, widen};

/// A tile has one accumulator for each of four pixels. Once transposed, an accumulator holds one
/// channel in its low half, and the channel four further on in its high half.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn convolve<T: Lane>(problem: ChannelsLast<'_, T>) {
    let ChannelsLast { taps, weights, epilogue, .. } = problem;
    // SAFETY: every access is to elements that the `Tile` promises.
    for_each_tile(problem, |tile| unsafe {
        let mut accs = [widen(tile.bias); PIXEL_TILE];
        for (&offset, weights) in taps.table().iter().zip(weights.as_chunks().0) {
            for (acc, window) in accs.iter_mut().zip(tile.inputs) {
                let pixel = widen::<T>(&*window.add(offset as usize).cast());
                *acc = mla::<T>(*acc, pixel, widen(weights));
            }
        }
        if epilogue.has(EpilogueOp::Scale) {
            let [scale, shift] =
                [0, 1].map(|index| widen(&tile.scale_shift.map(|pair| pair[index])));
            accs = accs.map(|acc| mul_then_add::<T>(acc, scale, shift));
        }
        accs = transpose_4x4s(accs);
        if epilogue.has(EpilogueOp::Residual) {
            let row = |channel: usize| *tile.residual.byte_add(channel * tile.out_pitch).cast();
            for (channel, acc) in accs.iter_mut().enumerate() {
                let rows: [[T; PIXEL_TILE]; 2] = [row(channel), row(channel + 4)];
                *acc = round::<T>(_mm256_add_ps(*acc, widen::<T>(&*rows.as_ptr().cast())));
            }
        }
        activate::<T>(&mut accs, epilogue.activation());
        let row = |channel: usize| tile.output.byte_add(channel * tile.out_pitch).cast();
        for (channel, acc) in accs.into_iter().enumerate() {
            let outputs = narrow::<T>(acc);
            let rows = outputs.as_chunks::<PIXEL_TILE>().0;
            (*row(channel), *row(channel + 4)) = (rows[0], rows[1]);
        }
    });
}
