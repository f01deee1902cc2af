//! Contexts, and operators shared between threads.

use std::panic::{RefUnwindSafe, UnwindSafe};

use neonconv::{Context, Conv2d, Conv2dBuilder, Error, Pool2d, Pool2dBuilder};

use super::{ramp, shape};

/// Output channel `o` is `o` times the sum of a 3x3 window.
fn boxes() -> Conv2d {
    let weights: Vec<_> = ramp(16).into_iter().flat_map(|weight| [weight; 9]).collect();
    Conv2d::builder(1, 16, [3, 3]).build(&weights).unwrap()
}

/// Runs [`boxes`] on a square ramp.
#[track_caller]
fn assert_runs(conv: &Conv2d, context: &mut Context, side: usize) {
    let mut output = vec![f32::NAN; 16 * (side - 2) * (side - 2)];
    conv.run(context, shape([1, 1, side, side]), &ramp(side * side), &mut output).unwrap();
    assert_boxes(&output, side);
}

/// On a ramp, a window's sum is nine times its middle.
#[track_caller]
fn assert_boxes(output: &[f32], side: usize) {
    let inner = side - 2;
    for (index, &got) in output.iter().enumerate() {
        let (channel, y, x) = (index / inner / inner, index / inner % inner, index % inner);
        assert_eq!(got, (channel * 9 * ((y + 1) * side + x + 1)) as f32, "output {index}");
    }
}

#[test]
fn the_types_cross_threads() {
    fn shared<T: Send + Sync + UnwindSafe + RefUnwindSafe + 'static>() {}
    fn movable<T: Send + Sync + 'static>() {}
    shared::<(Conv2d, Pool2d, Conv2dBuilder, Pool2dBuilder, Error)>();
    movable::<Context>();

    let error: Box<dyn std::error::Error + Send + Sync> =
        Pool2d::max([0, 1]).build().unwrap_err().into();
    let message = std::thread::spawn(move || error.to_string()).join().unwrap();
    assert_eq!(message, "kernel size [0, 1] must be at least 1 on both axes");
}

#[test]
fn threads_share_one_operator() {
    let conv = &boxes();
    std::thread::scope(|scope| {
        for side in [9, 14, 23, 30] {
            scope.spawn(move || (0..4).for_each(|_| assert_runs(conv, &mut Context::new(), side)));
        }
    });
}

#[test]
fn a_clone_outlives_its_original() {
    let original = boxes();
    let clone = original.clone();
    drop(original);
    assert_runs(&clone, &mut Context::new(), 5);
}

#[test]
fn a_context_keeps_its_scratch_for_the_next_run() {
    let (conv, mut context) = (boxes(), Context::default());
    assert_eq!((context.threads(), context.scratch_bytes()), (1, 0));
    assert_runs(&conv, &mut context, 40);
    let grown = context.scratch_bytes();
    assert_runs(&conv, &mut context, 40);
    assert_eq!(context.scratch_bytes(), grown);
    assert_runs(&conv, &mut context, 4);
    assert!(grown > 0 && context.scratch_bytes() >= grown);
}

#[cfg(feature = "threads")]
mod threads {
    use std::cell::Cell;
    use std::sync::{Arc, Barrier, Mutex, mpsc};
    use std::time::Duration;

    use rayon::prelude::*;

    use super::*;
    use harness::allocator::allocations;
    use harness::meeting::written_by_two;

    /// Large enough for two threads.
    const SIDE: usize = 55;
    const OUTPUTS: usize = 16 * (SIDE - 2) * (SIDE - 2);

    fn rayon_pool(threads: usize) -> Arc<rayon::ThreadPool> {
        Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    }

    /// Panics unless the context has `threads` threads, and uses a second if it has one.
    #[track_caller]
    fn assert_uses(context: &mut Context, threads: usize) {
        assert_eq!(context.threads(), threads);
        if threads == 1 {
            return assert_runs(&boxes(), context, SIDE);
        }
        let output = written_by_two(&vec![f32::NAN; OUTPUTS], format!("{context:?}"), |output| {
            boxes().run(context, shape([1, 1, SIDE, SIDE]), &ramp(SIDE * SIDE), output).unwrap();
        });
        assert_boxes(&output, SIDE);
    }

    #[test]
    fn a_given_count() {
        for threads in [1, 2, 5] {
            let mut context = Context::with_threads(threads).unwrap();
            (0..3).for_each(|_| assert_uses(&mut context, threads));
        }
    }

