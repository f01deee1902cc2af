//! Pooling of int8.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::pool::{ConvertingKernels, Planes, Sweep};
use crate::kernel::neon::pool::{if_average, neon_pool_int8_kernels, pool_conversion};
use crate::kernel::tiling::pool::{BytePlanes, Strip, in_eights, sweep_strips};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::quant::Rescaling;

neon_pool_int8_kernels!();

pool_conversion!(
    decode(u8 => f32, flip, zero),
    "vdup.8 d30, {flip}\n vdup.8 d31, {zero}",
    "vld1.8 {{d0}}, [{from}]!",
    "veor d0, d0, d30",
    "vsubl.s8 q2, d0, d31",
    "vmovl.s16 q0, d4",
    "vmovl.s16 q1, d5",
    "vcvt.f32.s32 q0, q0",
    "vcvt.f32.s32 q1, q1",
    "vst1.32 {{q0, q1}}, [{to}]!",
);

// `vcvt` truncates, so adding `ROUNDER` and taking it away rounds first. What is too large for that
// saturates anyway.
pool_conversion!(
    encode(f32 => u8, flip, zero, factor),
    "vdup.32 q13, {factor}\n vdup.8 d28, {flip}\n vdup.16 q15, {zero}
     vmov.i32 q12, #0x4b000000\n vorr.i32 q12, #0x400000",
    "vld1.32 {{q0, q1}}, [{from}]!",
    "vmul.f32 q0, q0, q13",
    "vmul.f32 q1, q1, q13",
    "vadd.f32 q0, q0, q12",
    "vadd.f32 q1, q1, q12",
    "vsub.f32 q0, q0, q12",
    "vsub.f32 q1, q1, q12",
    "vcvt.s32.f32 q0, q0",
    "vcvt.s32.f32 q1, q1",
    "vqmovn.s32 d0, q0",
    "vqmovn.s32 d1, q1",
    "vqadd.s16 q0, q0, q15",
    "vqmovn.s16 d0, q0",
    "veor d0, d0, d28",
    "vst1.8 {{d0}}, [{to}]!",
);

/// Maxima down a strip.
///
/// q0-q3, q8 and q9 the three rows, then columns and windows; q12 the lowest value; d26 the last
/// outputs' places; q14 and q15 padding.
macro_rules! pool_strip {
    ($name:ident, $max:literal) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: Strip<'_>, _: Neon) {
            // SAFETY: each row has the bytes that are loaded and stored.
            unsafe {
                neon_asm!(
                    "vld1.8 {{q14, q15}}, [{lanes}]!",
                    "vld1.8 {{q13}}, [{lanes}]",
                    "vdup.8 q12, d27[0]",
                    "2:",
                    "pld [{prefetch}]",
                    ".if {STRIDE} == 2",
                    "vld1.8 {{q0, q1}}, [{top}], {pitch}",
                    "vld1.8 {{q8, q9}}, [{bottom}], {pitch}",
                    ".if {SIZE} == 3",
                    "vld1.8 {{q2, q3}}, [{middle}], {pitch}",
                    concat!($max, " q0, q0, q2"),
                    concat!($max, " q1, q1, q3"),
                    ".endif",
                    concat!($max, " q0, q0, q8"),
                    concat!($max, " q1, q1, q9"),
                    "vbit q0, q12, q14",
                    "vbit q1, q12, q15",
                    "vuzp.8 q0, q1",
                    ".if {SIZE} == 3",
                    "vext.8 q2, q0, q0, #1",
                    ".endif",
                    ".else",
                    "vld1.8 {{q0}}, [{top}], {pitch}",
                    "vld1.8 {{q8}}, [{bottom}], {pitch}",
                    ".if {SIZE} == 3",
                    "vld1.8 {{q2}}, [{middle}], {pitch}",
                    concat!($max, " q0, q0, q2"),
                    ".endif",
                    concat!($max, " q0, q0, q8"),
                    "vbit q0, q12, q14",
                    "vext.8 q1, q0, q0, #1",
                    ".if {SIZE} == 3",
                    "vext.8 q2, q0, q0, #2",
                    ".endif",
                    ".endif",
                    concat!($max, " q0, q0, q1"),
                    ".if {SIZE} == 3",
                    concat!($max, " q0, q0, q2"),
                    ".endif",
                    "add {prefetch}, {prefetch}, {advance}",
                    "subs {rows}, {rows}, #1",
                    "vtbl.8 d2, {{d0, d1}}, d26",
                    "vst1.8 {{d0}}, [{to}], {to_pitch}",
                    "vst1.8 {{d2}}, [{second}], {to_pitch}",
                    "bne 2b",
                    top = inout(reg) strip.from[0] => _,
                    middle = inout(reg) strip.from[1] => _,
                    bottom = inout(reg) strip.from[2] => _,
                    to = inout(reg) strip.to => _,
                    second = inout(reg) strip.to.add(strip.second) => _,
                    rows = inout(reg) strip.rows => _,
                    prefetch = inout(reg) strip.prefetch => _,
                    lanes = inout(reg) strip.lanes => _,
                    advance = in(reg) strip.advance,
                    pitch = in(reg) strip.pitch,
                    to_pitch = in(reg) strip.to_pitch,
                    SIZE = const SIZE,
                    STRIDE = const STRIDE,
                );
            }
        }
    };
}

pool_strip!(strip_u8, "vmax.u8");
pool_strip!(strip_i8, "vmax.s8");

