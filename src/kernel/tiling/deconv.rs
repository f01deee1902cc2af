//! The scalar tail of an interleave.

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
