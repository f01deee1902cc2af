//! What differs between the element types: how inputs become cells, and sums outputs.

use core::ops::Range;

use crate::base::buffer;
use crate::base::error::Result;
use crate::driver::cuts::even_share;
use crate::driver::part::epilogue;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::epilogue::{Epilogue, Step};
use crate::kernel::api::gemm::{DOT, DenseKernels, PackKernel, Requantizing, Summand};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::weights::PANEL;
use crate::numeric::activation::Activation;
use crate::numeric::element::Real;
use crate::quant::fused::Fused;

/// The most channels of one pixel that are summed before they are stored.
pub(super) const COLUMN: usize = 8 * DOT;

/// Of `total` things with `area` taps each, those of one pass that should have at most `most` taps.
#[inline]
pub(super) fn pass_share<T: Summand>(total: usize, area: usize, most: usize) -> usize {
    match T::RUN {
        Some(run) => (run / area).clamp(1, total),
        None => even_share(total, (most / area).max(1)),
    }
}

/// The same places in some input channels.
#[derive(Clone, Copy)]
pub(crate) struct Channels<'a, T> {
    /// From the first place in the first channel, to the end of the last channel or beyond.
    pub items: &'a [T],
    pub count: usize,
    /// The distances between channels, between rows and between columns.
    pub plane: usize,
    pub pitch: usize,
    pub step: usize,
}

impl<'a, T: Copy> Channels<'a, T> {
    /// `count` planes with a row for each cell of `cell` channels: the whole cells, and then any other.
    #[inline(always)]
    fn of_planes(
        items: &'a [T],
        [count, plane]: [usize; 2],
        cell: usize,
    ) -> impl Iterator<Item = (Range<usize>, Self)> {
        let (whole, pitch) = (count / cell, cell * plane);
        [0..whole, whole..count.div_ceil(cell)].into_iter().filter(|rows| !rows.is_empty()).map(
            move |rows| {
                let (items, count) = (&items[rows.start * pitch..], count - rows.start * cell);
                (rows, Self { items, count, plane, pitch, step: 1 })
            },
        )
    }

    /// The places of a channel. Past the last channel the weights are zero, so it repeats.
    #[inline(always)]
    fn rows(&self, channel: usize, [rows, columns]: [usize; 2]) -> Matrix<'a, T> {
        let items = &self.items[channel.min(self.count - 1) * self.plane..];
        Matrix::new(items, rows, (columns - 1) * self.step + 1, self.pitch)
    }
}

/// Fills each row of `to` with the cells of the next of `count` channels, which lie `plane` apart.
#[inline]
pub(super) fn stage_planes<T: Summand, K: Feed<T>>(
    isa: K,
    layer: &ConvLayer<T>,
    mut to: MatrixMut<'_, K::Cell>,
    items: &[T],
    planes: [usize; 2],
) {
    for (rows, from) in Channels::of_planes(items, planes, K::CHANNELS) {
        isa.stage(layer, to.block(rows, 0..to.columns()), from);
    }
}

/// The kernels of an ISA, as the dense driver feeds them with items of `T`.
pub(crate) trait Feed<T: Summand>: DenseKernels<T> {
    /// Readies a layer whose weights have just been packed.
    fn packed(_layer: &mut ConvLayer<T>) -> Result<()> {
        Ok(())
    }

    /// What the sums start from.
    fn starts(layer: &ConvLayer<T>) -> &[T::Bias];

    fn padding(layer: &ConvLayer<T>) -> Self::Cell;

    /// Fills `to` with the cells of the first channels.
    fn stage(self, layer: &ConvLayer<T>, to: MatrixMut<'_, Self::Cell>, from: Channels<'_, T>);

    /// Whether 1x1 layers lie as `[tile][cell][pixel]`, or else as `[cell][pixel]`.
    const TILED: bool = true;

    /// Fills each row of `to` with a tile of all `count` channels, which lie `plane` apart.
    fn stage_tiles(
        self,
        layer: &ConvLayer<T>,
        to: MatrixMut<'_, Self::Cell>,
        items: &[T],
        planes: [usize; 2],
    );

