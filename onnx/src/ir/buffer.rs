//! Memory whose size a model decides, so that the lack of it must be an error.

use std::ops::{Deref, DerefMut};

use crate::error::Result;

/// The bytes in a cache line.
pub const LINE: usize = 64;

/// An empty vector with room for `len` items.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    ensure!(items.try_reserve_exact(len).is_ok(), Resources, "no memory for {bytes} bytes");
    Ok(items)
}

/// Bytes that start on a cache line.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::filled(len, |bytes| bytes.resize(bytes.len() + len, 0))
    }

    pub fn copy_of(source: &[u8]) -> Result<Self> {
        Self::filled(source.len(), |bytes| bytes.extend_from_slice(source))
    }

    fn filled(len: usize, append: impl FnOnce(&mut Vec<u8>)) -> Result<Self> {
        let mut bytes = reserved::<u8>(len.saturating_add(LINE - 1))?;
        let start = bytes.as_ptr().addr().wrapping_neg() % LINE;
        bytes.resize(start, 0);
        append(&mut bytes);
        Ok(Self { bytes, start })
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}
