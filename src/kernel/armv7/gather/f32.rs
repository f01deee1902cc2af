//! Strided copies of f32.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::{GatherKernel, check_gather};
use crate::kernel::{Matrix, MatrixMut};

/// Implements the gather by the first kernel that suits its step and its columns. A kernel takes `$width`
/// columns at a time: `$chunk` moves them from `source` to `target` and advances both. The last chunk of a
/// row overlaps the one before.
macro_rules! gather_kernels {
    ($($name:ident(step: $step:pat, width: $width:literal): [$($chunk:literal,)+],)+) => {
        impl GatherKernel for Neon {
            #[inline]
            fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
                match (step, to.columns()) {
                    $(($step, $width..) => $name(to, from, step),)+
                    _ => Portable.gather(to, from, step),
                }
            }
        }

        $(#[inline]
        fn $name(to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
            check_gather(&to, &from, step);
            assert!(to.columns() >= $width && matches!(step, $step));
            // SAFETY: each chunk starts at or before column `last`, so by the checks it and its
            // sources lie within their rows.
            unsafe {
                neon_asm!(
                    "/* Only the strided kernels use {stride}. */",
                    "2:",
                    "mov {source}, {from}",
                    "mov {target}, {to}",
                    "mov {left}, {last}",
                    "pld [{from}, {from_pitch}, lsl #1]",
                    "3:",
                    $($chunk,)+
                    concat!("subs {left}, {left}, #4*", $width),
                    "bhi 3b",
                    "add {source}, {from}, {last_source}",
                    "add {target}, {to}, {last}",
                    $($chunk,)+
                    "add {from}, {from}, {from_pitch}",
                    "add {to}, {to}, {to_pitch}",
                    "subs {rows}, {rows}, #1",
                    "bne 2b",
                    from = inout(reg) from.row_ptr(0) => _,
                    to = inout(reg) to.row_ptr(0) => _,
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                    rows = inout(reg) to.rows() => _,
                    last = in(reg) (to.columns() - $width) * 4,
                    last_source = in(reg) (to.columns() - $width) * 4 * step,
                    stride = in(reg) step.wrapping_mul(4),
                    source = out(reg) _,
                    target = out(reg) _,
                    left = out(reg) _,
                );
            }
        })+
    };
}

gather_kernels!(
    copy_16(step: 1, width: 16): [
        "vldm {source}!, {{d0-d7}}",
        "vstm {target}!, {{d0-d7}}",
    ],
    copy_8(step: 1, width: 8): [
        "vld1.32 {{d0-d3}}, [{source}]!",
        "vst1.32 {{d0-d3}}, [{target}]!",
    ],
    copy_4(step: 1, width: 4): [
        "vld1.32 {{d0-d1}}, [{source}]!",
        "vst1.32 {{d0-d1}}, [{target}]!",
    ],
    // The float after a chunk's last may lie outside the row, so its second load starts one float
    // early and keeps the odd floats.
    evens_8(step: 2, width: 8): [
        "vld2.32 {{d0-d3}}, [{source}]",
        "add {source}, {source}, #28",
        "vld2.32 {{d4-d7}}, [{source}]",
        "add {source}, {source}, #36",
        "vst1.32 {{d0-d1}}, [{target}]!",
        "vst1.32 {{d6-d7}}, [{target}]!",
    ],
    evens_4(step: 2, width: 4): [
        "vld2.32 {{d0, d2}}, [{source}]",
        "add {source}, {source}, #12",
        "vld2.32 {{d3, d4}}, [{source}]",
        "add {source}, {source}, #20",
        "vmov d1, d4",
        "vst1.32 {{d0-d1}}, [{target}]!",
    ],
    strided_4(step: 3.., width: 4): [
        "vld1.32 {{d0[0]}}, [{source}], {stride}",
        "vld1.32 {{d0[1]}}, [{source}], {stride}",
        "vld1.32 {{d1[0]}}, [{source}], {stride}",
        "vld1.32 {{d1[1]}}, [{source}], {stride}",
        "vst1.32 {{d0-d1}}, [{target}]!",
    ],
);
