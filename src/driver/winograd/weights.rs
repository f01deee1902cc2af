//! The weights at the 36 points. They are computed in f64, so that each is rounded only at the end.

use crate::base::{Result, buffer};
use crate::cpu::blocking::even_share;
use crate::cpu::blocking::gemm::MAX_KC;
use crate::kernel::api::winograd::Transform;
use crate::layer::{ConvLayer, Weights};

fn at_point<T: Transform>(point: usize, taps: [f64; 3]) -> f64 {
    let [near, far] = T::POINTS;
    let (x, other) = match point {
        0 => return taps[0] / (near * near * far * far),
        1 => (near, far),
        2 => (-near, far),
        3 => (far, near),
        4 => (-far, near),
        _ => return taps[2],
    };
    (taps[0] + x * x * taps[2] + x * taps[1]) / (2.0 * x * x * (x * x - other * other))
}

/// Where the filters of a point start, for one slab of [`Weights::taps`] input channels. Each has
/// whole panels of its own, so that a pass reads one stream from memory.
pub(super) fn first_filter<T: Transform>(
    layer: &ConvLayer<T>,
    point: usize,
    slab: usize,
    mr: usize,
) -> usize {
    (point * layer.in_channels.div_ceil(T::POINT_RUN.unwrap_or(MAX_KC)) + slab)
        * layer.out_channels.next_multiple_of(mr)
}

pub(super) fn pack<T: Transform>(layer: &ConvLayer<T>, mr: usize) -> Result<Weights<T>> {
    let channels = layer.in_channels;
    let slab_taps = T::POINT_RUN.map_or(even_share(channels, MAX_KC), |run| run.min(channels));
    let mut weights = Weights::panels(first_filter(layer, 36, 0, mr), slab_taps, [mr, 1, 1])?;
    let mut points = buffer::filled("transformed filter", &[channels, 36], T::default())?;
    for channel in 0..layer.out_channels {
        for (points, taps) in points.chunks_mut(36).zip(layer.filter(channel).chunks(9)) {
            for (y, points) in points.chunks_mut(6).enumerate() {
                let columns = [0, 1, 2].map(|x| {
                    at_point::<T>(y, [x, x + 3, x + 6].map(|tap| taps[tap].widen().into()))
                });
                for (x, point) in points.iter_mut().enumerate() {
                    *point = T::narrow(at_point::<T>(x, columns) as f32);
                }
            }
        }
        for point in 0..36 {
            for (slab, points) in points.chunks(36 * slab_taps).enumerate() {
                let values = points[point..].iter().step_by(36).copied();
                weights.set(first_filter(layer, point, slab, mr) + channel, values);
            }
        }
    }
    Ok(weights)
}
