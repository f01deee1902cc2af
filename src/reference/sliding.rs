//! The sliding family.

pub(crate) use super::conv::standard as plane;
