//! Convolutions with one input channel to a group.

pub(crate) use super::dense::driver;
