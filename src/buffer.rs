//! Allocation that fails with an [`Error`](crate::Error) instead of aborting.

use alloc::vec::Vec;

use crate::error::{Result, error};
use crate::shape::{MAX_LEN, checked_len};

/// As many floats as the product of `dims`, each set to `value`. `what` names them in an error.
pub(crate) fn filled(what: &str, dims: &[usize], value: f32) -> Result<Vec<f32>> {
    let len = checked_len(dims).ok_or_else(|| {
        error!(
            Overflow,
            "the size of the {what}, {dims:?}, overflows the limit of {MAX_LEN} floats"
        )
    })?;
    let mut floats = reserve(what, len)?;
    floats.resize(len, value);
    Ok(floats)
}

/// A copy of `source`.
pub(crate) fn copied(what: &str, source: &[f32]) -> Result<Vec<f32>> {
    let mut floats = reserve(what, source.len())?;
    floats.extend_from_slice(source);
    Ok(floats)
}

fn reserve(what: &str, len: usize) -> Result<Vec<f32>> {
    let mut floats = Vec::new();
    match floats.try_reserve_exact(len) {
        Ok(()) => Ok(floats),
        Err(_) => Err(error!(Resources, "cannot allocate {len} floats for the {what}")),
    }
}
