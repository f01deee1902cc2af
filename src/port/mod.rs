//! The port of PaddlePaddle's kernels, which `docs/port.md` maps. Its loops and bits never change.
//!
//! Each function here is one algorithm: it refuses a layer that the originals have no code for, and
//! gives the driver and the reference of any other.

mod driver;
#[allow(unsafe_code)]
mod kernel;
mod reference;

use alloc::boxed::Box;

use crate::base::{Result, ensure};
use crate::cpu::Cpu;
use crate::driver::Driver;
use crate::layer::pool::{PoolLayer, Windows};
use crate::layer::{AutoPad, ConvLayer, Padding, Window};
use crate::reference::Reference;

type Ported<L> = Result<(Box<dyn Driver<L>>, Reference<L>)>;

/// A driver on NEON if `$cpu` has it and on portable loops if not, beside its reference.
macro_rules! ported {
    ($layer:ident, $cpu:ident, $driver:path, $reference:path) => {{
        let driver = by_target! {
            aarch64: { with_isa!($cpu, |isa| $driver(isa, $layer)) }
            armv7: { with_isa!($cpu, |isa| $driver(isa, $layer)) }
            x86_64: { { let _ = $cpu; $driver(crate::cpu::Portable, $layer) } }
            other: { with_isa!($cpu, |isa| $driver(isa, $layer)) }
        };
        Ok((driver?, $reference))
    }};
}

pub(crate) fn sliding_window(layer: &ConvLayer, cpu: Cpu) -> Ported<ConvLayer> {
    check_dense(layer, "SlidingWindow")?;
    ported!(layer, cpu, driver::sliding::driver, reference::sliding::plane)
}

pub(crate) fn sliding_window_packed(layer: &ConvLayer, cpu: Cpu) -> Ported<ConvLayer> {
    check_dense(layer, "SlidingWindowPacked")?;
    ported!(layer, cpu, driver::packed::driver, reference::packed::plane)
}

pub(crate) fn depthwise_c4(layer: &ConvLayer, cpu: Cpu) -> Ported<ConvLayer> {
    let fits = is_depthwise(layer) && layer.window.is_square(3, 1);
    let takes = "one group per channel and an undilated 3x3 kernel at stride 1";
    check_conv(layer, fits, "DepthwiseC4", takes)?;
    ported!(layer, cpu, driver::depthwise::c4, reference::depthwise::c4)
}

pub(crate) fn depthwise_window(layer: &ConvLayer, cpu: Cpu) -> Ported<ConvLayer> {
    let Window { kernel, dilation, .. } = layer.window;
    let fits = is_depthwise(layer) && (kernel, dilation) == ([3, 3], [1, 1]);
    let takes = "one group per channel and an undilated 3x3 kernel";
    check_conv(layer, fits, "DepthwiseWindow", takes)?;
    ported!(layer, cpu, driver::depthwise::window, reference::depthwise::window)
}

pub(crate) fn depthwise_rows(layer: &ConvLayer, cpu: Cpu) -> Ported<ConvLayer> {
    let fits = is_depthwise(layer) && is_padded_square(&layer.window, [3, 1, 1]);
    let takes = "one group per channel and an undilated 3x3 kernel at stride 1 with padding 1";
    check_conv(layer, fits, "DepthwiseRows", takes)?;
    ported!(layer, cpu, driver::depthwise::rows, reference::depthwise::rows)
}

pub(crate) fn pool_basic(layer: &PoolLayer, cpu: Cpu) -> Ported<PoolLayer> {
    let fits = is_global(layer) || slides(layer, |window| window.dilation == [1, 1]);
    check_pool(layer, fits, "Basic", "global pooling and undilated windows")?;
    ported!(layer, cpu, driver::pool::basic, reference::pool::basic)
}

pub(crate) fn pool_rows(layer: &PoolLayer, cpu: Cpu) -> Ported<PoolLayer> {
    let squares = [[2, 2, 0], [3, 1, 1], [3, 2, 0], [3, 2, 1]];
    let known = |window: &Window| squares.iter().any(|&square| is_padded_square(window, square));
    let takes = "global pooling, 2x2 at stride 2 without padding, 3x3 at stride 1 with padding 1, \
                 and 3x3 at stride 2 with padding 0 or 1";
    check_pool(layer, is_global(layer) || slides(layer, known), "Rows", takes)?;
    ported!(layer, cpu, driver::pool::rows, reference::pool::rows)
}

pub(crate) fn pool_tiles(layer: &PoolLayer, cpu: Cpu) -> Ported<PoolLayer> {
    check_pool(layer, slides(layer, is_3x3), "Tiles", "an undilated 3x3 kernel at stride 1 or 2")?;
    ported!(layer, cpu, driver::pool::tiles, reference::pool::tiles)
}

fn is_3x3(window: &Window) -> bool {
    window.is_square(3, 1) || window.is_square(3, 2)
}

fn is_padded_square(window: &Window, [size, stride, padding]: [usize; 3]) -> bool {
    let fixed = (Padding::all(padding), AutoPad::NotSet);
    window.is_square(size, stride) && (window.padding, window.auto_pad) == fixed
}

fn is_depthwise(layer: &ConvLayer) -> bool {
    layer.groups == layer.in_channels && layer.groups == layer.out_channels
}

fn is_global(layer: &PoolLayer) -> bool {
    layer.windows == Windows::Global
}

fn slides(layer: &PoolLayer, fits: impl Fn(&Window) -> bool) -> bool {
    matches!(&layer.windows, Windows::Sliding(window) if fits(window))
}

fn check_dense(layer: &ConvLayer, algorithm: &str) -> Result<()> {
    let takes = "one group and an undilated 3x3 kernel at stride 1 or 2";
    check_conv(layer, layer.groups == 1 && is_3x3(&layer.window), algorithm, takes)
}

fn check_conv(layer: &ConvLayer, fits: bool, algorithm: &str, takes: &str) -> Result<()> {
    let ConvLayer { in_channels, out_channels, groups, window, .. } = *layer;
    ensure!(
        fits,
        Unsupported,
        "{algorithm} takes {takes}, not {in_channels} to {out_channels} channels in {groups} groups with {window}"
    );
    Ok(())
}

fn check_pool(layer: &PoolLayer, fits: bool, algorithm: &str, takes: &str) -> Result<()> {
    ensure!(fits, Unsupported, "{algorithm} takes {takes}, not {}", layer.windows);
    Ok(())
}
