//! Element types, their scalar arithmetic, and the activations. These define every result's bits.

pub(crate) mod activation;
pub(crate) mod arith;
pub(crate) mod element;
pub(crate) mod smooth;
