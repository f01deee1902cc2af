//! One operation with its seeded data, and a line of text that stands for it. The tests, the
//! fuzzer, the benches and the `selftest` example all build their layers here.
//!
//! | To add | Change |
//! |---|---|
//! | A setting | A field of [`Problem`], its use in `build.rs`, and its word in `text.rs` |
//! | An activation | Its word in `text.rs` |
//! | An operator | A variant of [`Op`], of `Kind` in `operator.rs`, its arm in `build.rs`, and its taps in `problem.rs` |
//! | A function | A variant of [`Step`], its call in `function.rs`, and its reference in `plain.rs` |
//! | An operator's element type | A variant of `Kind`, and its arm in `build.rs` |
//! | A function's element type | Its call in `function.rs`, and its reference in `plain.rs` |
//!
//! [`Data`] and results are `f32` for every [`Element`], and only a call converts them.
//! The tools that measure see only a line and a [`Call`], so they need no change.

#![allow(missing_docs)]

mod axis;
mod build;
mod call;
mod data;
pub mod digest;
mod element;
mod function;
mod int8;
mod layer;
mod matmul;
pub mod network;
mod noise;
mod operator;
mod plain;
mod problem;
mod resize;
mod run;
mod step;
mod text;
mod transpose;

pub use axis::EPSILON;
pub use call::Call;
pub use data::Data;
pub use element::{Buffer, Element};
pub use function::Function;
pub use int8::{Grid, Int8Data};
pub use layer::Layer;
pub use noise::noise;
pub use operator::Operator;
pub use plain::{broadcast_index, position};
pub use problem::{Op, Problem, Windows};
pub use step::Step;
