//! Strided copies, which pack inputs. Compiled Rust has no NEON on armv7, so even these are asm.

use crate::cpu::Isa;
use crate::kernel::{Matrix, MatrixMut};

pub(crate) trait GatherKernel<T = f32>: Isa {
    /// Copies every `step`-th element of each row of `from` to the same row of `to`. The rows of
    /// `from` end with the last element that is copied.
    fn gather(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>, step: usize);

    /// [`gather`](Self::gather) with a hint for prefetching: the caller's next gather will read the same
    /// rows and columns, `next` elements further on.
    #[inline]
    fn gather_prefetching(
        self,
        to: MatrixMut<'_, T>,
        from: Matrix<'_, T>,
        step: usize,
        _next: usize,
    ) {
        self.gather(to, from, step);
    }
}

/// Panics unless `from` has the rows of `to`, and exactly the elements that `step` picks for them.
#[inline]
pub(in crate::kernel) fn check_gather<T: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, T>,
    step: usize,
) {
    let last = to.columns().wrapping_sub(1).checked_mul(step);
    assert!(to.rows() > 0 && to.rows() == from.rows() && to.columns() > 0);
    assert!(from.columns() > 0 && last == Some(from.columns() - 1));
}

/// The starts of the tiles of size `tile` that cover `len`, which is at least one tile. The last tile may
/// overlap the one before, so there is no tail.
#[inline]
pub(crate) fn tiles(len: usize, tile: usize) -> impl Iterator<Item = usize> {
    let last = len - tile;
    (0..len.div_ceil(tile)).map(move |index| (index * tile).min(last))
}

/// Splits two slices of the same length into their whole tiles of `N`, and their tails.
#[inline(always)]
#[allow(clippy::type_complexity, dead_code, reason = "only vector kernels need it")]
pub(in crate::kernel) fn whole_tiles<'a, 'b, const N: usize, A, B>(
    to: &'a mut [A],
    from: &'b [B],
) -> ((&'a mut [[A; N]], &'b [[B; N]]), (&'a mut [A], &'b [B])) {
    assert!(to.len() == from.len());
    let (to, from) = (to.as_chunks_mut(), from.as_chunks());
    ((to.0, from.0), (to.1, from.1))
}
