//! Strided copies of f32.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};

gather_kernels!(Neon, f32,
    copy_16(step: 1, width: 16): [
        "ld1 {{v0.4s-v3.4s}}, [{source}], #64",
        "st1 {{v0.4s-v3.4s}}, [{target}], #64",
    ],
    copy_8(step: 1, width: 8): [
        "ld1 {{v0.4s, v1.4s}}, [{source}], #32",
        "st1 {{v0.4s, v1.4s}}, [{target}], #32",
    ],
    copy_4(step: 1, width: 4): [
        "ld1 {{v0.4s}}, [{source}], #16",
        "st1 {{v0.4s}}, [{target}], #16",
    ],
    // The element after a chunk's last one may lie outside the row, so the last load starts one element early.
    evens_8(step: 2, width: 8): [
        "ldur q3, [{source}, #44]",
        "ld1 {{v0.4s-v2.4s}}, [{source}]",
        "add {source}, {source}, #64",
        "ext v3.16b, v3.16b, v3.16b, #4",
        "uzp1 v0.4s, v0.4s, v1.4s",
        "uzp1 v1.4s, v2.4s, v3.4s",
        "st1 {{v0.4s, v1.4s}}, [{target}], #32",
    ],
    evens_4(step: 2, width: 4): [
        "ldur q1, [{source}, #12]",
        "ldr q0, [{source}], #32",
        "ext v1.16b, v1.16b, v1.16b, #4",
        "uzp1 v0.4s, v0.4s, v1.4s",
        "st1 {{v0.4s}}, [{target}], #16",
    ],
    strided_4(step: 3.., width: 4): [
        "ld1r {{v0.4s}}, [{source}], {stride}",
        "ld1r {{v1.4s}}, [{source}], {stride}",
        "ld1 {{v0.s}}[2], [{source}], {stride}",
        "ld1 {{v1.s}}[2], [{source}], {stride}",
        "trn1 v0.4s, v0.4s, v1.4s",
        "str q0, [{target}], #16",
    ],
);
