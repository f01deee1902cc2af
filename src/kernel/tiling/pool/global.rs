//! Global pooling takes four planes at a time, so that their results fill one vector.

use crate::kernel::api::pool::Planes;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{CONVERTED_BLOCK, Reduction};
use crate::quant::QuantParams;

/// Fills the column `to` from four rows of `from` at a time. The last row repeats to make up four.
#[inline(always)]
pub(in crate::kernel) fn in_fours(
    mut to: MatrixMut<'_>,
    from: Matrix<'_>,
    reduce: impl Fn([&[f32]; 4]) -> [f32; 4],
) {
    let rows = from.rows();
    assert!(to.rows() == rows && to.columns() == 1);
    let mut first = 0;
    while rows - first >= 4 {
        let four = from.block(first..first + 4, 0..from.columns());
        let results = reduce([four.row(0), four.row(1), four.row(2), four.row(3)]);
        for (to, result) in to.rows_from::<4>(first).into_iter().zip(results) {
            to[0] = result;
        }
        first += 4;
    }
    if first < rows {
        let results = reduce(core::array::from_fn(|row| from.row((first + row).min(rows - 1))));
        for (row, result) in (first..rows).zip(results) {
            to.row(row)[0] = result;
        }
    }
}

/// The parameters of an int8 kernel. It reads a plane as whole vectors from its start, and a last vector
/// that ends with the plane. It takes the bytes as `u8` or `i8`, without flipping their sign.
#[repr(C)]
pub(in crate::kernel) struct BytePlanes {
    /// A mask of the bytes of the last vector that the vector before does not hold.
    pub tail_mask: [u8; 16],
    /// A result is `(reduced - zero) as f32 * scale`, from the sum or the maximum of the bytes.
    pub zero: i32,
    pub scale: f32,
    /// The bytes of a plane, which are more than a vector and whose sum fits eight lanes of 16 bits,
    /// and the distance to the next plane.
    pub len: usize,
    pub pitch: usize,
}

impl BytePlanes {
    /// `ConvertingKernels::try_global`. `kernel` gets the first result, the first plane and the number
    /// of groups of four planes.
    #[inline(always)]
    pub fn run(
        input: QuantParams,
        Planes { reduction, to, from, scale }: Planes<'_, u8>,
        kernel: impl Fn(&Self, *mut f32, *const u8, usize),
    ) -> bool {
        let len = from.columns();
        assert!(len <= CONVERTED_BLOCK);
        if len <= 16 {
            return false;
        }
        let zero = i32::from(input.zero) + i32::from(input.flip);
        let (zero, scale) = match reduction {
            Reduction::Max => (zero, 1.0),
            Reduction::Average => (zero * len as i32, scale),
        };
        let tail_mask = (u128::MAX << (len.wrapping_neg() % 16 * 8)).to_le_bytes();
        by_fours(to, from, |to, from, pitch, fours| {
            kernel(&Self { tail_mask, zero, scale, len, pitch }, to, from, fours);
        });
        true
    }
}

/// Covers the rows of `from`, whose results adjoin in `to`, with groups of four that may overlap.
/// `kernel` gets the first result, the first row, the bytes to the next, and the number of groups.
#[inline(always)]
pub(in crate::kernel) fn by_fours<T: Copy>(
    mut to: MatrixMut<'_>,
    from: Matrix<'_, T>,
    kernel: impl Fn(*mut f32, *const T, usize, usize),
) {
    let (rows, pitch) = (from.rows(), from.pitch_bytes());
    assert!(to.rows() == rows && to.columns() == 1 && to.pitch_bytes() == size_of::<f32>());
    if rows < 4 {
        for row in 0..rows {
            let mut four = [0.0; 4];
            kernel(four.as_mut_ptr(), from.row_ptr(row), 0, 1);
            to.row(row)[0] = four[0];
        }
        return;
    }
    kernel(to.row_ptr(0), from.row_ptr(0), pitch, rows / 4);
    if !rows.is_multiple_of(4) {
        kernel(to.row_ptr(rows - 4), from.row_ptr(rows - 4), pitch, 1);
    }
}
