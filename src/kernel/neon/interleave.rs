//! Joining the phases of a transposed convolution, around each ISA's `interleave_asm!`.

use crate::kernel::Neon;
use crate::kernel::contract::interleave::{InterleaveKernels, check_interleave, interleave_from};

impl InterleaveKernels for Neon {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [f32], from: [&[f32]; N], step: usize) {
        let (vectors, target) = (check_interleave(to, from, step) / 4, to.as_mut_ptr());
        // SAFETY: by the check, the vectors lie in each row and their places in `to`.
        unsafe {
            match (&from.map(<[f32]>::as_ptr)[..], step, vectors) {
                (&[a, b], 2, 1..) => pairs(target, vectors, a, b),
                (&[a, b, c], 3, 1..) => triples(target, vectors, a, b, c),
                (&[a, b, c, d], _, 1..) => fours(target, vectors, a, b, c, d, step * 4),
                _ => return interleave_from(0, to, from, step),
            }
        }
        interleave_from(vectors * 4, to, from, step);
    }
}

macro_rules! interleave {
    ($name:ident, $($operand:ident: $type:ty),+) => {
        /// # Safety
        ///
        /// There is at least one vector. Each row holds them all, and `to` has their places.
        #[inline]
        unsafe fn $name(to: *mut f32, vectors: usize, $($operand: $type),+) {
            // SAFETY: as the caller promises.
            unsafe {
                neon_asm!(
                    "2:",
                    interleave_asm!($name),
                    "subs {vectors}, {vectors}, #1",
                    "bne 2b",
                    to = inout(reg) to => _,
                    vectors = inout(reg) vectors => _,
                    $($operand = inout(reg) $operand => _,)+
                );
            }
        }
    };
}

interleave!(pairs, a: *const f32, b: *const f32);
interleave!(triples, a: *const f32, b: *const f32, c: *const f32);
interleave!(fours, a: *const f32, b: *const f32, c: *const f32, d: *const f32, step: usize);
