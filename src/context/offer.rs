//! Lending a borrowed task to threads that may come late, or never.
//!
//! A scope of `rayon` or `std` waits for every task that it spawned, begun or not, and `rayon`'s runs
//! other tasks meanwhile. An [`Offer`] waits only for the threads that have begun. The others may
//! outlive the task, so its lifetime is erased and a lock guards it instead.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, RwLock};

type Task<'a> = &'a (dyn Fn() + Sync);

/// The task on offer, if any. A helper holds the read lock for as long as it uses the task.
#[derive(Default)]
pub(super) struct Offer(RwLock<Option<Task<'static>>>);

/// Takes the task back when dropped, once the helpers in it have left.
struct Withdraw<'a>(&'a Offer);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.0.set(None);
    }
}

impl Offer {
    /// Offers `task` while `own` runs, then waits for the helpers that are in it. A helper's panic
    /// continues on this thread.
    pub fn during(&self, task: Task<'_>, own: impl FnOnce()) {
        let panic = Mutex::<Option<Box<dyn Any + Send>>>::default();
        let caught = || {
            if let Err(payload) = catch_unwind(AssertUnwindSafe(task)) {
                *panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
            }
        };
        {
            let _withdraw = Withdraw(self);
            // SAFETY: only the lifetime changes. The reference is used under the read lock alone,
            // and `_withdraw` removes it under the write lock before `caught` ends, in a panic too.
            self.set(Some(unsafe { core::mem::transmute::<Task<'_>, Task<'static>>(&caught) }));
            own();
        }
        if let Some(payload) = panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(payload);
        }
    }

    /// Runs the task on offer, if there is one. It never waits.
    pub fn help(&self) {
        if let Ok(offered) = self.0.try_read()
            && let Some(task) = *offered
        {
            task();
        }
    }

    /// Whether no helper is in the task now.
    pub fn is_idle(&self) -> bool {
        self.0.try_write().is_ok()
    }

    fn set(&self, task: Option<Task<'static>>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = task;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

    use super::*;

    /// Runs `test` while three threads keep trying to help.
    fn with_helpers(test: impl FnOnce(&Offer)) {
        let (offer, done) = (Offer::default(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    while !done.load(SeqCst) {
                        offer.help();
                        std::thread::sleep(std::time::Duration::from_micros(1));
                    }
                });
            }
            let result = catch_unwind(AssertUnwindSafe(|| test(&offer)));
            done.store(true, SeqCst);
            result.unwrap();
        });
    }

    #[test]
    fn no_helper_outlasts_the_offer_whoever_panics() {
        let [begun, ended] = [const { AtomicUsize::new(0) }; 2];
        with_helpers(|offer| {
            for round in 0..if cfg!(miri) { 24 } else { 600 } {
                let [waits, helper_panics, caller_panics] = [1, 2, 4].map(|bit| round & bit != 0);
                let (before, borrowed) = (begun.load(SeqCst), Box::new(AtomicUsize::new(0)));
                let task = || {
                    begun.fetch_add(1, SeqCst);
                    (0..if cfg!(miri) { 5 } else { 2000 }).for_each(|_| core::hint::spin_loop());
                    borrowed.fetch_add(1, SeqCst);
                    ended.fetch_add(1, SeqCst);
                    if helper_panics {
                        resume_unwind(Box::new("helper"));
                    }
                };
                let own = || {
                    while waits && begun.load(SeqCst) == before {
                        std::thread::sleep(std::time::Duration::from_micros(1));
                    }
                    if caller_panics {
                        resume_unwind(Box::new("caller"));
                    }
                };
                let result = catch_unwind(AssertUnwindSafe(|| offer.during(&task, own)));

                let helped = borrowed.load(SeqCst);
                assert_eq!([ended.load(SeqCst), begun.load(SeqCst)], [before + helped; 2]);
                let by_helper = (helper_panics && helped > 0).then_some("helper");
                let panicked = result.err().map(|payload| *payload.downcast::<&str>().unwrap());
                assert_eq!(panicked, caller_panics.then_some("caller").or(by_helper));
            }
        });
    }

    #[test]
    fn a_late_helper_finds_nothing() {
        let (offer, calls) = (Offer::default(), AtomicUsize::new(0));
        offer.during(&|| _ = calls.fetch_add(1, SeqCst), || offer.help());
        offer.help();
        assert_eq!(calls.into_inner(), 1);
    }
}
