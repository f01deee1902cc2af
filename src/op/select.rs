//! The one table from an algorithm to its driver and its reference.

use super::plan::Plan;
use super::{ConvAlgorithm, PoolAlgorithm};
use crate::driver::{dense, depthwise, pool, resize, winograd};
use crate::element::Item;
use crate::error::Result;
use crate::kernel::Cpu;
use crate::layer::{ConvLayer, PoolLayer, ResizeLayer};
use crate::{buffer, port, reference};

/// Plans a layer under one algorithm. A builder holds this pointer, so that a program links only the
/// algorithms that it names.
pub(super) type Planner<L> = fn(L, Cpu) -> Result<Plan<L>>;

/// Plans `$layer` with a tuned driver.
macro_rules! tuned {
    ($layer:ident, $cpu:ident, $driver:path, $reference:path) => {{
        let driver = with_isa!($cpu, |isa| $driver(isa, &$layer))?;
        Ok(Plan { layer: $layer, driver, reference: $reference, cpu: $cpu })
    }};
}

/// The planner of a function of [`port`].
macro_rules! ported {
    ($port:path) => {
        |layer, cpu| {
            let (driver, reference) = $port(&layer, cpu)?;
            Ok(Plan { layer, driver, reference, cpu: cpu.without_cores() })
        }
    };
}

#[inline(always)]
pub(super) fn conv(algorithm: ConvAlgorithm) -> Planner<ConvLayer> {
    match algorithm {
        ConvAlgorithm::Auto => standard_conv,
        ConvAlgorithm::FastMath => fast_conv,
        ConvAlgorithm::SlidingWindow => ported!(port::sliding_window),
        ConvAlgorithm::SlidingWindowPacked => ported!(port::sliding_window_packed),
        ConvAlgorithm::DepthwiseC4 => ported!(port::depthwise_c4),
        ConvAlgorithm::DepthwiseWindow => ported!(port::depthwise_window),
        ConvAlgorithm::DepthwiseRows => ported!(port::depthwise_rows),
    }
}

#[inline(always)]
pub(super) fn pool(algorithm: PoolAlgorithm) -> Planner<PoolLayer> {
    match algorithm {
        PoolAlgorithm::Auto => standard_pool,
        PoolAlgorithm::Basic => ported!(port::pool_basic),
        PoolAlgorithm::Rows => ported!(port::pool_rows),
        PoolAlgorithm::Tiles => ported!(port::pool_tiles),
    }
}

pub(super) fn standard_conv(mut layer: ConvLayer, cpu: Cpu) -> Result<Plan<ConvLayer>> {
    if is_depthwise(&layer) {
        tuned!(layer, cpu, depthwise::driver, reference::conv::standard)
    } else {
        let driver = with_isa!(cpu, |isa| dense::driver(isa, &mut layer))?;
        Ok(Plan { layer, driver, reference: reference::conv::standard, cpu })
    }
}

pub(super) fn int8_conv(mut layer: ConvLayer<u8>, cpu: Cpu) -> Result<Plan<ConvLayer<u8>, u8>> {
    let mut starts = buffer::copied("bias", &layer.bias)?;
    let zero = i32::from(layer.scaling.input_zero);
    for (channel, start) in starts.iter_mut().enumerate() {
        let less = |start: i32, &weight| start.wrapping_sub(zero * i32::from(weight));
        *start = layer.filter(channel).iter().fold(*start, less);
    }
    layer.scaling.starts = starts;
    let reference = reference::conv::standard;
    if is_depthwise(&layer) {
        let driver = with_int8_isa!(cpu, |isa| depthwise::flat::driver(isa, &layer))?;
        return Ok(Plan { layer, driver, reference, cpu });
    }
    let driver = with_int8_isa!(cpu, |isa| dense::driver(isa, &mut layer))?;
    Ok(Plan { layer, driver, reference, cpu })
}

#[cfg(feature = "f16")]
pub(super) fn f16_conv(
    mut layer: ConvLayer<half::f16>,
    cpu: Cpu,
) -> Result<Plan<ConvLayer<half::f16>, half::f16>> {
    let reference = reference::conv::standard;
    if is_depthwise(&layer) {
        let driver = with_f16_isa!(cpu, |isa| depthwise::driver(isa, &layer))?;
        return Ok(Plan { layer, driver, reference, cpu });
    }
    let driver = with_f16_isa!(cpu, |isa| dense::driver(isa, &mut layer))?;
    Ok(Plan { layer, driver, reference, cpu })
}

#[cfg(feature = "f16")]
pub(super) fn fast_f16_conv(
    layer: ConvLayer<half::f16>,
    cpu: Cpu,
) -> Result<Plan<ConvLayer<half::f16>, half::f16>> {
    // The transform takes a weight to 1.66 times the largest of its filter.
    let fits = |weight: &half::f16| weight.to_f32().abs() <= 32768.0 || !weight.is_finite();
    if !(suits_winograd(&layer) && layer.weights.all().iter().all(fits)) {
        return f16_conv(layer, cpu);
    }
    let driver = with_f16_isa!(cpu, |isa| winograd::driver(isa, &layer))?;
    Ok(Plan { layer, driver, reference: reference::winograd::plane, cpu })
}

/// From eight outputs of each input on, whole panels of a dense product are faster.
fn is_depthwise<T: Item>(layer: &ConvLayer<T>) -> bool {
    layer.depth() == 1 && layer.group_outputs() < 8
}

fn fast_conv(layer: ConvLayer, cpu: Cpu) -> Result<Plan<ConvLayer>> {
    if suits_winograd(&layer) {
        tuned!(layer, cpu, winograd::driver, reference::winograd::plane)
    } else {
        standard_conv(layer, cpu)
    }
}

pub(super) fn standard_pool(layer: PoolLayer, cpu: Cpu) -> Result<Plan<PoolLayer>> {
    tuned!(layer, cpu, pool::driver, reference::pool::standard)
}

pub(super) fn int8_pool(layer: PoolLayer, cpu: Cpu) -> Result<Plan<PoolLayer, u8>> {
    let driver = with_int8_isa!(cpu, |isa| pool::driver(isa, &layer))?;
    Ok(Plan { layer, driver, reference: reference::pool::int8, cpu })
}

#[cfg(feature = "f16")]
pub(super) fn f16_pool(layer: PoolLayer, cpu: Cpu) -> Result<Plan<PoolLayer, half::f16>> {
    let driver = with_f16_isa!(cpu, |isa| pool::driver(isa, &layer))?;
    Ok(Plan { layer, driver, reference: reference::pool::standard, cpu })
}

pub(super) fn resize(layer: ResizeLayer, cpu: Cpu) -> Result<Plan<ResizeLayer>> {
    tuned!(layer, cpu, resize::driver, reference::resize::plane)
}

#[cfg(feature = "f16")]
pub(super) fn f16_resize(layer: ResizeLayer, cpu: Cpu) -> Result<Plan<ResizeLayer, half::f16>> {
    let driver = with_f16_isa!(cpu, |isa| resize::driver(isa, &layer))?;
    Ok(Plan { layer, driver, reference: reference::resize::plane, cpu })
}

/// With fewer channels the transforms cost more than they save. The rule must not depend on the
/// CPU, so that every target gives the same bits.
fn suits_winograd<T: Item>(layer: &ConvLayer<T>) -> bool {
    layer.window.is_square(3, 1)
        && layer.groups == 1
        && layer.in_channels.min(layer.out_channels) >= 8
}
