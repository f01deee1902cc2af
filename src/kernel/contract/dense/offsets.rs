//! The table that leads from a pixel to its taps.

/// The most taps in one pass on any ISA.
pub(crate) const MAX_DEPTH: usize = 288;

/// The distances from a pixel to each of its taps, in the order of the sum.
pub(crate) struct Offsets {
    // Invariant: from `first`, the first `depth` steps stay within `0..=last_cell` and end at
    // `first` again, so a kernel may load one tap ahead.
    steps: [isize; MAX_DEPTH],
    depth: usize,
    first: usize,
    last_cell: usize,
    /// The distance between taps, if they are known to be evenly spaced.
    pitch: Option<usize>,
}

impl Offsets {
    /// A table without taps, which no kernel takes.
    pub const EMPTY: Self =
        Self { steps: [0; MAX_DEPTH], depth: 0, first: 0, last_cell: 0, pitch: None };

    /// Replaces the taps with `channels` copies of `offsets`, each `pitch` further on. Distances are
    /// in floats. Panics unless that makes 1 to [`MAX_DEPTH`] taps.
    pub fn set(&mut self, mut offsets: impl Iterator<Item = usize>, channels: usize, pitch: usize) {
        let bytes =
            |from: usize, to: usize| to.wrapping_sub(from).wrapping_mul(size_of::<f32>()) as isize;
        self.depth = 0;
        let first = offsets.next().expect("at least one tap");
        let (mut taps, mut at, mut greatest) = (1, first, first);
        offsets.for_each(|next| {
            self.steps[taps - 1] = bytes(at, next);
            (taps, at, greatest) = (taps + 1, next, greatest.max(next));
        });
        self.steps[taps - 1] = bytes(at, first.wrapping_add(pitch));

        let depth = taps.saturating_mul(channels);
        let steps = &mut self.steps[..depth];
        let mut done = taps;
        while done < depth {
            let count = done.min(depth - done);
            steps.copy_within(..count, done);
            done += count;
        }
        let last_channel = (channels - 1).saturating_mul(pitch);
        steps[depth - 1] = bytes(at.wrapping_add(last_channel), first);
        (self.depth, self.first) = (depth, first);
        self.last_cell = greatest.saturating_add(last_channel);
        self.pitch = (taps == 1).then_some(pitch);
    }

    /// Replaces the taps with `depth` that lie `pitch` floats apart.
    pub fn set_strided(&mut self, depth: usize, pitch: usize) {
        if (self.depth, self.first, self.pitch) != (depth, 0, Some(pitch)) {
            self.set([0].into_iter(), depth, pitch);
        }
    }

    /// Copies the taps of the pixel at the start of `input` to the start of `column`.
    pub fn collect<'a>(&self, input: &[f32], column: &'a mut [f32]) -> &'a [f32] {
        let (column, mut at) = (&mut column[..self.depth], self.first);
        for (tap, step) in column.iter_mut().zip(&self.steps) {
            *tap = input[at];
            at = at.wrapping_add_signed(step >> size_of::<f32>().ilog2());
        }
        column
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

    /// The distance between taps in floats, if they are evenly spaced.
    #[inline]
    pub(super) fn pitch(&self) -> Option<usize> {
        self.pitch
    }

    /// The bytes from each tap to the next, and from the last back to the first. armv7 can step a
    /// load by a register but not index it.
    #[inline]
    pub(in crate::kernel) fn steps(&self) -> *const isize {
        self.steps.as_ptr()
    }
}
