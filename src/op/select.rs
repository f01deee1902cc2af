//! The one table from an algorithm to its driver and its reference.

use super::plan::Plan;
use super::{ConvAlgorithm, PoolAlgorithm};
use crate::driver::{dense, depthwise, depthwise_port, packed, pool, pool_port, sliding, winograd};
use crate::error::{Result, ensure};
use crate::geometry::Window;
use crate::kernel::{Arm, Isa, Native, Portable};
use crate::layer::{ConvLayer, PoolLayer, Windows};
use crate::padding::Padding;
use crate::reference;

/// Plans `$layer` on the ISA `$isa` if this CPU has it, and on portable kernels if not.
macro_rules! plan {
    ($layer:ident, $isa:ty, $driver:path, $reference:path) => {{
        let driver = match <$isa>::detect() {
            Some(isa) => $driver(isa, &$layer)?,
            None => $driver(Portable, &$layer)?,
        };
        Ok(Plan { layer: $layer, driver, reference: $reference })
    }};
}

pub(super) fn conv(layer: ConvLayer, algorithm: ConvAlgorithm) -> Result<Plan<ConvLayer>> {
    check_conv(&layer, algorithm)?;
    match algorithm {
        ConvAlgorithm::FastMath if suits_winograd(&layer) => {
            plan!(layer, Native, winograd::driver, reference::winograd::plane)
        }
        ConvAlgorithm::Auto | ConvAlgorithm::FastMath
            if layer.depth() == 1 && layer.group_outputs() < 8 =>
        {
            plan!(layer, Native, depthwise::driver, reference::conv::standard)
        }
        ConvAlgorithm::Auto | ConvAlgorithm::FastMath => {
            plan!(layer, Native, dense::driver, reference::conv::standard)
        }
        ConvAlgorithm::SlidingWindow => {
            plan!(layer, Arm, sliding::driver, reference::sliding::plane)
        }
        ConvAlgorithm::SlidingWindowPacked => {
            plan!(layer, Arm, packed::driver, reference::packed::plane)
        }
        ConvAlgorithm::DepthwiseC4 => {
            plan!(layer, Arm, depthwise_port::c4, reference::depthwise_port::c4)
        }
        ConvAlgorithm::DepthwiseWindow => {
            plan!(layer, Arm, depthwise_port::window, reference::depthwise_port::window)
        }
        ConvAlgorithm::DepthwiseRows => {
            plan!(layer, Arm, depthwise_port::rows, reference::depthwise_port::rows)
        }
    }
}

pub(super) fn pool(layer: PoolLayer, algorithm: PoolAlgorithm) -> Result<Plan<PoolLayer>> {
    check_pool(&layer, algorithm)?;
    match algorithm {
        PoolAlgorithm::Auto => plan!(layer, Native, pool::driver, reference::pool::standard),
        PoolAlgorithm::Basic => plan!(layer, Arm, pool_port::basic, reference::pool_port::basic),
        PoolAlgorithm::Rows => plan!(layer, Arm, pool_port::rows, reference::pool_port::rows),
        PoolAlgorithm::Tiles => plan!(layer, Arm, pool_port::tiles, reference::pool_port::tiles),
    }
}

/// With fewer channels the transforms cost more than they save. The rule must not depend on the
/// CPU, so that every target gives the same bits.
fn suits_winograd(layer: &ConvLayer) -> bool {
    layer.window.is_square(3, 1)
        && layer.groups == 1
        && layer.in_channels.min(layer.out_channels) >= 8
}

/// Refuses a convolution that a port has no code for.
fn check_conv(layer: &ConvLayer, algorithm: ConvAlgorithm) -> Result<()> {
    let ConvLayer { in_channels, out_channels, groups, window, .. } = *layer;
    let depthwise = groups == in_channels && groups == out_channels;
    let (fits, takes) = match algorithm {
        ConvAlgorithm::Auto | ConvAlgorithm::FastMath => return Ok(()),
        ConvAlgorithm::SlidingWindow | ConvAlgorithm::SlidingWindowPacked => (
            groups == 1 && (window.is_square(3, 1) || window.is_square(3, 2)),
            "one group and an undilated 3x3 kernel at stride 1 or 2",
        ),
        ConvAlgorithm::DepthwiseC4 => (
            depthwise && window.is_square(3, 1),
            "one group per channel and an undilated 3x3 kernel at stride 1",
        ),
        ConvAlgorithm::DepthwiseWindow => (
            depthwise && (window.kernel, window.dilation) == ([3, 3], [1, 1]),
            "one group per channel and an undilated 3x3 kernel",
        ),
        ConvAlgorithm::DepthwiseRows => (
            depthwise && window.is_square(3, 1) && window.padding == Padding::all(1),
            "one group per channel and an undilated 3x3 kernel at stride 1 with padding 1",
        ),
    };
    ensure!(
        fits,
        Unsupported,
        "{algorithm:?} takes {takes}, not {in_channels} to {out_channels} channels in {groups} groups with {window}"
    );
    Ok(())
}

/// Refuses pooling that a port has no code for.
fn check_pool(layer: &PoolLayer, algorithm: PoolAlgorithm) -> Result<()> {
    let (global, sliding, takes): (bool, fn(&Window) -> bool, &str) = match algorithm {
        PoolAlgorithm::Auto => return Ok(()),
        PoolAlgorithm::Basic => {
            (true, |window| window.dilation == [1, 1], "global pooling and undilated windows")
        }
        PoolAlgorithm::Rows => (
            true,
            |window| {
                [(2, 2, 0), (3, 1, 1), (3, 2, 0), (3, 2, 1)].iter().any(
                    |&(size, stride, padding)| {
                        window.is_square(size, stride) && window.padding == Padding::all(padding)
                    },
                )
            },
            "global pooling, 2x2 at stride 2 without padding, 3x3 at stride 1 with padding 1, \
             and 3x3 at stride 2 with padding 0 or 1",
        ),
        PoolAlgorithm::Tiles => (
            false,
            |window| window.is_square(3, 1) || window.is_square(3, 2),
            "an undilated 3x3 kernel at stride 1 or 2",
        ),
    };
    let fits = match &layer.windows {
        Windows::Sliding(window) => sliding(window),
        Windows::Global => global,
        Windows::Adaptive(_) => false,
    };
    ensure!(fits, Unsupported, "{algorithm:?} takes {takes}, not {}", layer.windows);
    Ok(())
}
