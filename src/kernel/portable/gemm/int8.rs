//! The microkernel of int8, for any size of tile and of cell.

use crate::cpu::{Core, Portable};
use crate::kernel::api::gemm::{Microkernel, Panel, Planes, Tile, Tiles, check_gemv};
use crate::kernel::{Matrix, MatrixMut};

macro_rules! portable_int8_microkernel {
    ($isa:ty, MR: $mr:literal, NR: $nr:literal, KR: $kr:literal $(, PACKING: $packing:expr)?) => {
        // SAFETY: there is one tile, of this size.
        unsafe impl Microkernel<u8> for $isa {
            type Cell = [i8; $kr];
            const MR: usize = $mr;
            const NR: usize = $nr;
            const KR: usize = $kr;
            const LANES: usize = $nr;
            $(const PACKING: crate::cpu::blocking::gemm::Packing = $packing;)?

            unsafe fn compute(self, panel: &Panel<'_, '_, u8, Self::Cell>, tiles: impl Tiles<u8, Self::Cell>) {
                // SAFETY: the caller's contract.
                tiles.for_each(|each| unsafe { tile::<$mr, $nr, $kr>(panel, each) });
            }

            fn gemv(self, _: &Core, column: &[Self::Cell], weights: Matrix<'_, Self::Cell>, accumulators: &mut [i32]) {
                gemv::<$mr, $kr>(column, weights, accumulators);
            }

            fn pack(self, to: MatrixMut<'_, Self::Cell>, from: Planes<'_, u8>) {
                pack(to, from);
            }
        }
    };
}

portable_int8_microkernel!(Portable, MR: 8, NR: 8, KR: 2);

/// A microkernel unlike any other, with the cells of i8mm, which shows that the driver assumes no size.
#[cfg(test)]
#[derive(Clone, Copy)]
pub(crate) struct EightByteCells;

#[cfg(test)]
impl crate::cpu::Isa for EightByteCells {
    const NAME: &'static str = "test";

    fn detect() -> Option<Self> {
        Some(Self)
    }
}

#[cfg(test)]
portable_int8_microkernel!(EightByteCells, MR: 6, NR: 4, KR: 8, PACKING: crate::cpu::blocking::gemm::Packing::Tiles);

/// Adds the dot product of each of `cells` with `one`.
#[inline(always)]
fn multiply_add<const N: usize, const KR: usize>(
    accumulators: &mut [i32; N],
    cells: &[[i8; KR]; N],
    one: [i8; KR],
) {
    for (accumulator, cell) in accumulators.iter_mut().zip(cells) {
        let products = cell.iter().zip(one).map(|(&a, b)| i32::from(i16::from(a) * i16::from(b)));
        *accumulator = accumulator.wrapping_add(products.sum());
    }
}

/// # Safety
///
/// As `Microkernel::compute`, for a microkernel of these sizes.
unsafe fn tile<const MR: usize, const NR: usize, const KR: usize>(
    panel: &Panel<'_, '_, u8, [i8; KR]>,
    tile: Tile<u8, [i8; KR], 1>,
) {
    let partials = tile.partials.cast::<[[i32; NR]; MR]>();
    // SAFETY: by the contract each pointer covers a panel, and the table's taps where it has taps.
    unsafe {
        let mut accumulators = match panel.bias {
            Some(_) => panel.padded_bias().map(|bias| [bias; NR]),
            None => *partials,
        };
        for (tap, offset) in panel.table.offsets().enumerate() {
            let inputs = &*tile.inputs[0].byte_offset(offset).cast();
            for (row, accumulators) in accumulators.iter_mut().enumerate() {
                multiply_add(accumulators, inputs, *panel.weights.add(tap * MR + row));
            }
        }
        if !panel.last {
            return *partials = accumulators;
        }
        for (row, multiplier) in panel.padded_multipliers::<MR>().into_iter().enumerate() {
            *tile.outputs.add(row * panel.output_pitch).cast() =
                accumulators[row].map(|sum| panel.epilogue.quant.byte(sum as f32 * multiplier));
        }
    }
}

fn gemv<const MR: usize, const KR: usize>(
    column: &[[i8; KR]],
    weights: Matrix<'_, [i8; KR]>,
    accumulators: &mut [i32],
) {
    check_gemv(MR, column, weights, accumulators);
    for (panel, accumulators) in
        accumulators.as_chunks_mut::<MR>().0.iter_mut().take(weights.rows()).enumerate()
    {
        for (&input, weights) in column.iter().zip(weights.row(panel).as_chunks().0) {
            multiply_add(accumulators, weights, input);
        }
    }
}

/// [`Microkernel::pack`] for cells of any size.
#[inline(always)]
pub(in crate::kernel) fn pack<const KR: usize>(
    mut to: MatrixMut<'_, [i8; KR]>,
    from: Planes<'_, u8>,
) {
    let (channels, flip) = (from.channels::<KR>(to.rows(), to.columns()), from.quant.input.flip);
    for row in 0..to.rows() {
        let (to, rows): (_, [_; KR]) =
            (to.row(row), core::array::from_fn(|channel| channels[channel].row(row)));
        let mut pack_row = |step: usize| {
            for (column, cell) in to.iter_mut().enumerate() {
                // SAFETY: `channels` has made each row long enough for this byte.
                *cell = rows.map(|row| (unsafe { *row.get_unchecked(column * step) } ^ flip) as i8);
            }
        };
        // A constant step lets the compiler use vectors.
        match from.step {
            1 => pack_row(1),
            2 => pack_row(2),
            step => pack_row(step),
        }
    }
}
