//! Pooling under `PoolAlgorithm::Auto`.
//!
//! | Path | Takes |
//! |---|---|
//! | `global` | One window that holds its whole plane. A plane is never split between threads |
//! | `sweep` | 2x2 and 3x3 at strides of 1 and 2. In f16 and int8, maxima that are not rescaled, and on aarch64 averages |
//! | `flat` | Other undilated windows at short strides |
//! | `general` | The rest, uneven adaptive windows included |
//!
//! Every element type takes the same paths and is reduced in f32: see `io`. No path needs more than
//! 2 MiB of scratch.

mod accumulators;
mod blocks;
mod flat;
mod general;
mod global;
mod io;
mod sweep;
mod windows;

use alloc::boxed::Box;
use core::panic::RefUnwindSafe;

use self::blocks::General;
use self::flat::Flat;
use self::global::Global;
use self::io::{Converting, InPlace, PoolIo};
use self::sweep::Sweeps;
use self::windows::Pooling;
use super::chain::Reach;
use super::{Built, Driver, Grain, Part, scratch};
use crate::cpu::Core;
use crate::cpu::Isa;
use crate::cpu::blocking::pool::global_grain;
use crate::kernel::api::pool::{ConvertingKernels, PoolKernels};
use crate::layer::Geometry;
use crate::layer::pool::{PoolLayer, Pooled, Reduction, Windows};
use crate::quant::Rescale;

struct PoolDriver<I>(I);

/// The driver for f32.
pub(crate) fn driver(isa: impl PoolKernels, _: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(PoolDriver(InPlace(isa))))
}

/// The driver for f16 and int8.
pub(crate) fn converting_driver<T: Pooled>(
    isa: impl ConvertingKernels<T>,
    &PoolLayer { reduction, rescaling, .. }: &PoolLayer<T::Rescaling>,
) -> Built<PoolLayer<T::Rescaling>, T> {
    let factor = if reduction == Reduction::Max { rescaling.multiplier(1.0) } else { 1.0 };
    Ok(Box::new(PoolDriver(Converting { isa, rescaling, factor })))
}

enum Path<'a> {
    Global,
    Sweeps(Sweeps<'a>),
    Flat(Flat<'a>),
    General,
}

impl<'a> Path<'a> {
    fn new(pooling: &'a Pooling<'a>, can_sweep: bool) -> Self {
        if pooling.y.is_whole() && pooling.x.is_whole() {
            return Self::Global;
        }
        if can_sweep && let Some(sweeps) = Sweeps::new(pooling) {
            return Self::Sweeps(sweeps);
        }
        Flat::new(pooling).map_or(Self::General, Self::Flat)
    }
}

impl<T, I> Driver<PoolLayer<T::Rescaling>, T> for PoolDriver<I>
where
    T: Pooled,
    I: PoolIo<T> + Global<T> + Send + Sync + RefUnwindSafe,
{
    fn name(&self, layer: &PoolLayer<T::Rescaling>, geometry: &Geometry) -> [&'static str; 2] {
        let pooling = Pooling::new(layer, geometry);
        let kernel = match Path::new(&pooling, I::can_sweep(&pooling)) {
            Path::Global => "pool_global",
            Path::Sweeps(sweeps) => sweeps.name(),
            Path::Flat(_) => "pool_flat",
            Path::General => "pool_general",
        };
        [I::F32::NAME, kernel]
    }

    fn reach(&self, layer: &PoolLayer<T::Rescaling>) -> Reach {
        if matches!(layer.windows, Windows::Sliding(_)) { Reach::Plane } else { Reach::Image }
    }

    fn grain(&self, _: &PoolLayer<T::Rescaling>, geometry: &Geometry, _: &Core) -> Grain {
        let channels =
            if geometry.out_plane() == 1 { global_grain(geometry.in_plane()) } else { 1 };
        Grain { channels, rows: 1, rows_first: false }
    }

    fn scratch(&self, layer: &PoolLayer<T::Rescaling>, geometry: &Geometry, _: &[Core]) -> usize {
        let pooling = Pooling::new(layer, geometry);
        let general = || General::new(&pooling).scratch(I::BUFFER_ROWS);
        scratch::bytes::<f32>(match Path::new(&pooling, I::can_sweep(&pooling)) {
            Path::Global => I::global_scratch(geometry.in_plane()),
            Path::Sweeps(sweeps) if sweeps.columns.len() == geometry.x.output => sweeps.scratch(),
            Path::Sweeps(sweeps) => sweeps.scratch().max(general()),
            Path::Flat(flat) => flat.scratch(),
            Path::General => general(),
        })
    }

    fn run(
        &self,
        layer: &PoolLayer<T::Rescaling>,
        geometry: &Geometry,
        part: Part<'_, T>,
        scratch: &mut [u8],
    ) {
        // Every channel is pooled alike, so the part's own may count from zero.
        let input = part.planes_from(part.channels.start, geometry);
        let mut part = Part { input, first_input: 0, channels: 0..part.channels.len(), ..part };
        let scratch = scratch::all::<f32>(scratch);
        let (io, pooling) = (self.0, Pooling::new(layer, geometry));
        let swept = match Path::new(&pooling, I::can_sweep(&pooling)) {
            Path::Global => return io.global(&pooling, part, scratch),
            Path::Sweeps(sweeps) => {
                sweeps.run(io, &mut part, scratch);
                sweeps.columns
            }
            Path::Flat(flat) => return flat.run(io, &mut part, scratch),
            Path::General => 0..0,
        };
        for columns in [0..swept.start, swept.end..geometry.x.output] {
            if !columns.is_empty() {
                General::new(&pooling).run(io, &mut part, columns, scratch);
            }
        }
    }
}
