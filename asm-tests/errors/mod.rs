//! Bad input gets an `Error` that names the cause and the numbers, and leaves the output alone.
//! `allocation.rs` is a program of its own, because it needs another allocator.

mod algorithms;
mod axis;
mod calls;
mod deconv;
mod f16;
mod int8;
mod matmul;
mod pool;
mod settings;
mod steps;

use std::fmt::Debug;

use neonconv::{ConvAlgorithm, ErrorKind, Result};
use problem::Op;

/// The most floats in a slice: 2^61 - 1 on 64 bits and 2^29 - 1 on 32.
const LIMIT: usize = isize::MAX as usize / 4;

fn ported_convolutions() -> impl Iterator<Item = ConvAlgorithm> {
    Op::all().filter_map(|op| match op {
        Op::Conv(algorithm) if op.is_port() => Some(algorithm),
        _ => None,
    })
}

/// Panics unless `result` is an error of `kind` whose message has each of `parts`.
#[track_caller]
fn assert_refused(result: Result<impl Debug>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    for part in parts {
        assert!(message.contains(part), "`{message}` lacks `{part}`");
    }
}
