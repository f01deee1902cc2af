//! Memory whose size a model decides, so that the lack of it must be an error.

use std::ops::{Deref, DerefMut};

use bytemuck::allocation::try_zeroed_vec;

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
    /// The system zeroes a large one page by page, as it is first used.
    pub fn zeroed(len: usize) -> Result<Self> {
        let mut bytes = try_zeroed_vec::<u8>(len.saturating_add(LINE - 1))
            .map_err(|()| error!(Resources, "no memory for {len} bytes"))?;
        let start = line_start(&bytes);
        bytes.truncate(start + len);
        Ok(Self { bytes, start })
    }

    pub fn copy_of(source: &[u8]) -> Result<Self> {
        let mut bytes = reserved::<u8>(source.len() + LINE - 1)?;
        let start = line_start(&bytes);
        bytes.resize(start, 0);
        bytes.extend_from_slice(source);
        Ok(Self { bytes, start })
    }
}

fn line_start(bytes: &[u8]) -> usize {
    bytes.as_ptr().addr().wrapping_neg() % LINE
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
