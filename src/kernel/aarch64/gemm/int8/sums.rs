//! The sums of each pixel's inputs, for weights that have a zero point.

use super::pack::{Pair, Quad};
use crate::kernel::api::gemm::Indirection;

/// Defines `Microkernel::sum_taps` for a cell. v0 holds a tap with its bytes added in pairs, which `$add`
/// adds to the sums in v1 and v2.
macro_rules! sum_cells {
    ($name:ident: $cell:ty, $add:literal, $store:literal) => {
        /// # Safety
        ///
        /// As `Microkernel::sum_taps`.
        #[inline(always)]
        pub(super) unsafe fn $name(vector: *const $cell, table: &Indirection<$cell>, sums: &mut [i32]) {
            assert!(sums.len() >= 16 / size_of::<$cell>());
            // SAFETY: the vector has each of the table's taps, of which there is at least one, and there is
            // a sum for each of its cells.
            unsafe {
                neon_asm!(
                    "movi v1.4s, #0",
                    "movi v2.4s, #0",
                    "2:",
                    "ldr q0, [{vector}, {offset}]",
                    "ldr {offset}, [{table}], #16",
                    "subs {kc}, {kc}, #1",
                    "saddlp v0.8h, v0.16b",
                    $add,
                    "b.ne 2b",
                    $store,
                    vector = in(reg) vector,
                    offset = inout(reg) 0usize => _,
                    table = inout(reg) table.entries() => _,
                    kc = inout(reg) table.kc() => _,
                    sums = in(reg) sums.as_mut_ptr(),
                );
            }
        }
    };
}

sum_cells!(sum_pairs: Pair, "saddw v1.4s, v1.4s, v0.4h\n saddw2 v2.4s, v2.4s, v0.8h", "stp q1, q2, [{sums}]");
sum_cells!(sum_quads: Quad, "sadalp v1.4s, v0.8h", "str q1, [{sums}]");
