//! The public operators: they check their arguments, choose a driver and hand the work to it.

mod activation;
mod algorithm;
pub mod axis;
mod binary;
#[cfg(test)]
mod blocking_tests;
mod chain;
#[cfg(all(test, feature = "threads"))]
mod chain_tests;
mod conv;
mod conv_builder;
#[cfg(feature = "f16")]
mod conv_f16;
mod conv_int8;
#[cfg(feature = "f16")]
pub mod convert;
#[cfg(test)]
mod cut_tests;
mod deconv;
pub mod elementwise;
mod float;
mod fusion;
pub mod layout;
mod link;
mod matmul;
mod parallel_for;
mod plan;
mod pool;
mod quantize;
mod resize;
mod scalar;
mod select;
mod sum;
mod table;
mod transpose;

pub use algorithm::{ConvAlgorithm, PoolAlgorithm};
pub use chain::Chain;
pub use conv::Conv2d;
pub use conv_builder::Conv2dBuilder;
pub use conv_int8::Int8Weights;
pub use float::Float;
pub use matmul::MatMul;
pub use pool::{Pool2d, Pool2dBuilder};
pub use resize::Resize2d;
pub use sum::Int8Sum;
pub use table::Table;