    #[test]
    fn physical_cores() {
        let mut context = Context::with_physical_cores().unwrap();
        let (threads, allowed) = (context.threads(), std::thread::available_parallelism().unwrap());
        assert!(threads <= allowed.get(), "{context:?} on {allowed} CPUs");
        assert_uses(&mut context, threads);
    }

    #[test]
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn physical_cores_heed_the_affinity_mask() {
        let pinned = std::thread::spawn(|| {
            // SAFETY: zeros are an empty set, and the call gets its size.
            unsafe {
                let mut cpus = std::mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu().try_into().unwrap(), &mut cpus);
                assert_eq!(libc::sched_setaffinity(0, size_of_val(&cpus), &cpus), 0);
            }
            Context::with_physical_cores().unwrap().threads()
        });
        assert_eq!(pinned.join().unwrap(), 1);
    }

    #[test]
    fn a_callers_pool_from_outside_and_inside() {
        for threads in [1, 2, 3] {
            let pool = rayon_pool(threads);
            let mut context = Context::with_pool(pool.clone());
            assert_uses(&mut context, threads);
            pool.install(|| assert_uses(&mut context, threads));
            rayon_pool(1).install(|| assert_uses(&mut context, threads));
        }
    }

    #[test]
    fn the_current_pool_is_that_of_each_call() {
        let mut context = Context::with_current_pool();
        for threads in [3, 1, 2] {
            assert_uses(&mut context, rayon::current_num_threads());
            rayon_pool(threads).install(|| assert_uses(&mut context, threads));
        }
    }

    #[test]
    fn every_thread_of_a_callers_pool_may_run_at_once() {
        let (conv, pool) = (boxes(), rayon_pool(2));
        let run = |_| assert_runs(&conv, &mut Context::with_pool(pool.clone()), SIDE);
        pool.install(|| (0..4).into_par_iter().for_each(run));
    }

    /// Calls `work` while `count` of the pool's threads are in other tasks.
    fn while_taken(pool: &rayon::ThreadPool, count: usize, work: impl FnOnce()) {
        let taken = &Barrier::new(count + 1);
        pool.in_place_scope(|scope| {
            let take = |_| {
                let (release, released) = mpsc::channel::<()>();
                scope.spawn(move |_| {
                    taken.wait();
                    let end = released.recv_timeout(Duration::from_secs(120));
                    assert_eq!(end, Err(mpsc::RecvTimeoutError::Disconnected), "the run waited");
                });
                release
            };
            let _releases: Vec<_> = (0..count).map(take).collect();
            taken.wait();
            work();
        });
    }

    #[test]
    fn a_run_finishes_alone_while_the_pool_is_taken() {
        let (conv, pool) = (boxes(), rayon_pool(2));
        let (input, shape) = (ramp(SIDE * SIDE), shape([1, 1, SIDE, SIDE]));
        let alone = |context: &mut Context| {
            assert_runs(&conv, context, SIDE);
            // Nothing piles up in the pool's queue.
            let mut output = vec![0.0; OUTPUTS];
            assert_eq!(allocations(|| conv.run(context, shape, &input, &mut output).unwrap()), 0);
        };
        let mut outside = Context::with_pool(pool.clone());
        while_taken(&pool, 2, || alone(&mut outside));
        assert_uses(&mut outside, 2);
        for mut inside in [Context::with_pool(pool.clone()), Context::with_current_pool()] {
            pool.install(|| {
                while_taken(&pool, 1, || alone(&mut inside));
                assert_uses(&mut inside, 2);
            });
        }
    }

    #[test]
    fn a_run_takes_up_none_of_the_callers_tasks() {
        thread_local!(static IN_TASK: Cell<bool> = const { Cell::new(false) });
        let (conv, pool) = (boxes(), rayon_pool(2));
        for context in [
            Context::with_threads(3).unwrap(),
            Context::with_pool(pool.clone()),
            Context::with_pool(rayon_pool(2)),
            Context::with_current_pool(),
        ] {
            let context = Mutex::new(context);
            let task = |_| {
                assert!(!IN_TASK.replace(true), "a task began inside a run, and would deadlock");
                assert_runs(&conv, &mut context.lock().unwrap(), SIDE);
                IN_TASK.set(false);
            };
            pool.install(|| (0..8).into_par_iter().with_max_len(1).for_each(task));
        }
    }
}
