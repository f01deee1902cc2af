//! Tiles of 32 outputs. The products of two taps are added in 16 bits, and then widened into the
//! accumulators.
//!
//! | Registers | Hold | To requantise |
//! |---|---|---|
//! | d0-d3 | the weights | the multiplier, in d0 |
//! | q2, q3 | the inputs | |
//! | q4-q7 | the products | the rounder, the bounds and the output's zero point |
//! | q8-q15 | the accumulators, whose start value is first loaded into q15 | |

use core::mem::offset_of;

use crate::kernel::api::depthwise::int8::{Channel, Filters, PackedPlanes, Shortcut, Widening};
use crate::kernel::tiling::depthwise::int8::for_each_tile;

/// Defines a kernel from the asm that accumulates one tile, which may use labels 2 and 5.
macro_rules! dw_i8_kernel {
    ($name:ident, [$($accumulate:expr),+ $(,)?]) => {
        pub(super) fn $name(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
            // SAFETY: the block touches only what the `Tiles` promise. A prefetch cannot fault.
            for_each_tile(filters, planes, |tile| unsafe { neon_asm!(
                "/* Some kernels leave out {steps} {ROWS_FIT_I16}. */",
                "pld [{a}]",
                "pld [{a}, #64]",
                "vld1.32 {{q15}}, [{channel}]",
                $($accumulate,)+
                "vldr s0, [{channel}, #{MULTIPLIER}]",
                "vld4.32 {{d8[], d10[], d12[], d14[]}}, [{bounds}]",
                "vld4.32 {{d9[], d11[], d13[], d15[]}}, [{bounds}]",
                "tst {shortcuts}, #{SMALL_SUMS}",
                "bne 3f",
                // Large sums are converted, and clamped between 512.0 and -512.0. Small ones are floats
                // already.
                "vmov.i32 q1, #0x44000000",
                "vmov.i32 q2, #0xc4000000",
                dw_i8_each!("vcvt.f32.s32", "\\acc"),
                dw_i8_each!("vmul.f32", "\\acc, d0[0]"),
                dw_i8_each!("vmin.f32", "\\acc, q1"),
                dw_i8_each!("vmax.f32", "\\acc, q2"),
                "b 4f",
                "3:",
                dw_i8_each!("vsub.f32", "\\acc, q4"),
                dw_i8_each!("vmul.f32", "\\acc, d0[0]"),
                "4:",
                dw_i8_each!("vadd.f32", "\\acc, q4"),
                // The low 16 bits of each lane are now the rounded result.
                "vuzp.16 q8, q9",
                "vuzp.16 q10, q11",
                "vuzp.16 q12, q13",
                "vuzp.16 q14, q15",
                ".irp acc, q8, q10, q12, q14",
                "vmax.s16 \\acc, \\acc, q5",
                ".endr",
                ".irp acc, q8, q10, q12, q14",
                "vmin.s16 \\acc, \\acc, q6",
                ".endr",
                "vuzp.8 q8, q10",
                "vuzp.8 q12, q14",
                "vadd.i8 q8, q8, q7",
                "vadd.i8 q12, q12, q7",
                ".irp outputs, d16, d17, d24, d25",
                "ldr {a}, [{stores}], #4",
                "add {a}, {output}",
                "vst1.8 {{\\outputs}}, [{a}]",
                ".endr",
                input = in(reg) tile.input,
                offsets = inout(reg) tile.offsets => _,
                steps = inout(reg) tile.steps => _,
                weights = inout(reg) tile.weights => _,
                channel = in(reg) tile.channel,
                shortcuts = in(reg) tile.channel.shortcuts,
                bounds = in(reg) tile.bounds,
                output = in(reg) tile.output,
                stores = inout(reg) tile.stores => _,
                a = inout(reg) tile.prefetch => _,
                b = out(reg) _,
                MULTIPLIER = const offset_of!(Channel, multiplier),
                SMALL_SUMS = const Shortcut::SmallSums.mask(),
                ROWS_FIT_I16 = const Shortcut::RowsFitI16.mask(),
            )})
        }
    };
}

