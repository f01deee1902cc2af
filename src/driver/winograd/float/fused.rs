//! Products from the filters as they are, by a kernel that [transforms them](FusedPass) as it goes.

use core::ops::Range;

use super::stored::Stored;
use super::{Float, Multiply};
use crate::base::{Once, Result};
use crate::cpu::blocking::gemm::TileShape;
use crate::cpu::blocking::{even_share, winograd::fused as blocking};
use crate::driver::winograd::Winograd;
use crate::driver::winograd::block::{Block, Points};
use crate::driver::winograd::layout::Layout;
use crate::driver::{Driver, pieces, scratch};
use crate::kernel::MatrixMut;
use crate::kernel::api::winograd::{FUSED_TILES, FusedPass, Transform, WinogradKernels};
use crate::layer::{ConvLayer, Geometry};

/// The partial sums of a panel, for an element that adds in runs.
fn partial_len<T: Transform>() -> usize {
    T::POINT_RUN.map_or(0, |_| 36 * T::FUSED_FILTERS * FUSED_TILES)
}

pub(super) struct Fused<T, K> {
    kernel: fn(K, FusedPass<'_, T>),
    /// For the calls that are faster on stored weights. A deep layer may never get one.
    stored: Once<Winograd<Float<K, Stored<T>>>>,
}

impl<T: Transform, K: WinogradKernels<T>> Fused<T, K> {
    pub fn new(isa: K, layer: &ConvLayer<T>, kernel: fn(K, FusedPass<'_, T>)) -> Result<Self> {
        let likely = !blocking::is_deep([layer.in_channels, layer.out_channels]);
        Ok(Self { kernel, stored: Once::new(likely, || Stored::driver(isa, layer))? })
    }
}

impl<T: Transform, K: WinogradKernels<T>> Multiply<T, K> for Fused<T, K> {
    const SHAPE: TileShape = TileShape { mr: T::FUSED_FILTERS, nr: FUSED_TILES, ..K::SHAPE };
    const ONE_VECTOR: bool = true;

    fn scratch(_: &Layout, _: &Geometry) -> usize {
        scratch::bytes::<T::Partial>(partial_len::<T>())
    }

    fn for_call(
        &self,
        isa: K,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<T>, T>>> {
        if blocking::wins(geometry, threads) {
            return Ok(None);
        }
        Ok(Some(self.stored.get_or_build(|| Stored::driver(isa, layer))?))
    }

    fn multiply(
        &self,
        isa: K,
        block: &Block<'_, T>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        mut scratch: &mut [u8],
    ) {
        let (Block { layer, core, .. }, (inputs, mut products)) = (block, points.apart());
        let kc = T::POINT_RUN.unwrap_or(even_share(layer.in_channels, blocking::kc(core)));
        let in_runs = T::POINT_RUN.is_some_and(|run| layer.in_channels > run);
        let partials = scratch::take(&mut scratch, partial_len::<T>());
        for filters in pieces(channels.clone(), T::FUSED_FILTERS) {
            let panel =
                &layer.weights.all()[filters.start / T::FUSED_FILTERS * layer.weights.pitch()..];
            let start = (filters.start - channels.start) * FUSED_TILES;
            let mut products = products.block(0..36, start..start + T::FUSED_FILTERS * FUSED_TILES);
            for taps in pieces(0..layer.in_channels, kc) {
                let (first, last) = (taps.start == 0, taps.end == layer.in_channels);
                let columns = taps.start * 6 * FUSED_TILES..taps.end * 6 * FUSED_TILES;
                let pass = FusedPass {
                    weights: &panel
                        [taps.start * 9 * T::FUSED_FILTERS..(taps.end + 1) * 9 * T::FUSED_FILTERS],
                    next: if last { columns.start.wrapping_neg() } else { columns.len() },
                    inputs: inputs.block(0..6, columns),
                    products: products.block(0..36, 0..products.columns()),
                    first: first || in_runs,
                    last: last || in_runs,
                    core,
                };
                (self.kernel)(isa, pass);
                if in_runs {
                    let mut sums = products.block(0..36, 0..products.columns()).joined();
                    let len = sums.columns();
                    for (row, partials) in (0..sums.rows()).zip(partials.chunks_mut(len)) {
                        isa.join(
                            sums.row(row),
                            MatrixMut::new(partials, len / K::MR, K::MR, K::MR),
                            first,
                        );
                    }
                }
            }
        }
    }
}
