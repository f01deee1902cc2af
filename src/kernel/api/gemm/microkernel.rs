//! What an instruction set supplies for the GEMM of one element type.

use super::element::GemmElement;
use super::indirection::Indirection;
use super::pack::Planes;
use super::tile::{Panel, Stored, Tiles, Width};
use crate::cpu::blocking::gemm::{Packing, TileShape};
use crate::cpu::{Core, Isa};
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::numeric::Plain;

/// The greatest `MR` that buffers on the stack have room for.
pub(crate) const MAX_MR: usize = 8;

/// The panels that one call of [`Microkernel::gemv`] takes.
pub(crate) const GEMV_PANELS: usize = 4;

/// The register tile of an instruction set, with its packing and its GEMV. The accumulators are those
/// of the [element](GemmElement), since they define the result.
///
/// # Safety
///
/// The tile loop checks a GEMM against these constants. For a [`Panel`] and its [`Tiles`],
/// [`compute`](Self::compute) may touch no more than this:
///
/// - the table's taps of each vector of inputs, and `kc + SPARE_TAPS` taps of each panel of weights;
/// - the panel's rows of the outputs, or `MR` rows under `WHOLE_PANELS`, all of which the last pass writes;
/// - `MR` partial sums for each pixel, unless the pass is both first and last;
/// - `kc * NR` packed cells for each tile, if the tiles pack.
pub(crate) unsafe trait Microkernel<T: GemmElement>: Isa {
    /// One tap of one pixel or of one filter: the items of `KR` consecutive input channels.
    type Cell: Plain;
    /// The output channels of a tile, which are a panel of packed weights.
    const MR: usize;
    /// The pixels of a full tile: a whole number of vectors.
    const NR: usize;
    /// The input channels that one multiply-add takes together.
    const KR: usize;
    /// The pixels of a vector. They are consecutive in the input, and a tile's vectors need not be.
    const LANES: usize;
    /// Whether there is a tile of [`Width::HalfVector`].
    const HALF_VECTOR: bool = false;
    /// Whether a tile always computes all `MR` channels. Where fewer are wanted it stores to a buffer,
    /// from which the tile loop copies them.
    const WHOLE_PANELS: bool = true;
    /// How the inputs of a 1x1 layer are packed.
    const PACKING: Packing = Packing::Rows;

    /// Whether int8 tiles use [`Requantize::fused`](super::Requantize::fused), which takes time to find.
    const FUSES: bool = false;

    /// These constants, for code that is not generic.
    const SHAPE: TileShape = {
        assert!(size_of::<Self::Cell>() == Self::KR * size_of::<T>());
        assert!(Self::NR.is_multiple_of(Self::LANES) && Self::LANES.is_power_of_two());
        assert!(Self::KR.is_power_of_two() && Self::MR <= MAX_MR);
        // The buffer of a short panel keeps nothing between passes.
        assert!(!(Self::WHOLE_PANELS && T::PARTIALS_IN_OUTPUT));
        TileShape {
            mr: Self::MR,
            nr: Self::NR,
            kr: Self::KR,
            lanes: Self::LANES,
            half_vector: Self::HALF_VECTOR,
            packing: Self::PACKING,
            item_bytes: size_of::<T>(),
            partial_bytes: if T::PARTIALS_IN_OUTPUT { 0 } else { size_of::<T::Partial>() },
            fixed_kc: T::FIXED_KC,
        }
    };

    /// The channels of the next tile of this width, when `left` remain from place `lane` of a panel.
    /// It is at least one, and the same for every width, except that [`Width::Vector`] may go on into
    /// further whole panels.
    #[inline(always)]
    fn tile_rows(_width: Width, lane: usize, left: usize) -> usize {
        left.min(Self::MR - lane)
    }

    /// Adds the table's taps, in order, to each tile. The last pass also applies the epilogue.
    ///
    /// # Safety
    ///
    /// The panel and the tiles come from the tile loop, for this microkernel.
    unsafe fn compute(self, panel: &Panel<'_, '_, T, Self::Cell>, tiles: impl Tiles<T, Self::Cell>);

    /// How an int8 tile of so many `pixels` keeps its partial sums: four for each pair of an entry of the
    /// first list and one of the second, which give the channel and the pixel of each.
    #[inline(always)]
    fn partial_lanes(pixels: usize) -> [&'static [[u8; 4]]; 2] {
        const CHANNELS: &[[u8; 4]] =
            &[[0; 4], [1; 4], [2; 4], [3; 4], [4; 4], [5; 4], [6; 4], [7; 4]];
        const PIXELS: &[[u8; 4]] = &[
            [0, 1, 2, 3],
            [4, 5, 6, 7],
            [8, 9, 10, 11],
            [12, 13, 14, 15],
            [16, 17, 18, 19],
            [20, 21, 22, 23],
        ];
        [&CHANNELS[..Self::MR], &PIXELS[..pixels / 4]]
    }

