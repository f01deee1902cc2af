//! Memory that cannot be had is an `Error`, not an abort. Each large allocation of a call fails in
//! turn, under every algorithm and in every element type.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeSet;

use neonconv::{Context, Conv2d, ErrorKind, Int8Weights, Quantization, Result};
use problem::{Buffer, Data, Element, Op, Problem};

/// Above any message or operator, which have a fixed size, and below the slices of these tests.
const LARGE: usize = 1024;

thread_local! {
    /// How many large allocations succeed before one fails.
    static ALLOWED: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(allowed) = ALLOWED.get().filter(|_| layout.size() >= LARGE) {
            ALLOWED.set(allowed.checked_sub(1));
            if allowed == 0 {
                return std::ptr::null_mut();
            }
        }
        // SAFETY: the caller's layout is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` had the block from the system.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Repeats `call` with its first large allocation failing, then its second, until it succeeds.
/// Returns the messages of the failures.
fn failures(call: impl FnMut() -> Result<()>) -> Vec<String> {
    failures_after(0, call)
}

/// The same, where the first few are the test's `own`.
fn failures_after(own: usize, mut call: impl FnMut() -> Result<()>) -> Vec<String> {
    let attempt = |allowed| {
        ALLOWED.set(Some(allowed));
        let result = call();
        let failed = ALLOWED.take().is_none();
        assert_eq!(result.is_err(), failed, "{result:?}");
        let error = result.err()?;
        assert_eq!(error.kind(), ErrorKind::Resources, "{error}");
        Some(error.to_string())
    };
    (own..).map_while(attempt).collect()
}

/// Dense, depthwise, pointwise and pooling layers under each algorithm that takes them, and a resize.
fn problems(element: Element) -> Vec<(Problem, Data)> {
    let layers = [
        "1,32,6,6 out=16 pad=1,1,1,1",
        "1,40,1,1 kernel=1,1",
        "1,8,3,4 out=300 kernel=3,4 stride=2,3 transposed",
        "1,64,3,3 groups=64 pad=1,1,1,1",
        "1,4,9,300 groups=4 pad=1,1,1,1",
    ];
    let lines = Op::windowed().flat_map(|op| layers.map(|layer| format!("{op} {layer}")));
    let problems: Vec<_> = lines
        .chain(["bilinear:Auto 1,2,3,300 kernel=5,700".into()])
        .map(|line| line.parse::<Problem>().unwrap().with_element(element))
        .filter(|problem| problem.op.takes(element))
        .map(|problem| (problem, Data::seeded(&problem).unwrap()))
        .filter(|(problem, data)| problem.build(data).is_ok())
        .collect();
    let mut ops = Op::windowed().filter(|op| op.takes(element));
    assert!(ops.all(|op| problems.iter().any(|(problem, _)| problem.op == op)));
    problems
}

#[test]
fn copies_of_the_callers_values() {
    let ones = [1.0; 300];
    let messages = failures(|| {
        let builder = Conv2d::builder(1, 300, [1, 1]).bias(&ones).scale_shift(&ones, &ones);
        builder.batch_norm(&ones, &ones, &ones, &ones, 0.0).build(&ones).map(drop)
    });
    let norm = ["scale", "bias", "mean", "variance"].map(|part| format!("batch norm {part}"));
    for what in norm.iter().map(String::as_str).chain(["weights", "bias", "scale", "shift"]) {
        let message = format!("cannot allocate 1200 bytes for the {what}");
        assert!(messages.contains(&message), "`{message}` is not among {messages:#?}");
    }
}

#[test]
fn copies_in_f16_and_int8() {
    let (builder, ones) = (Conv2d::builder(1, 1200, [1, 1]), [1.0; 1200]);
    let full = builder.clone().bias(&ones).scale_shift(&ones, &ones).prelu(&ones);
    let in_f16 = failures(|| full.build_f16(&ones).map(drop));
    let (weights, unit) =
        (Int8Weights::new(&[1; 1200], &ones), Quantization::new(1.0, 0u8).unwrap());
    let bytes = failures(|| builder.build_int8(weights.bias(&[1; 1200]), unit, unit).map(drop));
    for (messages, size, what) in [
        (&in_f16, 2400, "weight"),
        (&in_f16, 2400, "bias"),
        (&in_f16, 2400, "slope"),
        (&in_f16, 4800, "scale and shift"),
        (&bytes, 1200, "weights"),
        (&bytes, 4800, "bias"),
        (&bytes, 4800, "multipliers"),
    ] {
        let message = format!("cannot allocate {size} bytes for the {what}");
        assert!(messages.contains(&message), "`{message}` is not among {messages:#?}");
    }
}

#[test]
fn packed_weights() {
    for element in Element::ALL {
        let mut messages = BTreeSet::new();
        for (problem, data) in problems(element) {
            // `Problem::build` turns the weights into bytes.
            let own = usize::from(element.is_int8() && data.weights.len() >= LARGE);
            messages.extend(failures_after(own, || problem.build(&data).map(drop)));
        }
        // How the other types are packed depends on the CPU.
        let size = if element == Element::F32 { " 18432" } else { "" };
        let end = format!("{size} bytes for the packed weights");
        assert!(messages.iter().any(|message| message.ends_with(&end)), "{messages:#?}");
    }
}

#[test]
fn scratch() {
    for element in Element::ALL {
        let mut refusals = 0;
        for (problem, data) in problems(element) {
            let (operator, shape) = (problem.build(&data).unwrap(), problem.shape().unwrap());
            let want = problem.run(&mut Context::new(), &data).unwrap();
            let [input, before] =
                [data.input, vec![7.0; want.len()]].map(|values| Buffer::new(element, values));
            let (mut context, mut output) = (Context::new(), before.clone());
            for message in failures(|| {
                assert!(output.bytes() == before.bytes(), "a failed run wrote: {problem}");
                operator.call(&mut context, shape, input.bytes(), None, output.bytes_mut())
            }) {
                assert!(message.ends_with("bytes for the scratch"), "{message}");
                refusals += 1;
            }
            assert_eq!(output.floats(), want, "the context does not recover: {problem}");
        }
        assert!(refusals >= 5, "only {refusals} runs of {element:?} needed scratch");
    }
}
