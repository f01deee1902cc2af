//! Pooling of int8.

use crate::cpu::blocking::pool::converted_global_prefetch;
use crate::cpu::{Neon, Portable};
use crate::kernel::aarch64::pool::strip::pool_strip;
use crate::kernel::api::pool::{AverageSweep, ConvertingKernels, Planes, Sweep};
use crate::kernel::neon::pool::{neon_pool_int8_kernels, pool_conversion};
use crate::kernel::tiling::pool::{BytePlanes, Strip, in_eights, sweep_strips};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::quant::Rescaling;

neon_pool_int8_kernels! {
    const AVERAGE_SWEEP: Option<AverageSweep<Self, u8>> = Some(|_, Rescaling { input, output }, sweep| {
        let zeros = [input, output].map(|params| i32::from(params.zero) + i32::from(params.flip));
        match input.flip {
            0 => sweep_strips!(sweep, Reduction::Average, input.zero_byte(), average_i8, zeros),
            _ => sweep_strips!(sweep, Reduction::Average, input.zero_byte(), average_u8, zeros),
        }
    });
}

average_strip_int8!(average_u8, "u", "sqxtun");
average_strip_int8!(average_i8, "s", "sqxtn");
pool_strip!(strip_u8, Neon, "umax", ".16b", 1);
pool_strip!(strip_i8, Neon, "smax", ".16b", 1);

pool_conversion!(
    decode(u8 => f32, flip, zero),
    "dup v30.8b, {flip:w}\n dup v31.8b, {zero:w}",
    "ldr d0, [{from}], #8",
    "prfm pldl1keep, [{from}, #192]",
    "eor v0.8b, v0.8b, v30.8b",
    "ssubl v1.8h, v0.8b, v31.8b",
    "sxtl v0.4s, v1.4h",
    "sxtl2 v1.4s, v1.8h",
    "scvtf v0.4s, v0.4s",
    "scvtf v1.4s, v1.4s",
    "stp q0, q1, [{to}], #32",
);

pool_conversion!(
    encode(f32 => u8, flip, zero, factor),
    "dup v29.4s, {factor:w}\n dup v30.8b, {flip:w}\n dup v31.8h, {zero:w}",
    "ldp q0, q1, [{from}], #32",
    "fmul v0.4s, v0.4s, v29.4s",
    "fmul v1.4s, v1.4s, v29.4s",
    "fcvtns v0.4s, v0.4s",
    "fcvtns v1.4s, v1.4s",
    "sqxtn v0.4h, v0.4s",
    "sqxtn2 v0.8h, v1.4s",
    "sqadd v0.8h, v0.8h, v31.8h",
    "sqxtn v0.8b, v0.8h",
    "eor v0.8b, v0.8b, v30.8b",
    "str d0, [{to}], #8",
);

/// Starts each plane's accumulator `$to` from its last vector `$from`. `$sign` is "u" or "s". A sum
/// leaves out the bytes that the vector before holds too.
macro_rules! pool_bytes_start {
    (max, $sign:tt, $($to:tt $from:tt),+) => { concat!($("mov v", $to, ".16b, v", $from, ".16b\n",)+) };
    (add, $sign:tt, $($to:tt $from:tt),+) => { concat!(
        $("and v", $from, ".16b, v", $from, ".16b, v29.16b\n",)+
        $($sign, "addlp v", $to, ".8h, v", $from, ".16b\n",)+
    ) };
}

/// Joins one more vector to each accumulator.
macro_rules! pool_bytes_accumulate {
    (max, $sign:tt, $($to:tt $from:tt),+) => {
        concat!($($sign, "max v", $to, ".16b, v", $to, ".16b, v", $from, ".16b\n",)+)
    };
    (add, $sign:tt, $($to:tt $from:tt),+) => {
        concat!($($sign, "adalp v", $to, ".8h, v", $from, ".16b\n",)+)
    };
}

