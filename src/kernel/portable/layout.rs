//! Converting between channels-last pixels and planes.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::{Channel, LayoutKernels, check_deinterleave};
use crate::numeric::{Real, arith};

impl<T: Real> LayoutKernels<T> for Portable {
    // Always inlined, so that it is vectorised for the caller's instruction set.
    #[inline(always)]
    fn deinterleave(self, mut planes: MatrixMut<'_, T>, pixels: &[T]) {
        check_deinterleave(&planes, pixels);
        if planes.rows() == 2 {
            let [a, b] = planes.rows_from(0);
            for ((a, b), pixel) in a.iter_mut().zip(b).zip(pixels.as_chunks().0) {
                [*a, *b] = *pixel;
            }
        } else {
            let [a, b, c] = planes.rows_from(0);
            for (((a, b), c), pixel) in a.iter_mut().zip(b).zip(c).zip(pixels.as_chunks().0) {
                [*a, *b, *c] = *pixel;
            }
        }
    }

    fn normalize(self, plane: &mut [T], pixels: &[u8], channel: Channel) {
        let Channel { step, byte, scale, shift } = channel;
        for (index, to) in plane.iter_mut().enumerate() {
            *to =
                T::narrow(arith::add(arith::mul(pixels[index * step + byte].into(), scale), shift));
        }
    }
}
