//! What every other module needs: errors, and allocation that can fail.

pub(crate) mod buffer;
mod error;
mod once;

pub use error::{Error, ErrorKind, Result};
pub(crate) use error::{ensure, error};
pub(crate) use once::Once;
