//! Running one task on several of rayon's threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub(super) enum Pool {
    /// Helpers to the calling thread, which works too.
    Own(rayon::ThreadPool),
    Callers(Arc<rayon::ThreadPool>),
}

impl Pool {
    pub fn threads(&self) -> usize {
        match self {
            Self::Own(pool) => pool.current_num_threads() + 1,
            Self::Callers(pool) => pool.current_num_threads(),
        }
    }

    /// Calls `task` once for each share of the scratch, in parallel.
    pub fn run<'a>(
        &self,
        first: &'a mut [u8],
        others: core::slice::ChunksMut<'a, u8>,
        task: &'a (dyn Fn(&mut [u8]) + Sync),
    ) {
        match self {
            Self::Own(pool) => {
                let working = &AtomicUsize::new(1 + others.len());
                let work = move |share| {
                    task(share);
                    linger(working);
                };
                pool.in_place_scope(|scope| {
                    others.for_each(|share| scope.spawn(move |_| work(share)));
                    work(first);
                    // A moment for the helpers to leave the scope, or its end would sleep.
                    (0..4).for_each(|_| std::thread::yield_now());
                });
            }
            // Its threads have other work to turn to.
            Self::Callers(pool) => pool.scope(|scope| {
                others.for_each(|share| scope.spawn(move |_| task(share)));
                task(first);
            }),
        }
    }
}

/// Keeps a thread that is done awake for a short while, until the others are done too. Waking it
/// for the next layer would take as long as a small layer does.
fn linger(working: &AtomicUsize) {
    const LONGEST: Duration = Duration::from_millis(1);
    let start = Instant::now();
    working.fetch_sub(1, Ordering::Relaxed);
    while working.load(Ordering::Relaxed) > 0 && start.elapsed() < LONGEST {
        std::thread::yield_now();
    }
}
