//! Pooling under `PoolAlgorithm::Auto`: whole planes, sweeps of small windows, and all the rest.
//!
//! Bytes and halves take the same paths. They are decoded to f32 as they are first read, and encoded as
//! they are stored, unless a kernel takes them as they are.

mod cells;
mod flat;
mod general;
mod large;
mod planes;
mod span;
mod sweep;
mod wide;

use alloc::boxed::Box;

use self::flat::Flat;
use self::general::General;
use self::span::Spans;
use self::sweep::Sweeps;
use super::{Built, Driver, Grain, Part, scratch};
use crate::kernel::Matrix;
use crate::kernel::api::pool::{CellKernels, PoolKernels, Wide};
use crate::layer::geometry::Geometry;
use crate::layer::pool::{LARGE_WINDOW, LINE_BLOCK, PoolLayer, Reduction};
use crate::quant::rescaling::Rescaling;

/// The widest window of the general path, whose scratch holds up to 64 bytes for each of its columns.
const WIDEST: usize = 1 << 14;

struct Tuned<K>(K);

pub(crate) fn driver<T: Wide, K: CellKernels<T>>(isa: K, _: &PoolLayer) -> Built<PoolLayer, T> {
    Ok(Box::new(Tuned(isa)))
}

/// A layer laid over an image.
struct Pooling<'a> {
    reduction: Reduction,
    rescaling: &'a Rescaling,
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
    fn new(layer: &'a PoolLayer, geometry: &'a Geometry) -> Self {
        let (y, x) = (Spans::new(layer, &geometry.y), Spans::new(layer, &geometry.x));
        let rescaling = layer.rescaling.as_ref().unwrap_or(&Rescaling::NONE);
        Self { reduction: layer.reduction, rescaling, geometry, y, x }
    }

    fn path<T: Wide>(&self) -> Path {
        if self.y.is_whole() && self.x.is_whole() {
            return Path::Global;
        }
        if let Some(sweeps) = Sweeps::new::<T>(self) {
            return Path::Sweeps(sweeps);
        }
        match Flat::new(self) {
            Some(flat) => Path::Flat(flat),
            None if self.x.extent().min(self.geometry.x.input) > WIDEST => Path::Wide,
            // Not even one column's sum would be exact.
            None if T::EXACT && self.is_large(self.y.most_taps(), 1) => Path::Wide,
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
    fn rows<'p, T: Copy>(&self, cells: &'p [T], taps: usize, width: usize) -> Matrix<'p, T> {
        let Geometry { y, x, .. } = self.geometry;
        Matrix::new(cells, taps, width, y.dilation.min(y.input) * x.input)
    }

    /// The factor of a sum whose divisor counts `rows` by `columns`.
    #[inline]
    fn scale(&self, rows: f32, columns: f32) -> f32 {
        self.rescaling.multiplier(rows * columns)
    }

    /// `PoolKernels::fold` of the sums of some columns, in blocks for a `large` window.
    #[inline(always)]
    fn fold_across<T: Wide>(
        &self,
        isa: impl PoolKernels,
        large: bool,
        to: &mut [f32],
        from: Matrix<'_>,
        scales: &[f32],
    ) {
        if !large {
            return isa.fold(self.reduction, to, from, scales);
        }
        // f32 holds the sum of as many bytes as a window that is not large has.
        let block =
            if T::EXACT { (LARGE_WINDOW / self.y.most_taps()).min(LINE_BLOCK) } else { LINE_BLOCK };
        large::fold(to, from, block, scales, |to, from| isa.fold(self.reduction, to, from, &[]));
    }
}

impl<T: Wide, K: CellKernels<T>> Driver<PoolLayer, T> for Tuned<K> {
    fn name(&self, layer: &PoolLayer, geometry: &Geometry) -> [&'static str; 2] {
        let kernel = match Pooling::new(layer, geometry).path::<T>() {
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
        let general = || General::new(&pooling).scratch().saturating_add(cells::spare::<T>());
        scratch::bytes::<f32>(match pooling.path::<T>() {
            Path::Global => planes::scratch::<T>(geometry),
            Path::Sweeps(sweeps) if sweeps.columns.len() == geometry.x.output => sweeps.scratch(),
            Path::Sweeps(sweeps) => sweeps.scratch().max(general()),
            Path::Flat(flat) => flat.scratch(),
            Path::General => general(),
            Path::Wide => wide::SCRATCH + cells::spare::<T>(),
        })
    }

    fn run(
        &self,
        layer: &PoolLayer,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        scratch: &mut [u8],
    ) {
        let scratch = scratch::all::<f32>(scratch);
        let (isa, pooling) = (self.0, Pooling::new(layer, geometry));
        let swept = match pooling.path::<T>() {
            Path::Global => return planes::run(isa, &pooling, part, scratch),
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
