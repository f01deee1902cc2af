//! Converting between channels-last pixels and planes.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::{Channel, LayoutKernels, MoveKernels, check_deinterleave};
use crate::numeric::{Real, arith};

impl<T: Copy> MoveKernels<T> for Portable {
    // Always inlined, so that it is vectorised for the caller's instruction set.
    #[inline(always)]
    fn deinterleave(self, mut planes: MatrixMut<'_, T>, pixels: &[T]) {
        check_deinterleave(&planes, pixels);
        match planes.rows() {
            2 => deinterleave::<T, 2>(planes.rows_from(0), pixels),
            3 => deinterleave::<T, 3>(planes.rows_from(0), pixels),
            _ => deinterleave::<T, 4>(planes.rows_from(0), pixels),
        }
    }
}

#[inline(always)]
fn deinterleave<T: Copy, const N: usize>(planes: [&mut [T]; N], pixels: &[T]) {
    let pixels = pixels.as_chunks::<N>().0;
    let planes = planes.map(|plane| &mut plane[..pixels.len()]);
    for (index, pixel) in pixels.iter().enumerate() {
        for channel in 0..N {
            planes[channel][index] = pixel[channel];
        }
    }
}

impl<T: Real> LayoutKernels<T> for Portable {
    fn normalize(self, plane: &mut [T], pixels: &[u8], channel: Channel) {
        let Channel { step, byte, scale, shift } = channel;
        for (index, to) in plane.iter_mut().enumerate() {
            *to =
                T::narrow(arith::add(arith::mul(pixels[index * step + byte].into(), scale), shift));
        }
    }
}
