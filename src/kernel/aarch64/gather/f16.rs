//! Strided copies of f16.

use half::f16;

use crate::cpu::blocking::streaming::gather_prefetch_bytes;
use crate::cpu::{NeonF16, Portable};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};

impl GatherKernel<f16> for NeonF16 {
    #[inline]
    fn gather(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize) {
        self.gather_prefetching(to, from, step, 0);
    }

    #[inline]
    fn gather_prefetching(
        self,
        to: MatrixMut<'_, f16>,
        from: Matrix<'_, f16>,
        step: usize,
        next: usize,
    ) {
        let prefetch =
            gather_prefetch_bytes::<f16>(from.rows(), from.columns(), from.pitch_bytes(), next);
        match (step, to.columns()) {
            (1, 32..) => copy_32(to, from, step, prefetch),
            (1, 16..) => copy_16(to, from, step, prefetch),
            (1, 8..) => copy_8(to, from, step, prefetch),
            (1, 4..) => copy_4(to, from, step, prefetch),
            (2, 16..) => evens_16(to, from, step, prefetch),
            (2, 8..) => evens_8(to, from, step, prefetch),
            (2.., 4..) => strided_4(to, from, step, prefetch),
            _ => Portable.gather(to, from, step),
        }
    }
}

gather!(copy_32, f16, width: 32, steps: 1, chunk: [
    "ld1 {{v0.8h-v3.8h}}, [{source}], #64",
    "st1 {{v0.8h-v3.8h}}, [{target}], #64",
]);
gather!(copy_16, f16, width: 16, steps: 1, chunk: [
    "ld1 {{v0.8h, v1.8h}}, [{source}], #32",
    "st1 {{v0.8h, v1.8h}}, [{target}], #32",
]);
gather!(copy_8, f16, width: 8, steps: 1, chunk: [
    "ldr q0, [{source}], #16",
    "str q0, [{target}], #16",
]);
gather!(copy_4, f16, width: 4, steps: 1, chunk: [
    "ldr d0, [{source}], #8",
    "str d0, [{target}], #8",
]);
// The element after a chunk's last one may lie outside the row, so the last load starts one element early.
gather!(evens_16, f16, width: 16, steps: 2, chunk: [
    "ldur q3, [{source}, #46]",
    "ld1 {{v0.8h-v2.8h}}, [{source}]",
    "add {source}, {source}, #64",
    "ext v3.16b, v3.16b, v3.16b, #2",
    "uzp1 v0.8h, v0.8h, v1.8h",
    "uzp1 v1.8h, v2.8h, v3.8h",
    "st1 {{v0.8h, v1.8h}}, [{target}], #32",
]);
gather!(evens_8, f16, width: 8, steps: 2, chunk: [
    "ldur q1, [{source}, #14]",
    "ldr q0, [{source}], #32",
    "ext v1.16b, v1.16b, v1.16b, #2",
    "uzp1 v0.8h, v0.8h, v1.8h",
    "str q0, [{target}], #16",
]);
gather!(strided_4, f16, width: 4, steps: 2.., chunk: [
    "ld1r {{v0.4h}}, [{source}], {stride}",
    "ld1r {{v1.4h}}, [{source}], {stride}",
    "ld1 {{v0.h}}[2], [{source}], {stride}",
    "ld1 {{v1.h}}[2], [{source}], {stride}",
    "trn1 v0.4h, v0.4h, v1.4h",
    "str d0, [{target}], #8",
]);
