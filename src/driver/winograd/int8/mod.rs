//! Winograd's steps in int8, which have the bits of the GEMM and leave it the planes that they do not suit.
//!
//! Transformed weights would be eight times as large, and threads would wait on memory for them. So each
//! block transforms the GEMM's own panels as it goes, which costs about as much as one more tile.
//!
//! The inputs of a point lie as `[cell][tile][channel]`, and its products as `[tile][channel]` for one panel.

mod inputs;
mod outputs;
mod products;

use alloc::boxed::Box;
use core::ops::Range;

use super::Winograd;
use super::block::{Block, KERNEL, Layout, Points, Steps};
use crate::base::Result;
use crate::cpu::blocking::gemm::{Packing, TileShape};
use crate::cpu::blocking::winograd::int8 as blocking;
use crate::driver::{Driver, Part};
use crate::kernel::api::winograd::int8::{CHANNELS, Int8WinogradKernels, MAX_SUM};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};

type Int8Driver = Box<dyn Driver<ConvLayer<u8>, u8>>;

struct Int8<K> {
    isa: K,
    gemm: Int8Driver,
}

/// Adds Winograd to the `gemm` of a dense 3x3 layer of stride 1, if it is exact there. `isa` must be the one
/// that packed the weights.
pub(crate) fn driver<K: Int8WinogradKernels>(
    isa: K,
    layer: &ConvLayer<u8>,
    gemm: Int8Driver,
) -> Int8Driver {
    const { assert!(K::MR == CHANNELS) };
    // With a zero point, a transformed weight could leave i16.
    let exact = layer.quant.largest_products < MAX_SUM && layer.quant.weight_zeros.is_empty();
    if exact { Box::new(Winograd(Int8 { isa, gemm })) } else { gemm }
}

impl<K: Int8WinogradKernels> Steps<u8> for Int8<K> {
    type Point = i16;
    type Product = i32;

    const NAME: &'static str = K::NAME;
    const SHAPE: TileShape = TileShape {
        mr: CHANNELS,
        nr: 8,
        kr: CHANNELS,
        lanes: 1,
        half_vector: false,
        packing: Packing::Rows,
        item_bytes: size_of::<i16>(),
        partial_bytes: 0,
        fixed_kc: None,
    };
    const MIN_BLOCK_TILES: usize = 1;
    const STACKS_ROWS: bool = false;

    fn padded_tiles(across: usize) -> usize {
        across
    }

    fn max_block(geometry: &Geometry) -> Option<[usize; 2]> {
        Some([blocking::max_tiles(geometry.in_channels), CHANNELS])
    }

    fn shares(geometry: &Geometry) -> bool {
        blocking::shares(geometry)
    }

    fn scratch(layout: &Layout, geometry: &Geometry) -> usize {
        inputs::scratch(layout).max(products::scratch(geometry)).max(outputs::scratch(layout))
    }

    fn name(&self, layer: &ConvLayer<u8>, geometry: &Geometry) -> [&'static str; 2] {
        if blocking::wins(geometry, 1) {
            [Self::NAME, KERNEL]
        } else {
            self.gemm.name(layer, geometry)
        }
    }

    fn for_call(
        &self,
        _: &ConvLayer<u8>,
        geometry: &Geometry,
        threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<u8>, u8>>> {
        Ok((!blocking::wins(geometry, threads)).then_some(&*self.gemm))
    }

    fn transform_inputs(
        &self,
        block: &Block<'_, u8>,
        image: &[u8],
        channels: Range<usize>,
        points: MatrixMut<'_, i16>,
        scratch: &mut [u8],
    ) {
        inputs::transform(self.isa, block, image, channels, points, scratch);
    }

    fn multiply(
        &self,
        block: &Block<'_, u8>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        scratch: &mut [u8],
    ) {
        products::multiply(self.isa, block, channels.start / CHANNELS, points, scratch);
    }

    fn transform_outputs(
        &self,
        block: &Block<'_, u8>,
        products: Matrix<'_, i32>,
        part: &mut Part<'_, u8>,
        channels: Range<usize>,
        scratch: &mut [u8],
    ) {
        outputs::transform(self.isa, block, products, part, channels, scratch);
    }
}
