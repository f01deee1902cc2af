//! How each element type gets from the input into f32, and from f32 into the output.

use super::windows::Pooling;
use crate::cpu::blocking::pool::{GENERAL_DECODED_ROWS, GENERAL_LOAD_ROWS};
use crate::kernel::api::pool::{ConvertingKernels, PoolKernels, Sweep};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{Pooled, Reduction};
use crate::quant::Rescale;

/// The kernels of one ISA, as they apply to tensors of `T`.
pub(super) trait PoolIo<T: Pooled>: Copy {
    type F32: PoolKernels;
    /// The most rows to [`load`](Self::load) at once, and the rows of buffer that this needs.
    const LOAD_ROWS: usize;
    const BUFFER_ROWS: usize;

    fn f32_kernels(self) -> Self::F32;

    /// Whether there are sweeps for this reduction, if its windows suit them.
    fn can_sweep(pooling: &Pooling<'_>) -> bool;

    fn sweep(self, reduction: Reduction, sweep: Sweep<'_, T>);

    /// The cells themselves, if they are f32 already.
    fn as_f32(cells: &[T]) -> Option<&[f32]>;

    fn as_f32_mut(cells: &mut [T]) -> Option<&mut [f32]>;

    /// Copies `from` as f32. The same cells of the next plane, which lie `next` further on, follow.
    fn pack(self, to: MatrixMut<'_>, from: Matrix<'_, T>, next: usize);

    /// The cells of `from` as f32: in place, or else in `buffer`.
    fn load<'a>(self, from: Matrix<'a, T>, buffer: &'a mut [f32]) -> Matrix<'a>;

    /// Copies results to the output. An average has its scale already.
    fn unpack(self, to: MatrixMut<'_, T>, from: Matrix<'_>);

    /// Has `write` make the results of `to`: in place, or else in `buffer`.
    fn store(self, to: MatrixMut<'_, T>, buffer: &mut [f32], write: impl FnOnce(MatrixMut<'_>));
}

/// f32, which kernels read and write in place.
#[derive(Clone, Copy)]
pub(super) struct InPlace<K>(pub K);

impl<K: PoolKernels> PoolIo<f32> for InPlace<K> {
    type F32 = K;
    const LOAD_ROWS: usize = GENERAL_LOAD_ROWS;
    const BUFFER_ROWS: usize = 0;

    fn f32_kernels(self) -> K {
        self.0
    }

    fn can_sweep(_: &Pooling<'_>) -> bool {
        true
    }

    #[inline]
    fn sweep(self, reduction: Reduction, sweep: Sweep<'_>) {
        self.0.sweep(reduction, sweep);
    }

    fn as_f32(cells: &[f32]) -> Option<&[f32]> {
        Some(cells)
    }

    fn as_f32_mut(cells: &mut [f32]) -> Option<&mut [f32]> {
        Some(cells)
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_>, from: Matrix<'_>, next: usize) {
        self.0.gather_prefetching(to, from, 1, next);
    }

    fn load<'a>(self, from: Matrix<'a>, _: &'a mut [f32]) -> Matrix<'a> {
        from
    }

    #[inline]
    fn unpack(self, to: MatrixMut<'_>, from: Matrix<'_>) {
        self.0.gather(to, from, 1);
    }

    #[inline]
    fn store(self, to: MatrixMut<'_>, _: &mut [f32], write: impl FnOnce(MatrixMut<'_>)) {
        write(to);
    }
}

/// f16 and int8, which are decoded as they are first read and encoded as they are stored.
#[derive(Clone, Copy)]
pub(super) struct Converting<T: Pooled, K> {
    pub isa: K,
    pub rescaling: T::Rescaling,
    /// What a maximum is multiplied by as it is encoded. It is 1 for an average.
    pub factor: f32,
}

impl<T: Pooled, K: ConvertingKernels<T>> PoolIo<T> for Converting<T, K> {
    type F32 = K::F32;
    const LOAD_ROWS: usize = GENERAL_DECODED_ROWS;
    const BUFFER_ROWS: usize = GENERAL_DECODED_ROWS;

    fn f32_kernels(self) -> K::F32 {
        self.isa.into()
    }

    fn can_sweep(&Pooling { reduction, rescaling, geometry, .. }: &Pooling<'_>) -> bool {
        match reduction {
            Reduction::Max => rescaling.is_identity(),
            Reduction::Average => {
                K::AVERAGE_SWEEP.is_some() && geometry.y.stride == geometry.x.stride
            }
        }
    }

    fn sweep(self, reduction: Reduction, sweep: Sweep<'_, T>) {
        if let (Reduction::Average, Some(average)) = (reduction, K::AVERAGE_SWEEP) {
            return average(self.isa, &self.rescaling, sweep);
        }
        assert!(reduction == Reduction::Max && self.rescaling.is_identity());
        self.isa.max_sweep(&self.rescaling, sweep);
    }

    fn as_f32(_: &[T]) -> Option<&[f32]> {
        None
    }

    fn as_f32_mut(_: &mut [T]) -> Option<&mut [f32]> {
        None
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_>, from: Matrix<'_, T>, _: usize) {
        self.isa.decode(&self.rescaling, to, from);
    }

    #[inline]
    fn load<'a>(self, from: Matrix<'a, T>, buffer: &'a mut [f32]) -> Matrix<'a> {
        let (rows, columns) = (from.rows(), from.columns());
        self.pack(MatrixMut::new(buffer, rows, columns, columns), from, 0);
        Matrix::new(buffer, rows, columns, columns)
    }

    #[inline]
    fn unpack(self, to: MatrixMut<'_, T>, from: Matrix<'_>) {
        self.isa.encode(&self.rescaling, to, from, self.factor);
    }

    #[inline]
    fn store(self, to: MatrixMut<'_, T>, buffer: &mut [f32], write: impl FnOnce(MatrixMut<'_>)) {
        let (rows, columns) = (to.rows(), to.columns());
        write(MatrixMut::new(buffer, rows, columns, columns));
        self.unpack(to, Matrix::new(buffer, rows, columns, columns));
    }
}
