//! Element types, their scalar arithmetic, and the activations. These define every result's bits.

mod activation;
pub(crate) mod arith;
mod binary;
#[cfg(feature = "f16")]
pub(crate) mod cubic;
mod element;
pub(crate) mod exp;
pub(crate) mod smooth;

pub use activation::Activation;
pub use binary::Binary;
pub use element::Element;
pub(crate) use element::{Item, Plain, Real, Stored};
