//! Port of `SlidingwindowConv3x3s1` and `SlidingwindowConv3x3s2`.
//!
//! The sums live in the output and start as the bias, where the originals start from zero. The asm
//! reads the caller's input and adds one input channel at a time to the [`Body`] of a group of
//! output channels: two at stride 1, eight at stride 2, or one leftover. The rest is [`edge`]'s.

mod body;
mod edge;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::body::Body;
use super::lanes;
use crate::base::buffer;
use crate::cpu::Core;
use crate::driver::{Built, Driver, Grain, Part, scratch};
use crate::layer::{ConvLayer, Geometry};
use crate::port::kernel::contract::sliding::{AHEAD, SlidingKernels};

struct Sliding<K> {
    isa: K,
    /// The weights as `[eight][input channel][tap][8]`, with zeros for the channels that the last
    /// eight lacks.
    octets: Vec<f32>,
    /// The biases as `[eight][8]`, filled up likewise.
    biases: Vec<f32>,
}

pub(crate) fn driver<K: SlidingKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let size = [layer.out_channels, layer.in_channels * 9];
    let octets = lanes::pack(size, 8, |channel| layer.filter(channel))?;
    let mut biases = buffer::filled("packed bias", &[layer.out_channels.div_ceil(8), 8], 0.0)?;
    biases[..layer.out_channels].copy_from_slice(&layer.bias);
    Ok(Box::new(Sliding { isa, octets, biases }))
}

impl<K> Sliding<K> {
    /// The weights of the eight output channels from `channel`, for each input channel.
    fn octet(&self, layer: &ConvLayer, channel: usize) -> &[[[f32; 8]; 9]] {
        let filters = self.octets.as_chunks().0.as_chunks().0;
        &filters[channel / 8 * layer.in_channels..][..layer.in_channels]
    }
}

impl<K: SlidingKernels> Driver<ConvLayer> for Sliding<K> {
    fn name(&self, layer: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, ["sliding_3x3s1", "sliding_3x3s2"][layer.window.stride[0] - 1]]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry, _: &Core) -> Grain {
        // The edges take eight channels at once, and stride 1 takes rows in pairs.
        Grain { channels: 8, rows: 2, rows_first: true }
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry, _: &[Core]) -> usize {
        // In turn: the input of one strip, and one window of every input channel.
        scratch::bytes::<f32>(
            geometry.x.input.saturating_mul(4).saturating_add(AHEAD).max(9 * layer.in_channels),
        )
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let body = Body::new(layer, geometry);
        self.sum_body(layer, geometry, &body, &mut part, scratch);
        self.sum_edges(layer, geometry, &body, &mut part, scratch);
        for index in 0..part.channels.len() {
            part.apply_epilogue(self.isa, layer, index, 0..part.output.columns());
        }
    }
}
