//! The weights as filters, and at the 36 points.

use crate::base::{Result, buffer};
use crate::cpu::blocking::even_share;
use crate::cpu::blocking::gemm::MAX_KC;
use crate::kernel::api::winograd::Transform;
use crate::layer::{ConvLayer, Weights};

/// Scales the layer's own weights, and puts them in the panels that a fused kernel reads.
pub(super) fn prepare<T: Transform>(layer: &mut ConvLayer<T>) -> Result<()> {
    layer.weights.filters_mut().flatten().for_each(|weight| *weight = T::scaled_weight(*weight));
    layer.weights = layer.weights.to_panels([T::FUSED_FILTERS, 1, 9])?;
    Ok(())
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

/// Transforms weights that [`prepare`] has left.
pub(super) fn pack<T: Transform>(layer: &ConvLayer<T>, mr: usize) -> Result<Weights<T>> {
    let channels = layer.in_channels;
    let slab_taps = T::POINT_RUN.map_or(even_share(channels, MAX_KC), |run| run.min(channels));
    let mut weights = Weights::panels(first_filter(layer, 36, 0, mr), slab_taps, [mr, 1, 1])?;
    let mut points = buffer::filled("transformed filter", &[channels, 36], T::default())?;
    for channel in 0..layer.out_channels {
        let panel = &layer.weights.all()[channel / T::FUSED_FILTERS * layer.weights.pitch()..];
        let taps = panel.chunks_exact(9 * T::FUSED_FILTERS);
        for (points, taps) in points.as_chunks_mut().0.iter_mut().zip(taps) {
            let tap = |tap: usize| taps[tap * T::FUSED_FILTERS + channel % T::FUSED_FILTERS];
            *points = T::weight_points(core::array::from_fn(tap));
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
