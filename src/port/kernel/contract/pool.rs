//! The vector loops of `pooling.cc` and `pooling3x3.cpp`.
//!
//! `c0`, `c1` and `c2` are a window's column sums from the top down, and `r0`, `r1` and `r2` its
//! row sums from the left. A maximum takes the same steps as the average, less the scaling.

use crate::cpu::Isa;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;

/// The floats that a 3x3 loop may load from the first cell of its last window on.
pub(crate) const SPAN: usize = 16;

/// Some columns of output rows whose windows all have the same shape.
pub(crate) struct Band<'a> {
    /// The input rows under `output`, from the first cell of its first window.
    pub input: Matrix<'a>,
    pub output: MatrixMut<'a>,
    /// What an average divides by.
    pub divisor: f32,
}

/// Fills the output of a band.
pub(crate) type Kernel = fn(Band<'_>);

/// The loops of one reduction. An array has a loop for each number of rows in a window, ascending.
pub(crate) struct Loops {
    /// Reduces a positive multiple of eight floats (four for a sum) in four lanes, and then folds
    /// the upper two lanes onto the lower two.
    pub global: fn(&[f32]) -> [f32; 2],
    /// `(c0 + c1) * (1 / divisor)`, on a multiple of four columns.
    pub k2s2: [Kernel; 2],
    /// `((c0 + c1) + c2) * (1 / divisor)`, on a multiple of four columns.
    pub k3s1: [Kernel; 3],
    /// The same on tiles of four columns, from two rows up. Each other column is
    /// `(c0 + c1) + (c2 + 0)`, times the reciprocal with two rows and else divided.
    pub k3s2p0: [Kernel; 2],
    /// As `k3s2p0`, but on armv7 each other column is `((0 + c0) + (c1 + c2)) * (1 / divisor)`.
    pub k3s2p1: [Kernel; 3],
    /// At stride 1 and at stride 2.
    pub tiles: [TileLoops; 2],
    pub sides: [SideLoops; 2],
}

/// The loops of `Pooling3x3` over windows of three columns. All multiply by `1 / divisor`.
pub(crate) struct TileLoops {
    /// One output row a step. Three rows sum as `(r0 + r1) + r2`. Fewer start from 0, and add cell
    /// by cell at stride 1 and row by row at stride 2.
    pub single: [Kernel; 3],
    /// Windows of three rows, [`tall_rows`] output rows a step.
    pub tall: Kernel,
}

/// The loops of `Pooling3x3` down one output column whose windows have three rows, and one or two
/// columns. The sum is `c0 + c1`; a missing `c1` is 0 at stride 1, and left out at stride 2.
pub(crate) struct SideLoops {
    pub single: [Kernel; 2],
    /// [`tall_rows`] output rows a step. At stride 1 the even ones sum their columns upwards.
    pub tall: [Kernel; 2],
}

/// The output rows of the large tile of `Pooling3x3`.
pub(crate) const fn tall_rows(stride: usize) -> usize {
    if stride == 1 { 4 } else { 3 }
}

pub(crate) trait PoolLoops: Isa {
    fn loops(self, reduction: Reduction) -> &'static Loops;
}

/// What a loop asks of its band.
#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
#[allow(dead_code, reason = "an Arm target may have no NEON kernels")]
pub(in crate::port::kernel) mod walk {
    use super::Band;

    pub struct Walk {
        pub stride: usize,
        /// The output's rows and columns are positive multiples of these.
        pub tile: [usize; 2],
        /// The floats loaded from the first cell of the last window on.
        pub span: usize,
    }

    impl Band<'_> {
        /// Panics unless the band suits a loop that reads `ROWS` input rows a step. Yields the
        /// start of each step's input rows and of its first output row.
        #[inline(always)]
        pub(in crate::port::kernel) fn check<const ROWS: usize>(
            &self,
            Walk { stride, tile: [height, width], span }: Walk,
        ) -> impl Iterator<Item = ([*const f32; ROWS], *mut f32)> {
            let Self { input, ref output, .. } = *self;
            let (rows, columns) = (output.rows(), output.columns());
            assert!(
                (rows > 0 && rows.is_multiple_of(height))
                    && (columns > 0 && columns.is_multiple_of(width))
                    && input.rows() == (rows - height) * stride + ROWS
                    && input.columns() >= (columns - 1) * stride + span
            );
            (0..rows / height).map(move |step| {
                let row = |index| input.row_ptr(step * height * stride + index);
                (core::array::from_fn(row), output.row_ptr(step * height))
            })
        }

        /// The bits of the divisor, for a general register.
        #[inline]
        pub(in crate::port::kernel) fn divisor(&self) -> u32 {
            self.divisor.to_bits()
        }

        /// The bits of its reciprocal.
        #[inline]
        pub(in crate::port::kernel) fn scale(&self) -> u32 {
            self.divisor.recip().to_bits()
        }
    }
}
