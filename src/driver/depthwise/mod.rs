//! Convolutions with one input channel to a group.
//!
//! 3x3 and 5x5 kernels at stride 1 and 2 run in tiles straight from the input. Everything else is
//! staged, and so are the few rows whose tiles would reach outside the caller's slices.

mod staged;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use super::{Built, Driver, Grain, Part};
use crate::buffer;
use crate::geometry::Geometry;
use crate::kernel::contract::depthwise::{
    DepthwiseKernels, Planes, TILE_COLUMNS, WEIGHTS, filter_len,
};
use crate::kernel::contract::epilogue::Epilogue;
use crate::layer::ConvLayer;

struct Depthwise<K> {
    isa: K,
    /// A packed filter for each output channel.
    filters: Vec<f32>,
    multiplier: usize,
}

pub(crate) fn driver<K: DepthwiseKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let taps = layer.filter(0).len();
    let len = filter_len(taps);
    let mut filters = buffer::filled("packed weights", &[layer.out_channels, len], 0.0)?;
    for (channel, filter) in filters.chunks_mut(len).enumerate() {
        filter[..WEIGHTS].fill(layer.bias[channel]);
        filter[WEIGHTS..][..taps].copy_from_slice(layer.filter(channel));
        filter[len - 2..].copy_from_slice(&layer.scale_shift_of(channel).unwrap_or_default());
    }
    Ok(Box::new(Depthwise { isa, filters, multiplier: layer.group_outputs() }))
}

impl<K: DepthwiseKernels> Depthwise<K> {
    fn has_tiles(geometry: &Geometry) -> bool {
        Planes::fit(geometry) && geometry.y.output >= K::tile_rows(geometry.y.kernel)
    }

    /// The rows of one channel of a part whose tiles stay inside the input and the part.
    fn tiled_rows(&self, geometry: &Geometry, part: &Part<'_>, channel: usize) -> Range<usize> {
        let Geometry { y, x, out_channels, .. } = *geometry;
        let Range { mut start, mut end } = part.rows;
        // Tiles read into the rows before and after their own, which the image lacks at its ends.
        if channel < self.multiplier {
            start = start.max(y.before / y.stride + 1);
        }
        if channel >= out_channels - self.multiplier {
            end = end.min((y.before + y.input).saturating_sub(y.kernel).div_ceil(y.stride));
        }
        // A tile that is wider than its row writes into the next one.
        let followed = part.rows.len() == y.output && channel + 1 < part.channels.end;
        if x.output < TILE_COLUMNS && !followed {
            end = end.min(part.rows.end - 1);
        }
        start..end
    }

    /// Runs channels that have the same [`tiled_rows`](Self::tiled_rows).
    fn run_alike(
        &self,
        geometry: &Geometry,
        part: &mut Part<'_>,
        epilogue: &Epilogue<'_>,
        channels: Range<usize>,
        scratch: &mut [u8],
    ) {
        let (all, rows) = (part.rows.clone(), self.tiled_rows(geometry, part, channels.start));
        if rows.len() < K::tile_rows(geometry.y.kernel) {
            return self.run_staged(geometry, part, epilogue, channels, all, scratch);
        }
        let planes = channels.start - part.channels.start..part.channels.len();
        let pixels = 0..part.output.columns();
        self.isa.tiles(Planes {
            geometry,
            input: part.input,
            multiplier: self.multiplier,
            filters: &self.filters,
            channels: channels.clone(),
            rows: rows.clone(),
            epilogue: epilogue.block(planes.clone(), pixels.clone()),
            output: part.output.block(planes, pixels),
            top: all.start,
        });
        let planes = channels.start - part.channels.start..channels.end - part.channels.start;
        let [first, end] = [rows.start, rows.end].map(|row| (row - all.start) * geometry.x.output);
        epilogue.second_pass_over(self.isa, &mut part.output, planes, first..end);
        for rest in [all.start..rows.start, rows.end..all.end] {
            if !rest.is_empty() {
                self.run_staged(geometry, part, epilogue, channels.clone(), rest, scratch);
            }
        }
    }
}

impl<K: DepthwiseKernels> Driver<ConvLayer> for Depthwise<K> {
    fn name(&self, _: &ConvLayer, geometry: &Geometry) -> [&'static str; 2] {
        let name = match (geometry.x.kernel, geometry.x.stride) {
            _ if !Self::has_tiles(geometry) => "depthwise_staged",
            (3, 1) => "depthwise_3x3s1",
            (3, _) => "depthwise_3x3s2",
            (_, 1) => "depthwise_5x5s1",
            _ => "depthwise_5x5s2",
        };
        [K::NAME, name]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry) -> Grain {
        Grain { channels: 1, rows: 4, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer, geometry: &Geometry) -> usize {
        staged::scratch(geometry)
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let (Range { mut start, end }, rows) = (part.channels.clone(), part.rows.clone());
        let epilogue = &part.epilogue(layer);
        if !Self::has_tiles(geometry) {
            return self.run_staged(geometry, &mut part, epilogue, start..end, rows, scratch);
        }
        let cuts = [self.multiplier, geometry.out_channels - self.multiplier, end - 1];
        while start < end {
            let cut = cuts.into_iter().filter(|&cut| cut > start).fold(end, usize::min);
            self.run_alike(geometry, &mut part, epilogue, start..cut, scratch);
            start = cut;
        }
    }
}
