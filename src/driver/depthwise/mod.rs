//! Convolutions with one input channel to a group.
//!
//! f32 and f16 share three paths, none of which packs weights at build. [`int8`] has its own driver.
//!
//! | Path | Takes | Vectors run along |
//! |---|---|---|
//! | [`direct`] | 3x3 at strides of 1 or 2 on each axis, and 5x5 at stride 1 or 2 | rows, in place |
//! | [`channels_last`] | 8 channels or more, on tiny planes, on rows that would leave tiles part empty, or at a horizontal stride above 2 | channels |
//! | [`packed`] | the rest, and the few rows whose direct tiles would leave the caller's slices | rows, in the scratch |

mod block;
mod channels_last;
mod direct;
pub(crate) mod int8;
mod packed;

use alloc::boxed::Box;

use super::bands::{self, Band};
use super::chain::Reach;
use super::{Built, Driver, Grain, Part};
use crate::cpu::Core;
use crate::cpu::blocking::bands::{CHANNELS_LAST_SHARE, DEPTHWISE_SHARE};
use crate::cpu::blocking::depthwise::{MIN_DIRECT_OUTPUTS, TILE_ROWS};
use crate::kernel::api::depthwise::{CHANNEL_TILE, DepthwiseKernels, has_direct_kernel};
use crate::kernel::api::epilogue::Epilogue;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::{Activation, Item, Real};

struct Depthwise<K> {
    isa: K,
    /// Whether the layer may run in bands.
    banded: bool,
}

pub(crate) fn driver<K: DepthwiseKernels<T>, T: Real>(
    isa: K,
    layer: &ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    Ok(Box::new(Depthwise { isa, banded: bands::suit(&layer.window) && bands::are_finite(layer) }))
}

fn reach<T: Item>(layer: &ConvLayer<T>) -> Reach {
    if layer.group_outputs() == 1 { Reach::Plane } else { Reach::Window }
}

/// The paths that a shape can take, besides the packed one.
struct Paths {
    direct: bool,
    /// It is preferred, but needs a part with a whole tile of channels.
    channels_last: Option<channels_last::Block>,
}

impl Paths {
    fn new<K: DepthwiseKernels<T>, T: Real>(geometry: &Geometry) -> Self {
        let Geometry { y, x, .. } = geometry;
        let direct = has_direct_kernel(geometry) && y.output >= K::min_direct_rows(y.kernel);
        let fills_tiles = direct && geometry.out_plane() >= MIN_DIRECT_OUTPUTS;
        // A longer sum is split into partial sums, which only the packed path does.
        let transposes = !fills_tiles && y.kernel * x.kernel <= T::RUN;
        let channels_last = if transposes { channels_last::Block::new(geometry) } else { None };
        Self { direct, channels_last }
    }

    fn name(&self, Geometry { y, x, .. }: &Geometry) -> &'static str {
        match (x.kernel, y.stride, x.stride) {
            _ if self.channels_last.is_some() => "depthwise_channels_last",
            _ if !self.direct => "depthwise_packed",
            (3, 1, 1) => "depthwise_3x3s1",
            (3, 1, _) => "depthwise_3x3s1x2",
            (3, _, 1) => "depthwise_3x3s2x1",
            (3, _, _) => "depthwise_3x3s2",
            (_, 1, _) => "depthwise_5x5s1",
            _ => "depthwise_5x5s2",
        }
    }
}

/// What every path needs to compute a part.
struct Job<'a, K, T: Real> {
    isa: K,
    layer: &'a ConvLayer<T>,
    geometry: &'a Geometry,
    /// The output channels that read each input channel.
    multiplier: usize,
    epilogue: &'a Epilogue<'a, T>,
}

impl<K: DepthwiseKernels<T>, T: Real> Driver<ConvLayer<T>, T> for Depthwise<K> {
    fn name(&self, _: &ConvLayer<T>, geometry: &Geometry) -> [&'static str; 2] {
        let whole = || Paths::new::<K, T>(geometry).name(geometry);
        [K::NAME, self.bands::<T>(geometry).map_or_else(whole, |_| "depthwise_packed")]
    }

    fn reach(&self, layer: &ConvLayer<T>) -> Reach {
        reach(layer)
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry, _: &Core) -> Grain {
        let channels = Paths::new::<K, T>(geometry).channels_last.map_or(1, |_| CHANNEL_TILE);
        Grain { channels, rows: TILE_ROWS, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry, _: &[Core]) -> usize {
        let block = Paths::new::<K, T>(geometry).channels_last;
        let whole =
            packed::scratch::<T>(geometry).max(block.map_or(0, |block| block.scratch::<T>()));
        let Some(bands) = self.bands::<T>(geometry) else { return whole };
        bands.map(|band| packed::scratch::<T>(&band.geometry(geometry).0)).fold(whole, usize::max)
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        scratch: &mut [u8],
    ) {
        let Some(bands) = self.bands::<T>(geometry) else {
            return self.run_whole(layer, geometry, part, scratch);
        };
        let width = geometry.x.output;
        for band in bands {
            let Some(rows) = band.rows_of(&part) else { continue };
            let ((geometry_of_band, shift), epilogue) =
                (band.geometry(geometry), &Epilogue::only(Activation::None));
            let job = Job {
                isa: self.isa,
                layer,
                geometry: &geometry_of_band,
                multiplier: layer.group_outputs(),
                epilogue,
            };
            let (channels, shifted) = (part.channels.clone(), rows.start + shift..rows.end + shift);
            let bare = &mut Part { rows: shifted.clone(), ..part.band(rows.clone(), width) };
            packed::run(&job, bare, [channels, shifted], Some(&band), scratch);
            if !bands::finish(self.isa, layer, part.band(rows.clone(), width)) {
                self.run_whole(layer, geometry, part.band(rows, width), scratch);
            }
        }
    }
}

impl<K> Depthwise<K> {
    /// The bands of the output, if leaving out taps pays. They take the packed path.
    #[inline]
    fn bands<T: Real>(&self, geometry: &Geometry) -> Option<impl Iterator<Item = Band>>
    where
        K: DepthwiseKernels<T>,
    {
        let paths = self.banded.then(|| Paths::new::<K, T>(geometry))?;
        let share = paths.channels_last.map_or(DEPTHWISE_SHARE, |_| CHANNELS_LAST_SHARE);
        Band::all(geometry, share)
    }

    /// Computes a part with every tap.
    #[inline]
    fn run_whole<T: Real>(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        scratch: &mut [u8],
    ) where
        K: DepthwiseKernels<T>,
    {
        let (paths, epilogue) = (Paths::new::<K, T>(geometry), &part.epilogue(layer));
        let job =
            Job { isa: self.isa, layer, geometry, multiplier: layer.group_outputs(), epilogue };
        let (channels, rows) = (part.channels.clone(), part.rows.clone());
        match paths.channels_last {
            Some(block) if channels.len() >= CHANNEL_TILE => {
                channels_last::run(&job, &mut part, block, scratch);
            }
            _ if paths.direct => direct::run(&job, &mut part, scratch),
            _ => packed::run(&job, &mut part, [channels, rows], None, scratch),
        }
    }
}
