//! Global pooling, four planes at a time.

use crate::kernel::neon::pool::{if_average, pool_reduction};

/// Reduces four planes in the order of `PoolKernels::global`. If `PREFETCH` is 1, it prefetches
/// `prefetch` bytes further on in each.
///
/// q0-q7 eight cells of each plane; q8-q15 their accumulators; then q8 one result for each plane.
macro_rules! pool_global_f32 {
    ($name:ident, $op:tt) => {
        #[inline(always)]
        pub(super) fn $name<const PREFETCH: u8>(
            planes: [&[f32]; 4],
            scale: f32,
            prefetch: usize,
        ) -> [f32; 4] {
            let len = planes[0].len();
            assert!(planes.iter().all(|plane| plane.len() == len));
            let mut results = [0.0; 4];
            // SAFETY: the loops read `len` floats of each plane, which all have as many.
            unsafe {
                neon_asm!(
                    "/* A maximum leaves out {scale}. */",
                    "vld1.32 {{d16[], d17[]}}, [{identity}]",
                    "vmov q9, q8",
                    "vmov q10, q8",
                    "vmov q11, q8",
                    "vmov q12, q8",
                    "vmov q13, q8",
                    "vmov q14, q8",
                    "vmov q15, q8",
                    "cmp {groups}, #0",
                    "beq 3f",
                    "2:",
                    "vld1.32 {{q0, q1}}, [{a}]!",
                    "vld1.32 {{q2, q3}}, [{b}]!",
                    "vld1.32 {{q4, q5}}, [{c}]!",
                    "vld1.32 {{q6, q7}}, [{d}]!",
                    ".if {PREFETCH}",
                    "pld [{a}, {prefetch}]",
                    "pld [{b}, {prefetch}]",
                    "pld [{c}, {prefetch}]",
                    "pld [{d}, {prefetch}]",
                    ".endif",
                    "subs {groups}, {groups}, #1",
                    pool_op!($op, 8 = 8 0, 9 = 9 1, 10 = 10 2, 11 = 11 3),
                    pool_op!($op, 12 = 12 4, 13 = 13 5, 14 = 14 6, 15 = 15 7),
                    "bne 2b",
                    "3:",
                    pool_op!($op, 8 = 8 9, 10 = 10 11, 12 = 12 13, 14 = 14 15),
                    concat!("vp", stringify!($op), ".f32 d0, d16, d17"),
                    concat!("vp", stringify!($op), ".f32 d1, d20, d21"),
                    concat!("vp", stringify!($op), ".f32 d2, d24, d25"),
                    concat!("vp", stringify!($op), ".f32 d3, d28, d29"),
                    concat!("vp", stringify!($op), ".f32 d16, d0, d1"),
                    concat!("vp", stringify!($op), ".f32 d17, d2, d3"),
                    "cmp {rest}, #0",
                    "beq 5f",
                    "4:",
                    "vld1.32 {{d0[]}}, [{a}]!",
                    "vld1.32 {{d1[]}}, [{c}]!",
                    "vld1.32 {{d0[1]}}, [{b}]!",
                    "vld1.32 {{d1[1]}}, [{d}]!",
                    "subs {rest}, {rest}, #1",
                    pool_op!($op, 8 = 8 0),
                    "bne 4b",
                    "5:",
                    if_average!($op, "vld1.32 {{d0[]}}, [{scale}]\n", "vmul.f32 q8, q8, d0[0]"),
                    "vst1.32 {{q8}}, [{results}]",
                    a = inout(reg) planes[0].as_ptr() => _,
                    b = inout(reg) planes[1].as_ptr() => _,
                    c = inout(reg) planes[2].as_ptr() => _,
                    d = inout(reg) planes[3].as_ptr() => _,
                    groups = inout(reg) len / 8 => _,
                    rest = inout(reg) len % 8 => _,
                    results = in(reg) results.as_mut_ptr(),
                    identity = in(reg) &const { pool_reduction!($op).identity() },
                    scale = in(reg) &raw const scale,
                    prefetch = in(reg) prefetch,
                    PREFETCH = const PREFETCH,
                );
            }
            results
        }
    };
}

pool_global_f32!(max, max);
pool_global_f32!(average, add);
