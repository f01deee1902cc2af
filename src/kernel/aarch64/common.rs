//! Copies and the steps after the sum.

use super::Neon;
use super::gather::lead;
use crate::element::Real;
use crate::kernel::contract::common::{CommonKernels, GatherKernel};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::neon::floats::{Floats, lanes};
use crate::kernel::{Matrix, MatrixMut, Portable};

impl GatherKernel for Neon {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        self.gather_before(to, from, step, 0);
    }

    #[inline]
    fn gather_before(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize, next: usize) {
        let ahead = lead(&from, next);
        match (step, to.columns()) {
            (1, 16..) => copy_16(to, from, step, ahead),
            (1, 8..) => copy_8(to, from, step, ahead),
            (1, 4..) => copy_4(to, from, step, ahead),
            (2, 8..) => evens_8(to, from, step, ahead),
            (2, 4..) => evens_4(to, from, step, ahead),
            (3.., 4..) => strided_4(to, from, step, ahead),
            _ => Portable.gather(to, from, step),
        }
    }
}

impl<T: Real, K: Floats<Float = T> + GatherKernel<T>> CommonKernels<T> for K {
    fn finish(self, sums: &mut [T], epilogue: &Epilogue<'_, T>) {
        let rest = finish_16(sums, epilogue)..sums.len();
        if !rest.is_empty() {
            Portable.finish(&mut sums[rest.clone()], &epilogue.block(0..1, rest));
        }
    }
}

gather!(copy_16, f32, width: 16, steps: 1, chunk: [
    "ld1 {{v0.4s-v3.4s}}, [{source}], #64",
    "st1 {{v0.4s-v3.4s}}, [{target}], #64",
]);
gather!(copy_8, f32, width: 8, steps: 1, chunk: [
    "ld1 {{v0.4s, v1.4s}}, [{source}], #32",
    "st1 {{v0.4s, v1.4s}}, [{target}], #32",
]);
gather!(copy_4, f32, width: 4, steps: 1, chunk: [
    "ld1 {{v0.4s}}, [{source}], #16",
    "st1 {{v0.4s}}, [{target}], #16",
]);
// The float after a chunk's last may lie outside the row, so its last load starts one float early.
gather!(evens_8, f32, width: 8, steps: 2, chunk: [
    "ldur q3, [{source}, #44]",
    "ld1 {{v0.4s-v2.4s}}, [{source}]",
    "add {source}, {source}, #64",
    "ext v3.16b, v3.16b, v3.16b, #4",
    "uzp1 v0.4s, v0.4s, v1.4s",
    "uzp1 v1.4s, v2.4s, v3.4s",
    "st1 {{v0.4s, v1.4s}}, [{target}], #32",
]);
gather!(evens_4, f32, width: 4, steps: 2, chunk: [
    "ldur q1, [{source}, #12]",
    "ldr q0, [{source}], #32",
    "ext v1.16b, v1.16b, v1.16b, #4",
    "uzp1 v0.4s, v0.4s, v1.4s",
    "st1 {{v0.4s}}, [{target}], #16",
]);
gather!(strided_4, f32, width: 4, steps: 3.., chunk: [
    "ld1r {{v0.4s}}, [{source}], {stride}",
    "ld1r {{v1.4s}}, [{source}], {stride}",
    "ld1 {{v0.s}}[2], [{source}], {stride}",
    "ld1 {{v1.s}}[2], [{source}], {stride}",
    "trn1 v0.4s, v0.4s, v1.4s",
    "str q0, [{target}], #16",
]);

/// Finishes the sums four vectors at a time, and returns how many it did.
///
/// v16-v19 sums, v4-v7 residual, v20 scale, v21 shift.
fn finish_16<T: Real>(sums: &mut [T], epilogue: &Epilogue<'_, T>) -> usize {
    let tiles = sums.len() / (4 * lanes::<T>());
    if tiles == 0 {
        return 0;
    }
    assert!(epilogue.residual(0).is_none_or(|residual| residual.len() == sums.len()));
    let scale_shift = epilogue.pair(0).unwrap_or_default();
    // SAFETY: the sums hold `tiles` tiles, and so does the residual when its flag is set.
    unsafe {
        by_float!(
            T,
            finishing_asm!(
                form!(extension),
                concat!("ld2r {{v20", form!(vector), ", v21", form!(vector), "}}, [{scale_shift}]"),
                "2:",
                "ld1 {{v16.4s-v19.4s}}, [{sums}]",
                epilogue!(
                    scale: [
                        each!("fmul", [16, 17, 18, 19], concat!("v20", form!(vector))),
                        each!("fadd", [16, 17, 18, 19], concat!("v21", form!(vector))),
                    ],
                    residual: [
                        "ld1 {{v4.4s-v7.4s}}, [{residual}], #64",
                        each!("fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                    ],
                    sums: [16: 4, 17: 5, 18: 6, 19: 7],
                ),
                "st1 {{v16.4s-v19.4s}}, [{sums}], #64",
                "subs {tiles}, {tiles}, #1",
                "b.ne 2b",
                sums = inout(reg) sums.as_mut_ptr() => _,
                residual = inout(reg) epilogue.residual_ptr(0) => _,
                tiles = inout(reg) tiles => _,
                scale_shift = in(reg) scale_shift.as_ptr(),
                constants = in(reg) epilogue.constants(),
                flags = in(reg) epilogue.flags(),
            )
        );
    }
    tiles * 4 * lanes::<T>()
}
