//! Products from weights that were transformed beforehand, by a GEMM at each of the 36 points.

use core::ops::Range;

use super::weights::{self, first_filter};
use super::{Float, Multiply};
use crate::base::Result;
use crate::cpu::blocking::gemm::TileShape;
use crate::cpu::blocking::{self, even_share};
use crate::driver::gemm::panels::panels;
use crate::driver::winograd::Winograd;
use crate::driver::winograd::block::{Block, Points};
use crate::driver::winograd::layout::Layout;
use crate::driver::{pieces, scratch};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::{Gemm, Indirection, Partials, Source};
use crate::kernel::api::winograd::{Edge, Transform, WinogradKernels};
use crate::kernel::{Matrix, MatrixMut, tiling};
use crate::layer::{ConvLayer, Geometry, SPARE_TAPS, Weights};
use crate::numeric::Activation;

/// The partial sums of one point, if the scratch holds them.
fn partial_len<T: Transform>(layout: &Layout, geometry: &Geometry) -> usize {
    let several = T::POINT_RUN.is_some_and(|kc| geometry.in_channels > kc);
    if several { layout.channels.saturating_mul(layout.pitch) } else { 0 }
}

pub(super) struct Stored<T>(Weights<T>);

impl<T: Transform> Stored<T> {
    pub fn driver<K: WinogradKernels<T>>(
        isa: K,
        layer: &ConvLayer<T>,
    ) -> Result<Winograd<Float<K, Self>>> {
        Ok(Winograd(Float { isa, products: Self(weights::pack(layer, K::MR)?) }))
    }
}

impl<T: Transform, K: WinogradKernels<T>> Multiply<T, K> for Stored<T> {
    const SHAPE: TileShape = K::SHAPE;

    /// The partial sums, and a bias of zeros.
    fn scratch(layout: &Layout, geometry: &Geometry) -> usize {
        scratch::bytes::<T::Partial>(partial_len::<T>(layout, geometry))
            .saturating_add(scratch::bytes::<T>(layout.channels))
    }

    fn multiply(
        &self,
        isa: K,
        block: &Block<'_, T>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        mut scratch: &mut [u8],
    ) {
        let (Self(weights), &Block { layer, layout, core, .. }, count) =
            (self, block, channels.len());
        let all_partials = scratch::take(&mut scratch, partial_len::<T>(layout, block.geometry));
        let zeros = scratch::take(&mut scratch, count);
        zeros.fill(T::default());
        let table = &mut Indirection::new();
        let [tiled, edge] = K::split_tiles(block.tiles(), layer.in_channels);
        let most = T::POINT_RUN.unwrap_or(blocking::winograd::kc(&core, &K::SHAPE, tiled));
        let kc = even_share(weights.taps(), most);
        let (span, two_passes) =
            (blocking::gemm::span(&core, &K::SHAPE, kc), layer.in_channels <= 2 * kc);
        let (whole, room) = (count.div_ceil(K::MR), layout.pitch * K::MR);
        for point in 0..36 {
            let (inputs, products) = points.at::<T, T>(point);
            let mut products = MatrixMut::new(products, whole * K::MR, layout.pitch, layout.pitch);
            for (slab, all) in pieces(0..layer.in_channels, weights.taps()).enumerate() {
                let first = first_filter(layer, point, slab, K::MR);
                let filters = first + channels.start..first + channels.end;
                for taps in pieces(all.clone(), kc) {
                    let inputs = &inputs[taps.start * layout.pitch..];
                    let in_slab = taps.start - all.start..taps.end - all.start;
                    let weights = panels::<T, K>(weights, &filters, &in_slab);
                    let (first, last) = (taps.start == 0, taps.end == layer.in_channels);
                    let mut sums = (!all_partials.is_empty())
                        .then(|| MatrixMut::new(all_partials, whole, room, room));
                    let mut partials = |tiles: usize| {
                        sums.as_mut().map(|sums| Partials {
                            sums: sums.split_off_columns(tiles * K::MR),
                            two_passes,
                        })
                    };
                    if tiled > 0 {
                        table.set_strided(taps.len(), [layout.pitch, K::NR]);
                        let gemm = &mut Gemm {
                            inputs: Matrix::new(inputs, 1, inputs.len(), 0),
                            row_pixels: tiled,
                            source: Source::Packed,
                            table,
                            weights,
                            lane: 0,
                            outputs: products.block(0..count, 0..tiled),
                            bias: first.then_some(zeros),
                            last,
                            partials: partials(tiled),
                            epilogue: Epilogue::only(Activation::None),
                            span,
                            core: &core,
                        };
                        tiling::gemm::run(isa, gemm);
                    }
                    if edge > 0 {
                        let rows = taps.len() + SPARE_TAPS;
                        isa.gemm_edge(Edge {
                            inputs: Matrix::new(&inputs[tiled..], rows, edge, layout.pitch),
                            next: match last {
                                true => {
                                    layout.input_bytes / size_of::<T>() - taps.start * layout.pitch
                                }
                                false => taps.len() * layout.pitch,
                            },
                            weights,
                            outputs: products.block(0..whole * K::MR, tiled..tiled + edge),
                            first,
                            last,
                            partials: partials(edge),
                            core: &core,
                        });
                    }
                }
            }
        }
    }
}
