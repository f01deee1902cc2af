//! The memory that drivers work in.

use alloc::vec::Vec;

use crate::base::{Result, buffer, ensure};
use crate::cpu::blocking::CACHE_LINE;

const MAX_BYTES: usize = isize::MAX as usize;

#[derive(Default)]
pub(super) struct Scratch(Vec<u8>);

impl Scratch {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Room for `workers` equal shares of at least `bytes`, each of which starts on a cache line.
    #[inline]
    pub fn shares(&mut self, workers: usize, bytes: usize) -> Result<&mut [u8]> {
        ensure!(
            bytes.saturating_mul(workers) <= MAX_BYTES,
            Overflow,
            "scratch of {bytes} bytes for each of {workers} threads overflows the limit of {MAX_BYTES}"
        );
        let len = bytes.max(1).next_multiple_of(CACHE_LINE) * workers;
        if self.0.len() < len + CACHE_LINE - 1 {
            // The old memory is freed first, to keep the peak low. The new is filled with NaN, so
            // that a read of unwritten scratch shows in the results.
            self.0 = Vec::new();
            self.0 = buffer::filled("scratch", &[len + CACHE_LINE - 1], u8::MAX)?;
        }
        let skip = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        Ok(&mut self.0[skip..][..len])
    }
}
