//! Pooling under `PoolAlgorithm::Auto`: whole planes, sweeps of small windows, and all the rest.

mod flat;
mod general;
mod large;
mod span;
mod sweep;
mod wide;

use alloc::boxed::Box;

use self::flat::Flat;
use self::general::General;
use self::span::Spans;
use self::sweep::Sweeps;
use super::{Built, Driver, Grain, Part, scratch};
use crate::arith;
use crate::geometry::Geometry;
use crate::kernel::contract::common::CommonKernels;
use crate::kernel::contract::pool::PoolKernels;
use crate::kernel::{Matrix, Schedule};
use crate::layer::{LARGE_WINDOW, PoolLayer, Reduction};

/// The widest window of the general path, whose scratch holds up to 64 bytes for each of its columns.
const WIDEST: usize = 1 << 14;

struct Tuned<K>(K);

pub(crate) fn driver<K: PoolKernels + CommonKernels>(isa: K, _: &PoolLayer) -> Built<PoolLayer> {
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
    Flat(Flat),
    General,
    Wide,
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
        if let Some(sweeps) = Sweeps::new(self) {
            return Path::Sweeps(sweeps);
        }
        match Flat::new(self) {
            Some(flat) => Path::Flat(flat),
            None if self.x.extent().min(self.geometry.x.input) > WIDEST => Path::Wide,
            None => Path::General,
        }
    }

    /// Whether a window with so many rows and columns inside the input is summed in blocks.
    #[inline]
    fn is_large(&self, rows: usize, columns: usize) -> bool {
        self.reduction == Reduction::Average && rows.saturating_mul(columns) > LARGE_WINDOW
    }

    /// What a window that misses the input reduces to.
    fn empty(&self) -> f32 {
        if self.reduction == Reduction::Max { f32::NEG_INFINITY } else { 0.0 }
    }

    /// `width` columns of the rows under a window's `taps`, from the first of `cells`.
    #[inline]
    fn rows<'p>(&self, cells: &'p [f32], taps: usize, width: usize) -> Matrix<'p> {
        let Geometry { y, x, .. } = self.geometry;
        Matrix::new(cells, taps, width, y.dilation.min(y.input) * x.input)
    }

    /// `PoolKernels::fold`, in blocks for a `large` window.
    #[inline(always)]
    fn fold(
        &self,
        isa: impl PoolKernels,
        large: bool,
        to: &mut [f32],
        from: Matrix<'_>,
        scales: &[f32],
    ) {
        if large {
            large::fold(isa, to, from, scales)
        } else {
            isa.fold(self.reduction, to, from, scales)
        }
    }

    /// Reduces each plane of `part` to its one output.
    fn whole_planes(&self, isa: impl PoolKernels, mut part: Part<'_>) {
        let len = self.geometry.in_plane();
        let planes = &part.input[part.channels.start * len..];
        let planes = Matrix::new(planes, part.channels.len(), len, len);
        let scale = scale(self.y.at(0).counted, self.x.at(0).counted);
        if self.is_large(1, len) {
            for index in 0..planes.rows() {
                let sum = large::plane_sum(isa, planes.row(index));
                part.output.row(index)[0] = arith::mul(sum, scale);
            }
            return;
        }
        // An in-order core waits for each new plane, so short planes fetch the next four. Within long
        // ones, only the oldest cores fail to follow four streams by themselves.
        let (bytes, schedule) = (planes.pitch_bytes(), part.core.schedule);
        let ahead = match bytes {
            ..=1024 => (arith::ARMV7 || schedule != Schedule::Wide).then_some(4 * bytes),
            _ => (arith::ARMV7 || schedule == Schedule::A53).then_some(256),
        };
        isa.planes(self.reduction, part.output, planes, scale, ahead);
    }
}

/// The factor of a sum whose divisor counts `rows` by `columns`.
fn scale(rows: f32, columns: f32) -> f32 {
    1.0 / (rows * columns)
}

impl<K: PoolKernels + CommonKernels> Driver<PoolLayer> for Tuned<K> {
    fn name(&self, layer: &PoolLayer, geometry: &Geometry) -> [&'static str; 2] {
        let kernel = match Pooling::new(layer, geometry).path() {
            Path::Global => "pool_global",
            Path::Sweeps(sweeps) => sweeps.name(),
            Path::Flat(_) => "pool_flat",
            Path::General => "pool_general",
            Path::Wide => "pool_wide",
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
            Path::Flat(flat) => flat.scratch(),
            Path::General => General::new(&pooling).scratch(),
            Path::Wide => wide::SCRATCH,
        })
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let (isa, pooling) = (self.0, Pooling::new(layer, geometry));
        let swept = match pooling.path() {
            Path::Global => return pooling.whole_planes(isa, part),
            Path::Sweeps(sweeps) => {
                sweeps.run(isa, &pooling, &mut part, scratch);
                sweeps.columns
            }
            Path::Flat(flat) => return flat.run(isa, &pooling, &mut part, scratch),
            Path::General => 0..0,
            Path::Wide => return wide::run(isa, &pooling, &mut part, scratch),
        };
        for columns in [0..swept.start, swept.end..geometry.x.output] {
            if !columns.is_empty() {
                General::new(&pooling).run(isa, &mut part, columns, scratch);
            }
        }
    }
}
