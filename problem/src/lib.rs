//! One operation with its seeded data, and a line of text that stands for it. The tests, the
//! fuzzer, the benches and the `selftest` example all build their layers here.
//!
//! | To add | Change |
//! |---|---|
//! | A setting | A field of [`Problem`], its use in `operator.rs`, and its word in `text.rs` |
//! | An activation | Its word in `text.rs` |
//! | An operator | A variant of [`Op`] and of [`Operator`], and its taps in `problem.rs` |
//! | A function | A variant of [`Step`], its call in `step.rs`, and its reference in `plain.rs` |
//! | An element type | A setting, a variant of [`Operator`], and its buffers in [`Call`] |
//!
//! The tools that measure see only a line and a [`Call`], so they need no change.

#![allow(missing_docs)]

mod call;
mod data;
pub mod digest;
mod layer;
pub mod network;
mod operator;
mod plain;
mod problem;
mod run;
mod step;
mod text;

pub use call::Call;
pub use data::{Data, noise};
pub use layer::Layer;
pub use operator::Operator;
pub use plain::{broadcast_index, position};
pub use problem::{Op, Problem, Windows};
pub use step::{Function, Step};
