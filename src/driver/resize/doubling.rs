//! Doubling both sides of small planes, several at a time.
//!
//! Planes that lie back to back are one tall plane, and its rows one long row. What is blended across
//! a seam lands on the borders beside it, which are copies.

use crate::kernel::api::resize::ResizeKernels;
use crate::numeric::element::Real;

/// Doubles the planes `from`, of `[height, width]`, by half pixels. `block` holds some of them at twice
/// their width.
#[inline]
pub(super) fn stretch<T: Real>(
    isa: impl ResizeKernels<T>,
    mut to: &mut [T],
    from: &[T],
    block: &mut [T],
    [height, width]: [usize; 2],
) {
    for from in from.chunks(block.len() / 2) {
        let block = &mut block[..2 * from.len()];
        let to = to.split_off_mut(..4 * from.len()).expect("planes of the output");
        stretch_rows(isa, block, from, width);
        stretch_planes(isa, to, block, [height, 2 * width]);
    }
}

/// Doubles the rows `from`, of `width`, by half pixels.
#[inline]
pub(super) fn stretch_rows<T: Real>(
    isa: impl ResizeKernels<T>,
    to: &mut [T],
    from: &[T],
    width: usize,
) {
    let (last, inner) = (to.len() - 1, from.len() - 1);
    isa.stretch(&mut to[1..last], from);
    (to[0], to[last]) = (from[0], from[inner]);
    let mut seam = width;
    while seam < from.len() {
        to[2 * seam - 1..2 * seam + 1].copy_from_slice(&from[seam - 1..seam + 1]);
        seam += width;
    }
}

/// Doubles the height of the planes `from`, of `[height, width]`, by half pixels.
#[inline]
fn stretch_planes<T: Real>(
    isa: impl ResizeKernels<T>,
    to: &mut [T],
    from: &[T],
    [height, width]: [usize; 2],
) {
    let (plane, last) = (height * width, to.len() - width);
    isa.stretch_down(&mut to[width..last], from, width);
    isa.copy(&mut to[..width], &from[..width]);
    isa.copy(&mut to[last..], &from[from.len() - width..]);
    let mut seam = plane;
    while seam < from.len() {
        isa.copy(&mut to[2 * seam - width..][..2 * width], &from[seam - width..][..2 * width]);
        seam += plane;
    }
}
