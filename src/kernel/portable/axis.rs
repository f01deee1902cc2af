//! The passes of softmax, means and norms, on scalars or on the vectors of another instruction set.

use crate::cpu::Portable;
use crate::kernel::api::axis::{Affine, AxisKernels, STRIP, Tile, check_strips};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::exp::exp;
use crate::numeric::smooth::Lanes;

/// Lanes that hold neighbouring columns. The kernels take `self` as proof that the CPU has such lanes.
pub(in crate::kernel) trait Columns: Lanes {
    const COUNT: usize;

    /// The first values of `from`.
    fn load(self, from: &[f32]) -> Self;

    fn store(self, to: &mut [f32]);

    #[inline(always)]
    fn largest(self, from: Matrix<'_>) -> Tile {
        check_strips(&[from]);
        let mut tile = [0.0; STRIP];
        for at in (0..STRIP).step_by(Self::COUNT) {
            let mut largest = self.load(&from.row(0)[at..]);
            for row in 1..from.rows() {
                largest = largest.max(self.load(&from.row(row)[at..]));
            }
            largest.store(&mut tile[at..]);
        }
        tile
    }

    #[inline(always)]
    fn sum(self, from: Matrix<'_>) -> Tile {
        check_strips(&[from]);
        let mut tile = [0.0; STRIP];
        for at in (0..STRIP).step_by(Self::COUNT) {
            let mut sum = self.splat(0.0);
            for row in 0..from.rows() {
                sum = sum.add(self.load(&from.row(row)[at..]));
            }
            sum.store(&mut tile[at..]);
        }
        tile
    }

    #[inline(always)]
    fn deviations(self, from: Matrix<'_>, mean: &Tile) -> [Tile; 2] {
        check_strips(&[from]);
        let mut tiles = [[0.0; STRIP]; 2];
        for at in (0..STRIP).step_by(Self::COUNT) {
            let (mean, [mut sum, mut squares]) = (self.load(&mean[at..]), [self.splat(0.0); 2]);
            for row in 0..from.rows() {
                let deviation = self.load(&from.row(row)[at..]).sub(mean);
                (sum, squares) = (sum.add(deviation), squares.mla(deviation, deviation));
            }
            sum.store(&mut tiles[0][at..]);
            squares.store(&mut tiles[1][at..]);
        }
        tiles
    }

    #[inline(always)]
    fn exponentials(self, mut to: MatrixMut<'_>, from: Matrix<'_>, largest: &Tile) -> Tile {
        check_strips(&[from, to.view()]);
        let mut tile = [0.0; STRIP];
        for at in (0..STRIP).step_by(Self::COUNT) {
            let (largest, mut sum) = (self.load(&largest[at..]), self.splat(0.0));
            for row in 0..from.rows() {
                let term = exp(self.load(&from.row(row)[at..]).sub(largest));
                term.store(&mut to.row(row)[at..]);
                sum = sum.add(term);
            }
            sum.store(&mut tile[at..]);
        }
        tile
    }

    #[inline(always)]
    fn multiply(self, mut data: MatrixMut<'_>, factor: &Tile) {
        check_strips(&[data.view()]);
        for row in 0..data.rows() {
            for at in (0..STRIP).step_by(Self::COUNT) {
                let values = &mut data.row(row)[at..];
                self.load(values).mul(self.load(&factor[at..])).store(values);
            }
        }
    }

    #[inline(always)]
    fn standardize(
        self,
        mut to: MatrixMut<'_>,
        from: Matrix<'_>,
        [mean, rest, inverse]: &[Tile; 3],
        affine: Affine<'_>,
    ) {
        check_strips(&[from, to.view()]);
        let [scale, shift] = affine.matrices(from.rows());
        for row in 0..from.rows() {
            let (scale, shift) = (scale.row(row), shift.row(row));
            for at in (0..STRIP).step_by(Self::COUNT) {
                let (scale, shift) = match affine.columns {
                    1 => (self.splat(scale[0]), self.splat(shift[0])),
                    _ => (self.load(&scale[at..]), self.load(&shift[at..])),
                };
                let x = self.load(&from.row(row)[at..]);
                let centred = x.sub(self.load(&mean[at..])).sub(self.load(&rest[at..]));
                let standard = centred.mul(self.load(&inverse[at..]));
                shift.mla(standard, scale).store(&mut to.row(row)[at..]);
            }
        }
    }
}

impl Columns for f32 {
    const COUNT: usize = 1;

    #[inline(always)]
    fn load(self, from: &[f32]) -> Self {
        from[0]
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        to[0] = self;
    }
}

/// Implements the kernels of `$Token` by those of [`Columns`]. `$run!` evaluates one on its lanes.
macro_rules! axis_kernels_on_columns {
    ($Token:ty, $run:ident) => {
        impl AxisKernels for $Token {
            fn largest(self, from: Matrix<'_>) -> Tile {
                $run!(self, largest(from))
            }

            fn sum(self, from: Matrix<'_>) -> Tile {
                $run!(self, sum(from))
            }

            fn deviations(self, from: Matrix<'_>, mean: &Tile) -> [Tile; 2] {
                $run!(self, deviations(from, mean))
            }

            fn exponentials(self, to: MatrixMut<'_>, from: Matrix<'_>, largest: &Tile) -> Tile {
                $run!(self, exponentials(to, from, largest))
            }

            fn multiply(self, data: MatrixMut<'_>, factor: &Tile) {
                $run!(self, multiply(data, factor))
            }

            fn standardize(
                self,
                to: MatrixMut<'_>,
                from: Matrix<'_>,
                moments: &[Tile; 3],
                affine: Affine<'_>,
            ) {
                $run!(self, standardize(to, from, moments, affine))
            }
        }
    };
}

#[allow(unused_imports, reason = "only x86-64 needs it")]
pub(in crate::kernel) use axis_kernels_on_columns;

macro_rules! on_scalars {
    ($isa:expr, $($call:tt)+) => { 0f32.$($call)+ };
}

axis_kernels_on_columns!(Portable, on_scalars);
