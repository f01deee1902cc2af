//! Pooling under `PoolAlgorithm::Auto`: whole planes, sweeps of small windows, and all the rest.

mod general;
mod span;
mod sweep;

use alloc::boxed::Box;

use self::general::General;
use self::span::Spans;
use self::sweep::Sweeps;
use super::{Built, Driver, Grain, Part, scratch};
use crate::geometry::Geometry;
use crate::kernel::Matrix;
use crate::kernel::contract::pool::PoolKernels;
use crate::layer::{PoolLayer, Reduction};

struct Tuned<K>(K);

pub(crate) fn driver<K: PoolKernels>(isa: K, _: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(Tuned(isa)))
}

/// A layer laid over an image.
struct Pooling<'a> {
    reduction: Reduction,
    geometry: &'a Geometry,
    y: Spans<'a>,
    x: Spans<'a>,
}

enum Path {
    Global,
    Sweeps(Sweeps),
    General,
}

impl<'a> Pooling<'a> {
    fn new(layer: &PoolLayer, geometry: &'a Geometry) -> Self {
        let (y, x) = (Spans::new(layer, &geometry.y), Spans::new(layer, &geometry.x));
        Self { reduction: layer.reduction, geometry, y, x }
    }

    fn path(&self) -> Path {
        if self.y.is_whole() && self.x.is_whole() {
            return Path::Global;
        }
        Sweeps::new(self).map_or(Path::General, Path::Sweeps)
    }
}

/// The factor of a sum whose divisor counts `rows` by `columns`.
fn scale(rows: f32, columns: f32) -> f32 {
    1.0 / (rows * columns)
}

impl<K: PoolKernels> Driver<PoolLayer> for Tuned<K> {
    fn name(&self, layer: &PoolLayer, geometry: &Geometry) -> [&'static str; 2] {
        let kernel = match Pooling::new(layer, geometry).path() {
            Path::Global => "pool_global",
            Path::Sweeps(sweeps) => sweeps.name(),
            Path::General => "pool_general",
        };
        [K::NAME, kernel]
    }

    fn grain(&self, _: &PoolLayer, geometry: &Geometry) -> Grain {
        // Whole planes go four at a time, but memory bounds large ones, so each repays a thread.
        let in_fours = geometry.out_plane() == 1 && geometry.in_plane() < 1 << 16;
        let channels = if in_fours { 4 } else { 1 };
        Grain { channels, rows: 1, rows_first: false }
    }

    fn scratch(&self, layer: &PoolLayer, geometry: &Geometry) -> usize {
        let pooling = Pooling::new(layer, geometry);
        scratch::bytes::<f32>(match pooling.path() {
            Path::Global => 0,
            Path::Sweeps(sweeps) if sweeps.columns.len() == geometry.x.output => sweeps.scratch(),
            Path::Sweeps(sweeps) => sweeps.scratch().max(General::new(&pooling).scratch()),
            Path::General => General::new(&pooling).scratch(),
        })
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let (isa, pooling) = (self.0, Pooling::new(layer, geometry));
        let swept = match pooling.path() {
            Path::Global => {
                let len = geometry.in_plane();
                let planes = &part.input[part.channels.start * len..];
                let planes = Matrix::new(planes, part.channels.len(), len, len);
                let scale = scale(pooling.y.at(0).counted, pooling.x.at(0).counted);
                return isa.planes(layer.reduction, part.output, planes, scale);
            }
            Path::Sweeps(sweeps) => {
                sweeps.run(isa, &pooling, &mut part, scratch);
                sweeps.columns
            }
            Path::General => 0..0,
        };
        for columns in [0..swept.start, swept.end..geometry.x.output] {
            if !columns.is_empty() {
                General::new(&pooling).run(isa, &mut part, columns, scratch);
            }
        }
    }
}
