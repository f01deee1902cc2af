//! Cutting a range into blocks.

use core::ops::Range;

pub(super) use crate::cpu::blocking::even_share;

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
