//! Depthwise kernels, with widening multiplies.

use core::mem::offset_of;

use crate::kernel::Neon;
use crate::kernel::contract::depthwise::int8::{
    ByteRows, Channel, FlatKernels, FlatPlanes, Form, Strip,
};

impl FlatKernels for Neon {
    const FORM: Form = Form::Pairs;

    fn copy(self, rows: ByteRows<'_>) {
        strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        assert!(planes.filters.form() == Form::Pairs);
        pairs(planes);
    }
}

/// q0 a row, q2 the flip, q3 the fill, q8 the mask.
fn strips(rows: ByteRows<'_>) {
    macro_rules! strip {
        ($strip:ident, $load:literal) => {
            neon_asm!(
                "vld1.8 {{q8}}, [{left}]",
                "vdup.8 q2, {source}",
                "vdup.8 q3, {target}",
                "2:",
                "ldr {source}, [{strip}, #{FROM_PLANE}]",
                "ldr {target}, [{strip}, #{TO_PLANE}]",
                "ldr {left}, [{strip}, #{ROWS}]",
                "add {source}, {from}",
                "add {target}, {to}",
                "3:",
                concat!($load, ", [{from}], {from_pitch}"),
                "subs {left}, {left}, #1",
                "veor q0, q0, q2",
                "vbif q0, q3, q8",
                "vst1.8 {{q0}}, [{to}], {to_pitch}",
                "bne 3b",
                "mov {from}, {source}",
                "mov {to}, {target}",
                "subs {planes}, {planes}, #1",
                "bne 2b",
                strip = in(reg) $strip,
                from = inout(reg) $strip.from => _,
                to = inout(reg) $strip.to => _,
                from_pitch = in(reg) $strip.from_pitches[1],
                to_pitch = in(reg) $strip.to_pitches[1],
                planes = inout(reg) $strip.planes => _,
                left = inout(reg) $strip.mask => _,
                source = inout(reg) u32::from($strip.flip) => _,
                target = inout(reg) u32::from($strip.fill) => _,
                FROM_PLANE = const offset_of!(Strip, from_pitches),
                TO_PLANE = const offset_of!(Strip, to_pitches),
                ROWS = const offset_of!(Strip, rows),
            )
        };
    }
    // SAFETY: the block touches only what a `Strip` promises.
    rows.for_each(2, |strip| unsafe {
        match strip.step {
            1 => strip!(strip, "vld1.8 {{q0}}"),
            _ => strip!(strip, "vld2.8 {{q0, q1}}"),
        }
    });
}

/// The text of one operation in place on each sum.
macro_rules! sums {
    ($op:literal, $with:literal) => {
        concat!(
            ".irp sum, q8, q9, q10, q11, q12, q13, q14, q15\n",
            $op,
            " \\sum, ",
            $with,
            "\n.endr"
        )
    };
}

/// Tiles of 32 places, two taps a trip.
///
/// q8-q15 sums, q4-q7 products, q1 and q2 inputs, d0 and d1 weights. To finish, d0 is the multiplier and
/// q4-q7 the bounds.
fn pairs(planes: FlatPlanes<'_>) {
    // SAFETY: the block touches only what a `FlatPlane` promises. A prefetch cannot fault.
    planes.for_each_tile(|tile| unsafe {
        neon_asm!(
            "pld [{a}]",
            "pld [{a}, #64]",
            "vld1.32 {{q8}}, [{channel}]",
            ".irp sum, q9, q10, q11, q12, q13, q14, q15",
            "vmov \\sum, q8",
            ".endr",
            "2:",
            "ldr {a}, [{offsets}], #4",
            "ldr {b}, [{offsets}], #4",
            "vld2.8 {{d0[], d1[]}}, [{weights}]!",
            "add {a}, {input}",
            "add {b}, {input}",
            "vld1.8 {{q1, q2}}, [{a}]",
            "vmull.s8 q4, d2, d0",
            "vmull.s8 q5, d3, d0",
            "vmull.s8 q6, d4, d0",
            "vmull.s8 q7, d5, d0",
            "vld1.8 {{q1, q2}}, [{b}]",
            "subs {steps}, {steps}, #1",
            "vmlal.s8 q4, d2, d1",
            "vmlal.s8 q5, d3, d1",
            "vmlal.s8 q6, d4, d1",
            "vmlal.s8 q7, d5, d1",
            "vaddw.s16 q8, q8, d8",
            "vaddw.s16 q9, q9, d9",
            "vaddw.s16 q10, q10, d10",
            "vaddw.s16 q11, q11, d11",
            "vaddw.s16 q12, q12, d12",
            "vaddw.s16 q13, q13, d13",
            "vaddw.s16 q14, q14, d14",
            "vaddw.s16 q15, q15, d15",
            "bne 2b",
            "ldr {a}, [{channel}, #{SMALL}]",
            "vldr s0, [{channel}, #{MULTIPLIER}]",
            "vld4.32 {{d8[], d10[], d12[], d14[]}}, [{bounds}]",
            "vld4.32 {{d9[], d11[], d13[], d15[]}}, [{bounds}]",
            "cmp {a}, #0",
            "bne 3f",
            "vmov.i32 q1, #0x44000000",
            "vmov.i32 q2, #0xc4000000",
            sums!("vcvt.f32.s32", "\\sum"),
            sums!("vmul.f32", "\\sum, d0[0]"),
            sums!("vmin.f32", "\\sum, q1"),
            sums!("vmax.f32", "\\sum, q2"),
            "b 4f",
            "3:",
            sums!("vsub.f32", "\\sum, q4"),
            sums!("vmul.f32", "\\sum, d0[0]"),
            "4:",
            sums!("vadd.f32", "\\sum, q4"),
            "vuzp.16 q8, q9",
            "vuzp.16 q10, q11",
            "vuzp.16 q12, q13",
            "vuzp.16 q14, q15",
            ".irp sum, q8, q10, q12, q14",
            "vmax.s16 \\sum, \\sum, q5",
            ".endr",
            ".irp sum, q8, q10, q12, q14",
            "vmin.s16 \\sum, \\sum, q6",
            ".endr",
            "vuzp.8 q8, q10",
            "vuzp.8 q12, q14",
            "vadd.i8 q8, q8, q7",
            "vadd.i8 q12, q12, q7",
            ".irp outputs, d16, d17, d24, d25",
            "ldr {a}, [{targets}], #4",
            "add {a}, {output}",
            "vst1.8 {{\\outputs}}, [{a}]",
            ".endr",
            input = in(reg) tile.input,
            offsets = inout(reg) tile.offsets => _,
            steps = inout(reg) tile.steps => _,
            weights = inout(reg) tile.weights => _,
            channel = in(reg) tile.channel,
            bounds = in(reg) tile.bounds,
            output = in(reg) tile.output,
            targets = inout(reg) tile.targets => _,
            a = inout(reg) tile.ahead => _,
            b = out(reg) _,
            MULTIPLIER = const offset_of!(Channel, multiplier),
            SMALL = const offset_of!(Channel, small),
        );
    });
}
