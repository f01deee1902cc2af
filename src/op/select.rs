//! The one table from an algorithm to its driver and its reference.

#[cfg(feature = "f16")]
use half::f16;

use super::plan::Plan;
use super::{ConvAlgorithm, PoolAlgorithm};
use crate::base::Result;
use crate::cpu::Cpu;
use crate::cpu::blocking::gemm::MIN_GROUP_OUTPUTS;
use crate::driver::{depthwise, gemm, pool, resize, winograd};
use crate::layer::pool::PoolLayer;
use crate::layer::{ConvLayer, ResizeLayer};
use crate::numeric::Item;
use crate::quant::Rescaling;
use crate::{port, reference};

/// Plans a layer under one algorithm. A builder holds this pointer, so that a program links only the
/// algorithms that it names.
pub(super) type Planner<L> = fn(L, Cpu) -> Result<Plan<L>>;

/// Plans `$layer` with a tuned driver, on the kernels that `$with_isa` picks for its element.
macro_rules! tuned {
    ($with_isa:ident, $layer:ident, $cpu:ident, $driver:path, $reference:path) => {{
        let driver = $with_isa!($cpu, |isa| $driver(isa, &$layer))?;
        Ok(Plan { layer: $layer, driver, reference: $reference, cpu: $cpu })
    }};
}

/// The same for a convolution in the standard order.
macro_rules! standard {
    ($with_isa:ident, $layer:ident, $cpu:ident) => {
        if is_depthwise(&$layer) {
            tuned!($with_isa, $layer, $cpu, depthwise::driver, reference::conv::standard)
        } else {
            let driver = $with_isa!($cpu, |isa| gemm::driver(isa, &mut $layer))?;
            Ok(Plan { layer: $layer, driver, reference: reference::conv::standard, cpu: $cpu })
        }
    };
}

/// `with_isa!` for the int8 GEMM of a layer. Whatever reads its packed weights must choose alike.
macro_rules! with_int8_gemm {
    ($cpu:expr, $layer:expr, |$isa:ident| $body:expr) => {
        // Input channels that fit one cell of `sdot` gain nothing from a larger one.
        with_isa!($cpu, prefer[NeonI8mm if $layer.depth() > 4, NeonDot], |$isa| $body)
    };
}
pub(super) use with_int8_gemm;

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
    standard!(with_isa, layer, cpu)
}

pub(super) fn int8_conv(mut layer: ConvLayer<u8>, cpu: Cpu) -> Result<Plan<ConvLayer<u8>, u8>> {
    let driver = match is_depthwise(&layer) {
        true => with_isa!(cpu, prefer[NeonDot], |isa| depthwise::int8::driver(isa, &layer)),
        false => with_int8_gemm!(cpu, layer, |isa| gemm::driver(isa, &mut layer)),
    }?;
    Ok(Plan { layer, driver, reference: reference::conv::standard, cpu })
}

/// The bits are the same either way, so here the choice may depend on the CPU.
pub(super) fn fast_int8_conv(layer: ConvLayer<u8>, cpu: Cpu) -> Result<Plan<ConvLayer<u8>, u8>> {
    let mut plan = int8_conv(layer, cpu)?;
    if suits_winograd(&plan.layer) {
        if_no_dot_product!(cpu, |isa| plan.driver =
            winograd::int8::driver(isa, &plan.layer, plan.driver));
    }
    Ok(plan)
}

#[cfg(feature = "f16")]
pub(super) fn f16_conv(mut layer: ConvLayer<f16>, cpu: Cpu) -> Result<Plan<ConvLayer<f16>, f16>> {
    standard!(with_f16_isa, layer, cpu)
}

fn fast_conv(mut layer: ConvLayer, cpu: Cpu) -> Result<Plan<ConvLayer>> {
    if !suits_winograd(&layer) {
        return standard_conv(layer, cpu);
    }
    let driver = with_isa!(cpu, |isa| winograd::float::driver(isa, &mut layer))?;
    Ok(Plan { layer, driver, reference: reference::winograd::plane, cpu })
}

#[cfg(feature = "f16")]
pub(super) fn fast_f16_conv(
    mut layer: ConvLayer<f16>,
    cpu: Cpu,
) -> Result<Plan<ConvLayer<f16>, f16>> {
    // The transform takes a weight to 1.66 times the largest of its filter.
    let fits = |weight: &f16| weight.to_f32().abs() <= 32768.0 || !weight.is_finite();
    if !(suits_winograd(&layer) && layer.weights.all().iter().all(fits)) {
        return f16_conv(layer, cpu);
    }
    let driver = with_f16_isa!(cpu, |isa| winograd::float::driver(isa, &mut layer))?;
    Ok(Plan { layer, driver, reference: reference::winograd::plane, cpu })
}

pub(super) fn standard_pool(layer: PoolLayer, cpu: Cpu) -> Result<Plan<PoolLayer>> {
    tuned!(with_isa, layer, cpu, pool::driver, reference::pool::standard)
}

pub(super) fn int8_pool(
    layer: PoolLayer<Rescaling>,
    cpu: Cpu,
) -> Result<Plan<PoolLayer<Rescaling>, u8>> {
    tuned!(with_isa, layer, cpu, pool::converting_driver, reference::pool::int8)
}

#[cfg(feature = "f16")]
pub(super) fn f16_pool(layer: PoolLayer, cpu: Cpu) -> Result<Plan<PoolLayer, f16>> {
    tuned!(with_f16_isa, layer, cpu, pool::converting_driver, reference::pool::standard)
}

pub(super) fn resize(layer: ResizeLayer, cpu: Cpu) -> Result<Plan<ResizeLayer>> {
    tuned!(with_isa, layer, cpu, resize::driver, reference::resize::plane)
}

#[cfg(feature = "f16")]
pub(super) fn f16_resize(layer: ResizeLayer, cpu: Cpu) -> Result<Plan<ResizeLayer, f16>> {
    tuned!(with_f16_isa, layer, cpu, resize::driver, reference::resize::plane)
}

/// For bytes that `FLIP` makes signed.
pub(super) fn int8_resize<const FLIP: u8>(
    layer: ResizeLayer,
    cpu: Cpu,
) -> Result<Plan<ResizeLayer, u8>> {
    let driver = with_isa!(cpu, |isa| resize::int8::driver(isa, FLIP))?;
    Ok(Plan { layer, driver, reference: reference::resize::int8::<FLIP>, cpu })
}

fn is_depthwise<T: Item>(layer: &ConvLayer<T>) -> bool {
    layer.depth() == 1 && layer.group_outputs() < MIN_GROUP_OUTPUTS
}

/// With fewer channels the transforms cost more than they save. The rule must not depend on the
/// CPU, so that every target gives the same bits.
fn suits_winograd<T: Item>(layer: &ConvLayer<T>) -> bool {
    layer.window.is_square(3, 1)
        && layer.groups == 1
        && layer.in_channels.min(layer.out_channels) >= 8
}
