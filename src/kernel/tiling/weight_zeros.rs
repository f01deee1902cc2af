//! The GEMM of int8 weights that have a zero point.
//!
//! A microkernel multiplies the stored weights, so each sum is too large by the zero point times the sum of
//! the pixel's inputs. That product is taken out of the partial sums that a tile starts from.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::kernel::api::gemm::{GemmElement, MAX_MR, Microkernel, Panel, Tile, Tiles};

/// The greatest `NR` of int8.
const MAX_NR: usize = 24;

/// Corrects the i32 accumulators of a GEMV, whose inputs were `column`.
pub(crate) fn correct_pixel<A: Pod, C: Pod>(accumulators: &mut [A], zeros: &[i8], column: &[C]) {
    let inputs: &[i8] = cast_slice(column);
    let sum = inputs.iter().fold(0i32, |sum, &input| sum.wrapping_add(input.into()));
    for (accumulator, &zero) in cast_slice_mut::<_, i32>(accumulators).iter_mut().zip(zeros) {
        *accumulator = accumulator.wrapping_sub(sum.wrapping_mul(zero.into()));
    }
}

/// [`Microkernel::compute`] for a panel whose rows have these `zeros`. `sums` starts with those of the
/// first tile's pixels.
///
/// # Safety
///
/// As `compute`, and the element [has such weights](GemmElement::HAS_WEIGHT_ZEROS).
#[inline(always)]
pub(super) unsafe fn compute<T: GemmElement, K: Microkernel<T>>(
    isa: K,
    mut panel: Panel<'_, '_, T, K::Cell>,
    tiles: impl Tiles<T, K::Cell>,
    zeros: &[i8],
    sums: &[i32],
) {
    let starts = panel.bias.take().map(|bias| {
        let (bias, lifts): ([i32; MAX_MR], _) = (panel.padded(cast_slice(bias)), K::lifts(&panel));
        core::array::from_fn(|row| bias[row].wrapping_add(lifts[row]))
    });
    let zeros = panel.padded::<_, MAX_MR>(zeros).map(i32::from);
    let tiles = Corrected { tiles, starts, last: panel.last, zeros, sums, isa: PhantomData::<K> };
    // SAFETY: the caller's contract, and each tile gets partial sums in place of the bias.
    unsafe { isa.compute(&panel, tiles) };
}

struct Corrected<'a, K, I> {
    tiles: I,
    /// What each channel starts from, in the first pass.
    starts: Option<[i32; MAX_MR]>,
    last: bool,
    zeros: [i32; MAX_MR],
    sums: &'a [i32],
    isa: PhantomData<K>,
}

impl<T: GemmElement, K: Microkernel<T>, I: Tiles<T, K::Cell>> Tiles<T, K::Cell>
    for Corrected<'_, K, I>
{
    #[inline(always)]
    fn packs(&self) -> bool {
        self.tiles.packs()
    }

    #[inline(always)]
    fn for_each<const VECTORS: usize>(self, mut compute: impl FnMut(Tile<T, K::Cell, VECTORS>)) {
        let Self { tiles, starts, last, zeros, mut sums, .. } = self;
        // A GEMM of one pass has no partial sums of its own.
        let mut spare = MaybeUninit::<[i32; MAX_MR * MAX_NR]>::uninit();
        tiles.for_each(
            #[inline(always)]
            |mut tile: Tile<T, K::Cell, VECTORS>| {
                let (pixels, mut own) = (VECTORS * K::LANES, [0; MAX_NR]);
                own[..pixels]
                    .copy_from_slice(sums.split_off(..pixels).expect("a sum for each pixel"));
                if starts.is_some() && last {
                    tile.partials = spare.as_mut_ptr().cast();
                }
                let partials = tile.partials.cast::<i32>();
                // SAFETY: the tile has `MR` partial sums for each pixel, which any earlier pass has written.
                unsafe {
                    let correct = |index: usize, [row, pixel]: [usize; 2], sum: i32| {
                        partials
                            .add(index)
                            .write(sum.wrapping_sub(zeros[row].wrapping_mul(own[pixel])));
                    };
                    match &starts {
                        Some(starts) => K::for_each_partial(pixels, |index, at| {
                            correct(index, at, starts[at[0]])
                        }),
                        None => K::for_each_partial(pixels, |index, at| {
                            correct(index, at, *partials.add(index))
                        }),
                    }
                }
                compute(tile);
            },
        );
    }
}
