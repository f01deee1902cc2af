//! Winograd's steps in f32 and f16. The weights are transformed beforehand, or else as they are used,
//! with the same bits.

mod fused;
mod inputs;
mod outputs;
mod stored;
mod weights;

use alloc::boxed::Box;
use core::ops::Range;
use core::panic::RefUnwindSafe;

use self::fused::Fused;
use self::stored::Stored;
use super::Winograd;
use super::block::{Block, Points, Steps};
use super::layout::Layout;
use crate::base::Result;
use crate::cpu::blocking::gemm::TileShape;
use crate::driver::{Built, Driver, Part};
use crate::kernel::api::winograd::{Transform, WinogradKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};

/// The step between the transforms. The items are those of [`Steps`].
trait Multiply<T: Transform, K>: Send + Sync + RefUnwindSafe {
    const SHAPE: TileShape;
    const ONE_VECTOR: bool = false;

    fn scratch(layout: &Layout, geometry: &Geometry) -> usize;

    fn for_call(
        &self,
        _isa: K,
        _layer: &ConvLayer<T>,
        _geometry: &Geometry,
        _threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<T>, T>>> {
        Ok(None)
    }

    fn multiply(
        &self,
        isa: K,
        block: &Block<'_, T>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        scratch: &mut [u8],
    );
}

struct Float<K, M> {
    isa: K,
    products: M,
}

/// It leaves the layer's weights scaled, and in panels.
pub(crate) fn driver<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    layer: &mut ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    weights::prepare(layer)?;
    Ok(match K::FUSED {
        Some(kernel) => {
            Box::new(Winograd(Float { isa, products: Fused::new(isa, layer, kernel)? }))
        }
        None => Box::new(Stored::driver(isa, layer)?),
    })
}

impl<T: Transform, K: WinogradKernels<T>, M: Multiply<T, K>> Steps<T> for Float<K, M> {
    type Point = T;
    type Product = T;

    const NAME: &'static str = K::NAME;
    const SHAPE: TileShape = M::SHAPE;
    const ONE_VECTOR: bool = M::ONE_VECTOR;
    const MIN_BLOCK_TILES: usize = K::MIN_BLOCK_TILES;
    const STACKS_ROWS: bool = K::STACKS_ROWS && !M::ONE_VECTOR;

    fn padded_tiles(across: usize) -> usize {
        K::padded_tiles(across)
    }

    fn scratch(layout: &Layout, geometry: &Geometry) -> usize {
        inputs::scratch::<T>(layout)
            .max(outputs::scratch::<T>(layout))
            .max(M::scratch(layout, geometry))
    }

    fn for_call(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<T>, T>>> {
        self.products.for_call(self.isa, layer, geometry, threads)
    }

    fn transform_inputs(
        &self,
        block: &Block<'_, T>,
        image: &[T],
        channels: Range<usize>,
        points: MatrixMut<'_, T>,
        scratch: &mut [u8],
    ) {
        inputs::transform(self.isa, block, image, channels, points, scratch);
    }

    fn multiply(
        &self,
        block: &Block<'_, T>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        scratch: &mut [u8],
    ) {
        self.products.multiply(self.isa, block, channels, points, scratch);
    }

    fn transform_outputs(
        &self,
        block: &Block<'_, T>,
        products: Matrix<'_, T>,
        part: &mut Part<'_, T>,
        channels: Range<usize>,
        scratch: &mut [u8],
    ) {
        outputs::transform(self.isa, block, products, part, channels, scratch);
    }
}
