//! Whole planes of bytes or halves, four at a time.

use crate::kernel::Matrix;
use crate::layer::pool::{NARROW_BLOCK, Reduction};
use crate::quant::rescaling::Rescaling;

/// What planes of bytes share. A kernel reads each as vectors from its start, and a last one that ends with
/// it. It takes the bytes as `u8` or `i8`, as they are.
#[repr(C)]
pub(in crate::kernel) struct Totals {
    /// Set in the bytes of the last vector that no other has.
    pub fresh: [u8; 16],
    /// A result is `(total - zero) as f32 * scale`.
    pub zero: i32,
    pub scale: f32,
    /// The bytes of a plane, which are more than a vector and whose sum fits eight lanes of 16 bits,
    /// and the distance to the next plane.
    pub len: usize,
    pub pitch: usize,
}

impl Totals {
    /// `CellKernels::totals`. `kernel` gets the first result and the first plane of some fours.
    #[inline(always)]
    pub fn run(
        rescaling: &Rescaling,
        reduction: Reduction,
        to: &mut [f32],
        from: Matrix<'_, u8>,
        scale: f32,
        kernel: impl Fn(&Self, *mut f32, *const u8, usize),
    ) -> bool {
        let len = from.columns();
        assert!(len <= NARROW_BLOCK);
        if len <= 16 {
            return false;
        }
        let zero = i32::from(rescaling.input_zero) + i32::from(rescaling.flip);
        let (zero, scale) = match reduction {
            Reduction::Max => (zero, 1.0),
            Reduction::Average => (zero * len as i32, scale),
        };
        let fresh = (u128::MAX << (len.wrapping_neg() % 16 * 8)).to_le_bytes();
        by_fours(to, from, |to, from, pitch, fours| {
            kernel(&Self { fresh, zero, scale, len, pitch }, to, from, fours);
        });
        true
    }
}

/// Covers the rows of `from`, which have a result each in `to`, with fours that may overlap. `kernel`
/// gets the first result, the first row, the bytes to the next, and how many fours there are.
#[inline(always)]
pub(in crate::kernel) fn by_fours<T: Copy>(
    to: &mut [f32],
    from: Matrix<'_, T>,
    kernel: impl Fn(*mut f32, *const T, usize, usize),
) {
    let (rows, pitch) = (from.rows(), from.pitch_bytes());
    assert!(to.len() == rows);
    if rows < 4 {
        for (row, to) in to.iter_mut().enumerate() {
            let mut four = [0.0; 4];
            kernel(four.as_mut_ptr(), from.row_ptr(row), 0, 1);
            *to = four[0];
        }
        return;
    }
    kernel(to.as_mut_ptr(), from.row_ptr(0), pitch, rows / 4);
    if !rows.is_multiple_of(4) {
        kernel(to[rows - 4..].as_mut_ptr(), from.row_ptr(rows - 4), pitch, 1);
    }
}
