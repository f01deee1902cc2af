//! Seeded problems of every kind, wild ones included: an `Error` or the reference's bits, and never
//! a panic. The fuzzer in `fuzz/` checks the same property.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use harness::property::verify::{Outcome, verify};
use harness::property::{generate, model};
use neonconv::layout::PixelFormat;
use neonconv::{Context, ConvAlgorithm, PoolAlgorithm};
use problem::{Element, Op, Problem, Step};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn shared_context() -> Context {
    Context::with_threads(if cfg!(feature = "threads") { 3 } else { 1 }).unwrap()
}

/// Names the problem after a panic, which may be the library's and know nothing of it.
fn outcome(problem: &Problem, shared: &mut Context) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| verify(problem, shared)))
        .unwrap_or_else(|_| panic!("the property fails for `{problem}`"))
}

/// The range in `NEONCONV_SEEDS`, such as `5000..9000`.
fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("NEONCONV_SEEDS").ok()?;
    let (start, end) = text.split_once("..").expect("NEONCONV_SEEDS is START..END");
    Some(start.parse().unwrap()..end.parse().unwrap())
}

/// Tries `count` problems on Arm, which is usually emulated, and more elsewhere.
fn holds(op: Op, element: Element, count: u64) {
    let arm = cfg!(any(target_arch = "aarch64", target_arch = "arm"));
    let (chosen, mut shared) = (chosen_seeds(), shared_context());
    let seeds = chosen.clone().unwrap_or(0..if arm { count } else { 8 * count });
    let outcomes: Vec<_> = seeds
        .map(|seed| {
            let bytes: [u8; 128] = SmallRng::seed_from_u64(seed | (element as u64) << 32).random();
            let problem = generate::problem(op, element, &bytes);
            if chosen.is_some() {
                println!("{seed}: {problem}");
            }
            outcome(&problem, &mut shared)
        })
        .collect();
    for wanted in [Outcome::Ran, Outcome::Refused] {
        let found = outcomes.iter().filter(|&&outcome| outcome == wanted).count();
        // The other types' samples are smaller, so their shares vary more.
        let least = outcomes.len() / if element == Element::F32 { 8 } else { 16 };
        assert!(found >= least, "{found} of {} are {wanted:?}: {op} {element:?}", outcomes.len());
    }
}

/// Every operation that the type has, with a share of the problems that f32 gets.
fn holds_in(element: Element) {
    for &(op, count) in COUNTS.iter().filter(|(op, _)| op.takes(element)) {
        holds(op, element, count / 3);
    }
}

#[test]
fn f16() {
    holds_in(Element::F16);
}

#[test]
fn int8_unsigned() {
    holds_in(Element::U8);
}

#[test]
fn int8_signed() {
    holds_in(Element::I8);
}

#[test]
fn every_algorithm_is_tried() {
    assert!(Op::all().eq(COUNTS.iter().map(|entry| entry.0)));
}

macro_rules! properties {
    ($($name:ident: $count:literal of $op:expr;)*) => {
        $(
            #[test]
            fn $name() {
                holds($op, Element::F32, $count);
            }
        )*

        const COUNTS: &[(Op, u64)] = &[$(($op, $count)),*];
    };
}

properties! {
    conv_auto: 600 of Op::Conv(ConvAlgorithm::Auto);
    conv_fast_math: 200 of Op::Conv(ConvAlgorithm::FastMath);
    conv_sliding_window: 100 of Op::Conv(ConvAlgorithm::SlidingWindow);
    conv_sliding_window_packed: 100 of Op::Conv(ConvAlgorithm::SlidingWindowPacked);
    conv_depthwise_c4: 100 of Op::Conv(ConvAlgorithm::DepthwiseC4);
    conv_depthwise_window: 150 of Op::Conv(ConvAlgorithm::DepthwiseWindow);
    conv_depthwise_rows: 100 of Op::Conv(ConvAlgorithm::DepthwiseRows);
    max_auto: 400 of Op::Max(PoolAlgorithm::Auto);
    max_basic: 150 of Op::Max(PoolAlgorithm::Basic);
    max_rows: 100 of Op::Max(PoolAlgorithm::Rows);
    max_tiles: 100 of Op::Max(PoolAlgorithm::Tiles);
    average_auto: 400 of Op::Average(PoolAlgorithm::Auto);
    average_basic: 150 of Op::Average(PoolAlgorithm::Basic);
    average_rows: 100 of Op::Average(PoolAlgorithm::Rows);
    average_tiles: 100 of Op::Average(PoolAlgorithm::Tiles);
    activate: 100 of Op::Step(Step::Activate);
    add: 100 of Op::Step(Step::Add);
    mul: 60 of Op::Step(Step::Mul);
    prelu: 60 of Op::Step(Step::Prelu);
    sub: 60 of Op::Step(Step::Sub);
    div: 60 of Op::Step(Step::Div);
    minimum: 60 of Op::Step(Step::Minimum);
    maximum: 60 of Op::Step(Step::Maximum);
    matmul: 200 of Op::Step(Step::MatMul);
    nearest: 150 of Op::Step(Step::Nearest);
    bilinear: 150 of Op::Step(Step::Bilinear);
    corners: 100 of Op::Step(Step::Corners);
    to_nchw: 80 of Op::Step(Step::ToNchw);
    to_nhwc: 80 of Op::Step(Step::ToNhwc);
    transpose: 120 of Op::Step(Step::Transpose);
    softmax: 80 of Op::Step(Step::Softmax);
    mean: 80 of Op::Step(Step::Mean);
    norm: 100 of Op::Step(Step::Norm);
    grey: 50 of Op::Step(Step::Pixels(PixelFormat::Grey));
    rgb: 50 of Op::Step(Step::Pixels(PixelFormat::Rgb));
    rgba: 50 of Op::Step(Step::Pixels(PixelFormat::Rgba));
    bgr: 50 of Op::Step(Step::Pixels(PixelFormat::Bgr));
    narrow: 50 of Op::Step(Step::Narrow);
    widen: 50 of Op::Step(Step::Widen);
}

#[test]
fn listed_problems() {
    let mut shared = shared_context();
    let lines = include_str!("problems.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let line = line.replace("LIMIT/4", &(model::MAX_LEN / 4).to_string());
        let problem = line.replace("MAX", &usize::MAX.to_string()).parse().unwrap();
        assert_eq!(outcome(&problem, &mut shared), Outcome::Ran, "{line}");
    }
}
