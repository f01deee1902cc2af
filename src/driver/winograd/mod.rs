//! Dense 3x3 convolutions of stride 1 by Winograd's F(4x4, 3x3): a quarter of the multiplications.
//!
//! A block of tiles is transformed into 36 matrices of `[input channel][tile]`, one per point. The
//! dense product turns each into `[output channel][tile]`, for some channels at a time, and those
//! are transformed straight into the output.

mod block;
mod layout;
mod weights;

use alloc::boxed::Box;

use self::block::TileBlock;
use self::layout::{Buffers, LEAST_TILES, Layout};
use super::cuts::pieces;
use super::{Built, Driver, Grain, Part, scratch};
use crate::geometry::Geometry;
use crate::kernel::Core;
use crate::kernel::contract::dense::Offsets;
use crate::kernel::contract::winograd::WinogradKernels;
use crate::layer::ConvLayer;
use crate::weights::{PANEL, Weights};

struct Winograd<K> {
    isa: K,
    weights: Weights,
}

pub(crate) fn driver<K: WinogradKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    Ok(Box::new(Winograd { isa, weights: weights::pack(layer)? }))
}

impl<K: WinogradKernels> Driver<ConvLayer> for Winograd<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "winograd_4x4"]
    }

    fn grain(&self, _: &ConvLayer, geometry: &Geometry) -> Grain {
        Grain { channels: PANEL, rows: 4, rows_first: geometry.out_plane() >= 16 * 4 * LEAST_TILES }
    }

    fn scratch(&self, _: &ConvLayer, geometry: &Geometry) -> usize {
        scratch::bytes::<f32>(Core::most(|core| {
            Layout::new::<K>(geometry, core).lens().into_iter().fold(0, usize::saturating_add)
        }))
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let mut scratch = scratch::all::<f32>(scratch);
        let layout = &Layout::new::<K>(geometry, &part.core);
        let [points, lines, spare, zeros] = layout
            .lens()
            .map(|len| scratch.split_off_mut(..len).expect("the scratch that was asked for"));
        zeros.fill(0.0);
        let buffers = &mut Buffers { points, lines, spare, zeros };
        let mut offsets = Offsets::EMPTY;
        for columns in pieces(0..geometry.x.output, 4 * layout.across) {
            buffers.lines.fill(0.0);
            for rows in pieces(part.rows.clone(), 4 * layout.rows) {
                let block = TileBlock {
                    isa: self.isa,
                    core: part.core,
                    layout,
                    rows,
                    columns: columns.clone(),
                };
                block.transform_inputs(geometry, part.input, buffers);
                for channels in pieces(part.channels.clone(), layout.channels) {
                    block.multiply(layer, &self.weights, &channels, &mut offsets, buffers);
                    block.transform_outputs(layer, geometry, &mut part, channels, buffers);
                }
            }
        }
    }
}
