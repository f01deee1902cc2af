//! The threads that help the calling one.
//!
//! The caller starts on the work at once, and invites helpers through `rayon`. It can finish alone,
//! so a helper that is asleep, busy or without a core costs it nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::offer::Offer;

pub(super) enum Threads {
    /// A pool that the context started, and that nothing else uses.
    Own(rayon::ThreadPool, Arc<Helpers>),
    /// A pool of the user's.
    Borrowed(Arc<rayon::ThreadPool>, Arc<Helpers>),
    /// Whichever pool the calling thread is in, or else the global one.
    Current,
}

/// What a caller shares with one pool's threads.
#[derive(Default)]
pub(super) struct Helpers {
    offer: Offer,
    /// The invitations that no thread has taken up. They hold for later runs too, so they do not
    /// pile up in a pool that stays busy.
    invited: AtomicUsize,
}

thread_local! {
    /// The state for [`Threads::Current`], whose pool depends on the calling thread.
    static CURRENT: Arc<Helpers> = Arc::default();
}

impl Threads {
    /// The most threads that work at once. The caller takes the place of one of a borrowed pool's.
    pub fn count(&self) -> usize {
        match self {
            Self::Own(pool, _) => pool.current_num_threads() + 1,
            Self::Borrowed(pool, _) => pool.current_num_threads(),
            Self::Current => rayon::current_num_threads(),
        }
    }

    /// Calls `own`, and invites `wanted` helpers to call `task` meanwhile. Any number may come.
    pub fn run(&self, wanted: usize, task: &(dyn Fn() + Sync), own: impl FnOnce()) {
        let helpers = match self {
            Self::Own(_, helpers) | Self::Borrowed(_, helpers) => helpers,
            Self::Current => &CURRENT.try_with(Arc::clone).unwrap_or_default(),
        };
        helpers.offer.during(task, || {
            let began = Instant::now();
            for _ in helpers.invited.fetch_max(wanted, Ordering::AcqRel)..wanted {
                self.invite(Arc::clone(helpers));
            }
            own();
            spin_until(began, || helpers.offer.is_idle());
        });
    }

    fn invite(&self, helpers: Arc<Helpers>) {
        // A borrowed pool's threads have other work to do. Ours stay awake for the next layer.
        let lingers = matches!(self, Self::Own(..));
        let help = move || {
            let began = Instant::now();
            // In this order, a run that counted on the invitation has its task on offer already.
            helpers.invited.fetch_sub(1, Ordering::AcqRel);
            helpers.offer.help();
            if lingers {
                spin_until(began, || helpers.invited.load(Ordering::Relaxed) > 0);
            }
        };
        match self {
            Self::Own(pool, _) => pool.spawn(help),
            Self::Borrowed(pool, _) => pool.spawn(help),
            Self::Current => rayon::spawn(help),
        }
    }
}

/// Spins until `done`, for up to a quarter of the time that this thread has worked since `began`.
///
/// Waking a thread takes as long as a small layer does, so spinning is cheaper than sleeping. It gives
/// up soon, since the thread that it waits for may have lost its core. It never yields, because on a
/// busy core that costs a whole time slice. `cargo bench --bench threads` times both cases.
fn spin_until(began: Instant, done: impl Fn() -> bool) {
    let now = Instant::now();
    let patience = ((now - began) / 4).clamp(Duration::from_micros(50), Duration::from_millis(1));
    while !done() && now.elapsed() < patience {
        core::hint::spin_loop();
    }
}
