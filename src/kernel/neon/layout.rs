//! Converting channels-last pixels to planes.

use super::lanes;
use crate::cpu::{Neon, Portable};
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::{Channel, LayoutKernels, MoveKernels, check_deinterleave};

/// A byte that replaces the lowest byte of this float is added to it, so a subtraction completes the
/// byte's conversion.
const TWO_TO_THE_23: f32 = 8_388_608.0;

macro_rules! deinterleave_kernel {
    ($T:ident, $name:ident, $channels:tt, $($plane:ident: $row:tt),+) => {
        fn $name(_: Neon, planes: MatrixMut<'_, $T>, pixels: &[$T]) {
            check_deinterleave(&planes, pixels);
            assert!(planes.rows() == $channels);
            // SAFETY: by the checks, the run lies within each plane, and its pixels within `pixels`.
            for_vector_runs!($T, planes.columns(), |first, count| unsafe {
                stream_asm!(f32, count, "", [(deinterleave $channels $T)],
                    pixels = inout(reg) pixels.as_ptr().add($channels * first) => _,
                    $($plane = inout(reg) planes.row_ptr($row).add(first) => _,)+
                )
            });
        }
    };
}

/// Implements the kernels for an element, in a module of that name.
#[rustfmt::skip]
macro_rules! move_kernels {
    ($module:ident, $T:ident) => {
        mod $module {
            use super::*;

            impl MoveKernels<$T> for Neon {
                #[inline]
                fn deinterleave(self, planes: MatrixMut<'_, $T>, pixels: &[$T]) {
                    match planes.rows() {
                        _ if planes.columns() < lanes::<$T>() => Portable.deinterleave(planes, pixels),
                        2 => deinterleave_2(self, planes, pixels),
                        3 => deinterleave_3(self, planes, pixels),
                        _ => deinterleave_4(self, planes, pixels),
                    }
                }
            }

            deinterleave_kernel!($T, deinterleave_2, 2, a: 0, b: 1);
            deinterleave_kernel!($T, deinterleave_3, 3, a: 0, b: 1, c: 2);
            deinterleave_kernel!($T, deinterleave_4, 4, a: 0, b: 1, c: 2, d: 3);
        }
    };
}

move_kernels!(bits8, u8);
move_kernels!(bits16, u16);
move_kernels!(bits32, f32);

#[rustfmt::skip]
macro_rules! layout_kernels {
    ($Token:ty, $T:ident) => {
        impl LayoutKernels<$T> for $Token {
            #[inline]
            fn normalize(self, plane: &mut [$T], pixels: &[u8], channel: Channel) {
                let done = normalize(self, plane, pixels, channel);
                Portable.normalize(&mut plane[done..], &pixels[done * channel.step..], channel);
            }
        }

        /// Converts four pixels a vector, in f32, and returns how many pixels it did.
        #[inline]
        fn normalize(_: $Token, plane: &mut [$T], pixels: &[u8], channel: Channel) -> usize {
            let len = channel.vector_len(plane.len(), pixels);
            let [scale, shift, base] =
                [channel.scale, channel.shift, TWO_TO_THE_23].map(|x| [x.to_bits(); 4]);
            // SAFETY: the plane has `len` elements, and by `vector_len` each load lies within `pixels`.
            // There are four vectors of constants.
            unsafe {
                stream_asm!(f32, len / 4, concat!(load_vector_constants!(4), unrolled!(f32, (abs r, c3))),
                    [
                        (load_bytes x, "{from}", "{step}"),
                        (lookup),
                        (sub t, r, c3),
                        (mul t, t, c1),
                        (add t, t, c2),
                        (narrow_to $T),
                        (store_narrowed $T, "{to}"),
                    ],
                    from = inout(reg) pixels.as_ptr() => _,
                    to = inout(reg) plane.as_mut_ptr() => _,
                    step = in(reg) 4 * channel.step,
                    constants = in(reg) &[channel.widening_shuffle(), scale, shift, base],
                );
            }
            len
        }
    };
}

impl_for_floats!(layout_kernels);
