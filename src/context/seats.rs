//! The helpers' places in a context. Seat 0 is the caller's.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use super::scratch::Scratch;
use super::threads::Threads;
use crate::base::Result;

/// Each is locked by another core, so it has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Seat(Mutex<Scratch>);

impl Seat {
    /// A panic leaves nothing in scratch that matters.
    fn take(&self) -> Option<MutexGuard<'_, Scratch>> {
        match self.0.try_lock() {
            Ok(scratch) => Some(scratch),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Seats {
    seats: Vec<Seat>,
    /// So many seats have at least so many bytes. The caller need not touch their lines to know.
    ready: [usize; 2],
}

impl Seats {
    pub fn bytes(&self) -> usize {
        let bytes = |seat: &Seat| seat.0.lock().unwrap_or_else(PoisonError::into_inner).bytes();
        self.seats.iter().map(bytes).sum()
    }

    /// Calls `work` with seat 0 and the `own` scratch, and meanwhile on up to `helpers` other threads, each
    /// with its seat and so many `bytes` of scratch.
    pub fn run(
        &mut self,
        threads: &Threads,
        helpers: usize,
        (own, bytes): (&mut [u8], usize),
        work: &(dyn Fn(usize, &mut [u8]) + Sync),
    ) -> Result<()> {
        if helpers > self.ready[0] || bytes > self.ready[1] {
            self.grow([helpers.max(self.ready[0]), bytes.max(self.ready[1])])?;
        }
        let seats = &self.seats[..helpers];
        let help = || {
            // A thread of a pool keeps its seat from call to call, unless another has taken it.
            let usual = rayon::current_thread_index().unwrap_or(0) % helpers;
            let mut order = (usual..helpers).chain(0..usual);
            if let Some((index, mut scratch)) = order.find_map(|at| Some((at, seats[at].take()?))) {
                work(index + 1, scratch.get(bytes));
            }
        };
        threads.run(helpers, &help, || work(0, own));
        Ok(())
    }

    #[cold]
    fn grow(&mut self, [helpers, bytes]: [usize; 2]) -> Result<()> {
        self.ready = [0; 2];
        self.seats.resize_with(helpers, Seat::default);
        for Seat(scratch) in &mut self.seats {
            scratch.get_mut().unwrap_or_else(PoisonError::into_inner).grow(bytes)?;
        }
        self.ready = [helpers, bytes];
        Ok(())
    }
}
