//! Cutting a range into blocks.

use core::ops::Range;

/// `range` in consecutive pieces of at most `len`.
#[inline]
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    core::iter::from_fn(move || {
        let piece = start..range.end.min(start + len);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The length of the fewest even pieces of `total` that are each at most `most`.
pub(super) fn even_share(total: usize, most: usize) -> usize {
    if total <= most { total } else { total.div_ceil(total.div_ceil(most)) }
}

/// The fewest rows of `width` that fill whole vectors of `lanes`, a power of two.
pub(super) fn whole_vector_rows(width: usize, lanes: usize) -> usize {
    (lanes >> width.trailing_zeros().min(lanes.ilog2())).max(1)
}
