//! The property test of `asm-tests/property`, on bytes that libFuzzer chooses.

#![no_main]

use std::cell::RefCell;
use std::fmt;

use harness::property::{generate, verify};
use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use neonconv::Context;
use problem::{Element, Op, Problem};

/// `cargo fuzz` prints a finding with `Debug`, which gives the line for `problems.txt`.
struct Input(Problem);

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        let op = bytes.choose_iter(Op::all().collect::<Vec<_>>())?;
        let elements = Element::ALL.into_iter().filter(|&element| op.takes(element));
        let element = bytes.choose_iter(elements.collect::<Vec<_>>())?;
        Ok(Self(generate::problem(op, element, bytes.bytes(bytes.len())?)))
    }
}

thread_local! {
    static SHARED: RefCell<Context> = RefCell::new(Context::with_threads(3).unwrap());
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    SHARED.with_borrow_mut(|shared| verify::verify(&input.0, shared));
});
