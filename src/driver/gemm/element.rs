//! What a convolution gives the GEMM for each element type: its bias, its padding and its epilogue.

use alloc::vec::Vec;
use core::ops::Range;
use core::panic::RefUnwindSafe;

use crate::base::{Result, buffer};
use crate::cpu::blocking::gemm::COLUMN_PANELS;
use crate::driver::part::epilogue;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel, EpilogueOp};
use crate::kernel::api::gemm::{GemmElement, MAX_MR, Microkernel, Requantize};
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Weights};
use crate::numeric::{Activation, Real};
use crate::quant::Fused;

/// A microkernel, and what it derived from a layer when that was built.
pub(super) struct Filters<T: GemmElement, K: ConvKernel<T>> {
    pub isa: K,
    pub prepared: K::Prepared,
    /// The output channels of each group: M.
    pub outputs: usize,
    /// The cells of a filter: K.
    pub taps: usize,
}

/// A microkernel with what the driver needs of its element. There is one impl for floats and one for int8.
pub(crate) trait ConvKernel<T: GemmElement>: Microkernel<T> {
    /// What is derived from a layer when it is built, beside its packed weights.
    type Prepared: Send + Sync + RefUnwindSafe;

    /// The layer still has its plain weights.
    fn prepare(layer: &ConvLayer<T>, packed: &mut Weights<T::Weight>) -> Result<Self::Prepared>;

    /// What the accumulators start from.
    fn bias<'a>(layer: &'a ConvLayer<T>, prepared: &'a Self::Prepared) -> &'a [T::Accumulator];

    /// The cell that stands for zero.
    fn padding(layer: &ConvLayer<T>) -> Self::Cell;

    /// The cells of one pixel whose channels are consecutive. Any that need packing go to `spare`.
    fn pack_pixel<'a>(
        layer: &ConvLayer<T>,
        items: &'a [T],
        spare: &'a mut [Self::Cell],
    ) -> &'a [Self::Cell];

    /// Packs each row of `from`, the channels of one pixel, into a column of `to`. `next` is the block that
    /// the caller will pack after this one.
    #[inline]
    fn pack_pixels(
        self,
        layer: &ConvLayer<T>,
        mut to: MatrixMut<'_, Self::Cell>,
        [from, _next]: [Matrix<'_, T>; 2],
        spare: &mut [Self::Cell],
    ) {
        for row in 0..from.rows() {
            let column = Self::pack_pixel(layer, from.row(row), spare);
            to.block(0..column.len(), row..row + 1).set_column(column);
        }
    }

    /// Copies each row of `from` to a column of `to`.
    #[inline]
    fn transpose_items(self, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        for row in 0..from.rows() {
            to.block(0..from.columns(), row..row + 1).set_column(from.row(row));
        }
    }

    /// The epilogue of some output channels. A `bare` float has none.
    fn epilogue<'a>(
        layer: &'a ConvLayer<T>,
        prepared: &'a Self::Prepared,
        channels: Range<usize>,
        residual: Option<Matrix<'a, T>>,
        bare: bool,
    ) -> T::Epilogue<'a>;

    /// Applies the epilogue of one pixel to `accumulators[own]`, and stores them in the one column of `to`.
    /// The other accumulators may change.
    fn store_pixel(
        self,
        epilogue: &T::Epilogue<'_>,
        accumulators: &mut [T::Accumulator],
        own: Range<usize>,
        to: MatrixMut<'_, T>,
    );
}

impl<T, K> ConvKernel<T> for K
where
    T: Real + for<'a> GemmElement<Epilogue<'a> = Epilogue<'a, T>>,
    K: Microkernel<T, Cell = T> + EpilogueKernel<T> + TransposeKernel<T>,
{
    type Prepared = ();

    fn prepare(_: &ConvLayer<T>, _: &mut Weights<T>) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn bias<'a>(layer: &'a ConvLayer<T>, _: &'a ()) -> &'a [T] {
        &layer.bias
    }

    #[inline]
    fn padding(_: &ConvLayer<T>) -> T {
        T::default()
    }

    #[inline]
    fn pack_pixel<'a>(_: &ConvLayer<T>, items: &'a [T], _: &'a mut [T]) -> &'a [T] {
        items
    }

    #[inline]
    fn pack_pixels(
        self,
        _: &ConvLayer<T>,
        to: MatrixMut<'_, T>,
        [from, next]: [Matrix<'_, T>; 2],
        _: &mut [T],
    ) {
        self.transpose_block(to, from, next, false);
    }

    #[inline]
    fn transpose_items(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        self.transpose_block(to, from, from, true);
    }

    #[inline]
    fn epilogue<'a>(
        layer: &'a ConvLayer<T>,
        _: &'a (),
        channels: Range<usize>,
        residual: Option<Matrix<'a, T>>,
        bare: bool,
    ) -> T::Epilogue<'a> {
        if bare { Epilogue::only(Activation::None) } else { epilogue(layer, channels, residual) }
    }

    #[inline]
    fn store_pixel(
        self,
        epilogue: &T::Epilogue<'_>,
        accumulators: &mut [T],
        own: Range<usize>,
        mut to: MatrixMut<'_, T>,
    ) {
        if epilogue.has(EpilogueOp::Scale) || epilogue.has(EpilogueOp::Residual) {
            for (row, accumulator) in accumulators[own.clone()].iter_mut().enumerate() {
                *accumulator = epilogue.scale_and_add_at([row, 0], *accumulator);
            }
        }
        if epilogue.activation() != Activation::None {
            self.apply_epilogue(accumulators, &Epilogue::only(epilogue.activation()));
        }
        epilogue.second_pass_down(self, &mut accumulators[own.clone()]);
        to.set_column(&accumulators[own]);
    }
}