/// Joins a vector `$from` of each plane to its accumulator `$to`. `$sign` is "u" or "s".
macro_rules! pool_bytes_accumulate {
    (max, $sign:tt, $($to:tt $from:tt),+) => {
        concat!($("vmax.", $sign, "8 q", $to, ", q", $to, ", q", $from, "\n",)+)
    };
    (add, $sign:tt, $($to:tt $from:tt),+) => {
        concat!($("vpadal.", $sign, "8 q", $to, ", q", $from, "\n",)+)
    };
}

/// Reduces each accumulator across its lanes, into one 32-bit lane of q0.
#[rustfmt::skip]
macro_rules! pool_bytes_reduce {
    (max, $sign:tt) => { concat!(
        "vpmax.", $sign, "8 d0, d16, d17\n",
        "vpmax.", $sign, "8 d1, d18, d19\n",
        "vpmax.", $sign, "8 d2, d20, d21\n",
        "vpmax.", $sign, "8 d3, d22, d23\n",
        "vpmax.", $sign, "8 d0, d0, d1\n",
        "vpmax.", $sign, "8 d1, d2, d3\n",
        "vpmax.", $sign, "8 d0, d0, d1\n",
        "vpmax.", $sign, "8 d0, d0, d0\n",
        "vmovl.", $sign, "8 q0, d0\n",
        "vmovl.", $sign, "16 q0, d0",
    ) };
    (add, $sign:tt) => { concat!(
        "vaddl.", $sign, "16 q0, d16, d17\n",
        "vaddl.", $sign, "16 q1, d18, d19\n",
        "vaddl.", $sign, "16 q2, d20, d21\n",
        "vaddl.", $sign, "16 q3, d22, d23\n",
        "vadd.i32 d0, d0, d1\n vadd.i32 d2, d2, d3\n vadd.i32 d4, d4, d5\n vadd.i32 d6, d6, d7\n",
        "vpadd.i32 d0, d0, d2\n vpadd.i32 d1, d4, d6",
    ) };
}

/// Reduces planes four at a time, from accumulators of `$identity`.
///
/// q0-q3 a vector of each plane; q8-q11 their accumulators; q13 the tail mask; q14 zero; q15 scale.
macro_rules! pool_global_bytes {
    ($name:ident, $op:tt, $sign:tt, $identity:literal) => {
        /// # Safety
        ///
        /// The arguments come from `BytePlanes::run`.
        unsafe fn $name(planes: &BytePlanes, to: *mut f32, from: *const u8, fours: usize) {
            let BytePlanes { len, pitch, .. } = *planes;
            // SAFETY: a plane has the whole vectors, and the last steps back to end with it.
            unsafe {
                neon_asm!(
                    "vld1.8 {{q13}}, [{left}]!",
                    "vld1.32 {{d28[], d29[]}}, [{left}]!",
                    "vld1.32 {{d30[], d31[]}}, [{left}]",
                    "2:",
                    concat!("vmov.i8 q8, #", $identity),
                    "vmov q9, q8",
                    "vmov q10, q8",
                    "vmov q11, q8",
                    "mov {left}, {vectors}",
                    "3:",
                    "vld1.8 {{q0}}, [{a}]!",
                    "vld1.8 {{q1}}, [{b}]!",
                    "vld1.8 {{q2}}, [{c}]!",
                    "vld1.8 {{q3}}, [{d}]!",
                    "subs {left}, {left}, #1",
                    pool_bytes_accumulate!($op, $sign, 8 0, 9 1, 10 2, 11 3),
                    "bne 3b",
                    "sub {a}, {a}, {back}",
                    "sub {b}, {b}, {back}",
                    "sub {c}, {c}, {back}",
                    "sub {d}, {d}, {back}",
                    "vld1.8 {{q0}}, [{a}], {skip}",
                    "vld1.8 {{q1}}, [{b}], {skip}",
                    "vld1.8 {{q2}}, [{c}], {skip}",
                    "vld1.8 {{q3}}, [{d}], {skip}",
                    "pld [{d}, #128]",
                    // A sum leaves out the bytes that the vector before held too.
                    if_average!($op, "vand q0, q0, q13\n vand q1, q1, q13\n vand q2, q2, q13\n vand q3, q3, q13"),
                    pool_bytes_accumulate!($op, $sign, 8 0, 9 1, 10 2, 11 3),
                    pool_bytes_reduce!($op, $sign),
                    "vsub.i32 q0, q0, q14",
                    "vcvt.f32.s32 q0, q0",
                    "vmul.f32 q0, q0, q15",
                    "subs {fours}, {fours}, #1",
                    "vst1.32 {{q0}}, [{to}]!",
                    "bne 2b",
                    left = inout(reg) planes => _,
                    to = inout(reg) to => _,
                    fours = inout(reg) fours => _,
                    a = inout(reg) from => _,
                    b = inout(reg) from.add(pitch) => _,
                    c = inout(reg) from.add(2 * pitch) => _,
                    d = inout(reg) from.add(3 * pitch) => _,
                    vectors = in(reg) (len - 1) / 16,
                    back = in(reg) len.wrapping_neg() % 16,
                    skip = in(reg) pitch.wrapping_mul(4).wrapping_sub(len - 16),
                );
            }
        }
    };
}

pool_global_bytes!(maxima_u8, max, "u", 0);
pool_global_bytes!(maxima_i8, max, "s", 128);
pool_global_bytes!(sums_u8, add, "u", 0);
pool_global_bytes!(sums_i8, add, "s", 0);
