//! Global pooling, four planes at a time.

use crate::kernel::neon::pool::{if_average, pool_reduction};

macro_rules! pool_prefetch {
    ($plane:ident) => {
        concat!(".if {PREFETCH}\nprfm pldl1keep, [{", stringify!($plane), "}, {prefetch}]\n.endif")
    };
}

/// Reduces four planes in the order of `PoolKernels::global`. If `PREFETCH` is 1, it prefetches
/// `prefetch` bytes further on in each.
///
/// v0-v7 eight cells of each plane; v16-v23 their accumulators; then v16 one result for each plane.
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
                    "ld1r {{v16.4s}}, [{identity}]",
                    "mov v17.16b, v16.16b",
                    "mov v18.16b, v16.16b",
                    "mov v19.16b, v16.16b",
                    "mov v20.16b, v16.16b",
                    "mov v21.16b, v16.16b",
                    "mov v22.16b, v16.16b",
                    "mov v23.16b, v16.16b",
                    "cbz {groups}, 3f",
                    "2:",
                    "ld1 {{v0.4s, v1.4s}}, [{a}], #32",
                    "ld1 {{v2.4s, v3.4s}}, [{b}], #32",
                    "ld1 {{v4.4s, v5.4s}}, [{c}], #32",
                    "ld1 {{v6.4s, v7.4s}}, [{d}], #32",
                    "subs {groups}, {groups}, #1",
                    pool_op!($op, 16 = 16 0, 17 = 17 1),
                    pool_prefetch!(a),
                    pool_op!($op, 18 = 18 2, 19 = 19 3),
                    pool_prefetch!(b),
                    pool_op!($op, 20 = 20 4, 21 = 21 5),
                    pool_prefetch!(c),
                    pool_op!($op, 22 = 22 6, 23 = 23 7),
                    pool_prefetch!(d),
                    "b.ne 2b",
                    "3:",
                    pool_op!($op, 16 = 16 17, 18 = 18 19, 20 = 20 21, 22 = 22 23),
                    concat!("f", stringify!($op), "p v16.4s, v16.4s, v18.4s"),
                    concat!("f", stringify!($op), "p v20.4s, v20.4s, v22.4s"),
                    concat!("f", stringify!($op), "p v16.4s, v16.4s, v20.4s"),
                    "cbz {rest}, 5f",
                    "4:",
                    "ldr s0, [{a}], #4",
                    "ldr s1, [{c}], #4",
                    "ld1 {{v0.s}}[1], [{b}], #4",
                    "ld1 {{v1.s}}[1], [{d}], #4",
                    "subs {rest}, {rest}, #1",
                    "zip1 v0.2d, v0.2d, v1.2d",
                    pool_op!($op, 16 = 16 0),
                    "b.ne 4b",
                    "5:",
                    if_average!($op, "ldr s0, [{scale}]\n", "fmul v16.4s, v16.4s, v0.s[0]"),
                    "st1 {{v16.4s}}, [{results}]",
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
