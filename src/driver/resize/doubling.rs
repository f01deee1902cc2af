//! Doubling both sides of small planes, several at a time.
//!
//! Planes that lie back to back are one tall plane, and its rows one long row. What is blended across
//! a seam lands on the borders beside it, which are copies.

use crate::kernel::api::resize::ResizeKernels;
use crate::numeric::element::Real;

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
