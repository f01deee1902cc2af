//! Scratch memory and threads.

#[cfg(feature = "threads")]
#[allow(unsafe_code)]
mod offer;
#[cfg(feature = "threads")]
mod queue;
mod scratch;
#[cfg(feature = "threads")]
mod seats;
#[cfg(feature = "threads")]
mod threads;

use core::fmt;
#[cfg(feature = "threads")]
use std::sync::{Arc, Mutex};

#[cfg(feature = "threads")]
use self::queue::Queue;
use self::scratch::Scratch;
#[cfg(feature = "threads")]
use self::seats::Seats;
#[cfg(feature = "threads")]
use self::threads::Threads;
use crate::base::{Result, ensure, error};

/// The scratch memory and the threads that operators run with.
///
/// Keep one context for a whole network. Its scratch grows to what the largest layer needs, and
/// from then on a run on one thread allocates nothing. Results do not depend on the context.
///
/// # Threads
///
/// The calling thread always works. Each thread takes its own share of a layer, and then what is left.
/// A run waits only for parts that they have begun, and never runs another of a pool's tasks, so
/// a context may be behind a lock inside `rayon`'s tasks.
///
/// - A context of several threads does not survive `fork`: make a new one in the child, on threads
///   that were started there.
/// - A flush-to-zero mode that the caller sets reaches only its own thread. Subnormal results then
///   depend on which thread took which part.
#[derive(Default)]
pub struct Context {
    /// The calling thread's.
    scratch: Scratch,
    shared: Scratch,
    tensors: Scratch,
    #[cfg(feature = "threads")]
    seats: Seats,
    #[cfg(feature = "threads")]
    threads: Option<Threads>,
}

impl Context {
    /// A context that runs on the calling thread alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// A context that runs on `threads` threads, the calling one included. Small layers use fewer.
    ///
    /// A thread that finishes its share of a layer spins for 50 µs, or up to a millisecond after
    /// a long share, and only then sleeps.
    ///
    /// ```
    /// # #[cfg(feature = "threads")]
    /// assert_eq!(neonconv::Context::with_threads(2)?.threads(), 2);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `threads` is zero or above 1024, above one without the `threads` feature, or more than
    /// the system will start.
    pub fn with_threads(threads: usize) -> Result<Self> {
        // An absurd count would otherwise use up the process's threads before it failed.
        ensure!(
            (1..=1024).contains(&threads),
            InvalidSetting,
            "a context has 1 to 1024 threads, not {threads}"
        );
        if threads == 1 {
            return Ok(Self::new());
        }
        cfg_select! {
            feature = "threads" => {
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads - 1)
                    .thread_name(|index| format!("neonconv-{index}"))
                    .build()
                    .map_err(|cause| error!(Resources, "cannot start {threads} threads: {cause}"))?;
                Ok(Self::on(Threads::Own(pool, Arc::default())))
            }
            _ => Err(error!(Unsupported, "{threads} threads need the `threads` feature")),
        }
    }

    /// A context with one thread for each physical core that this process may use.
    ///
    /// # Errors
    ///
    /// If the system will not start the threads.
    #[cfg(feature = "threads")]
    pub fn with_physical_cores() -> Result<Self> {
        // `num_cpus` counts the whole machine. `std` heeds affinity masks and container quotas.
        let allowed = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
        Self::with_threads(num_cpus::get_physical().min(allowed))
    }

    /// A context that runs on the caller's `rayon` pool, from inside or outside of it. The
    /// calling thread works in both cases, and counts as one of the pool's threads.
    ///
    /// ```
    /// let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build()?;
    /// assert_eq!(neonconv::Context::with_pool(pool.into()).threads(), 3);
    /// # Ok::<(), rayon::ThreadPoolBuildError>(())
    /// ```
    #[cfg(feature = "threads")]
    pub fn with_pool(pool: Arc<rayon::ThreadPool>) -> Self {
        Self::on(Threads::Borrowed(pool, Arc::default()))
    }

    /// A context that runs on the `rayon` pool that each call is made in, or else on the global
    /// one. Otherwise it is like [`with_pool`](Self::with_pool).
    ///
    /// ```
    /// let context = neonconv::Context::with_current_pool();
    /// assert_eq!(context.threads(), rayon::current_num_threads());
    /// let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build()?;
    /// assert_eq!(pool.install(|| context.threads()), 3);
    /// # Ok::<(), rayon::ThreadPoolBuildError>(())
    /// ```
    #[cfg(feature = "threads")]
    pub fn with_current_pool() -> Self {
        Self::on(Threads::Current)
    }

    #[cfg(feature = "threads")]
    fn on(threads: Threads) -> Self {
        Self { threads: Some(threads), ..Self::default() }
    }

    /// The most threads that a run uses.
    pub fn threads(&self) -> usize {
        #[cfg(feature = "threads")]
        if let Some(threads) = &self.threads {
            return threads.count();
        }
        1
    }

    /// The scratch memory that the context holds now.
    pub fn scratch_bytes(&self) -> usize {
        let helpers = cfg_select! {
            feature = "threads" => self.seats.bytes(),
            _ => 0,
        };
        self.scratch.bytes() + self.shared.bytes() + self.tensors.bytes() + helpers
    }

    /// Lends the calling thread `bytes` of scratch, whose contents are unspecified.
    #[inline]
    pub(crate) fn scratch(&mut self, bytes: usize) -> Result<&mut [u8]> {
        self.scratch.grow(bytes)
    }

    /// Lends `work` the context and `bytes` that all its threads may use, whose contents are unspecified.
    pub(crate) fn with_shared(
        &mut self,
        bytes: usize,
        work: impl FnOnce(&mut Self, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.lend(|context| &mut context.shared, bytes, work)
    }

    /// The same for the tensors between the layers of a chain, each of which may want shared scratch too.
    pub(crate) fn with_tensors(
        &mut self,
        bytes: usize,
        work: impl FnOnce(&mut Self, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.lend(|context| &mut context.tensors, bytes, work)
    }

    fn lend(
        &mut self,
        place: fn(&mut Self) -> &mut Scratch,
        bytes: usize,
        work: impl FnOnce(&mut Self, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let mut lent = core::mem::take(place(self));
        let result = lent.grow(bytes).and_then(|bytes| work(self, bytes));
        *place(self) = lent;
        result
    }

    /// Does every job on up to `workers` threads, and lends each thread `scratch` bytes, whose
    /// contents are unspecified. It can fail only before the first job.
    pub(crate) fn for_each<J: Send>(
        &mut self,
        _workers: usize,
        scratch: usize,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(J, &mut [u8]) + Sync,
    ) -> Result<()> {
        let own = self.scratch.grow(scratch)?;

        #[cfg(feature = "threads")]
        if let Some(threads) = self.threads.as_ref().filter(|_| _workers > 1) {
            let queue = Mutex::new(Queue::new(jobs, _workers));
            let drain = |seat: usize, scratch: &mut [u8]| {
                // There is no next job once a thread has panicked in the queue.
                while let Some(job) = queue.lock().ok().and_then(|mut queue| queue.next(seat)) {
                    work(job, scratch);
                }
            };
            return self.seats.run(threads, _workers - 1, (own, scratch), &drain);
        }
        jobs.for_each(|job| work(job, own));
        Ok(())
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("threads", &self.threads())
            .field("scratch_bytes", &self.scratch_bytes())
            .finish()
    }
}
