//! Safe Rust around the kernels: packing, blocking, padding, borders and tail columns.
//!
//! A driver is written once, generic over its family's kernel trait. It runs on one thread:
//! [`Split`] cuts a problem into parts, and any part must come out with the same bits.

pub(crate) mod cuts;
pub(crate) mod dense;
pub(crate) mod depthwise;
pub(crate) mod elementwise;
pub(crate) mod layout;
mod phases;
pub(crate) mod pool;
pub(crate) mod resize;
pub(crate) mod scratch;
mod split;
pub(crate) mod stage;
pub(crate) mod transposed;
pub(crate) mod winograd;

use alloc::boxed::Box;
use core::ops::Range;
use core::panic::RefUnwindSafe;

pub(crate) use split::{Grain, Piece, Split};

use crate::activation::Activation;
use crate::error::Result;
use crate::geometry::Geometry;
use crate::kernel::contract::common::CommonKernels;
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Core, Matrix, MatrixMut};
use crate::layer::ConvLayer;

/// A driver, or why it could not be built.
pub(crate) type Built<L> = Result<Box<dyn Driver<L>>>;

/// Runs layers of type `L` on one ISA, and owns their packed weights.
pub(crate) trait Driver<L>: Send + Sync + RefUnwindSafe {
    /// The ISA and the kernel that [`run`](Self::run) uses.
    fn name(&self, layer: &L, geometry: &Geometry) -> [&'static str; 2];

    /// Where the output may be cut between threads.
    fn grain(&self, layer: &L, geometry: &Geometry) -> Grain;

    /// A driver that does better by taking all `images` at once, and the batch as its one image.
    fn for_batch(
        &self,
        _layer: &L,
        _geometry: &Geometry,
        _images: usize,
    ) -> Option<(&dyn Driver<L>, Geometry)> {
        None
    }

    /// The bytes of scratch that suffice for any part on any core. It saturates where it would overflow.
    fn scratch(&self, layer: &L, geometry: &Geometry) -> usize;

    /// Writes every output of `part`. The scratch holds anything, and nothing is allocated.
    fn run(&self, layer: &L, geometry: &Geometry, part: Part<'_>, scratch: &mut [u8]);
}

/// Some rows of some output channels of one image.
pub(crate) struct Part<'a> {
    /// The whole input image.
    pub input: &'a [f32],
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    /// One matrix row for each of `channels`, holding its `rows` back to back.
    pub output: MatrixMut<'a>,
    /// Laid out as `output`.
    pub residual: Option<Matrix<'a>>,
    /// Whether to leave out the steps after the sum, for the caller to take.
    pub bare: bool,
    /// What to choose tiles and block sizes for.
    pub core: Core,
}

impl<'a> Part<'a> {
    /// All of one image.
    #[inline]
    pub fn whole(
        geometry: &Geometry,
        input: &'a [f32],
        residual: Option<&'a [f32]>,
        output: &'a mut [f32],
    ) -> Self {
        let (channels, plane) = (geometry.out_channels, geometry.out_plane());
        Self {
            input,
            channels: 0..channels,
            rows: 0..geometry.y.output,
            output: MatrixMut::new(output, channels, plane, plane),
            residual: residual.map(|residual| Matrix::new(residual, channels, plane, plane)),
            bare: false,
            core: Core::DEFAULT,
        }
    }

    /// The steps after the sums of `output`.
    #[inline]
    pub fn epilogue<'l>(&self, layer: &'l ConvLayer) -> Epilogue<'l>
    where
        'a: 'l,
    {
        if self.bare {
            return Epilogue::only(Activation::None);
        }
        epilogue(layer, self.channels.clone(), self.residual)
    }

    /// Applies scale, shift, residual and activation in place to `pixels` of the part's plane
    /// number `index`. For the ports, whose loops have none or only some of these steps, and for
    /// sums that a transposed convolution has interleaved.
    pub fn finish(
        &mut self,
        isa: impl CommonKernels,
        layer: &ConvLayer,
        index: usize,
        pixels: Range<usize>,
    ) {
        let epilogue = self.epilogue(layer).block(index..index + 1, pixels.clone());
        if !epilogue.is_idle() {
            isa.finish(&mut self.output.row(index)[pixels.clone()], &epilogue);
        }
        epilogue.second_pass(isa, self.output.block(index..index + 1, pixels));
    }
}

/// The steps after the sums of some output channels, which have a row each.
#[inline]
fn epilogue<'a>(
    layer: &'a ConvLayer,
    channels: Range<usize>,
    residual: Option<Matrix<'a>>,
) -> Epilogue<'a> {
    let pairs = layer.scale_shift.as_ref().map(|pairs| &pairs[channels.clone()]);
    let pairs = pairs.map(|pairs| Matrix::new(pairs.as_flattened(), pairs.len(), 2, 2));
    let slopes = layer.slopes.as_ref().map(|slopes| &slopes[channels]);
    Epilogue::new(pairs, residual, layer.activation).with_slopes(slopes)
}
