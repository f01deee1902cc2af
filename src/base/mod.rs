//! What every other module needs: errors, and allocation that can fail.

pub(crate) mod buffer;
pub(crate) mod error;
