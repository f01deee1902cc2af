//! Depthwise kernels, in tiles of 32 places.
//!
//! | Registers | Hold |
//! |---|---|
//! | v16-v23 | the sums |
//! | v26, v27, v28 | the multiplier, what a sum starts from, and the addend |
//! | v29-v31 | the bounds and the output's zero point |

/// Each of the first texts, and then the one that issues beside it.
macro_rules! beside {
    ([$first:expr $(, $firsts:expr)* $(,)?], [$second:expr $(, $seconds:expr)* $(,)?]) => {
        concat!($first, "\n", $second, "\n", beside!([$($firsts),*], [$($seconds),*]))
    };
    ([$($firsts:expr),* $(,)?], [$($seconds:expr),* $(,)?]) => { concat!($($firsts, "\n",)* $($seconds, "\n",)*) };
}

/// The text of one operation in place on each sum.
macro_rules! sums {
    ($op:literal $(, $with:literal)?) => {
        concat!(".irp n, 16, 17, 18, 19, 20, 21, 22, 23\n", $op, " v\\n\\().4s, v\\n\\().4s", $(", ", $with,)? "\n.endr\n")
    };
}

/// Requantises and stores a tile, through eight `spares`, and goes back to label 2 if another follows.
/// The spares get the addend by a `copy` or a `load`. `narrow` has the permutes that bring the low halves
/// of neighbouring sums into order, and then the low bytes of those. Once the sums are free, each of
/// `meanwhile` issues beside one operation.
#[rustfmt::skip]
macro_rules! finish {
    (copy $to:tt) => { concat!("mov v", $to, ".16b, v28.16b") };
    (load $to:tt) => { concat!("ldr q", $to, ", [{channel}, #{ADDEND}]") };
    ($op:literal $lanes:literal $to:tt $with:tt) => { concat!($op, " v", $to, $lanes, ", v", $to, $lanes, ", v", $with, $lanes) };
    (scale $($to:tt $sum:tt),+) => { concat!($("fmla v", $to, ".4s, v", $sum, ".4s, v26.s[0]\n",)+) };
    (round $($to:tt $sum:tt),+) => { concat!($("fadd v", $to, ".4s, v", $sum, ".4s, v28.4s\n",)+) };
    (
        across: $across:literal, spares: $get:tt [$a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt],
        narrow: [$halves:literal, $bytes:literal], meanwhile: $meanwhile:tt
    ) => { concat!(
        beside!([
            finish!($get $a), finish!($get $b), finish!($get $c), finish!($get $d),
            finish!($get $e), finish!($get $f), finish!($get $g), finish!($get $h),
        ], [
            "ldp {a:w}, {b:w}, [{targets}], #16",
            "ldp {c:w}, {d:w}, [{targets}, #-8]",
            "prfm pldl1keep, [{ahead}]",
            concat!(".if ", $across, " == 2\nprfm pldl1keep, [{ahead}, #64]\n.endif\nadd {ahead}, {ahead}, {pace}"),
            "add {b}, {b}, {output}",
            "add {d}, {d}, {output}",
            concat!("add {input}, {input}, #32 * ", $across),
            "tbz {flags:w}, #{FUSED}, 5f",
        ]),
        "subs {tiles}, {tiles}, #1\n",
        finish!(scale $a 16, $b 17, $c 18, $d 19, $e 20, $f 21, $g 22, $h 23),
        "prfm pstl1keep, [{b}, #256]\n",
        "4:\n",
        beside!([
            finish!($halves ".8h" $a $b), finish!($halves ".8h" $c $d),
            finish!($halves ".8h" $e $f), finish!($halves ".8h" $g $h),
            finish!("smax" ".8h" $a 29), finish!("smax" ".8h" $c 29),
            finish!("smax" ".8h" $e 29), finish!("smax" ".8h" $g 29),
            finish!("smin" ".8h" $a 30), finish!("smin" ".8h" $c 30),
            finish!("smin" ".8h" $e 30), finish!("smin" ".8h" $g 30),
            finish!($bytes ".16b" $a $c), finish!($bytes ".16b" $e $g),
            finish!("add" ".16b" $a 31), finish!("add" ".16b" $e 31),
        ], $meanwhile),
        "str d", $a, ", [{output}, {a}]
         st1 {{v", $a, ".d}}[1], [{b}]
         str d", $e, ", [{output}, {c}]
         st1 {{v", $e, ".d}}[1], [{d}]
         b.ne 2b
         b 6f
         5:
         subs {tiles}, {tiles}, #1
         tbz {flags:w}, #{SMALL}, 8f\n",
        sums!("fsub", "v28.4s"),
        sums!("fmul", "v26.s[0]"),
        "9:\n",
        finish!(round $a 16, $b 17, $c 18, $d 19, $e 20, $f 21, $g 22, $h 23),
        "b 4b\n",
        // Large sums are converted, and held within 512 of zero.
        "8:
         movi v24.4s, #0x44, lsl #24
         movi v25.4s, #0xc4, lsl #24\n",
        sums!("scvtf"),
        sums!("fmul", "v26.s[0]"),
        sums!("fmin", "v24.4s"),
        sums!("fmax", "v25.4s"),
        "b 9b
         6:",
    ) };
}

