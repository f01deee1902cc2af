//! Interleaving the phases of a deconvolution, around each ISA's `interleave_2!` to `interleave_4!`.

use super::lanes;
use crate::cpu::Isa;
use crate::kernel::api::deconv::{InterleaveKernels, check_interleave, interleave_scalar};

/// A shorter tail is cheaper to copy one by one than as an overlapping vector.
const MIN_VECTOR_TAIL: usize = 4;

/// Defines a function that repeats the macro of the same name.
macro_rules! interleave_kernel {
    ($T:ident, $name:ident($($operand:ident: $type:ty),+)) => {
        /// # Safety
        ///
        /// The CPU has NEON. There is at least one vector, each row holds them all, and `to` has room for
        /// their columns.
        #[inline]
        unsafe fn $name(to: *mut $T, vectors: usize, $($operand: $type),+) {
            // SAFETY: as the caller promises.
            unsafe {
                neon_asm!(
                    "2:",
                    $name!($T),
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

/// Implements the kernels for `$token`, and for any token that implies it.
macro_rules! interleave_kernels {
    ($token:ty, $T:ident) => {
        impl<K: Isa + Into<$token>> InterleaveKernels<$T> for K {
            #[inline]
            fn interleave<const N: usize>(self, to: &mut [$T], from: [&[$T]; N], step: usize) {
                let (columns, lanes) = (check_interleave(to, from, step), lanes::<$T>());
                // Returns whether there is a kernel for these rows and this step.
                // SAFETY: by the check, the vectors lie in each row and their columns in `to`.
                let mut run = |first: usize, vectors| unsafe {
                    let to = to.as_mut_ptr().add(first * step);
                    match (&from.map(|row| row.as_ptr().add(first))[..], step) {
                        (&[a, b], 2) => interleave_2(to, vectors, a, b),
                        (&[a, b, c], 3) => interleave_3(to, vectors, a, b, c),
                        (&[a, b, c, d], _) => {
                            interleave_4(to, vectors, a, b, c, d, step * size_of::<$T>())
                        }
                        _ => return false,
                    }
                    true
                };
                if columns < lanes || !run(0, columns / lanes) {
                    return interleave_scalar(0, to, from, step);
                }
                match columns % lanes {
                    tail @ ..MIN_VECTOR_TAIL => interleave_scalar(columns - tail, to, from, step),
                    _ => _ = run(columns - lanes, 1),
                }
            }
        }

        type Row = *const $T;
        interleave_kernel!($T, interleave_2(a: Row, b: Row));
        interleave_kernel!($T, interleave_3(a: Row, b: Row, c: Row));
        interleave_kernel!($T, interleave_4(a: Row, b: Row, c: Row, d: Row, step: usize));
    };
}

impl_for_floats!(interleave_kernels);

mod int8 {
    use super::*;
    interleave_kernels!(crate::cpu::Neon, u8);
}

mod bits16 {
    use super::*;
    interleave_kernels!(crate::cpu::Neon, u16);
}
