//! The product of two matrices that are known only at run time.
//!
//! The left one takes the place of the weights, and is packed into panels a block at a time. The right one
//! takes the place of the inputs, with its columns for pixels. One row times a matrix that is stored by
//! columns is a GEMV, for which the two change places.

use core::ops::Range;

use crate::cpu::Core;
use crate::cpu::blocking::gemm as blocking;
use crate::cpu::blocking::gemm::matmul::{Block, TINY_COLUMNS, TINY_DEPTH, is_tiny};
use crate::driver::{Piece, pieces, scratch};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::api::gemm::{
    GEMV_PANELS, Gemm, GemmElement, Indirection, MAX_MR, Microkernel, Partials, Source,
};
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut, prefetch, tiling};
use crate::layer::{Product, SPARE_TAPS};
use crate::numeric::{Activation, Real};

/// A float that the GEMM takes.
pub(crate) trait GemmFloat:
    Real + for<'a> GemmElement<Epilogue<'a> = Epilogue<'a, Self>>
{
}

impl<T: Real + for<'a> GemmElement<Epilogue<'a> = Epilogue<'a, T>>> GemmFloat for T {}

/// A microkernel of floats, with the copies that pack either operand.
pub(crate) trait MatMulKernel<T: GemmFloat>:
    Microkernel<T, Cell = T> + GatherKernel<T> + TransposeKernel<T>
{
}

impl<T: GemmFloat, K> MatMulKernel<T> for K where
    K: Microkernel<T, Cell = T> + GatherKernel<T> + TransposeKernel<T>
{
}

fn block<T: Real>(product: &Product) -> Block {
    let Product { rows, depth, columns, transposed, .. } = *product;
    let fixed_kc = (T::RUN < usize::MAX).then_some(T::RUN);
    Block::new([rows, depth, columns], transposed[1], size_of::<T>(), fixed_kc)
}

fn is_gemv(product: &Product) -> bool {
    product.rows == 1 && product.transposed[1]
}

/// The items of a block's partial sums, its panels, its packed inputs and its outputs.
fn lengths<T: Real>(product: &Product, block: &Block) -> [usize; 4] {
    let Block { rows, kc, columns, pitch, .. } = *block;
    let partials = if product.depth > T::RUN { rows * columns } else { 0 };
    let lengths = match is_gemv(product) {
        true => [0, GEMV_PANELS * MAX_MR * (kc + SPARE_TAPS), 0, 0],
        false => [partials, rows * (kc + SPARE_TAPS), kc * pitch, rows * columns],
    };
    // Each starts on a cache line.
    lengths.map(|len| len.next_multiple_of(32))
}

/// The bytes of scratch for any piece, on any instruction set.
pub(crate) fn scratch<T: Real>(product: &Product) -> usize {
    let [partials, items @ ..] = lengths::<T>(product, &block::<T>(product));
    scratch::bytes::<f32>(partials) + scratch::bytes::<T>(items.iter().sum())
}

/// Computes a piece of the output, whose `channels` count the rows of the whole batch and whose `rows`
/// count columns. No size is zero.
pub(crate) fn run<T: GemmFloat, K: MatMulKernel<T>>(
    isa: K,
    core: &Core,
    (product, operands): (&Product, [&[T]; 2]),
    Piece { channels: all_rows, rows: columns, mut output, .. }: Piece<'_, T>,
    mut scratch: &mut [u8],
) {
    if is_tiny([product.rows, product.depth, product.columns], size_of::<T>()) {
        // Threads cut columns at multiples of `COLUMN_GRAIN`, so this piece has them all.
        let loops: [_; TINY_COLUMNS] = [tiny::<T, 1>, tiny::<T, 2>, tiny::<T, 3>, tiny::<T, 4>];
        return loops[product.columns - 1](product, operands, all_rows, output);
    }
    let block = block::<T>(product);
    let [partials, items @ ..] = lengths::<T>(product, &block);
    let partials = scratch::take(&mut scratch, partials);
    let [panels, packed, outputs] = items.map(|len| scratch::take::<T>(&mut scratch, len));
    // The lanes past the last column must not hold subnormals, which are slow on x86-64.
    if !columns.len().is_multiple_of(K::LANES) {
        packed.fill(T::default());
    }
    let job = &mut Job { isa, core, product, block, partials, panels, packed, outputs, held: None };
    let table = &mut None;
    for index in all_rows.start / product.rows..all_rows.end.div_ceil(product.rows) {
        let (operands, first) = (product.operands(operands, index), index * product.rows);
        let own = all_rows.start.max(first)..all_rows.end.min(first + product.rows);
        for rows in pieces(own, block.rows) {
            let lines = rows.start - all_rows.start..rows.end - all_rows.start;
            let rows = rows.start - first..rows.end - first;
            for within in pieces(0..columns.len(), block.columns) {
                let mut output = output.block(lines.clone(), within.clone());
                let columns = columns.start + within.start..columns.start + within.end;
                if is_gemv(product) {
                    job.gemv(operands, columns, output.row(0));
                } else {
                    let table = table.get_or_insert_with(Indirection::new);
                    job.tiles(operands, [&rows, &columns], table, output);
                }
            }
        }
    }
}