/// One operation in place on every accumulator.
#[rustfmt::skip]
macro_rules! dw_i8_each {
    ($op:literal, $with:literal) => { concat!(".irp acc, q8, q9, q10, q11, q12, q13, q14, q15\n", $op, " \\acc, ", $with, "\n.endr") };
}

/// One tap of the `left` or the `right` 16 outputs, whose inputs are in two d registers. `"vmull"`
/// starts the products and `"vmlal"` adds to them.
#[rustfmt::skip]
macro_rules! dw_i8_multiply {
    (left $op:tt, $a:tt $b:tt, $weight:tt) => {
        concat!($op, ".s8 q4, d", $a, ", d", $weight, "\n", $op, ".s8 q5, d", $b, ", d", $weight, "\n")
    };
    (right $op:tt, $a:tt $b:tt, $weight:tt) => {
        concat!($op, ".s8 q6, d", $a, ", d", $weight, "\n", $op, ".s8 q7, d", $b, ", d", $weight, "\n")
    };
}

/// What becomes of those products after a tap. The `first` to be widened are added to the start value,
/// and later ones `add` to the accumulators. With `keep` they stay in 16 bits for the next tap.
#[rustfmt::skip]
macro_rules! dw_i8_widen {
    ($side:tt keep) => { "" };
    (left first) => { dw_i8_vaddw!(8 15, 9 15, 10 15, 11 15) };
    (right first) => { dw_i8_vaddw!(12 15, 13 15, 14 15, 15 15) };
    (left add) => { dw_i8_vaddw!(8 8, 9 9, 10 10, 11 11) };
    (right add) => { dw_i8_vaddw!(12 12, 13 13, 14 14, 15 15) };
}

/// The products of accumulator `qN` are in `dN`.
#[rustfmt::skip]
macro_rules! dw_i8_vaddw {
    ($($acc:tt $from:tt),+) => { concat!($("vaddw.s16 q", $acc, ", q", $from, ", d", $acc, "\n",)+) };
}

/// One tap at stride 1, whose inputs are at `$address`.
#[rustfmt::skip]
macro_rules! dw_i8_tap {
    ($address:literal, $op:tt $weight:tt $widen:tt) => { concat!(
        "vld1.8 {{q2, q3}}, ", $address, "\n",
        dw_i8_multiply!(left $op, 4 5, $weight), dw_i8_multiply!(right $op, 6 7, $weight),
        dw_i8_widen!(left $widen), dw_i8_widen!(right $widen),
    ) };
}

/// At stride 2, a tap on the even bytes from `$at`, and maybe another on the odd bytes.
#[rustfmt::skip]
macro_rules! dw_i8_strided_taps {
    ($at:literal, $a:tt $even:tt $p:tt $(, $b:tt $odd:tt $q:tt)?) => { concat!(
        "vld2.8 {{q2, q3}}, [", $at, "]!\n",
        dw_i8_multiply!(left $a, 4 5, $even), dw_i8_widen!(left $p),
        $(dw_i8_multiply!(left $b, 6 7, $odd), dw_i8_widen!(left $q),)?
        "vld2.8 {{q2, q3}}, [", $at, "]!\n",
        dw_i8_multiply!(right $a, 4 5, $even), dw_i8_widen!(right $p),
        $(dw_i8_multiply!(right $b, 6 7, $odd), dw_i8_widen!(right $q),)?
    ) };
}

/// Loads and multiplies a pair of taps.
#[rustfmt::skip]
macro_rules! dw_i8_pair {
    ($widen:tt) => { concat!(
        "ldr {a}, [{offsets}], #4
         ldr {b}, [{offsets}], #4
         vld2.8 {{d0[], d1[]}}, [{weights}]!
         add {a}, {input}
         add {b}, {input}
         subs {steps}, {steps}, #1\n",
        dw_i8_tap!("[{a}]", "vmull" 0 keep),
        dw_i8_tap!("[{b}]", "vmlal" 1 $widen),
    ) };
}

// Any kernel, two taps an iteration.
dw_i8_kernel!(pairs, [dw_i8_pair!(first), "beq 5f", "2:", dw_i8_pair!(add), "bne 2b", "5:"]);

