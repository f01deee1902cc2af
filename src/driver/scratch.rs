//! Viewing the bytes of the scratch as what a driver keeps there.

use bytemuck::Pod;

/// The bytes of `len` items, or `usize::MAX`, which no context gives.
#[inline]
pub(crate) fn bytes<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>())
}

/// Takes `len` items off the front. The scratch starts on a cache line, so wider items go first.
#[inline]
pub(crate) fn take<'a, T: Pod>(scratch: &mut &'a mut [u8], len: usize) -> &'a mut [T] {
    all(scratch.split_off_mut(..bytes::<T>(len)).expect("the scratch that was asked for"))
}

/// All the whole items of one kind that it holds. A chain sizes it for its largest layer, whatever that keeps.
#[inline]
pub(crate) fn all<T: Pod>(scratch: &mut [u8]) -> &mut [T] {
    let whole = scratch.len() - scratch.len() % size_of::<T>();
    bytemuck::cast_slice_mut(&mut scratch[..whole])
}