/// Runs the tiles of each plane. `setup` is the text before them, and `sums` that of one tile's sums,
/// which may use labels 3 and 7. v0 to v15 are theirs, but for the spares of `finish!`, and v24 and v25
/// within a tile.
macro_rules! planes {
    (
        $planes:ident, across: $across:literal, spares: $get:tt $spares:tt, narrow: $narrow:tt,
        setup: [$($setup:expr),* $(,)?], sums: [$($sums:expr),+ $(,)?], meanwhile: $meanwhile:tt $(,)?
    ) => {
        // SAFETY: the block touches only what a `FlatPlane` promises. A prefetch cannot fault.
        $planes.for_each(#[inline(always)] |plane| unsafe {
            use core::mem::offset_of;
            use $crate::kernel::api::depthwise::int8::Channel;
            neon_asm!(
                "/* Some tiles leave out {steps} {step} {left} {at} {offset} {next} {start} {ADDEND} {ROWS_FIT}. */",
                "ld4r {{v28.4s-v31.4s}}, [{bounds}]",
                "prfm pldl1keep, [{weights}, #256]",
                "ldp q27, q28, [{channel}]",
                "prfm pldl1keep, [{channel}, #256]",
                "ldr s26, [{channel}, #{MULTIPLIER}]",
                $($setup,)*
                "2:",
                $($sums,)+
                finish!(across: $across, spares: $get $spares, narrow: $narrow, meanwhile: $meanwhile),
                input = inout(reg) plane.input => _,
                offsets = in(reg) plane.offsets,
                steps = in(reg) plane.steps,
                weights = in(reg) plane.weights,
                tiles = inout(reg) plane.tiles => _,
                channel = in(reg) plane.channel,
                flags = in(reg) plane.channel.flags,
                bounds = in(reg) plane.bounds,
                output = in(reg) plane.output,
                targets = inout(reg) plane.targets => _,
                ahead = inout(reg) plane.ahead => _,
                pace = in(reg) plane.pace,
                start = out(reg) _,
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
                ADDEND = const offset_of!(Channel, addend),
                SMALL = const Channel::SMALL.ilog2(),
                FUSED = const Channel::FUSED.ilog2(),
                ROWS_FIT = const Channel::ROWS_FIT.ilog2(),
            );
        })
    };
}

mod copy;
mod dot;
mod widening;

use crate::cpu::{Neon, NeonDot};
use crate::kernel::api::depthwise::int8::{ByteRows, FlatKernels, FlatPlanes, Form};

impl FlatKernels for Neon {
    const FORM: Form = Form::Square;
    const FUSES: bool = true;

    fn copy(self, rows: ByteRows<'_>) {
        copy::strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        match (planes.filters.form(), planes.filters.steps(), planes.filters.across()) {
            (Form::Square, 3, 1) => widening::k3s1(planes),
            (Form::Square, 3, _) => widening::k3s2(planes),
            (Form::Square, _, 1) => widening::k5s1(planes),
            (Form::Square, ..) => widening::k5s2(planes),
            (Form::Pairs, ..) => widening::pairs(planes),
            (Form::Quads, ..) => unreachable!("filters for the dot product"),
        }
    }
}

impl FlatKernels for NeonDot {
    const FORM: Form = Form::Quads;
    const FUSES: bool = true;

    fn copy(self, rows: ByteRows<'_>) {
        copy::strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        assert!(planes.filters.form() == Form::Quads);
        if planes.filters.across() == 1 { dot::s1(self, planes) } else { dot::s2(self, planes) }
    }
}
