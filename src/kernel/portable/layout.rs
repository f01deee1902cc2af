//! Moving between interleaved pixels and planes.

use super::Portable;
use crate::arith;
use crate::kernel::contract::layout::{Channel, LayoutKernels, check_interleaved};
use crate::kernel::{Matrix, MatrixMut};

// The loops have a constant number of planes and are always inlined, so that they are vectorised
// for the caller's instruction set.
impl LayoutKernels for Portable {
    #[inline(always)]
    fn split(self, mut planes: MatrixMut<'_>, pixels: &[f32]) {
        check_interleaved(pixels, [planes.rows(), planes.columns()]);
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

    #[inline(always)]
    fn merge(self, pixels: &mut [f32], planes: Matrix<'_>) {
        check_interleaved(pixels, [planes.rows(), planes.columns()]);
        let pairs = planes.row(0).iter().zip(planes.row(1));
        if planes.rows() == 2 {
            for (pixel, (a, b)) in pixels.as_chunks_mut().0.iter_mut().zip(pairs) {
                *pixel = [*a, *b];
            }
        } else {
            let triples = pairs.zip(planes.row(2));
            for (pixel, ((a, b), c)) in pixels.as_chunks_mut().0.iter_mut().zip(triples) {
                *pixel = [*a, *b, *c];
            }
        }
    }

    fn normalize(self, plane: &mut [f32], pixels: &[u8], channel: Channel) {
        let Channel { step, byte, scale, shift } = channel;
        for (index, to) in plane.iter_mut().enumerate() {
            *to = arith::add(arith::mul(pixels[index * step + byte].into(), scale), shift);
        }
    }
}
