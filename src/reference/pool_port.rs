//! The pooling ports.

pub(crate) use super::pool::{standard as basic, standard as rows, standard as tiles};
