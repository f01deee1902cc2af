//! The indirection table, which leads from a pixel to its taps.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::cpu::blocking::gemm::MAX_KC;

/// armv7 can advance a load by a register but not index it, so its table holds differences.
const DIFFERENCES: bool = cfg!(target_arch = "arm");

/// How many taps in advance a microkernel prefetches: enough for the latency of L2.
#[cfg(target_arch = "aarch64")]
const PREFETCH_TAPS: usize = 4;

/// What a microkernel reads for one tap. Distances are in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Entry {
    /// From the first tap to the next one, or under [`DIFFERENCES`] from this tap.
    next: isize,
    /// From the first tap to the input to prefetch. Only aarch64 has the registers for that.
    #[cfg(target_arch = "aarch64")]
    prefetch: isize,
}

impl Entry {
    #[inline]
    fn to(next: isize) -> Self {
        Self {
            next,
            #[cfg(target_arch = "aarch64")]
            prefetch: 0,
        }
    }
}

/// The distances from a pixel to each of its taps, in the order of the sum, for cells of `C`.
#[repr(C)] // The short fields share a page with the first entries.
pub(crate) struct Indirection<C> {
    // Invariant: the first `kc` entries lead from the first tap to the second, the third and so on, and
    // the last to the first again, so a microkernel may load one tap early. No tap lies past `last`.
    kc: usize,
    first: usize,
    last: usize,
    /// The arguments of the last call, if that was to [`set_strided`](Self::set_strided).
    strided: Option<[usize; 2]>,
    /// Only the first `kc` are written. Clearing the others would push a seventh of L1 out on every call.
    entries: [MaybeUninit<Entry>; MAX_KC],
    cell: PhantomData<C>,
}

impl<C: Copy> Indirection<C> {
    /// A table without taps, which no microkernel takes.
    #[inline]
    pub fn new() -> Self {
        let entries = [MaybeUninit::uninit(); _];
        Self { entries, kc: 0, first: 0, last: 0, strided: None, cell: PhantomData }
    }

    /// Replaces the taps with `channels` copies of `offsets`, each `pitch` further on. The next tile
    /// mostly lies `tile_pitch` further on. Distances are in cells. Panics unless that makes 1 to
    /// [`MAX_KC`] taps.
    pub fn set(
        &mut self,
        mut offsets: impl Iterator<Item = usize>,
        channels: usize,
        [pitch, _tile_pitch]: [usize; 2],
    ) {
        (self.kc, self.strided) = (0, None);
        let bytes = |cells: usize| cells.wrapping_mul(size_of::<C>()) as isize;
        let first = offsets.next().expect("at least one tap");
        let link = |from: usize, to: usize| {
            Entry::to(bytes(to.wrapping_sub(if DIFFERENCES { from } else { first })))
        };
        let (mut taps, mut latest, mut greatest) = (1, first, first);
        for next in offsets {
            self.entries[taps - 1].write(link(latest, next));
            (taps, latest, greatest) = (taps + 1, next, greatest.max(next));
        }
        self.entries[taps - 1].write(link(latest, first.wrapping_add(pitch)));

        let (kc, last_channel) =
            (taps.saturating_mul(channels), (channels - 1).saturating_mul(pitch));
        let entries = &mut self.entries[..kc];
        for tap in 0..taps {
            // SAFETY: the first channel's entries were written above.
            let mut next = unsafe { entries[tap].assume_init() }.next;
            for entry in entries[tap..].iter_mut().step_by(taps) {
                entry.write(Entry::to(next));
                next = next.wrapping_add(if DIFFERENCES { 0 } else { bytes(pitch) });
            }
        }
        entries[kc - 1].write(link(latest.wrapping_add(last_channel), first));
        // SAFETY: the loop wrote each tap of each channel.
        #[cfg(target_arch = "aarch64")]
        set_prefetches(unsafe { entries.assume_init_mut() }, bytes(_tile_pitch));
        (self.kc, self.first, self.last) = (kc, first, greatest.saturating_add(last_channel));
    }

    /// Replaces the taps with `kc` that lie `pitch` cells apart, unless it has those already.
    #[inline]
    pub fn set_strided(&mut self, kc: usize, [pitch, tile_pitch]: [usize; 2]) {
        if (self.kc, self.strided) != (kc, Some([pitch, tile_pitch])) {
            self.set([0].into_iter(), kc, [pitch, tile_pitch]);
            self.strided = Some([pitch, tile_pitch]);
        }
    }

    /// The bytes from the first tap to each tap.
    #[inline(always)]
    pub(in crate::kernel) fn offsets(&self) -> impl Iterator<Item = isize> {
        let mut offset = 0isize;
        // SAFETY: the first `kc` are written.
        unsafe { self.entries[..self.kc].assume_init_ref() }.iter().map(move |entry| {
            let next = if DIFFERENCES { offset.wrapping_add(entry.next) } else { entry.next };
            core::mem::replace(&mut offset, next)
        })
    }

    /// Copies the taps of the pixel at the start of `input` to the start of `column`, for a GEMV.
    pub fn collect<'a>(&self, input: &[C], column: &'a mut [C]) -> &'a [C] {
        let column = &mut column[..self.kc];
        for (tap, offset) in column.iter_mut().zip(self.offsets()) {
            *tap = input[self.first.wrapping_add_signed(offset >> size_of::<C>().ilog2())];
        }
        column
    }

    /// The number of taps.
    #[inline]
    pub fn kc(&self) -> usize {
        self.kc
    }

    /// The distances to the first tap and to the furthest, in cells.
    #[inline]
    pub(in crate::kernel) fn extent(&self) -> [usize; 2] {
        [self.first, self.last]
    }

    /// The distance between taps in cells, if they are known to be evenly spaced.
    #[inline]
    #[cfg(target_arch = "arm")]
    pub(in crate::kernel) fn pitch(&self) -> Option<usize> {
        self.strided.map(|[pitch, _]| pitch)
    }

    #[inline]
    pub(in crate::kernel) fn entries(&self) -> *const Entry {
        self.entries.as_ptr().cast()
    }
}

/// Each tap prefetches a later one, and the last taps prefetch the first of the next tile.
#[cfg(target_arch = "aarch64")]
fn set_prefetches(entries: &mut [Entry], tile_pitch: isize) {
    let (own, mut offset) = (entries.len().saturating_sub(PREFETCH_TAPS), 0isize);
    for tap in 0..own {
        entries[tap].prefetch = entries[tap + PREFETCH_TAPS - 1].next;
    }
    for tap in own..entries.len() {
        entries[tap].prefetch = offset.wrapping_add(tile_pitch);
        offset = entries[tap - own].next;
    }
}