/// The fields of a [`Requantize`] for all channels, and their bias with the input's zero point folded in.
pub(crate) struct PreparedInt8 {
    bias: Vec<i32>,
    fused: Vec<Option<Fused>>,
    pairs_fit: bool,
}

/// A longer filter spends too little on its epilogue to repay the search for [`Fused`] constants.
const MAX_FUSED_TAPS: usize = 256;

impl<K: Microkernel<u8>> ConvKernel<u8> for K {
    type Prepared = PreparedInt8;

    fn prepare(layer: &ConvLayer<u8>, packed: &mut Weights<i8>) -> Result<PreparedInt8> {
        let (quant, mut bias) = (&layer.quant, buffer::copied("bias", &layer.bias)?);
        for (channel, bias) in bias.iter_mut().enumerate() {
            let zero = quant.weight_zero(channel);
            *bias = quant.fold_zero_point(*bias, layer.filter(channel), zero);
            // A missing input channel may hold anything, so its weight must stand for zero.
            packed.fill_last_cells(channel, zero);
        }
        let mut fused = Vec::new();
        if K::FUSES && quant.small && layer.weights.taps() <= MAX_FUSED_TAPS {
            let [lower, upper] = [quant.lower, quant.upper]
                .map(|bound| i32::from(bound) - i32::from(quant.output.zero));
            let mut find = Fused::finder(lower..=upper);
            fused = buffer::reserve("multipliers", quant.multipliers.len())?;
            fused.extend(quant.multipliers.iter().map(|&each| find(each, quant.largest_sum)));
        }
        let neighbours = packed.all().iter().zip(&packed.all()[K::MR * K::KR..]);
        let pairs_fit = neighbours.fold(i8::MAX, |least, (&a, &b)| least.min(a.max(b))) > i8::MIN;
        Ok(PreparedInt8 { bias, fused, pairs_fit })
    }

    #[inline]
    fn bias<'a>(_: &'a ConvLayer<u8>, prepared: &'a PreparedInt8) -> &'a [i32] {
        &prepared.bias
    }

    #[inline]
    fn padding(layer: &ConvLayer<u8>) -> K::Cell {
        let mut cell = K::Cell::default();
        bytemuck::bytes_of_mut(&mut cell).fill(layer.quant.input.zero as u8);
        cell
    }

    #[inline]
    fn pack_pixel<'a>(
        layer: &ConvLayer<u8>,
        items: &'a [u8],
        spare: &'a mut [K::Cell],
    ) -> &'a [K::Cell] {
        let (cells, flip) = (&mut spare[..items.len().div_ceil(K::KR)], layer.quant.input.flip);
        let bytes = bytemuck::cast_slice_mut::<_, u8>(cells).iter_mut();
        bytes.zip(items).for_each(|(to, from)| *to = from ^ flip);
        cells
    }

    #[inline]
    fn epilogue<'a>(
        layer: &'a ConvLayer<u8>,
        prepared: &'a PreparedInt8,
        channels: Range<usize>,
        _: Option<Matrix<'a, u8>>,
        _: bool,
    ) -> Requantize<'a> {
        let (quant, PreparedInt8 { fused, pairs_fit, .. }) = (&layer.quant, prepared);
        let (multipliers, weight_zeros) = (&quant.multipliers[..], &quant.weight_zeros[..]);
        let all = Requantize { quant, multipliers, weight_zeros, fused, pairs_fit: *pairs_fit };
        u8::epilogue_block(&all, channels, 0..0)
    }

    #[inline]
    fn store_pixel(
        self,
        epilogue: &Requantize<'_>,
        accumulators: &mut [i32],
        own: Range<usize>,
        mut to: MatrixMut<'_, u8>,
    ) {
        // A loop into consecutive bytes can use vectors.
        let bytes = &mut [0; COLUMN_PANELS * MAX_MR][..own.len()];
        let scaled = accumulators[own].iter().zip(epilogue.multipliers);
        for (byte, (&accumulator, multiplier)) in bytes.iter_mut().zip(scaled) {
            *byte = epilogue.quant.byte(accumulator as f32 * multiplier);
        }
        to.set_column(bytes);
    }
}
