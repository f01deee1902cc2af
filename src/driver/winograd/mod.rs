//! Dense 3x3 convolutions of stride 1 by Winograd's F(4x4, 3x3): a quarter of the multiplications.
//!
//! A block of tiles is transformed into 36 matrices of `[input channel][tile]`, one per point. The
//! GEMM turns each into `[output channel][tile]`, for some channels at a time, and those
//! are transformed straight into the output. The scratch does not grow with the image, but takes up to
//! 14 KiB an input channel.

mod block;
mod layout;
mod weights;

use alloc::boxed::Box;

use self::block::TileBlock;
use self::layout::Layout;
use super::{Built, Driver, Grain, Part, pieces, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::winograd::ROWS_FIRST_OUTPUTS;
use crate::kernel::api::gemm::Indirection;
use crate::kernel::api::winograd::{Transform, WinogradKernels};
use crate::layer::{ConvLayer, Geometry, Weights};

struct Winograd<T, K> {
    isa: K,
    weights: Weights<T>,
}

pub(crate) fn driver<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    layer: &ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    Ok(Box::new(Winograd { isa, weights: weights::pack(layer, K::MR)? }))
}

impl<T: Transform, K: WinogradKernels<T>> Driver<ConvLayer<T>, T> for Winograd<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "winograd_4x4"]
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        Grain { channels: K::MR, rows: 4, rows_first: geometry.out_plane() >= ROWS_FIRST_OUTPUTS }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry) -> usize {
        Core::most(|core| {
            let layout = Layout::new::<T, K>(geometry, core);
            let floats = layout.lens().into_iter().fold(0, usize::saturating_add);
            scratch::bytes::<T>(floats)
                .saturating_add(scratch::bytes::<T::Partial>(layout.partials))
        })
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let layout = &Layout::new::<T, K>(geometry, &part.core);
        let partials = scratch::take(&mut scratch, layout.partials);
        let [points, lines, output_lines, zeros] =
            layout.lens().map(|len| scratch::take(&mut scratch, len));
        zeros.fill(T::default());
        let mut block = TileBlock {
            isa: self.isa,
            core: part.core,
            layer,
            geometry,
            layout,
            rows: 0..0,
            columns: 0..0,
            points,
            lines,
            output_lines,
            zeros,
            partials,
        };
        let mut table = Indirection::new();
        for columns in pieces(0..geometry.x.output, 4 * layout.across) {
            block.lines.fill(T::default());
            for rows in pieces(part.rows.clone(), 4 * layout.rows) {
                (block.rows, block.columns) = (rows, columns.clone());
                block.transform_inputs(part.input);
                for channels in pieces(part.channels.clone(), layout.channels) {
                    block.gemm(&self.weights, &channels, &mut table);
                    block.transform_outputs(&mut part, channels);
                }
            }
        }
    }
}
