//! The scratch in which partial sums wait between passes.

use core::ops::Range;

use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::blocking::gemm::TileShape;
use crate::kernel::MatrixMut;

/// Room for `[panel][pixel][MR]` partial sums.
#[derive(Clone, Copy)]
pub(super) struct PartialRoom {
    /// The most output channels that are worked on at once.
    pub channels: usize,
    /// The pixels of a block, or zero if nothing waits in the scratch.
    pixels: usize,
    pub bytes: usize,
}

impl PartialRoom {
    /// For blocks of `pixels` of some of the `outputs`, if they take `several` passes.
    #[inline]
    pub fn new(shape: &TileShape, outputs: usize, pixels: usize, several: bool) -> Self {
        if !several || shape.partial_bytes == 0 {
            return Self { channels: outputs, pixels: 0, bytes: 0 };
        }
        let channels = shape.partial_channels(pixels).min(outputs);
        // The channels may start within a panel.
        let pixel_bytes = (channels.div_ceil(shape.mr) + 1) * shape.mr * shape.partial_bytes;
        let bytes = pixel_bytes.saturating_mul(pixels).next_multiple_of(CACHE_LINE);
        Self { channels, pixels, bytes }
    }

    /// The partial sums of some `panels` at some pixels of a block, if they are kept in the scratch.
    #[inline]
    pub fn block<'a, P: Copy>(
        &self,
        all: &'a mut [P],
        mr: usize,
        panels: Range<usize>,
        places: Range<usize>,
    ) -> Option<MatrixMut<'a, P>> {
        (self.pixels > 0).then(|| {
            assert!(places.end <= self.pixels);
            let pitch = self.pixels * mr;
            let all = &mut all[panels.start * pitch + places.start * mr..];
            MatrixMut::new(all, panels.len(), places.len() * mr, pitch)
        })
    }
}