    /// What the int8 tiles of a panel without a bias expect in each channel's partial sums, beside the sum.
    #[inline(always)]
    fn lifts(_panel: &Panel<'_, '_, T, Self::Cell>) -> [i32; MAX_MR] {
        [0; _]
    }

    /// Gives each of `LANES` sums the total of the signed bytes in all the taps of its pixel.
    ///
    /// # Safety
    ///
    /// `vector` is the first tap of a vector of inputs, as a tile gets it.
    #[inline(always)]
    unsafe fn sum_taps(
        self,
        vector: *const Self::Cell,
        table: &Indirection<Self::Cell>,
        sums: &mut [i32],
    ) {
        /// So many bytes can be added in i16.
        const RUN: usize = 256;
        let (sums, mut offsets) = (&mut sums[..Self::LANES], table.offsets());
        sums.fill(0);
        for _ in 0..table.kc().div_ceil(RUN) {
            let totals = &mut [0i16; 32][..Self::LANES * Self::KR];
            for offset in offsets.by_ref().take(RUN) {
                // SAFETY: the caller's contract.
                let bytes = unsafe {
                    core::slice::from_raw_parts(
                        vector.byte_offset(offset).cast::<i8>(),
                        totals.len(),
                    )
                };
                for (total, &byte) in totals.iter_mut().zip(bytes) {
                    *total = total.wrapping_add(byte.into());
                }
            }
            for (sum, cell) in sums.iter_mut().zip(totals.chunks_exact(Self::KR)) {
                *sum += cell.iter().map(|&total| i32::from(total)).sum::<i32>();
            }
        }
    }

    /// Applies what [`compute`](Self::compute) leaves of the epilogue, to outputs that it has just stored.
    #[inline(always)]
    fn after_tiles(self, _stored: Stored<'_, '_, T>) {}

    /// Adds the taps of one pixel, with vectors along the channels. `weights` has one to [`GEMV_PANELS`]
    /// panels. There are accumulators for all [`GEMV_PANELS`], and those past the weights get anything.
    fn gemv(
        self,
        core: &Core,
        column: &[Self::Cell],
        weights: Matrix<'_, Self::Cell>,
        accumulators: &mut [T::Accumulator],
    );

    /// [Joins](GemmElement::join) each panel of `accumulators` to its row of `partials`, after a GEMV.
    #[inline]
    fn join(
        self,
        accumulators: &mut [T::Accumulator],
        mut partials: MatrixMut<'_, T::Partial>,
        first: bool,
    ) {
        for (panel, passes) in accumulators.chunks_mut(Self::MR).take(partials.rows()).enumerate() {
            for (pass, partial) in passes.iter_mut().zip(partials.row(panel)) {
                (*partial, *pass) = T::join((!first).then_some(*partial), *pass);
            }
        }
    }

    /// Fills `to` with cells of the first `KR` channels. Bytes become signed.
    fn pack(self, to: MatrixMut<'_, Self::Cell>, from: Planes<'_, T>);

    /// Fills each row of `to` with cells of the next `KR` of some [flat](Planes::flat) channels.
    #[inline]
    fn pack_rows(self, mut to: MatrixMut<'_, Self::Cell>, from: Planes<'_, T>) {
        for (rows, from) in from.in_cells(Self::KR) {
            self.pack(to.block(rows, 0..to.columns()), from);
        }
    }

    /// Fills each row of `to` with the next tile of some flat channels, as `[tap][NR]`.
    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_, Self::Cell>, from: Planes<'_, T>) {
        self.pack_each_tile(to, from);
    }

    /// [`pack_tiles`](Self::pack_tiles), one tile at a time.
    fn pack_each_tile(self, mut to: MatrixMut<'_, Self::Cell>, from: Planes<'_, T>) {
        for tile in 0..to.rows() {
            let to =
                MatrixMut::new(to.row(tile), from.count.div_ceil(Self::KR), Self::NR, Self::NR);
            self.pack_rows(to, Planes { items: &from.items[tile * Self::NR..], ..from });
        }
    }
}

/// Panics unless the operands suit [`Microkernel::gemv`]. Returns the panels, of which the last repeats
/// if there are too few.
#[inline]
pub(crate) fn check_gemv<C: Copy, A>(
    mr: usize,
    column: &[C],
    weights: Matrix<'_, C>,
    accumulators: &[A],
) -> [*const C; GEMV_PANELS] {
    assert!(!column.is_empty() && accumulators.len() == GEMV_PANELS * mr);
    assert!(weights.rows() > 0 && weights.columns() / mr >= column.len());
    let panel = |index: usize| weights.row_ptr(index.min(weights.rows() - 1));
    [panel(0), panel(1), panel(2), panel(3)]
}
