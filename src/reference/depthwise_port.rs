//! The depthwise ports.

pub(crate) use super::conv::{standard as c4, standard as rows, standard as window};
