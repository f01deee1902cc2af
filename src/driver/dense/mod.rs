//! Dense and grouped convolutions in the standard order.
//!
//! A block of pixels is staged for some input channels at a time, sized for L2, and multiplied by
//! their weights. Sums wait in the output between such passes, which changes no bit.

mod block;
pub(super) mod panels;
mod pointwise;
mod rows;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::block::Block;
use self::panels::Panels;
use self::pointwise::Pointwise;
use self::rows::Rows;
use super::cuts::{even_share, whole_vector_rows};
use super::{Built, Driver, Grain, Part, scratch};
use crate::buffer;
use crate::geometry::{Geometry, Window};
use crate::kernel::contract::dense::{DOT, DenseKernels, PANEL};
use crate::layer::ConvLayer;

/// The floats that the staged inputs, the weights and the unfinished sums of a block may each
/// take: a quarter of a 512 KiB L2 cache.
const BLOCK: usize = 32 * 1024;

struct Dense<K> {
    isa: K,
    /// The output channels of each group.
    outputs: usize,
    /// Whether each output pixel reads just the same pixel of the input.
    pointwise: bool,
    /// One set of panels per group.
    weights: Panels,
    /// `K::BIAS_COPIES` of each bias.
    bias: Vec<f32>,
}

pub(crate) fn driver<K: DenseKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let outputs = layer.group_outputs();
    let [height, width] = layer.window.kernel;
    let slab = even_share(layer.depth(), (K::DEPTH / (height * width)).max(1)) * height * width;
    let mut weights = Panels::zeros(layer.groups, outputs, layer.filter(0).len(), slab)?;
    let mut bias = buffer::filled("packed bias", &[layer.out_channels, K::BIAS_COPIES], 0.0)?;
    for (channel, bias) in bias.chunks_mut(K::BIAS_COPIES).enumerate() {
        let packed = weights.filter_mut(channel / outputs, channel % outputs);
        packed.zip(layer.filter(channel)).for_each(|(to, from)| *to = *from);
        bias.fill(layer.bias[channel]);
    }
    let pointwise =
        layer.window == Window { dilation: layer.window.dilation, ..Window::new([1, 1]) };
    Ok(Box::new(Dense { isa, outputs, pointwise, weights, bias }))
}

/// How the input gets to the product.
enum Staging {
    /// A fully connected layer needs none.
    Pixel,
    Pointwise,
    Rows,
}

impl<K: DenseKernels> Dense<K> {
    fn staging(&self, geometry: &Geometry) -> Staging {
        match (self.pointwise, geometry.in_plane()) {
            (true, 1) => Staging::Pixel,
            (true, _) => Staging::Pointwise,
            (false, _) => Staging::Rows,
        }
    }

    /// The scratch for the sums of one pixel past the last whole vector.
    fn tail_len(&self) -> usize {
        self.outputs.next_multiple_of(DOT)
    }

    fn tails_len(&self) -> usize {
        self.tail_len().saturating_mul(K::LANES - 1)
    }
}

impl<K: DenseKernels> Driver<ConvLayer> for Dense<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, if self.pointwise { "dense_pointwise" } else { "dense_direct" }]
    }

    fn grain(&self, layer: &ConvLayer, geometry: &Geometry) -> Grain {
        Grain {
            channels: if layer.groups == 1 { PANEL } else { self.outputs },
            rows: whole_vector_rows(geometry.x.output, K::LANES),
            // Parts of the same channels each read the same weights instead.
            rows_first: layer.groups == 1 && geometry.out_plane() > layer.out_channels,
        }
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry) -> usize {
        let staged = match self.staging(geometry) {
            Staging::Pixel => 0,
            Staging::Pointwise => Pointwise::new::<K>(&self.weights, geometry).staged_len(),
            Staging::Rows => Rows::new(self, layer, geometry).staged_len(),
        };
        scratch::bytes::<f32>(staged.saturating_add(self.tails_len()))
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let (staged, tails) = scratch.split_at_mut(scratch.len() - self.tails_len());
        let epilogue = part.epilogue(layer);
        let mut block = Block { dense: self, layer, geometry, part, epilogue, tails };
        match self.staging(geometry) {
            Staging::Pixel => block.multiply_image(),
            Staging::Pointwise => Pointwise::new::<K>(&self.weights, geometry).run(block, staged),
            Staging::Rows => Rows::new(self, layer, geometry).run(block, staged),
        }
    }
}
