//! The epilogue: the scale and shift, the residual and the activation that follow the accumulation.
//!
//! It has two tiers. Microkernels apply the scale, the residual, the clamps and hard swish to their
//! accumulators before the store. Every other activation is a second pass over each block just stored, so
//! adding an activation touches no microkernel.

use core::ops::Range;

use super::activation::{ActivationKernels, UnaryOp};
use super::elementwise::{ElementwiseKernels, Operand};
use super::gather::GatherKernel;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::numeric::{Activation, Binary, Real};

pub(crate) trait EpilogueKernel<T = f32>: GatherKernel<T> + ElementwiseKernels<T> {
    /// Applies the epilogue, without its second pass, in place to one row that is already stored.
    fn apply_epilogue(self, outputs: &mut [T], epilogue: &Epilogue<'_, T>);
}

/// The epilogue of a matrix of outputs, which usually has a row for each output channel.
#[derive(Clone, Copy)]
pub(crate) struct Epilogue<'a, T = f32> {
    // Invariant: `flags` and `constants` describe the other fields.
    constants: Constants,
    flags: u32,
    activation: Activation,
    unary: Option<UnaryOp<'a, T>>,
    scale_shift: Option<Matrix<'a, T>>,
    residual: Option<Matrix<'a, T>>,
}

/// An activation's parameters, each splat to a vector. Asm loads them in this order.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Constants {
    lower: [u32; 4],
    upper: [u32; 4],
    slope: [u32; 4],
    offset: [u32; 4],
}

/// An operation of the epilogue, as the number of its bit in [`Epilogue::flags`].
#[derive(Clone, Copy)]
pub(crate) enum EpilogueOp {
    Scale,
    Residual,
    /// Applies the lower bound.
    Lower,
    /// Only with `Lower`: applies the upper bound.
    Upper,
    /// Never with `Lower`: multiplies by `x * slope + offset`, clamped to the bounds. This is hard swish.
    Gate,
}

impl EpilogueOp {
    pub const fn mask(self) -> u32 {
        1 << self as u32
    }
}

impl<'a, T: Real> Epilogue<'a, T> {
    /// Both matrices have the rows of the outputs. A row of `scale_shift` holds that row's scale and shift.
    #[inline]
    pub fn new(
        scale_shift: Option<Matrix<'a, T>>,
        residual: Option<Matrix<'a, T>>,
        activation: Activation,
    ) -> Self {
        let unary = UnaryOp::of(activation);
        let activation = if unary.is_some() { Activation::None } else { activation };
        let (flags, lower, upper) = match activation {
            Activation::Relu => (EpilogueOp::Lower.mask(), 0.0, 0.0),
            Activation::Clamp { min, max } => {
                (EpilogueOp::Lower.mask() | EpilogueOp::Upper.mask(), min, max)
            }
            Activation::HardSwish => (EpilogueOp::Gate.mask(), 0.0, 1.0),
            _ => (0, 0.0, 0.0),
        };
        let [lower, upper, slope, offset] =
            [lower, upper, 1.0 / 6.0, 0.5].map(|value| T::narrow(value).splat());
        let flags = flags
            | scale_shift.map_or(0, |_| EpilogueOp::Scale.mask())
            | residual.map_or(0, |_| EpilogueOp::Residual.mask());
        let constants = Constants { lower, upper, slope, offset };
        Self { constants, flags, activation, unary, scale_shift, residual }
    }

    /// Adds PReLU if there are `slopes`, one for each row. The epilogue then has no other activation.
    #[inline]
    pub fn with_slopes(self, slopes: Option<&'a [T]>) -> Self {
        Self { unary: slopes.map(UnaryOp::Prelu).or(self.unary), ..self }
    }

    #[inline]
    pub fn has_second_pass(&self) -> bool {
        self.unary.is_some()
    }

    /// Applies the activation that microkernels leave out, if any. A driver calls it once for each output,
    /// on a block that was just stored. `outputs` has the rows of `self`, and any of their columns.
    #[inline]
    pub fn second_pass(&self, isa: impl ActivationKernels<T>, outputs: MatrixMut<'_, T>) {
        if let Some(unary) = self.unary {
            unary.apply(isa, outputs);
        }
    }