/// Computes some rows of a batch of tiny products, each row in one vector.
fn tiny<T: Real, const COLUMNS: usize>(
    product: &Product,
    operands: [&[T]; 2],
    all_rows: Range<usize>,
    mut output: MatrixMut<'_, T>,
) {
    let Product { rows, depth, transposed, .. } = *product;
    let [row_pitch, left_step] = if transposed[0] { [1, rows] } else { [depth, 1] };
    let [column_pitch, right_step] = if transposed[1] { [depth, 1] } else { [1, COLUMNS] };
    let vectors = &mut [[T::default(); COLUMNS]; TINY_DEPTH][..depth];
    for index in all_rows.start / rows..all_rows.end.div_ceil(rows) {
        let ([left, right], first) = (product.operands(operands, index), index * rows);
        for (tap, vector) in vectors.iter_mut().enumerate() {
            *vector =
                core::array::from_fn(|column| right[tap * right_step + column * column_pitch]);
        }
        for row in all_rows.start.max(first)..all_rows.end.min(first + rows) {
            let mut sums = [T::default(); COLUMNS];
            for (tap, vector) in vectors.iter().enumerate() {
                let factor = left[(row - first) * row_pitch + tap * left_step];
                sums = core::array::from_fn(|column| sums[column].mla(factor, vector[column]));
            }
            output.row(row - all_rows.start)[..COLUMNS].copy_from_slice(&sums);
        }
    }
}

/// What the blocks of a piece share.
struct Job<'a, T: GemmFloat, K> {
    isa: K,
    core: &'a Core,
    product: &'a Product,
    block: Block,
    partials: &'a mut [T::Partial],
    panels: &'a mut [T],
    packed: &'a mut [T],
    /// Takes the outputs of a block whose columns end within a vector.
    outputs: &'a mut [T],
    /// The first item and the size of the part of the left operand that `panels` holds.
    held: Option<(*const T, [usize; 2])>,
}

/// The part of an operand that has some `taps` of some of its `count` rows or columns, as it is stored.
#[inline]
fn part<'a, T: Copy>(
    operand: &'a [T],
    [count, depth]: [usize; 2],
    taps_in_rows: bool,
    [lines, taps]: [&Range<usize>; 2],
) -> Matrix<'a, T> {
    let (rows, columns, pitch) =
        if taps_in_rows { (lines, taps, depth) } else { (taps, lines, count) };
    Matrix::new(&operand[rows.start * pitch + columns.start..], rows.len(), columns.len(), pitch)
}