    /// The cells of one pixel whose channels adjoin, in `spare` if they need staging.
    fn column<'a>(
        layer: &ConvLayer<T>,
        items: &'a [T],
        spare: &'a mut [Self::Cell],
    ) -> &'a [Self::Cell];

    /// The steps after the sums of some output channels. A `bare` float has none.
    fn steps<'a>(
        layer: &'a ConvLayer<T>,
        channels: Range<usize>,
        residual: Option<Matrix<'a, T>>,
        bare: bool,
    ) -> T::Steps<'a>;

    /// Those of some pixels of some rows, which wait for the `last` pass.
    fn block<'a, 'b: 'a>(
        steps: &T::Steps<'b>,
        rows: Range<usize>,
        pixels: Range<usize>,
        last: bool,
    ) -> T::Steps<'a>;

    /// Makes the first column of `to` the outputs of `sums[own]`, which are one `pixel` of some `rows`.
    /// The other sums may change.
    fn finish_pixel(
        self,
        steps: &T::Steps<'_>,
        place: (Range<usize>, usize),
        sums: (&mut [T::Bias], Range<usize>),
        to: MatrixMut<'_, T>,
    );
}

impl<T, K> Feed<T> for K
where
    T: Real + for<'a> Summand<Steps<'a> = Epilogue<'a, T>>,
    K: DenseKernels<T, Cell = T> + EpilogueKernel<T>,
{
    #[inline]
    fn starts(layer: &ConvLayer<T>) -> &[T] {
        &layer.bias
    }

    #[inline]
    fn padding(_: &ConvLayer<T>) -> T {
        T::default()
    }

    #[inline]
    fn stage(self, _: &ConvLayer<T>, to: MatrixMut<'_, T>, from: Channels<'_, T>) {
        let rows = from.rows(0, [to.rows(), to.columns()]);
        self.gather_before(to, rows, from.step, from.plane);
    }

    #[inline]
    fn stage_tiles(
        self,
        _: &ConvLayer<T>,
        to: MatrixMut<'_, T>,
        items: &[T],
        [count, plane]: [usize; 2],
    ) {
        let from = Matrix::new(items, count, to.rows() * K::TILE, plane);
        self.scatter(to.joined().row(0), from);
    }

    #[inline]
    fn column<'a>(_: &ConvLayer<T>, items: &'a [T], _: &'a mut [T]) -> &'a [T] {
        items
    }

    #[inline]
    fn steps<'a>(
        layer: &'a ConvLayer<T>,
        channels: Range<usize>,
        residual: Option<Matrix<'a, T>>,
        bare: bool,
    ) -> T::Steps<'a> {
        if bare { Epilogue::only(Activation::None) } else { epilogue(layer, channels, residual) }
    }

    #[inline]
    fn block<'a, 'b: 'a>(
        steps: &T::Steps<'b>,
        rows: Range<usize>,
        pixels: Range<usize>,
        last: bool,
    ) -> T::Steps<'a> {
        if last { steps.block(rows, pixels) } else { Epilogue::only(Activation::None) }
    }

    #[inline(always)]
    fn finish_pixel(
        self,
        steps: &T::Steps<'_>,
        (rows, pixel): (Range<usize>, usize),
        (sums, own): (&mut [T], Range<usize>),
        mut to: MatrixMut<'_, T>,
    ) {
        if steps.has(Step::Scale) || steps.has(Step::Residual) {
            for (row, sum) in rows.clone().zip(&mut sums[own.clone()]) {
                *sum = steps.adjust_at([row, pixel], *sum);
            }
        }
        if steps.activation() != Activation::None {
            self.apply_epilogue(sums, &Epilogue::only(steps.activation()));
        }
        steps.second_pass_down(self, rows, &mut sums[own.clone()]);
        to.set_column(&sums[own]);
    }
}

impl<K: PackKernel> Feed<u8> for K {
    const TILED: bool = K::TILES.is_some();

