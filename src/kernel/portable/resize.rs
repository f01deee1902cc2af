//! The kernels of a resize.

use super::Portable;
use crate::kernel::contract::resize::{ResizeKernels, blend, check_alike, check_pick};
use crate::kernel::{Matrix, MatrixMut};

impl ResizeKernels for Portable {
    fn copy(self, to: &mut [f32], from: &[f32]) {
        to.copy_from_slice(from);
    }

    fn double(self, to: &mut [f32], from: &[f32]) {
        assert!(to.len() == 2 * from.len());
        to.as_chunks_mut().0.iter_mut().zip(from).for_each(|(pair, &x)| *pair = [x; 2]);
    }

    fn stretch(self, to: &mut [f32], from: &[f32]) {
        assert!(to.len() + 2 == 2 * from.len());
        for (pair, &cells) in to.as_chunks_mut().0.iter_mut().zip(from.array_windows()) {
            *pair = [blend(cells, [0.75, 0.25]), blend(cells, [0.25, 0.75])];
        }
    }

    fn blend_rows(self, to: &mut [f32], [a, b]: [&[f32]; 2], weights: &[f32; 2]) {
        check_alike(to, [a, b]);
        for (x, to) in to.iter_mut().enumerate() {
            *to = blend([a[x], b[x]], *weights);
        }
    }

    fn blend_columns(self, to: &mut [f32], [a, b]: [&[f32]; 2], [of_a, of_b]: [&[f32]; 2]) {
        check_alike(to, [a, b, of_a, of_b]);
        for (x, to) in to.iter_mut().enumerate() {
            *to = blend([a[x], b[x]], [of_a[x], of_b[x]]);
        }
    }

    fn pick(self, mut to: MatrixMut<'_>, from: Matrix<'_>, columns: &[u32]) {
        check_pick(&to, &from, columns);
        for row in 0..to.rows() {
            let from = from.row(row);
            to.row(row).iter_mut().zip(columns).for_each(|(to, &x)| *to = from[x as usize]);
        }
    }
}
