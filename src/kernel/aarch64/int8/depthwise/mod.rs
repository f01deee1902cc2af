//! Depthwise kernels, in tiles of 32 places.
//!
//! | Registers | Hold |
//! |---|---|
//! | v16-v23 | the sums |
//! | v26, v27 | the multiplier, and what a sum starts from |
//! | v28-v31 | the rounder, the bounds and the output's zero point |

/// The text of one operation in place on each sum.
macro_rules! sums {
    ($op:literal $(, $with:literal)?) => {
        concat!(".irp n, 16, 17, 18, 19, 20, 21, 22, 23\n", $op, " v\\n\\().4s, v\\n\\().4s", $(", ", $with,)? "\n.endr")
    };
}

/// Runs the tiles of each plane. `setup` is the text before them, and `sums` that of one tile's sums,
/// which may use label 3. v0 to v15 are theirs, and v24 and v25 within a tile. `narrow` has the permutes that bring the low halves
/// of neighbouring sums into order, and then the low bytes of those.
macro_rules! planes {
    (
        $planes:ident, across: $across:literal, narrow: [$halves:literal, $bytes:literal],
        setup: [$($setup:expr),* $(,)?], sums: [$($sums:expr),+ $(,)?] $(,)?
    ) => {
        // SAFETY: the block touches only what a `FlatPlane` promises. A prefetch cannot fault.
        $planes.for_each(#[inline(always)] |plane| unsafe {
            use core::mem::offset_of;
            use $crate::kernel::contract::depthwise::int8::Channel;
            neon_asm!(
                "/* Some tiles leave out {steps} {step} {left} {at} {offset} {next}. */",
                $($setup,)*
                "ldr q27, [{channel}]",
                "prfm pldl1keep, [{weights}, #256]",
                "ld4r {{v28.4s-v31.4s}}, [{bounds}]",
                "prfm pldl1keep, [{channel}, #192]",
                "ldr s26, [{channel}, #{MULTIPLIER}]",
                "2:",
                $($sums,)+
                "cbz {small:w}, 5f",
                sums!("fsub", "v28.4s"),
                sums!("fmul", "v26.s[0]"),
                "4:",
                sums!("fadd", "v28.4s"),
                concat!($halves, " v16.8h, v16.8h, v17.8h"),
                "ldp {a:w}, {b:w}, [{targets}], #16",
                concat!($halves, " v18.8h, v18.8h, v19.8h"),
                "ldp {c:w}, {d:w}, [{targets}, #-8]",
                concat!($halves, " v20.8h, v20.8h, v21.8h"),
                "prfm pldl1keep, [{ahead}]",
                concat!($halves, " v22.8h, v22.8h, v23.8h"),
                "prfm pldl1keep, [{ahead}, #64]",
                "smax v16.8h, v16.8h, v29.8h",
                "add {ahead}, {ahead}, {pace}",
                "smax v18.8h, v18.8h, v29.8h",
                "add {b}, {b}, {output}",
                "smax v20.8h, v20.8h, v29.8h",
                "add {d}, {d}, {output}",
                "smax v22.8h, v22.8h, v29.8h",
                "prfm pstl1keep, [{b}, #256]",
                "smin v16.8h, v16.8h, v30.8h",
                concat!("add {input}, {input}, #32 * ", $across),
                "smin v18.8h, v18.8h, v30.8h",
                "subs {tiles}, {tiles}, #1",
                "smin v20.8h, v20.8h, v30.8h",
                "smin v22.8h, v22.8h, v30.8h",
                concat!($bytes, " v16.16b, v16.16b, v18.16b"),
                concat!($bytes, " v20.16b, v20.16b, v22.16b"),
                "add v16.16b, v16.16b, v31.16b",
                "add v20.16b, v20.16b, v31.16b",
                "str d16, [{output}, {a}]",
                "st1 {{v16.d}}[1], [{b}]",
                "str d20, [{output}, {c}]",
                "st1 {{v20.d}}[1], [{d}]",
                "b.ne 2b",
                "b 6f",
                // Large sums are converted, and held within 512 of zero.
                "5:",
                "movi v24.4s, #0x44, lsl #24",
                "movi v25.4s, #0xc4, lsl #24",
                sums!("scvtf"),
                sums!("fmul", "v26.s[0]"),
                sums!("fmin", "v24.4s"),
                sums!("fmax", "v25.4s"),
                "b 4b",
                "6:",
                input = inout(reg) plane.input => _,
                offsets = in(reg) plane.offsets,
                steps = in(reg) plane.steps,
                weights = in(reg) plane.weights,
                tiles = inout(reg) plane.tiles => _,
                channel = in(reg) plane.channel,
                small = in(reg) plane.channel.small,
                bounds = in(reg) plane.bounds,
                output = in(reg) plane.output,
                targets = inout(reg) plane.targets => _,
                ahead = inout(reg) plane.ahead => _,
                pace = in(reg) plane.pace,
                step = out(reg) _,
                left = out(reg) _,
                offset = out(reg) _,
                next = out(reg) _,
                at = out(reg) _,
                a = out(reg) _,
                b = out(reg) _,
                c = out(reg) _,
                d = out(reg) _,
                MULTIPLIER = const offset_of!(Channel, multiplier),
            );
        })
    };
}

mod copy;
mod dot;
mod widening;

use crate::kernel::contract::depthwise::int8::{ByteRows, FlatKernels, FlatPlanes, Form};
use crate::kernel::{Neon, NeonDot};

impl FlatKernels for Neon {
    const FORM: Form = Form::Nine;

    fn copy(self, rows: ByteRows<'_>) {
        copy::strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        match (planes.filters.form(), planes.filters.across()) {
            (Form::Nine, 1) => widening::nine_s1(planes),
            (Form::Nine, _) => widening::nine_s2(planes),
            (Form::Pairs, _) => widening::pairs(planes),
            (Form::Quads, _) => unreachable!("filters for the dot product"),
        }
    }
}

impl FlatKernels for NeonDot {
    const FORM: Form = Form::Quads;

    fn copy(self, rows: ByteRows<'_>) {
        copy::strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        assert!(planes.filters.form() == Form::Quads);
        if planes.filters.across() == 1 { dot::s1(self, planes) } else { dot::s2(self, planes) }
    }
}
