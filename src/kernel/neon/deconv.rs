//! Joining the phases of a transposed convolution, around each ISA's `interleave_asm!`.

use super::floats::lanes;
use crate::cpu::{Isa, Neon};
use crate::kernel::api::deconv::{InterleaveKernels, check_interleave, interleave_from};

impl<T: Copy, K: Isa + Into<Neon>> InterleaveKernels<T> for K {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize) {
        let (columns, lanes) = (check_interleave(to, from, step), lanes::<T>());
        if columns < lanes || !matches!((N, step), (2, 2) | (3, 3) | (4, _)) {
            return interleave_from(0, to, from, step);
        }
        // SAFETY: by the check, the vectors lie in each row and their places in `to`.
        let mut run = |first: usize, vectors| unsafe {
            let to = to.as_mut_ptr().add(first * step);
            match from.map(|row| row.as_ptr().add(first))[..] {
                [a, b] => pairs(to, vectors, a, b),
                [a, b, c] => triples(to, vectors, a, b, c),
                [a, b, c, d] => fours(to, vectors, a, b, c, d, step * size_of::<T>()),
                _ => unreachable!(),
            }
        };
        run(0, columns / lanes);
        match columns % lanes {
            rest @ ..4 => interleave_from(columns - rest, to, from, step),
            _ => run(columns - lanes, 1),
        }
    }
}

macro_rules! interleave {
    ($name:ident, $($operand:ident: $type:ty),+) => {
        /// # Safety
        ///
        /// There is at least one vector. Each row holds them all, and `to` has their places.
        #[inline]
        unsafe fn $name<T>(to: *mut T, vectors: usize, $($operand: $type),+) {
            macro_rules! of_bits {
                ($bits:tt) => {
                    neon_asm!(
                        "2:",
                        interleave_asm!($name $bits),
                        "subs {vectors}, {vectors}, #1",
                        "bne 2b",
                        to = inout(reg) to => _,
                        vectors = inout(reg) vectors => _,
                        $($operand = inout(reg) $operand => _,)+
                    )
                };
            }
            // SAFETY: as the caller promises.
            unsafe {
                match size_of::<T>() {
                    1 => of_bits!(8),
                    2 => of_bits!(16),
                    4 => of_bits!(32),
                    _ => unreachable!(),
                }
            }
        }
    };
}

interleave!(pairs, a: *const T, b: *const T);
interleave!(triples, a: *const T, b: *const T, c: *const T);
interleave!(fours, a: *const T, b: *const T, c: *const T, d: *const T, step: usize);
