//! Interleaving the phases of a deconvolution, or the planes of a few channels.

use crate::cpu::Isa;

pub(crate) trait InterleaveKernels<T = f32>: Isa {
    /// Sets `to[column * step + index]` to `from[index][column]`. `to` ends with the last such element.
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize);
}

/// Returns the length of the rows of `from`. Panics unless they all have it, and `to` has exactly the
/// room for them.
#[inline]
pub(in crate::kernel) fn check_interleave<T, const N: usize>(
    to: &[T],
    from: [&[T]; N],
    step: usize,
) -> usize {
    let columns = from[0].len();
    assert!(columns > 0 && from.iter().all(|row| row.len() == columns));
    assert!(N <= step && N <= to.len() && (columns - 1).checked_mul(step) == Some(to.len() - N));
    columns
}

/// Interleaves the columns from `first` on, element by element.
#[inline]
pub(in crate::kernel) fn interleave_scalar<T: Copy, const N: usize>(
    first: usize,
    to: &mut [T],
    from: [&[T]; N],
    step: usize,
) {
    for column in first..from[0].len() {
        to[column * step..][..N].copy_from_slice(&from.map(|row| row[column]));
    }
}
