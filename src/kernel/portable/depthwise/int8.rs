//! The depthwise kernel of int8, in loops of fixed length that the compiler can vectorise.

use core::slice::from_raw_parts;

use crate::cpu::Portable;
use crate::kernel::api::depthwise::PACKED_TILE;
use crate::kernel::api::depthwise::int8::{
    Filters, Int8DepthwiseKernels, PackedPlanes, Pairs, RowCopy, STORE,
};
use crate::kernel::tiling::depthwise::int8::for_each_tile;
use crate::quant::round;

impl Int8DepthwiseKernels for Portable {
    type Packing = Pairs;

    fn copy_rows(self, copy: RowCopy<'_>) {
        copy.copy_exactly(0);
    }

    fn convolve(self, filters: &Filters<Pairs>, planes: PackedPlanes<'_>) {
        // SAFETY: every access is to bytes that the `Tiles` promise.
        for_each_tile(filters, planes, |tile| unsafe {
            let (mut accs, taps) = ([tile.channel.integer_start(); PACKED_TILE], 2 * tile.steps);
            for (&offset, &weight) in
                from_raw_parts(tile.offsets, taps).iter().zip(from_raw_parts(tile.weights, taps))
            {
                let input = &*tile.input.add(offset as usize).cast::<[i8; PACKED_TILE]>();
                for (acc, &value) in accs.iter_mut().zip(input) {
                    *acc = acc.wrapping_add((i16::from(value) * i16::from(weight)).into());
                }
            }
            let [lower, upper] = [tile.bounds.lower[0], tile.bounds.upper[0]].map(i32::from);
            let outputs = accs.map(|acc| {
                let scaled = round(acc as f32 * tile.channel.multiplier).max(lower).min(upper);
                (scaled as u8).wrapping_add(tile.bounds.zero[0])
            });
            for (&outputs, offset) in outputs.as_chunks::<STORE>().0.iter().zip(*tile.stores) {
                core::ptr::write(tile.output.add(offset as usize).cast(), outputs);
            }
        });
    }
}
