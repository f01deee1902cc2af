//! The matrix product in int8, on cells of two channels.

use crate::cpu::{Core, Portable};
use crate::kernel::api::gemm::{
    DOT, DenseKernels, Int8Ending, Offsets, PackKernel, Pair, Panel, PanelTile, PanelTiles,
    Product, check_dot, check_pack,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;
use crate::quant::requantizer::Requantizer;

const LANES: usize = 8;

impl DenseKernels<u8> for Portable {
    type Cell = Pair;
    const LANES: usize = LANES;
    const TILE: usize = LANES;

    fn multiply(self, product: Product<'_, u8, Pair>) {
        let quant = product.epilogue.quant;
        product.run(Tiles(quant));
    }

    #[inline(always)]
    fn dot(self, _: &Core, taps: &[Pair], weights: Matrix<'_, Pair>, sums: &mut [i32; DOT]) {
        check_dot(taps, weights);
        for (panel, sums) in sums.as_chunks_mut().0.iter_mut().take(weights.rows()).enumerate() {
            for (&input, weights) in taps.iter().zip(weights.row(panel).as_chunks().0) {
                add(sums, weights, input);
            }
        }
    }
}

/// Adds the products of eight cells with one.
#[inline(always)]
fn add(sums: &mut [i32; 8], cells: &[Pair; 8], [a, b]: Pair) {
    let product = |x: i8, y: i8| i32::from(i16::from(x) * i16::from(y));
    for (sum, &[x, y]) in sums.iter_mut().zip(cells) {
        *sum = sum.wrapping_add(product(x, a) + product(y, b));
    }
}

impl PackKernel for Portable {
    fn pack(self, to: MatrixMut<'_, Pair>, from: &[Matrix<'_, u8>; 4], step: usize, flip: u8) {
        pack(to, from, step, flip);
    }
}

/// [`PackKernel::pack`] for cells of any size.
#[inline(always)]
pub(in crate::kernel) fn pack<const N: usize>(
    mut to: MatrixMut<'_, [i8; N]>,
    from: &[Matrix<'_, u8>; 4],
    step: usize,
    flip: u8,
) {
    check_pack(&to, from, step);
    for row in 0..to.rows() {
        let (to, from): (_, [_; N]) =
            (to.row(row), core::array::from_fn(|channel| from[channel].row(row)));
        // A constant step lets the compiler use vectors.
        match step {
            1 => pack_row(to, from, 1, flip),
            2 => pack_row(to, from, 2, flip),
            _ => pack_row(to, from, step, flip),
        }
    }
}

#[inline(always)]
fn pack_row<const N: usize>(to: &mut [[i8; N]], from: [&[u8]; N], step: usize, flip: u8) {
    for (column, cell) in to.iter_mut().enumerate() {
        // SAFETY: by `check_pack` each row has this byte.
        *cell = from.map(|row| (unsafe { *row.get_unchecked(column * step) } ^ flip) as i8);
    }
}

struct Tiles<'a>(&'a Requantizer);

impl PanelTiles<u8, Pair, Int8Ending> for Tiles<'_> {
    const LANES: usize = LANES;
    const VECTORS: usize = 1;

    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<u8, Pair, Int8Ending>,
        tile: PanelTile<u8, Pair, VECTORS>,
    ) {
        let totals = tile.totals.cast::<[[i32; LANES]; PANEL]>();
        // SAFETY: by the contract each pointer covers a panel, and `depth` taps where it has taps, of
        // one vector.
        unsafe {
            let mut sums = if panel.first { panel.bias.map(|bias| [bias; LANES]) } else { *totals };
            let mut at = 0;
            for tap in 0..panel.depth {
                let inputs = &*tile.inputs[0].byte_offset(at).cast();
                for (row, sums) in sums.iter_mut().enumerate() {
                    add(sums, inputs, *panel.weights.add(tap * PANEL + row));
                }
                at = <Offsets>::follow(at, *panel.table.add(tap));
            }
            if !panel.last {
                return *totals = sums;
            }
            for (row, (sums, multiplier)) in sums.into_iter().zip(panel.ending).enumerate() {
                *tile.outputs.add(row * panel.pitch).cast() =
                    sums.map(|sum| self.0.byte(sum as f32 * multiplier));
            }
        }
    }
}