    #[inline]
    fn stage_tiles(
        self,
        layer: &ConvLayer<u8>,
        mut to: MatrixMut<'_, K::Cell>,
        items: &[u8],
        [count, plane]: [usize; 2],
    ) {
        let (tiles, cells) = (to.rows(), count.div_ceil(K::CHANNELS));
        if K::TILES.is_none_or(|fewest| tiles < fewest) {
            for tile in 0..tiles {
                let to = MatrixMut::new(to.row(tile), cells, K::TILE, K::TILE);
                stage_planes::<u8, K>(self, layer, to, &items[tile * K::TILE..], [count, plane]);
            }
            return;
        }
        for (rows, from) in Channels::of_planes(items, [count, plane], K::CHANNELS) {
            let rows_of =
                |channel: usize| from.rows(channel % K::CHANNELS, [rows.len(), tiles * K::TILE]);
            let to = to.block(0..tiles, rows.start * K::TILE..rows.end * K::TILE);
            self.pack_tiles(
                to,
                &[rows_of(0), rows_of(1), rows_of(2), rows_of(3)],
                layer.quant.input.flip,
            );
        }
    }

    fn packed(layer: &mut ConvLayer<u8>) -> Result<()> {
        let weights = layer.weights.all();
        let mut neighbours = weights.iter().zip(&weights[PANEL * K::CHANNELS..]);
        layer.quant.pairs_fit = !neighbours.any(|pair| pair == (&i8::MIN, &i8::MIN));
        let quant = &mut layer.quant;
        // A deep sum spends too little on its ending to repay them.
        if K::FUSES && quant.small && layer.weights.taps() <= 256 {
            let [lower, upper] = [quant.lower, quant.upper]
                .map(|bound| i32::from(bound) - i32::from(quant.output.zero));
            let find = |&multiplier| Fused::find(multiplier, lower..=upper, quant.largest_sum);
            quant.fused = buffer::reserve("multipliers", quant.multipliers.len())?;
            quant.fused.extend(quant.multipliers.iter().map(find));
        }
        Ok(())
    }

    #[inline]
    fn starts(layer: &ConvLayer<u8>) -> &[i32] {
        &layer.quant.starts
    }

    #[inline]
    fn padding(layer: &ConvLayer<u8>) -> K::Cell {
        bytemuck::pod_read_unaligned(&[layer.quant.input.zero as u8; 4][..K::CHANNELS])
    }

    #[inline(always)]
    fn stage(self, layer: &ConvLayer<u8>, to: MatrixMut<'_, K::Cell>, from: Channels<'_, u8>) {
        let rows = |channel: usize| from.rows(channel % K::CHANNELS, [to.rows(), to.columns()]);
        let rows = [rows(0), rows(1), rows(2), rows(3)];
        self.pack(to, &rows, from.step, layer.quant.input.flip);
    }

    #[inline]
    fn column<'a>(
        layer: &ConvLayer<u8>,
        items: &'a [u8],
        spare: &'a mut [K::Cell],
    ) -> &'a [K::Cell] {
        let (cells, flip) =
            (&mut spare[..items.len().div_ceil(K::CHANNELS)], layer.quant.input.flip);
        let bytes = bytemuck::cast_slice_mut::<_, u8>(cells).iter_mut();
        bytes.zip(items).for_each(|(to, from)| *to = from ^ flip);
        cells
    }

    #[inline]
    fn steps<'a>(
        layer: &'a ConvLayer<u8>,
        channels: Range<usize>,
        _: Option<Matrix<'a, u8>>,
        _: bool,
    ) -> Requantizing<'a> {
        let quant = &layer.quant;
        Requantizing { quant, multipliers: &quant.multipliers, fused: &quant.fused }.rows(channels)
    }

    #[inline]
    fn block<'a, 'b: 'a>(
        steps: &Requantizing<'b>,
        rows: Range<usize>,
        _: Range<usize>,
        _: bool,
    ) -> Requantizing<'a> {
        steps.rows(rows)
    }

    #[inline(always)]
    fn finish_pixel(
        self,
        steps: &Requantizing<'_>,
        (rows, _): (Range<usize>, usize),
        (sums, own): (&mut [i32], Range<usize>),
        mut to: MatrixMut<'_, u8>,
    ) {
        let bytes = &mut [0; COLUMN][..own.len()];
        let scaled = sums[own].iter().zip(&steps.multipliers[rows]);
        for (byte, (&sum, multiplier)) in bytes.iter_mut().zip(scaled) {
            *byte = steps.quant.byte(sum as f32 * multiplier);
        }
        to.set_column(bytes);
    }
}
