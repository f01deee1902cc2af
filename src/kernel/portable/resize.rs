//! The kernels of a resize.

use crate::cpu::Portable;
use crate::kernel::api::resize::{
    BYTE_LANES, Int8ResizeKernels, ResizeKernels, blend, check_gather_columns, check_same_len,
    check_shuffle_rows, x2_weights,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Real;
use crate::quant::ROUNDER;

impl<T: Real> ResizeKernels<T> for Portable {
    fn copy(self, to: &mut [T], from: &[T]) {
        to.copy_from_slice(from);
    }

    fn nearest_x2(self, to: &mut [T], from: &[T]) {
        assert!(to.len() == 2 * from.len());
        to.as_chunks_mut().0.iter_mut().zip(from).for_each(|(pair, &x)| *pair = [x; 2]);
    }

    fn bilinear_x2(self, to: &mut [T], from: &[T]) {
        assert!(to.len() + 2 == 2 * from.len());
        let [first, second] = x2_weights();
        for (pair, &inputs) in to.as_chunks_mut().0.iter_mut().zip(from.array_windows()) {
            *pair = [blend(inputs, first), blend(inputs, second)];
        }
    }

    fn blend_rows(self, to: &mut [T], [a, b]: [&[T]; 2], weights: &[T; 2]) {
        check_same_len(to, [a, b]);
        for (x, to) in to.iter_mut().enumerate() {
            *to = blend([a[x], b[x]], *weights);
        }
    }

    fn blend_columns(self, to: &mut [T], [a, b]: [&[T]; 2], [of_a, of_b]: [&[T]; 2]) {
        check_same_len(to, [a, b, of_a, of_b]);
        for (x, to) in to.iter_mut().enumerate() {
            *to = blend([a[x], b[x]], [of_a[x], of_b[x]]);
        }
    }

    fn gather_columns(self, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>, columns: &[u32]) {
        check_gather_columns(&to, &from, columns);
        for row in 0..to.rows() {
            let from = from.row(row);
            to.row(row).iter_mut().zip(columns).for_each(|(to, &x)| *to = from[x as usize]);
        }
    }
}

impl Int8ResizeKernels for Portable {
    fn shuffle_rows(
        self,
        (to, pitch): (&mut [u8], usize),
        from: &[u8],
        offsets: &[usize],
        lanes: &[u8; BYTE_LANES],
    ) {
        check_shuffle_rows((to, pitch), from, offsets);
        for (row, offset) in offsets.iter().enumerate() {
            to[row * pitch..][..BYTE_LANES]
                .copy_from_slice(&lanes.map(|lane| from[offset + usize::from(lane)]));
        }
    }

    #[inline(always)]
    fn blend_to_bytes(self, to: &mut [u8], [a, b]: [&[f32]; 2], [of_a, of_b]: [f32; 2], flip: u8) {
        assert!(a.len() == to.len() && b.len() == to.len());
        for ((to, a), b) in to.iter_mut().zip(a).zip(b) {
            *to = (a * of_a + b * of_b + ROUNDER).to_bits() as u8 ^ flip;
        }
    }
}
