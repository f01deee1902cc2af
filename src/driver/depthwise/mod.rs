//! Convolutions with one input channel to a group.
//!
//! 3x3 and 5x5 kernels at strides of 1 and 2 run in tiles straight from the input. Tiny planes, and
//! rows that would leave vectors part empty, are turned. Everything else is staged, and so are the
//! few rows whose tiles would reach outside the caller's slices. No weights are packed.
//! int8 is always staged, as [`flat`] planes.

pub(crate) mod flat;
mod staged;
mod staging;
mod turned;

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::ops::Range;

use self::turned::Turned;
use super::cuts::pieces;
use super::{Built, Driver, Grain, Part};
use crate::kernel::api::depthwise::{DepthwiseKernels, LANES, Planes, TILE_COLUMNS};
use crate::kernel::api::epilogue::Epilogue;
use crate::layer::ConvLayer;
use crate::layer::geometry::Geometry;
use crate::numeric::element::Real;

/// A plane of fewer outputs leaves most of its tiles empty.
const FEWEST_TILED: usize = 30;

/// The rows that a band may have however wide they are: two tiles.
const BAND: usize = 8;

struct Depthwise<K, T> {
    isa: K,
    multiplier: usize,
    item: PhantomData<T>,
}

pub(crate) fn driver<K: DepthwiseKernels<T>, T: Real>(
    isa: K,
    layer: &ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    Ok(Box::new(Depthwise { isa, multiplier: layer.group_outputs(), item: PhantomData }))
}

impl<K: DepthwiseKernels<T>, T: Real> Depthwise<K, T> {
    fn has_tiles(geometry: &Geometry) -> bool {
        Planes::<T>::fit(geometry) && geometry.y.output >= K::tile_rows(geometry.y.kernel)
    }

    fn turned(geometry: &Geometry) -> Option<Turned> {
        let tiled = Self::has_tiles(geometry) && geometry.out_plane() >= FEWEST_TILED;
        // Only the staged path cuts a long sum into runs.
        let long = geometry.y.kernel * geometry.x.kernel > T::RUN;
        if tiled || long { None } else { Turned::new(geometry) }
    }

    /// The rows of one channel of a part whose tiles stay inside the input and the part.
    fn tiled_rows(&self, geometry: &Geometry, part: &Part<'_, T>, channel: usize) -> Range<usize> {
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

    /// Computes some of the [`tiled_rows`](Self::tiled_rows) of some channels.
    fn run_tiles(
        &self,
        (layer, geometry): (&ConvLayer<T>, &Geometry),
        part: &mut Part<'_, T>,
        epilogue: &Epilogue<'_, T>,
        [channels, rows]: [Range<usize>; 2],
        all_rows: usize,
    ) {
        let planes = channels.start - part.channels.start..part.channels.len();
        let (pixels, top) = (0..part.output.columns(), part.rows.start);
        self.isa.tiles(Planes {
            geometry,
            input: part.input,
            multiplier: self.multiplier,
            filters: layer.weights.all(),
            bias: &layer.bias,
            core: part.core,
            all_rows,
            prefetches_output: true,
            channels: channels.clone(),
            rows: rows.clone(),
            epilogue: epilogue.block(planes.clone(), pixels.clone()),
            output: part.output.block(planes, pixels),
            top,
        });
        let planes = channels.start - part.channels.start..channels.end - part.channels.start;
        let [first, end] = [rows.start, rows.end].map(|row| (row - top) * geometry.x.output);
        epilogue.second_pass_over(self.isa, &mut part.output, planes, first..end);
    }

    /// Runs channels that have the same [`tiled_rows`](Self::tiled_rows).
    fn run_alike(
        &self,
        (layer, geometry): (&ConvLayer<T>, &Geometry),
        part: &mut Part<'_, T>,
        epilogue: &Epilogue<'_, T>,
        channels: Range<usize>,
        scratch: &mut [u8],
    ) {
        let (all, rows) = (part.rows.clone(), self.tiled_rows(geometry, part, channels.start));
        if rows.len() < K::tile_rows(geometry.y.kernel) {
            return self.run_staged((layer, geometry), part, epilogue, channels, all, scratch);
        }
        let all_rows = channels.len() * rows.len();
        if epilogue.has_second_pass() {
            // Whole planes or bands of rows, which that pass still finds in L1.
            let most = (part.core.l1 / 2 / size_of::<T>() / geometry.x.output).max(BAND);
            let bands = rows.len().div_ceil(most);
            let band = rows.len().div_ceil(bands).next_multiple_of(BAND / 2);
            for channels in pieces(channels.clone(), (most / rows.len()).max(1)) {
                for some in pieces(rows.clone(), band) {
                    // A short last band computes some rows again.
                    let start = some.start.min(some.end - K::tile_rows(geometry.y.kernel));
                    self.run_tiles(
                        (layer, geometry),
                        part,
                        epilogue,
                        [channels.clone(), start..some.end],
                        all_rows,
                    );
                }
            }
        } else {
            self.run_tiles(
                (layer, geometry),
                part,
                epilogue,
                [channels.clone(), rows.clone()],
                all_rows,
            );
        }
        for rest in [all.start..rows.start, rows.end..all.end] {
            if !rest.is_empty() {
                self.run_staged((layer, geometry), part, epilogue, channels.clone(), rest, scratch);
            }
        }
    }
}

impl<K: DepthwiseKernels<T>, T: Real> Driver<ConvLayer<T>, T> for Depthwise<K, T> {
    fn name(&self, _: &ConvLayer<T>, geometry: &Geometry) -> [&'static str; 2] {
        let name = match (geometry.x.kernel, geometry.y.stride, geometry.x.stride) {
            _ if Self::turned(geometry).is_some() => "depthwise_turned",
            _ if !Self::has_tiles(geometry) => "depthwise_staged",
            (3, 1, 1) => "depthwise_3x3s1",
            (3, 1, _) => "depthwise_3x3s1x2",
            (3, _, 1) => "depthwise_3x3s2x1",
            (3, _, _) => "depthwise_3x3s2",
            (_, 1, _) => "depthwise_5x5s1",
            _ => "depthwise_5x5s2",
        };
        [K::NAME, name]
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        let channels = if Self::turned(geometry).is_some() { LANES } else { 1 };
        Grain { channels, rows: 4, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry) -> usize {
        staged::scratch::<T>(geometry)
            .max(Self::turned(geometry).map_or(0, |turned| turned.scratch::<T>()))
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        scratch: &mut [u8],
    ) {
        if let Some(turned) = Self::turned(geometry).filter(|_| part.channels.len() >= LANES) {
            return self.run_turned(turned, layer, geometry, &mut part, scratch);
        }
        let (Range { mut start, end }, rows) = (part.channels.clone(), part.rows.clone());
        let epilogue = &part.epilogue(layer);
        if !Self::has_tiles(geometry) {
            return self.run_staged(
                (layer, geometry),
                &mut part,
                epilogue,
                start..end,
                rows,
                scratch,
            );
        }
        let cuts = [self.multiplier, geometry.out_channels - self.multiplier, end - 1];
        while start < end {
            let cut = cuts.into_iter().filter(|&cut| cut > start).fold(end, usize::min);
            self.run_alike((layer, geometry), &mut part, epilogue, start..cut, scratch);
            start = cut;
        }
    }
}
