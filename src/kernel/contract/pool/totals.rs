//! Whole planes of bytes, four at a time.

use crate::kernel::Matrix;
use crate::layer::{NARROW_BLOCK, Reduction};
use crate::rescaling::Rescaling;

/// What the planes share. A kernel reads each as vectors from its start, and a last one that ends with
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
        let (rows, len) = (from.rows(), from.columns());
        assert!(to.len() == rows && len <= NARROW_BLOCK);
        if len <= 16 {
            return false;
        }
        let zero = i32::from(rescaling.input_zero) + i32::from(rescaling.flip);
        let (zero, scale) = match reduction {
            Reduction::Max => (zero, 1.0),
            Reduction::Average => (zero * len as i32, scale),
        };
        let fresh = (u128::MAX << (len.wrapping_neg() % 16 * 8)).to_le_bytes();
        let totals = Self { fresh, zero, scale, len, pitch: from.pitch_bytes() };
        if rows < 4 {
            let (alone, mut four) = (Self { pitch: 0, ..totals }, [0.0; 4]);
            for (row, to) in to.iter_mut().enumerate() {
                kernel(&alone, four.as_mut_ptr(), from.row_ptr(row), 1);
                *to = four[0];
            }
            return true;
        }
        kernel(&totals, to.as_mut_ptr(), from.row_ptr(0), rows / 4);
        if !rows.is_multiple_of(4) {
            kernel(&totals, to[rows - 4..].as_mut_ptr(), from.row_ptr(rows - 4), 1);
        }
        true
    }
}
