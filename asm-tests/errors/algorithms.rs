//! A named algorithm refuses, at `build`, a layer that it has no code for.

use neonconv::ErrorKind::Unsupported;
use problem::{Data, Problem};

use super::assert_refused;

/// Settings, and how a refusal must name them.
type Refusal = (&'static str, &'static str);

const KERNEL: Refusal = ("kernel=3,5", "kernel [3, 5]");
const DILATION: Refusal = ("dilation=1,2", "dilation [1, 2]");
const STRIDE_2: Refusal = ("stride=2,2", "stride [2, 2]");
const STRIDE_3: Refusal = ("stride=3,3", "stride [3, 3]");
const UNEVEN_STRIDE: Refusal = ("stride=1,2", "stride [1, 2]");
const UNEVEN_PADDING: Refusal = ("pad=1,1,1,0", "padding [1, 1, 1, 0]");
const PADDING_2: Refusal = ("pad=2,2,2,2", "padding [2, 2, 2, 2]");
const NO_PADDING: Refusal = ("pad=0,0,0,0", "padding [0, 0, 0, 0]");
const GROUPED: Refusal = ("groups=2", "4 to 4 channels in 2 groups");
const MULTIPLIER: Refusal = ("out=8", "4 to 8 channels in 4 groups");
const ADAPTIVE: Refusal = ("adaptive pad=0,0,0,0", "adaptive pooling to [3, 3]");

/// The algorithm takes `base`, but none of the `refusals` added to it. `Auto` takes them all.
#[track_caller]
fn assert_refuses(kind: &str, algorithm: &str, base: &str, refusals: &[Refusal]) {
    let build = |algorithm: &str, settings: &str| {
        let line = format!("{kind}:{algorithm} 1,4,9,9 {base} {settings}");
        let problem: Problem = line.parse().unwrap();
        problem.build(&Data::seeded(&problem).unwrap())
    };
    build(algorithm, "").unwrap();
    for (settings, named) in refusals {
        let parts = [&format!("{algorithm} takes"), *named];
        assert_refused(build(algorithm, settings), Unsupported, &parts);
        build("Auto", settings).unwrap();
    }
}

#[test]
fn dense_ports() {
    for algorithm in ["SlidingWindow", "SlidingWindowPacked"] {
        let refusals = [KERNEL, DILATION, STRIDE_3, UNEVEN_STRIDE, GROUPED];
        assert_refuses("conv", algorithm, "", &refusals);
    }
}

#[test]
fn depthwise_ports() {
    let refusals = [
        KERNEL,
        DILATION,
        GROUPED,
        MULTIPLIER,
        STRIDE_2,
        UNEVEN_STRIDE,
        NO_PADDING,
        UNEVEN_PADDING,
        PADDING_2,
    ];
    // Each refuses all that the one before it does.
    for (algorithm, count) in [("DepthwiseWindow", 4), ("DepthwiseC4", 6), ("DepthwiseRows", 9)] {
        assert_refuses("conv", algorithm, "groups=4 pad=1,1,1,1", &refusals[..count]);
    }
}

#[test]
fn pooling_ports() {
    let shared = [DILATION, ADAPTIVE, KERNEL, STRIDE_3, UNEVEN_STRIDE];
    let padded_2x2 = ("kernel=2,2 stride=2,2", "kernel [2, 2]");
    for kind in ["max", "avg"] {
        assert_refuses(kind, "Basic", "", &shared[..2]);
        let rows = [NO_PADDING, UNEVEN_PADDING, PADDING_2, padded_2x2];
        assert_refuses(kind, "Rows", "pad=1,1,1,1", &[&shared[..], &rows].concat());
        assert_refuses(kind, "Tiles", "", &[&shared[..], &[("global", "not global")]].concat());
    }
}

#[test]
fn pooling_ports_have_only_f32() {
    for algorithm in ["Basic", "Rows", "Tiles"] {
        for (word, element) in [("u8", "int8"), ("i8", "int8"), ("f16", "f16")] {
            let line = format!("max:{algorithm} 1,4,9,9 pad=1,1,1,1 {word}");
            let problem: Problem = line.parse().unwrap();
            let built = problem.build(&Data::seeded(&problem).unwrap());
            assert_refused(built, Unsupported, &[algorithm, element, "use Auto"]);
        }
    }
}
