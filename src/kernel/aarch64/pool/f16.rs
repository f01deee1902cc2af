//! Pooling of f16.

use half::f16;

use crate::cpu::blocking::pool::converted_global_prefetch;
use crate::cpu::{Neon, NeonF16, Portable};
use crate::kernel::aarch64::pool::strip::{pool_across, pool_down, pool_strip};
use crate::kernel::api::pool::{AverageSweep, ConvertingKernels, Planes, Sweep};
use crate::kernel::neon::pool::{pool_conversion, pool_reduction};
use crate::kernel::tiling::pool::{Strip, by_fours, in_eights, sweep_strips};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;

impl ConvertingKernels<f16> for NeonF16 {
    type F32 = Neon;

    const AVERAGE_SWEEP: Option<AverageSweep<Self, f16>> =
        Some(|_, _, sweep| sweep_strips!(sweep, Reduction::Average, f16::NEG_ZERO, average_f16));

    fn decode(self, _: &(), to: MatrixMut<'_>, from: Matrix<'_, f16>) {
        // SAFETY: the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { decode(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.decode(&(), to, from));
    }

    fn encode(self, _: &(), to: MatrixMut<'_, f16>, from: Matrix<'_>, _: f32) {
        // SAFETY: the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { encode(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.encode(&(), to, from, 1.0));
    }

    fn max_sweep(self, _: &(), sweep: Sweep<'_, f16>) {
        sweep_strips!(sweep, Reduction::Max, f16::NEG_INFINITY, strip_f16, self);
    }

    fn try_global(self, _: &(), Planes { reduction, to, from, scale }: Planes<'_, f16>) -> bool {
        let len = from.columns();
        if len < 8 {
            return false;
        }
        // SAFETY: the groups are those of `by_fours`, and each plane has at least eight cells.
        by_fours(to, from, |to, from, pitch, fours| unsafe {
            match reduction {
                Reduction::Max => maxima(to, from, [len, pitch, fours], 1.0),
                Reduction::Average => sums(to, from, [len, pitch, fours], scale),
            }
        });
        true
    }
}

average_strip_f16!(average_f16);
pool_strip!(strip_f16, NeonF16, "fmax", ".8h", 2, ".arch_extension fp16");

pool_conversion!(
    decode(f16 => f32),
    "",
    "ldr q1, [{from}], #16",
    "prfm pldl1keep, [{from}, #384]",
    "fcvtl v0.4s, v1.4h",
    "fcvtl2 v1.4s, v1.8h",
    "stp q0, q1, [{to}], #32",
);

pool_conversion!(
    encode(f32 => f16),
    "",
    "ldp q0, q1, [{from}], #32",
    "fcvtn v0.4h, v0.4s",
    "fcvtn v1.4h, v1.4s",
    "stp d0, d1, [{to}], #16",
);

/// Reduces planes four at a time in f32, in the order of `PoolKernels::global`, and meanwhile prefetches
/// those that follow.
///
/// v0-v7 a group of each plane; v16-v23 their accumulators; v30 the identity; v31 the scale.
macro_rules! pool_global_f16 {
    ($name:ident, $op:tt) => {
        /// # Safety
        ///
        /// The groups come from `by_fours`, and `len` is that of its rows, at least 8.
        unsafe fn $name(to: *mut f32, from: *const f16, [len, pitch, fours]: [usize; 3], scale: f32) {
            // SAFETY: each plane is read once, from its start to its end.
            unsafe {
                neon_asm!(
                    "dup v30.4s, {identity:w}",
                    "dup v31.4s, {scale:w}",
                    "2:",
                    "add {b}, {a}, {pitch}",
                    "add {c}, {a}, {pitch}, lsl #1",
                    "add {d}, {b}, {pitch}, lsl #1",
                    "add {next}, {a}, {pitch}, lsl #2",
                    "add {prefetch}, {a}, {distance}",
                    "lsr {left}, {len}, #3",
                    ".irp lanes, v16, v17, v18, v19, v20, v21, v22, v23",
                    "mov \\lanes\\().16b, v30.16b",
                    ".endr",
                    "3:",
                    "ldr d0, [{a}], #16",
                    "ldr d1, [{b}], #16",
                    "ldr d2, [{c}], #16",
                    "fcvtl v0.4s, v0.4h",
                    "ldr d3, [{d}], #16",
                    "fcvtl v1.4s, v1.4h",
                    "ldur d4, [{a}, #-8]",
                    "fcvtl v2.4s, v2.4h",
                    "ldur d5, [{b}, #-8]",
                    "fcvtl v3.4s, v3.4h",
                    "ldur d6, [{c}, #-8]",
                    pool_op!($op, 16 = 16 0),
                    "ldur d7, [{d}, #-8]",
                    "fcvtl v4.4s, v4.4h",
                    "prfm pldl1keep, [{prefetch}]",
                    "fcvtl v5.4s, v5.4h",
                    "add {prefetch}, {prefetch}, #64",
                    "fcvtl v6.4s, v6.4h",
                    "subs {left}, {left}, #1",
                    "fcvtl v7.4s, v7.4h",
                    pool_op!($op, 17 = 17 1, 18 = 18 2, 19 = 19 3),
                    pool_op!($op, 20 = 20 4, 21 = 21 5, 22 = 22 6, 23 = 23 7),
                    "b.ne 3b",
                    pool_op!($op, 16 = 16 20, 17 = 17 21, 18 = 18 22, 19 = 19 23),
                    "prfm pldl1keep, [{prefetch}]",
                    concat!("f", stringify!($op), "p v16.4s, v16.4s, v17.4s"),
                    concat!("f", stringify!($op), "p v18.4s, v18.4s, v19.4s"),
                    "ands {left}, {len}, #7",
                    concat!("f", stringify!($op), "p v16.4s, v16.4s, v18.4s"),
                    "b.eq 5f",
                    "4:",
                    "ldr h0, [{a}], #2",
                    "ldr h1, [{b}], #2",
                    "ldr h2, [{c}], #2",
                    "ldr h3, [{d}], #2",
                    "zip1 v0.4h, v0.4h, v1.4h",
                    "zip1 v2.4h, v2.4h, v3.4h",
                    "zip1 v0.2s, v0.2s, v2.2s",
                    "fcvtl v0.4s, v0.4h",
                    "subs {left}, {left}, #1",
                    pool_op!($op, 16 = 16 0),
                    "b.ne 4b",
                    "5:",
                    "fmul v16.4s, v16.4s, v31.4s",
                    "mov {a}, {next}",
                    "subs {fours}, {fours}, #1",
                    "str q16, [{to}], #16",
                    "b.ne 2b",
                    to = inout(reg) to => _,
                    fours = inout(reg) fours => _,
                    a = inout(reg) from => _,
                    b = out(reg) _,
                    c = out(reg) _,
                    d = out(reg) _,
                    next = out(reg) _,
                    left = out(reg) _,
                    prefetch = out(reg) _,
                    len = in(reg) len,
                    pitch = in(reg) pitch,
                    distance = in(reg) converted_global_prefetch(pitch),
                    identity = in(reg) pool_reduction!($op).identity().to_bits(),
                    scale = in(reg) scale.to_bits(),
                );
            }
        }
    };
}

pool_global_f16!(maxima, max);
pool_global_f16!(sums, add);
