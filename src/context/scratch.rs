//! The memory that drivers work in.

use alloc::vec::Vec;

use crate::base::{Result, buffer, ensure};
use crate::cpu::blocking::CACHE_LINE;

const MAX_BYTES: usize = isize::MAX as usize;

/// Each thread has its own, so that the lines stay in one core's cache from layer to layer.
#[derive(Default)]
pub(super) struct Scratch(Vec<u8>);

impl Scratch {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Makes room for `bytes` that start on a cache line, and lends them.
    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<&mut [u8]> {
        ensure!(
            bytes <= MAX_BYTES,
            Overflow,
            "scratch of {bytes} bytes overflows the limit of {MAX_BYTES}"
        );
        let len = bytes.max(1).next_multiple_of(CACHE_LINE) + CACHE_LINE - 1;
        if self.0.len() < len {
            // The old memory is freed first, to keep the peak low. The new is filled with NaN, so
            // that a read of unwritten scratch shows in the results.
            self.0 = Vec::new();
            self.0 = buffer::filled("scratch", &[len], u8::MAX)?;
        }
        Ok(self.get(bytes))
    }

    /// Lends `bytes` that there is room for.
    #[inline]
    pub fn get(&mut self, bytes: usize) -> &mut [u8] {
        let skip = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        &mut self.0[skip..][..bytes]
    }
}
