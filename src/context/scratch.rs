//! The memory that drivers work in.

use alloc::vec::Vec;

use crate::base::buffer;
use crate::base::error::{Result, ensure};

/// The bytes in a cache line. Each thread's share starts on one.
const LINE: usize = 64;

const MAX_BYTES: usize = isize::MAX as usize;

#[derive(Default)]
pub(super) struct Scratch(Vec<u8>);

impl Scratch {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// One equal share of at least `bytes` for each of `workers`.
    #[inline]
    pub fn shares(&mut self, workers: usize, bytes: usize) -> Result<&mut [u8]> {
        ensure!(
            bytes.saturating_mul(workers) <= MAX_BYTES,
            Overflow,
            "scratch of {bytes} bytes for each of {workers} threads overflows the limit of {MAX_BYTES}"
        );
        let len = bytes.max(1).next_multiple_of(LINE) * workers;
        if self.0.len() < len + LINE - 1 {
            // Freed first, to keep the peak low. All ones are NaN, so a read of unwritten scratch shows.
            self.0 = Vec::new();
            self.0 = buffer::filled("scratch", &[len + LINE - 1], u8::MAX)?;
        }
        let skip = self.0.as_ptr().addr().wrapping_neg() % LINE;
        Ok(&mut self.0[skip..][..len])
    }
}
