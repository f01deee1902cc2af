//! Joining the phases of a transposed convolution, around each ISA's `interleave_asm!`.

use super::floats::{Floats, lanes};
use crate::element::Real;
use crate::kernel::contract::common::CommonKernels;
use crate::kernel::contract::interleave::{InterleaveKernels, check_interleave, interleave_from};

impl<T: Real, K: Floats<Float = T>> InterleaveKernels<T> for K
where
    K: CommonKernels<T>,
{
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize) {
        let (vectors, target) = (check_interleave(to, from, step) / lanes::<T>(), to.as_mut_ptr());
        // SAFETY: by the check, the vectors lie in each row and their places in `to`.
        unsafe {
            match (&from.map(<[T]>::as_ptr)[..], step, vectors) {
                (&[a, b], 2, 1..) => pairs(target, vectors, a, b),
                (&[a, b, c], 3, 1..) => triples(target, vectors, a, b, c),
                (&[a, b, c, d], _, 1..) if size_of::<T>() == 4 => {
                    fours(target, vectors, a, b, c, d, step * 4)
                }
                _ => return interleave_from(0, to, from, step),
            }
        }
        interleave_from(vectors * lanes::<T>(), to, from, step);
    }
}

macro_rules! interleave {
    ($name:ident, $($operand:ident: $type:ty),+) => {
        /// # Safety
        ///
        /// There is at least one vector. Each row holds them all, and `to` has their places.
        #[inline]
        unsafe fn $name<T>(to: *mut T, vectors: usize, $($operand: $type),+) {
            // SAFETY: as the caller promises.
            unsafe {
                by_float!(T, neon_asm!(
                    "2:",
                    interleave_asm!($name),
                    "subs {vectors}, {vectors}, #1",
                    "bne 2b",
                    to = inout(reg) to => _,
                    vectors = inout(reg) vectors => _,
                    $($operand = inout(reg) $operand => _,)+
                ));
            }
        }
    };
}

interleave!(pairs, a: *const T, b: *const T);
interleave!(triples, a: *const T, b: *const T, c: *const T);
interleave!(fours, a: *const T, b: *const T, c: *const T, d: *const T, step: usize);