impl<T: GemmFloat, K: MatMulKernel<T>> Job<'_, T, K> {
    /// The distance between panels of `kc` taps.
    fn panel_pitch(kc: usize) -> usize {
        (kc + SPARE_TAPS) * K::MR
    }

    /// Packs a [`part`] into panels. The lanes that a short one lacks keep what they hold.
    fn pack_panels(&mut self, from: Matrix<'_, T>, taps_in_rows: bool) {
        let (rows, columns) = (from.rows(), from.columns());
        let (count, kc) = if taps_in_rows { (rows, columns) } else { (columns, rows) };
        for lines in pieces(0..count, K::MR) {
            let panel = &mut self.panels[lines.start / K::MR * Self::panel_pitch(kc)..];
            let mut to = MatrixMut::new(panel, kc, lines.len(), K::MR);
            match taps_in_rows {
                true if lines.len() == 1 => to.set_column(from.row(lines.start)),
                true => self.isa.transpose(to, from.block(lines, 0..kc)),
                false => self.isa.gather(to, from.block(0..kc, lines), 1),
            }
        }
    }

    /// Computes some columns of the only row.
    fn gemv(&mut self, [left, right]: [&[T]; 2], columns: Range<usize>, output: &mut [T]) {
        let (depth, at_once) = (self.product.depth, GEMV_PANELS * K::MR);
        let partials = &mut [T::Partial::default(); GEMV_PANELS * MAX_MR];
        for (columns, output) in pieces(columns, at_once).zip(output.chunks_mut(at_once)) {
            let accumulators = &mut [T::default(); GEMV_PANELS * MAX_MR][..at_once];
            let count = columns.len().div_ceil(K::MR);
            for taps in pieces(0..depth, self.block.kc) {
                let from = part(right, [self.product.columns, depth], true, [&columns, &taps]);
                // Rows that are read side by side lie too close for the core to tell their streams apart.
                let next = right.get((columns.start + at_once) * depth..).unwrap_or_default();
                let share = at_once * taps.start..at_once * taps.end;
                prefetch(next.get(share).unwrap_or_default());
                self.pack_panels(from, true);
                let (first, pitch) = (taps.start == 0, Self::panel_pitch(taps.len()));
                if !T::PARTIALS_IN_OUTPUT {
                    accumulators.fill(T::default());
                }
                let weights = Matrix::new(self.panels, count, pitch, pitch);
                self.isa.gemv(self.core, &left[taps], weights, accumulators);
                if depth > T::RUN {
                    let partials = MatrixMut::new(partials, count, K::MR, K::MR);
                    self.isa.join(accumulators, partials, first);
                }
            }
            output.copy_from_slice(&accumulators[..columns.len()]);
        }
    }

    /// Computes a block of one product.
    fn tiles(
        &mut self,
        [left, right]: [&[T]; 2],
        [rows, columns]: [&Range<usize>; 2],
        table: &mut Indirection<T>,
        mut output: MatrixMut<'_, T>,
    ) {
        let Product { rows: height, depth, columns: width, transposed, .. } = *self.product;
        let (count, lanes) = (rows.len().div_ceil(K::MR), columns.len().next_multiple_of(K::LANES));
        let zeros = &[T::default(); blocking::matmul::MAX_ROWS][..rows.len()];
        for taps in pieces(0..depth, self.block.kc) {
            let (kc, from) =
                (taps.len(), part(left, [height, depth], !transposed[0], [rows, &taps]));
            let wanted = Some((from.row_ptr(0), [rows.len(), kc]));
            if core::mem::replace(&mut self.held, wanted) != wanted {
                self.pack_panels(from, !transposed[0]);
            }

            // The lanes past the last column read on into the next row, where there is one.
            let in_place = !transposed[1]
                && blocking::matmul::reads_in_place(rows.len(), width * size_of::<T>())
                && (taps.end - 1) * width + columns.start + lanes <= right.len();
            let (inputs, pitch, source) = if in_place {
                if self.block.streams {
                    let next = right[taps.end * width..depth * width].chunks(width).take(kc);
                    next.for_each(|row| prefetch(&row[columns.clone()]));
                }
                (&right[taps.start * width + columns.start..], width, Source::Planes)
            } else {
                let from = part(right, [width, depth], transposed[1], [columns, &taps]);
                let to = MatrixMut::new(self.packed, kc, columns.len(), self.block.pitch);
                match transposed[1] {
                    true => self.isa.transpose_block(to, from, from, true),
                    false => self.isa.gather(to, from, 1),
                }
                (&*self.packed, self.block.pitch, Source::Packed)
            };
            table.set_strided(kc, [pitch, K::NR]);

            let (panel, sums) = (Self::panel_pitch(kc), lanes * K::MR);
            let gemm = &mut Gemm {
                inputs: Matrix::new(inputs, 1, inputs.len(), 0),
                row_pixels: lanes,
                source,
                table,
                weights: Matrix::new(self.panels, count, panel, panel),
                lane: 0,
                outputs: match lanes == columns.len() {
                    true => output.block(0..rows.len(), 0..lanes),
                    false => MatrixMut::new(self.outputs, rows.len(), lanes, lanes),
                },
                bias: (taps.start == 0).then_some(zeros),
                last: taps.end == depth,
                partials: (depth > T::RUN).then(|| Partials {
                    sums: MatrixMut::new(self.partials, count, sums, sums),
                    two_passes: false,
                }),
                epilogue: Epilogue::only(Activation::None),
                span: blocking::span(self.core, &K::SHAPE, kc),
                core: self.core,
            };
            tiling::gemm::run(self.isa, gemm);
        }
        if lanes > columns.len() {
            self.isa.gather(output, Matrix::new(self.outputs, rows.len(), columns.len(), lanes), 1);
        }
    }
}
