//! Strided copies of f16.

use half::f16;

use crate::cpu::{NeonF16, Portable};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};

gather_kernels!(NeonF16, f16,
    copy_32(step: 1, width: 32): [
        "ld1 {{v0.8h-v3.8h}}, [{source}], #64",
        "st1 {{v0.8h-v3.8h}}, [{target}], #64",
    ],
    copy_16(step: 1, width: 16): [
        "ld1 {{v0.8h, v1.8h}}, [{source}], #32",
        "st1 {{v0.8h, v1.8h}}, [{target}], #32",
    ],
    copy_8(step: 1, width: 8): [
        "ldr q0, [{source}], #16",
        "str q0, [{target}], #16",
    ],
    copy_4(step: 1, width: 4): [
        "ldr d0, [{source}], #8",
        "str d0, [{target}], #8",
    ],
    // The element after a chunk's last one may lie outside the row, so the last load starts one element early.
    evens_16(step: 2, width: 16): [
        "ldur q3, [{source}, #46]",
        "ld1 {{v0.8h-v2.8h}}, [{source}]",
        "add {source}, {source}, #64",
        "ext v3.16b, v3.16b, v3.16b, #2",
        "uzp1 v0.8h, v0.8h, v1.8h",
        "uzp1 v1.8h, v2.8h, v3.8h",
        "st1 {{v0.8h, v1.8h}}, [{target}], #32",
    ],
    evens_8(step: 2, width: 8): [
        "ldur q1, [{source}, #14]",
        "ldr q0, [{source}], #32",
        "ext v1.16b, v1.16b, v1.16b, #2",
        "uzp1 v0.8h, v0.8h, v1.8h",
        "str q0, [{target}], #16",
    ],
    strided_4(step: 2.., width: 4): [
        "ld1r {{v0.4h}}, [{source}], {stride}",
        "ld1r {{v1.4h}}, [{source}], {stride}",
        "ld1 {{v0.h}}[2], [{source}], {stride}",
        "ld1 {{v1.h}}[2], [{source}], {stride}",
        "trn1 v0.4h, v0.4h, v1.4h",
        "str d0, [{target}], #8",
    ],
);
