//! The table that leads from a pixel to its taps.

/// The most taps in one pass. The inputs and the weights of a tile then share a 32 KiB L1 cache.
pub(crate) const MAX_DEPTH: usize = 288;

/// The distances from a pixel to each of its taps, in the order of the sum.
pub(crate) struct Offsets {
    // Invariant: from `first`, the first `depth` steps stay within `0..=last_cell` and end at
    // `first` again, so a kernel may load one tap ahead.
    steps: [isize; MAX_DEPTH],
    depth: usize,
    first: usize,
    last_cell: usize,
}

impl Offsets {
    /// A table without taps, which no kernel takes.
    pub const EMPTY: Self = Self { steps: [0; MAX_DEPTH], depth: 0, first: 0, last_cell: 0 };

    /// Replaces the taps with 1 to [`MAX_DEPTH`] distances in floats.
    pub fn set(&mut self, mut offsets: impl Iterator<Item = usize>) {
        self.depth = 0;
        let first = offsets.next().expect("at least one tap");
        let (mut depth, mut at, mut last_cell) = (0, first, first);
        offsets.chain([first]).for_each(|next| {
            self.steps[depth] = next.wrapping_sub(at).wrapping_mul(size_of::<f32>()) as isize;
            (depth, at, last_cell) = (depth + 1, next, last_cell.max(next));
        });
        (self.depth, self.first, self.last_cell) = (depth, first, last_cell);
    }

    /// Replaces the taps with `depth` that lie `pitch` floats apart.
    pub fn set_strided(&mut self, depth: usize, pitch: usize) {
        let last_cell = (depth - 1).checked_mul(pitch).expect("taps within a slice");
        let (back, steps) = self.steps[..depth].split_last_mut().expect("at least one tap");
        steps.fill(pitch.wrapping_mul(size_of::<f32>()) as isize);
        *back = last_cell.wrapping_mul(size_of::<f32>()).wrapping_neg() as isize;
        (self.depth, self.first, self.last_cell) = (depth, 0, last_cell);
    }

    /// The number of taps.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The distance to the first tap, in floats.
    #[inline]
    pub(super) fn first(&self) -> usize {
        self.first
    }

    /// The greatest distance, in floats.
    #[inline]
    pub(super) fn last_cell(&self) -> usize {
        self.last_cell
    }

    /// The bytes from each tap to the next, and from the last back to the first. armv7 can step a
    /// load by a register but not index it.
    #[inline]
    pub(in crate::kernel) fn steps(&self) -> *const isize {
        self.steps.as_ptr()
    }
}