/// Reduces each accumulator across its lanes, into one 32-bit lane of v16.
#[rustfmt::skip]
macro_rules! pool_bytes_reduce {
    (max, $sign:tt) => { concat!(
        $sign, "maxp v16.16b, v16.16b, v17.16b\n",
        $sign, "maxp v18.16b, v18.16b, v19.16b\n",
        $sign, "maxp v16.16b, v16.16b, v18.16b\n",
        $sign, "maxp v16.16b, v16.16b, v16.16b\n",
        $sign, "maxp v16.8b, v16.8b, v16.8b\n",
        $sign, "xtl v16.8h, v16.8b\n",
        $sign, "xtl v16.4s, v16.4h",
    ) };
    (add, $sign:tt) => { concat!(
        $sign, "addlp v16.4s, v16.8h\n",
        $sign, "addlp v17.4s, v17.8h\n",
        $sign, "addlp v18.4s, v18.8h\n",
        $sign, "addlp v19.4s, v19.8h\n",
        "addp v16.4s, v16.4s, v17.4s\n",
        "addp v18.4s, v18.4s, v19.4s\n",
        "addp v16.4s, v16.4s, v18.4s",
    ) };
}

/// Reduces planes four at a time, and meanwhile prefetches those that follow.
///
/// v0-v3 a vector of each plane; v16-v19 their accumulators; v29 the tail mask; v30 zero; v31 scale.
macro_rules! pool_global_bytes {
    ($name:ident, $op:tt, $sign:tt) => {
        /// # Safety
        ///
        /// The arguments come from `BytePlanes::run`.
        unsafe fn $name(planes: &BytePlanes, to: *mut f32, from: *const u8, fours: usize) {
            // SAFETY: every vector starts at or before `last`, so it lies within its plane.
            unsafe {
                neon_asm!(
                    "ld1 {{v29.16b}}, [{planes}], #16",
                    "ld2r {{v30.4s, v31.4s}}, [{planes}]",
                    "2:",
                    "add {b}, {a}, {pitch}",
                    "add {c}, {a}, {pitch}, lsl #1",
                    "add {d}, {b}, {pitch}, lsl #1",
                    "add {prefetch}, {a}, {distance}",
                    "ldr q0, [{a}, {last}]",
                    "ldr q1, [{b}, {last}]",
                    "ldr q2, [{c}, {last}]",
                    "ldr q3, [{d}, {last}]",
                    "mov {at}, #0",
                    "prfm pldl1keep, [{prefetch}]",
                    pool_bytes_start!($op, $sign, 16 0, 17 1, 18 2, 19 3),
                    "3:",
                    "ldr q0, [{a}, {at}]",
                    "ldr q1, [{b}, {at}]",
                    "ldr q2, [{c}, {at}]",
                    "add {prefetch}, {prefetch}, #64",
                    // An in-order core does the other work while it widens and adds.
                    pool_bytes_accumulate!($op, $sign, 16 0),
                    "ldr q3, [{d}, {at}]",
                    "add {at}, {at}, #16",
                    pool_bytes_accumulate!($op, $sign, 17 1),
                    "prfm pldl1keep, [{prefetch}]",
                    pool_bytes_accumulate!($op, $sign, 18 2),
                    "cmp {at}, {last}",
                    pool_bytes_accumulate!($op, $sign, 19 3),
                    "b.lo 3b",
                    pool_bytes_reduce!($op, $sign),
                    "add {a}, {d}, {pitch}",
                    "sub v16.4s, v16.4s, v30.4s",
                    "scvtf v16.4s, v16.4s",
                    "fmul v16.4s, v16.4s, v31.4s",
                    "subs {fours}, {fours}, #1",
                    "str q16, [{to}], #16",
                    "b.ne 2b",
                    planes = inout(reg) planes => _,
                    to = inout(reg) to => _,
                    fours = inout(reg) fours => _,
                    a = inout(reg) from => _,
                    b = out(reg) _,
                    c = out(reg) _,
                    d = out(reg) _,
                    at = out(reg) _,
                    prefetch = out(reg) _,
                    pitch = in(reg) planes.pitch,
                    distance = in(reg) converted_global_prefetch(planes.pitch),
                    last = in(reg) planes.len - 16,
                );
            }
        }
    };
}

pool_global_bytes!(maxima_u8, max, "u");
pool_global_bytes!(maxima_i8, max, "s");
pool_global_bytes!(sums_u8, add, "u");
pool_global_bytes!(sums_i8, add, "s");
