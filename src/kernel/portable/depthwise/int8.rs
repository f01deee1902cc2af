//! Depthwise kernels, in loops of fixed length that the compiler can vectorise.

use core::slice::from_raw_parts;

use crate::cpu::Portable;
use crate::kernel::api::depthwise::RUN_TILE;
use crate::kernel::api::depthwise::int8::{ByteRows, FlatKernels, FlatPlanes, Form, STORE};
use crate::quant::params::round;

impl FlatKernels for Portable {
    const FORM: Form = Form::Pairs;

    fn copy(self, rows: ByteRows<'_>) {
        rows.copy_exactly();
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        assert!(planes.filters.form() == Form::Pairs);
        // SAFETY: every access is to bytes that a `FlatPlane` promises.
        planes.for_each_tile(|tile| unsafe {
            let (mut sums, taps) = ([tile.channel.plain_start(); RUN_TILE], 2 * tile.steps);
            for (&offset, &weight) in
                from_raw_parts(tile.offsets, taps).iter().zip(from_raw_parts(tile.weights, taps))
            {
                let input = &*tile.input.add(offset as usize).cast::<[i8; RUN_TILE]>();
                for (sum, &value) in sums.iter_mut().zip(input) {
                    *sum = sum.wrapping_add((i16::from(value) * i16::from(weight)).into());
                }
            }
            let [lower, upper] = [tile.bounds.lower[0], tile.bounds.upper[0]].map(i32::from);
            let outputs = sums.map(|sum| {
                let steps = round(sum as f32 * tile.channel.multiplier).max(lower).min(upper);
                (steps as u8).wrapping_add(tile.bounds.zero[0])
            });
            for (&outputs, target) in outputs.as_chunks::<STORE>().0.iter().zip(*tile.targets) {
                core::ptr::write(tile.output.add(target as usize).cast(), outputs);
            }
        });
    }
}
