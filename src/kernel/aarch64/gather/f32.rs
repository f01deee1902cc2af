//! Strided copies of f32.

use crate::cpu::blocking::streaming::gather_prefetch_bytes;
use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};

impl GatherKernel for Neon {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        self.gather_prefetching(to, from, step, 0);
    }

    #[inline]
    fn gather_prefetching(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize, next: usize) {
        let prefetch =
            gather_prefetch_bytes::<f32>(from.rows(), from.columns(), from.pitch_bytes(), next);
        match (step, to.columns()) {
            (1, 16..) => copy_16(to, from, step, prefetch),
            (1, 8..) => copy_8(to, from, step, prefetch),
            (1, 4..) => copy_4(to, from, step, prefetch),
            (2, 8..) => evens_8(to, from, step, prefetch),
            (2, 4..) => evens_4(to, from, step, prefetch),
            (3.., 4..) => strided_4(to, from, step, prefetch),
            _ => Portable.gather(to, from, step),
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
// The element after a chunk's last one may lie outside the row, so the last load starts one element early.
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