    /// [`second_pass`](Self::second_pass) over one block of `outputs`, which is the whole matrix.
    #[inline]
    pub fn second_pass_over(
        &self,
        isa: impl ActivationKernels<T>,
        outputs: &mut MatrixMut<'_, T>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        if let Some(unary) = self.unary {
            unary.rows(rows.clone()).apply(isa, outputs.block(rows, columns));
        }
    }

    /// [`second_pass`](Self::second_pass) over a contiguous `column`, which has one output of each row.
    #[inline]
    pub fn second_pass_down(&self, isa: impl ElementwiseKernels<T>, column: &mut [T]) {
        let Some(unary) = self.unary else { return };
        let len = column.len();
        let outputs = MatrixMut::new(column, 1, len, len);
        match unary {
            UnaryOp::Prelu(slopes) => {
                isa.binary(
                    Binary::Prelu,
                    outputs,
                    None,
                    Operand::Rows(Matrix::new(slopes, 1, len, 0)),
                );
            }
            unary => unary.apply(isa, outputs),
        }
    }

    /// An epilogue that is only an activation, and so suits outputs of any shape.
    #[inline]
    pub fn only(activation: Activation) -> Self {
        Self::new(None, None, activation)
    }

    /// The epilogue of one block of the outputs.
    #[inline]
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self {
            unary: self.unary.map(|unary| unary.rows(rows.clone())),
            scale_shift: self.scale_shift.map(|pairs| pairs.block(rows.clone(), 0..2)),
            residual: self.residual.map(|residual| residual.block(rows, columns)),
            ..*self
        }
    }

    /// The epilogue of one row from column `first` on, viewed as a plane of `size` with rows `pitch` apart.
    #[inline]
    pub fn plane(&self, row: usize, first: usize, size: [usize; 2], pitch: usize) -> Self {
        let [rows, columns] = size;
        let within = |all: Matrix<'a, T>| Matrix::new(&all.row(row)[first..], rows, columns, pitch);
        Self {
            unary: self.unary.map(|unary| unary.row(row)),
            scale_shift: self.scale_shift.map(|pairs| Matrix::new(pairs.row(row), rows, 2, 0)),
            residual: self.residual.map(within),
            ..*self
        }
    }

    /// Panics unless each row of `outputs` has a scale and a shift, and the residual has the same layout.
    #[inline(always)]
    pub fn check(&self, outputs: &MatrixMut<'_, T>) {
        let rows = outputs.rows();
        assert!(self.scale_shift.is_none_or(|pairs| (pairs.rows(), pairs.columns()) == (rows, 2)));
        assert!(self.residual.is_none_or(|residual| {
            (residual.rows(), residual.columns()) == (rows, outputs.columns())
                && (rows == 1 || residual.pitch_bytes() == outputs.pitch_bytes())
        }));
    }

    /// Whether each row's scale and shift follow those of the row before, which a [`plane`](Self::plane) repeats.
    #[inline(always)]
    pub fn has_consecutive_pairs(&self) -> bool {
        self.scale_shift.is_none_or(|pairs| pairs.pitch_bytes() == size_of::<[T; 2]>())
    }

    #[inline]
    pub fn has(&self, op: EpilogueOp) -> bool {
        self.flags & op.mask() != 0
    }

    /// Whether a microkernel has nothing to apply.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.flags == 0
    }

    /// The activation that microkernels apply, which is never one of the second pass.
    #[inline]
    pub fn activation(&self) -> Activation {
        self.activation
    }

    /// A row's scale, and then its shift. It is valid for a checked row with [`EpilogueOp::Scale`].
    #[inline]
    pub(in crate::kernel) fn scale_shift_ptr(&self, row: usize) -> *const [T; 2] {
        self.scale_shift.map_or(core::ptr::null(), |pairs| pairs.row_ptr(row).cast())
    }

    /// A row's residual. It is valid for a checked row with [`EpilogueOp::Residual`].
    #[inline]
    pub(in crate::kernel) fn residual_ptr(&self, row: usize) -> *const T {
        self.residual.map_or(core::ptr::null(), |residual| residual.row_ptr(row))
    }

    /// The scale and the shift of a row.
    #[inline]
    pub fn scale_shift(&self, row: usize) -> Option<[T; 2]> {
        self.scale_shift.and_then(|pairs| pairs.row(row).first_chunk().copied())
    }

    #[inline]
    pub fn residual(&self, row: usize) -> Option<&'a [T]> {
        self.residual.map(|residual| residual.row(row))
    }

    /// The scalar definition of the scale, shift and residual. Only those that it has call their closure.
    #[inline(always)]
    pub fn scale_and_add(
        &self,
        mut acc: T,
        pair: impl FnOnce() -> [T; 2],
        residual: impl FnOnce() -> T,
    ) -> T {
        if self.has(EpilogueOp::Scale) {
            let [scale, shift] = pair();
            acc = acc.times(scale).plus(shift);
        }
        if self.has(EpilogueOp::Residual) { acc.plus(residual()) } else { acc }
    }

    /// [`scale_and_add`](Self::scale_and_add) for the accumulator at `[row, column]`.
    #[inline]
    pub fn scale_and_add_at(&self, [row, column]: [usize; 2], acc: T) -> T {
        let residual = || self.residual(row).unwrap_or_default()[column];
        self.scale_and_add(acc, || self.scale_shift(row).unwrap_or_default(), residual)
    }
}

#[allow(dead_code, reason = "only asm reads them")]
impl<T> Epilogue<'_, T> {
    /// The bits of the [`EpilogueOp`]s.
    #[inline]
    pub(in crate::kernel) fn flags(&self) -> u32 {
        self.flags
    }

    #[inline]
    pub(in crate::kernel) fn constants(&self) -> &Constants {
        &self.constants
    }
}
