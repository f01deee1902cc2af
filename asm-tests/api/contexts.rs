//! Contexts, and operators shared between threads.

use std::panic::{RefUnwindSafe, UnwindSafe};

use neonconv::{Context, Conv2d, Conv2dBuilder, Error, Pool2d, Pool2dBuilder};

use super::{ramp, shape};

/// Output channel `o` is `o` times the sum of a 3x3 window.
fn boxes() -> Conv2d {
    let weights: Vec<_> = ramp(16).into_iter().flat_map(|weight| [weight; 9]).collect();
    Conv2d::builder(1, 16, [3, 3]).build(&weights).unwrap()
}

/// Runs [`boxes`] on a square ramp, where a window's sum is nine times its middle.
#[track_caller]
fn assert_runs(conv: &Conv2d, context: &mut Context, side: usize) {
    let (input, inner) = (ramp(side * side), side - 2);
    let mut output = vec![f32::NAN; 16 * inner * inner];
    conv.run(context, shape([1, 1, side, side]), &input, &mut output).unwrap();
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
    use std::sync::Arc;

    use rayon::prelude::*;

    use super::*;

    /// Large enough to be split without the `__trace` feature.
    const SIDE: usize = 60;

    fn rayon_pool(threads: usize) -> Arc<rayon::ThreadPool> {
        Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    }

    #[test]
    fn a_given_count() {
        for threads in [1, 2, 5] {
            let mut context = Context::with_threads(threads).unwrap();
            assert_eq!(context.threads(), threads);
            assert_runs(&boxes(), &mut context, SIDE);
        }
    }

    #[test]
    fn physical_cores() {
        let mut context = Context::with_physical_cores().unwrap();
        let logical = std::thread::available_parallelism().unwrap().get();
        // A fractional CPU quota may be rounded either way.
        assert!((1..=logical + 1).contains(&context.threads()), "{context:?} on {logical} CPUs");
        assert_runs(&boxes(), &mut context, SIDE);
    }

    #[test]
    fn a_callers_pool_from_outside_and_inside() {
        for threads in [1, 3] {
            let (conv, pool) = (boxes(), rayon_pool(threads));
            let mut context = Context::with_pool(pool.clone());
            assert_eq!(context.threads(), threads);
            assert_runs(&conv, &mut context, SIDE);
            pool.install(|| assert_runs(&conv, &mut context, SIDE));
            rayon_pool(1).install(|| assert_runs(&conv, &mut context, SIDE));
        }
    }

    #[test]
    fn every_thread_of_a_callers_pool_may_run_at_once() {
        let (conv, pool) = (boxes(), rayon_pool(2));
        let run = |_| assert_runs(&conv, &mut Context::with_pool(pool.clone()), SIDE);
        pool.install(|| (0..4).into_par_iter().for_each(run));
    }
}
