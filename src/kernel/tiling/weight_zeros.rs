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

/// Four partial sums, or a value for each.
type Lanes = [i32; 4];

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
        let [channels, pixels] = K::partial_lanes(VECTORS * K::LANES);
        let (starts, zeros) = (starts.map(|all| spread(&all, channels)), spread(&zeros, channels));
        let (starts, zeros) = (starts.as_ref().map(|all| &all[..]), &zeros[..channels.len()]);
        // A GEMM of one pass has no partial sums of its own.
        let mut spare = MaybeUninit::<[i32; MAX_MR * MAX_NR]>::uninit();
        tiles.for_each(
            #[inline(always)]
            |mut tile: Tile<T, K::Cell, VECTORS>| {
                let own = sums.split_off(..VECTORS * K::LANES).expect("a sum for each pixel");
                if starts.is_some() && last {
                    tile.partials = spare.as_mut_ptr().cast();
                }
                // SAFETY: the tile has `MR` partial sums for each pixel, which any earlier pass has written.
                unsafe {
                    correct(
                        tile.partials.cast(),
                        starts,
                        zeros,
                        &spread(own, pixels)[..pixels.len()],
                    )
                };
                compute(tile);
            },
        );
    }
}

/// The value of each of some `lanes`.
#[inline(always)]
fn spread(values: &[i32], lanes: &[[u8; 4]]) -> [Lanes; MAX_MR] {
    let mut all = [[0; 4]; MAX_MR];
    for (to, lanes) in all.iter_mut().zip(lanes) {
        *to = lanes.map(|lane| values[usize::from(lane)]);
    }
    all
}

/// Subtracts the product of each of `zeros` with each of `sums` from its start, or else from its partial
/// sum. Inlined, its operands would become scalars, and the compiler would use no vectors.
///
/// # Safety
///
/// `partials` has room for them all, and holds values unless there are `starts`.
#[inline(never)]
unsafe fn correct(
    mut partials: *mut Lanes,
    starts: Option<&[Lanes]>,
    zeros: &[Lanes],
    sums: &[Lanes],
) {
    for (index, zeros) in zeros.iter().enumerate() {
        for sums in sums {
            // SAFETY: the caller's contract.
            unsafe {
                let before = *starts.map_or(partials.cast_const(), |starts| &starts[index]);
                let corrected =
                    |lane: usize| before[lane].wrapping_sub(zeros[lane].wrapping_mul(sums[lane]));
                partials.write(core::array::from_fn(corrected));
                partials = partials.add(1);
            }
        }
    }
}
