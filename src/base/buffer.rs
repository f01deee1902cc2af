//! Allocation that fails with an [`Error`](crate::Error) instead of aborting.

use alloc::vec::Vec;

use crate::base::error::{Result, error};

/// A vector of `value`s, whose length is the product of `dims`. `what` names it in an error.
pub(crate) fn filled<T: Copy>(what: &str, dims: &[usize], value: T) -> Result<Vec<T>> {
    let bytes = dims.iter().try_fold(size_of::<T>(), |bytes, &dim| bytes.checked_mul(dim));
    let bytes = bytes.filter(|&bytes| isize::try_from(bytes).is_ok()).ok_or_else(|| {
        let most = isize::MAX;
        error!(Overflow, "the size of the {what}, {dims:?}, overflows the limit of {most} bytes")
    })?;
    let len = bytes / size_of::<T>();
    let mut items = reserve(what, len)?;
    items.resize(len, value);
    Ok(items)
}

/// A copy of `source`.
pub(crate) fn copied<T: Copy>(what: &str, source: &[T]) -> Result<Vec<T>> {
    let mut items = reserve(what, source.len())?;
    items.extend_from_slice(source);
    Ok(items)
}

/// An empty vector with room for `len` items.
pub(crate) fn reserve<T>(what: &str, len: usize) -> Result<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    match items.try_reserve_exact(len) {
        Ok(()) => Ok(items),
        Err(_) => Err(error!(Resources, "cannot allocate {bytes} bytes for the {what}")),
    }
}
