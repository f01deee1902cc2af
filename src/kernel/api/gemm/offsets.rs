//! The table that leads from a pixel to its taps.

use core::marker::PhantomData;

/// The most taps in one pass on any core.
pub(crate) const MAX_DEPTH: usize = 288;

/// armv7 can step a load by a register but not index it, so its table holds steps.
const STEPPED: bool = cfg!(target_arch = "arm");

/// The taps that a kernel fetches ahead: enough for the latency of L2.
const LEAD: usize = 4;

/// What a kernel reads for one tap, in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::kernel) struct Entry {
    /// Leads to the next tap: see [`Offsets::follow`].
    pub next: isize,
    /// From the first tap to the input to fetch meanwhile. Only aarch64 has the room to.
    #[cfg(target_arch = "aarch64")]
    ahead: isize,
}

/// The distances from a pixel to each of its taps in cells of `C`, in the order of the sum.
pub(crate) struct Offsets<C = f32> {
    // Invariant: the first `depth` entries lead from the first tap to the second, the third and so
    // on, and the last to the first again, so a kernel may load one tap ahead. No tap lies past
    // `last_cell`.
    entries: [Entry; MAX_DEPTH],
    depth: usize,
    first: usize,
    last_cell: usize,
    /// The distance between taps, if they are known to be evenly spaced, and between tiles.
    pitch: Option<usize>,
    tile_pitch: usize,
    /// The first entries that are those of an endless table of that pitch, but for its end.
    strided: usize,
    /// How many taps read much the same cells, or 0 if that is not known.
    pub sharing: usize,
    cell: PhantomData<C>,
}

impl<C: Copy> Offsets<C> {
    /// A table without taps, which no kernel takes.
    pub const EMPTY: Self = Self {
        entries: [Entry {
            next: 0,
            #[cfg(target_arch = "aarch64")]
            ahead: 0,
        }; _],
        depth: 0,
        first: 0,
        last_cell: 0,
        pitch: None,
        tile_pitch: 0,
        strided: 0,
        sharing: 0,
        cell: PhantomData,
    };

    /// Replaces the taps with `channels` copies of `offsets`, each `pitch` further on. The next tile
    /// mostly lies `tile_pitch` further on. Distances are in cells. Panics unless that makes 1 to
    /// [`MAX_DEPTH`] taps.
    pub fn set(
        &mut self,
        mut offsets: impl Iterator<Item = usize>,
        channels: usize,
        [pitch, tile_pitch]: [usize; 2],
    ) {
        self.depth = 0;
        let first = offsets.next().expect("at least one tap");
        let (mut taps, mut at, mut greatest) = (1, first, first);
        let entry = |from: usize, to: usize| {
            bytes::<C>(to.wrapping_sub(if STEPPED { from } else { first }))
        };
        offsets.for_each(|next| {
            self.entries[taps - 1].next = entry(at, next);
            (taps, at, greatest) = (taps + 1, next, greatest.max(next));
        });
        self.entries[taps - 1].next = entry(at, first.wrapping_add(pitch));

        let (depth, last_channel) =
            (taps.saturating_mul(channels), (channels - 1).saturating_mul(pitch));
        let entries = &mut self.entries[..depth];
        let (mut done, mut shift) = (taps, bytes::<C>(pitch));
        while done < depth {
            let count = done.min(depth - done);
            entries.copy_within(..count, done);
            if !STEPPED {
                entries[done..][..count]
                    .iter_mut()
                    .for_each(|entry| entry.next = entry.next.wrapping_add(shift));
            }
            (done, shift) = (done + count, shift.wrapping_mul(2));
        }
        entries[depth - 1].next = entry(at.wrapping_add(last_channel), first);
        #[cfg(target_arch = "aarch64")]
        look_ahead(entries, bytes::<C>(tile_pitch));
        (self.depth, self.first, self.last_cell) =
            (depth, first, greatest.saturating_add(last_channel));
        (self.pitch, self.tile_pitch) = ((taps == 1).then_some(pitch), tile_pitch);
        self.strided = if taps == 1 && first == 0 { depth } else { 0 };
    }