/// Points `a` to an input row. The first has offset zero, and sets `b` to the step between taps.
#[rustfmt::skip]
macro_rules! dw_i8_seek {
    (0) => { "mov {a}, {input}\nmov {b}, #1\n" };
    ($row:tt) => { concat!("ldr {a}, [{offsets}, #4 * ", $row, "]\nadd {a}, {input}\n") };
}

/// One row of 3x3 or 5x5 at a stride. Each tap is its operation, and what becomes of the products.
#[rustfmt::skip]
macro_rules! dw_i8_row {
    (1, $row:tt, [$a:tt $p:tt, $b:tt $q:tt, $c:tt $r:tt $(, $d:tt $s:tt, $e:tt $t:tt)?]) => { concat!(
        dw_i8_seek!($row),
        "vld3.8 {{d0[], d1[], d2[]}}, [{weights}]!\n",
        dw_i8_tap!("[{a}], {b}", $a 0 $p), dw_i8_tap!("[{a}], {b}", $b 1 $q), dw_i8_tap!("[{a}], {b}", $c 2 $r),
        $("vld2.8 {{d0[], d1[]}}, [{weights}]!\n", dw_i8_tap!("[{a}], {b}", $d 0 $s), dw_i8_tap!("[{a}]", $e 1 $t),)?
    ) };
    (2, $row:tt, [$a:tt $p:tt, $b:tt $q:tt, $c:tt $r:tt]) => { concat!(
        dw_i8_seek!($row),
        "vld3.8 {{d0[], d1[], d2[]}}, [{weights}]!\nadd {b}, {a}, #2\n",
        dw_i8_strided_taps!("{a}", $a 0 $p, $b 1 $q), dw_i8_strided_taps!("{b}", $c 2 $r),
    ) };
    (2, $row:tt, [$a:tt $p:tt, $b:tt $q:tt, $c:tt $r:tt, $d:tt $s:tt, $e:tt $t:tt]) => { concat!(
        dw_i8_seek!($row),
        "vld4.8 {{d0[], d1[], d2[], d3[]}}, [{weights}]!\nadd {b}, {a}, #2\n",
        dw_i8_strided_taps!("{a}", $a 0 $p, $b 1 $q), dw_i8_strided_taps!("{b}", $c 2 $r, $d 3 $s),
        "vld1.8 {{d0[]}}, [{weights}]!\nsub {a}, {a}, #60\n",
        dw_i8_strided_taps!("{a}", $e 0 $t),
    ) };
}

/// Defines 3x3. Where the weights allow, a whole row is added in 16 bits.
macro_rules! dw_i8_3x3 {
    ($name:ident, stride: $stride:tt) => {
        dw_i8_kernel!($name, [
            "tst {shortcuts}, #{ROWS_FIT_I16}",
            "bne 2f",
            dw_i8_row!($stride, 0, ["vmull" keep, "vmlal" first, "vmull" keep]),
            dw_i8_row!($stride, 1, ["vmlal" add, "vmull" keep, "vmlal" add]),
            dw_i8_row!($stride, 2, ["vmull" keep, "vmlal" add, "vmull" add]),
            "b 5f",
            "2:",
            dw_i8_row!($stride, 0, ["vmull" keep, "vmlal" keep, "vmlal" first]),
            dw_i8_row!($stride, 1, ["vmull" keep, "vmlal" keep, "vmlal" add]),
            dw_i8_row!($stride, 2, ["vmull" keep, "vmlal" keep, "vmlal" add]),
            "5:",
        ]);
    };
}

dw_i8_3x3!(k3s1, stride: 1);
dw_i8_3x3!(k3s2, stride: 2);

/// Defines 5x5.
macro_rules! dw_i8_5x5 {
    ($name:ident, stride: $stride:tt) => {
        dw_i8_kernel!($name, [
            dw_i8_row!($stride, 0, ["vmull" keep, "vmlal" first, "vmull" keep, "vmlal" add, "vmull" keep]),
            dw_i8_row!($stride, 1, ["vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add]),
            dw_i8_row!($stride, 2, ["vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep]),
            dw_i8_row!($stride, 3, ["vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add]),
            dw_i8_row!($stride, 4, ["vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add, "vmull" add]),
        ]);
    };
}

dw_i8_5x5!(k5s1, stride: 1);
dw_i8_5x5!(k5s2, stride: 2);
