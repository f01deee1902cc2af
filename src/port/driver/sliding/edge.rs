//! Borders and tails: the outputs outside the [`Body`], one pixel at a time.
//!
//! The originals slide a zero-padded filter over the pixels next to the window, so that an infinity
//! there spreads NaN. Here the window itself is copied, with zeros for the padding.

use super::{Body, Sliding};
use crate::driver::Part;
use crate::layer::{ConvLayer, Geometry};
use crate::port::kernel::contract::sliding::SlidingKernels;

/// Copies the window of output `at` from every input channel.
fn gather(geometry: &Geometry, image: &[f32], at: [usize; 2], windows: &mut [[f32; 9]]) {
    let Geometry { y, x, .. } = geometry;
    for tap in 0..9 {
        let Some((row, column)) = y.position(at[0], tap / 3).zip(x.position(at[1], tap % 3)) else {
            windows.iter_mut().for_each(|window| window[tap] = 0.0);
            continue;
        };
        for (channel, window) in windows.iter_mut().enumerate() {
            window[tap] = image[channel * geometry.in_plane() + row * x.input + column];
        }
    }
}

impl<K: SlidingKernels> Sliding<K> {
    /// Computes the sums of the part's outputs outside `body`.
    pub(super) fn sum_edges(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        body: &Body,
        part: &mut Part<'_>,
        scratch: &mut [f32],
    ) {
        let windows = &mut scratch.as_chunks_mut().0[..layer.in_channels];
        let (channels, width) = (part.channels.clone(), geometry.x.output);
        for y in part.rows.clone() {
            // The first channel that the body leaves undone in its columns of this row.
            let undone = match (body.leftover_rows.contains(&y), body.grouped_rows.contains(&y)) {
                (true, _) => channels.end,
                (_, true) => body.grouped.max(channels.start),
                _ => channels.start,
            };
            for x in 0..width {
                let first = if body.columns.contains(&x) { undone } else { channels.start };
                if first >= channels.end {
                    continue;
                }
                gather(geometry, part.input, [y, x], windows);
                let at = (y - part.rows.start) * width + x;
                for eight in first / 8..channels.end.div_ceil(8) {
                    let mut sums = self.biases.as_chunks().0[eight];
                    self.isa.edge(&mut sums, windows, self.octet(layer, 8 * eight));
                    for channel in first.max(8 * eight)..channels.end.min(8 * eight + 8) {
                        part.output.row(channel - channels.start)[at] = sums[channel % 8];
                    }
                }
            }
        }
    }
}