    /// Replaces the taps with `depth` that lie `pitch` cells apart.
    pub fn set_strided(&mut self, depth: usize, [pitch, tile_pitch]: [usize; 2]) {
        if self.pitch != Some(pitch) || !(1..=self.strided).contains(&depth) {
            self.set([0].into_iter(), depth, [pitch, tile_pitch]);
        } else if (self.depth, self.tile_pitch) != (depth, tile_pitch) {
            self.move_end(depth, [pitch, tile_pitch]);
        }
    }

    /// Has a strided table end elsewhere, as a layer's last pass does in each block.
    fn move_end(&mut self, depth: usize, [pitch, tile_pitch]: [usize; 2]) {
        let step = bytes::<C>(pitch);
        let times = |taps: usize| step.wrapping_mul(taps as isize);
        for tap in self.depth.saturating_sub(LEAD)..self.depth {
            self.entries[tap] = Entry {
                next: if STEPPED { step } else { times(tap + 1) },
                #[cfg(target_arch = "aarch64")]
                ahead: times(tap + LEAD),
            };
        }
        self.entries[depth - 1].next = if STEPPED { times(depth - 1).wrapping_neg() } else { 0 };
        #[cfg(target_arch = "aarch64")]
        look_beyond(&mut self.entries[..depth], bytes::<C>(tile_pitch));
        (self.depth, self.last_cell, self.tile_pitch) =
            (depth, (depth - 1).saturating_mul(pitch), tile_pitch);
    }

    /// The bytes from the first tap to the next one, given those to this one and its entry.
    #[inline(always)]
    pub(in crate::kernel) fn follow(at: isize, entry: Entry) -> isize {
        if STEPPED { at.wrapping_add(entry.next) } else { entry.next }
    }

    /// Copies the taps of the pixel at the start of `input` to the start of `column`.
    pub fn collect<'a>(&self, input: &[C], column: &'a mut [C]) -> &'a [C] {
        let (column, mut at) = (&mut column[..self.depth], 0);
        for (tap, &entry) in column.iter_mut().zip(&self.entries) {
            *tap = input[self.first.wrapping_add_signed(at >> size_of::<C>().ilog2())];
            at = Self::follow(at, entry);
        }
        column
    }

    /// The number of taps.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The distance to the first tap, in cells.
    #[inline]
    pub(super) fn first(&self) -> usize {
        self.first
    }

    /// The greatest distance, in cells.
    #[inline]
    pub(super) fn last_cell(&self) -> usize {
        self.last_cell
    }

    /// The distance between taps in cells, if they are evenly spaced.
    #[inline]
    pub(super) fn pitch(&self) -> Option<usize> {
        self.pitch
    }

    #[inline]
    pub(super) fn table(&self) -> *const Entry {
        self.entries.as_ptr()
    }
}

fn bytes<C>(cells: usize) -> isize {
    cells.wrapping_mul(size_of::<C>()) as isize
}

/// Has each tap fetch a later one, and the last taps the first of the next tile.
#[cfg(target_arch = "aarch64")]
fn look_ahead(entries: &mut [Entry], tile_pitch: isize) {
    for tap in 0..entries.len().saturating_sub(LEAD) {
        entries[tap].ahead = entries[tap + LEAD - 1].next;
    }
    look_beyond(entries, tile_pitch);
}

/// The part of [`look_ahead`] for the last taps.
#[cfg(target_arch = "aarch64")]
#[inline]
fn look_beyond(entries: &mut [Entry], tile_pitch: isize) {
    let (own, mut at) = (entries.len().saturating_sub(LEAD), 0isize);
    for tap in own..entries.len() {
        entries[tap].ahead = at.wrapping_add(tile_pitch);
        at = entries[tap - own].next;
    }
}
