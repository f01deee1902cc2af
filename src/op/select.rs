//! The one table from an algorithm to its driver and its reference.

use super::plan::Plan;
use super::{ConvAlgorithm, PoolAlgorithm};
use crate::driver::{dense, depthwise, pool, resize, winograd};
use crate::error::Result;
use crate::kernel::Cpu;
use crate::layer::{ConvLayer, PoolLayer, ResizeLayer};
use crate::{port, reference};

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
    if layer.depth() == 1 && layer.group_outputs() < 8 {
        tuned!(layer, cpu, depthwise::driver, reference::conv::standard)
    } else {
        layer.weights = layer.weights.to_panels()?;
        tuned!(layer, cpu, dense::driver, reference::conv::standard)
    }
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

pub(super) fn resize(layer: ResizeLayer, cpu: Cpu) -> Result<Plan<ResizeLayer>> {
    tuned!(layer, cpu, resize::driver, reference::resize::plane)
}

/// With fewer channels the transforms cost more than they save. The rule must not depend on the
/// CPU, so that every target gives the same bits.
fn suits_winograd(layer: &ConvLayer) -> bool {
    layer.window.is_square(3, 1)
        && layer.groups == 1
        && layer.in_channels.min(layer.out_channels) >= 8
}
