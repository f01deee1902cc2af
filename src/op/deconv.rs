//! Building a deconvolution out of ordinary convolutions.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use super::plan::Plan;
use super::{ConvAlgorithm, select};
use crate::base::{Result, buffer, ensure};
use crate::cpu::Cpu;
use crate::cpu::blocking::deconv as blocking;
use crate::driver::deconv::ConvDriver;
use crate::driver::pieces;
use crate::layer::deconv::{DeconvWindow, PhaseSet};
use crate::layer::{ConvLayer, Deconv, Weights, Window};
use crate::quant::{Filter, Requantizer};
use crate::reference::conv::Accumulate;
use crate::{driver, reference};

/// The type of [`plan`]. A builder holds this pointer, so that only programs that use it link it.
pub(super) type Planner = fn(ConvLayer, [usize; 2], ConvAlgorithm, Cpu) -> Result<Plan<ConvLayer>>;

/// ONNX's weights of `[input channels, outputs of a group, height, width]`, as OIHW.
pub(super) fn oihw<W: Copy + Default>(
    weights: &[W],
    dims: [usize; 4],
    groups: usize,
) -> Result<Vec<W>> {
    let (depth, outputs, area) = (dims[0] / groups, dims[1], dims[2] * dims[3]);
    let mut reordered = buffer::filled("weights", &dims, W::default())?;
    for (index, kernel) in reordered.chunks_mut(area).enumerate() {
        let (channel, input) = (index / depth, index % depth);
        let from = (channel / outputs * depth + input) * outputs + channel % outputs;
        kernel.copy_from_slice(&weights[from * area..][..area]);
    }
    Ok(reordered)
}

/// An element type that has deconvolutions.
pub(super) trait DeconvElement: Accumulate {
    /// Plans an ordinary convolution in the standard order.
    fn forward(layer: ConvLayer<Self>, cpu: Cpu) -> Result<Plan<ConvLayer<Self>, Self>>;

    /// The driver around the `inner` ones, which run the subconvolutions.
    fn driver(layer: &ConvLayer<Self>, inner: Vec<ConvDriver<Self>>, cpu: Cpu) -> ConvDriver<Self>;

    /// The quantisation of a subconvolution with these `weights`, which has some output `channels` of
    /// `layer`, each once for each of `phases`.
    fn subconv_quant(
        layer: &ConvLayer<Self>,
        channels: Range<usize>,
        weights: &Weights<Self::Weight>,
        phases: usize,
    ) -> Result<Self::Quant>;
}

macro_rules! float_deconv {
    ($float:ty, $forward:path, $with_isa:ident) => {
        impl DeconvElement for $float {
            fn forward(layer: ConvLayer<Self>, cpu: Cpu) -> Result<Plan<ConvLayer<Self>, Self>> {
                $forward(layer, cpu)
            }

            fn driver(
                layer: &ConvLayer<Self>,
                inner: Vec<ConvDriver<Self>>,
                cpu: Cpu,
            ) -> ConvDriver<Self> {
                let gemv = $with_isa!(cpu, |isa| driver::deconv::gemv::driver(isa, layer));
                $with_isa!(cpu, |isa| driver::deconv::driver(isa, layer, inner, gemv))
            }

            fn subconv_quant(
                _: &ConvLayer<Self>,
                _: Range<usize>,
                _: &Weights<Self>,
                _: usize,
            ) -> Result<()> {
                Ok(())
            }
        }
    };
}

float_deconv!(f32, select::standard_conv, with_isa);
#[cfg(feature = "f16")]
float_deconv!(half::f16, select::f16_conv, with_f16_isa);

impl DeconvElement for u8 {
    fn forward(layer: ConvLayer<u8>, cpu: Cpu) -> Result<Plan<ConvLayer<u8>, u8>> {
        select::int8_conv(layer, cpu)
    }

    fn driver(layer: &ConvLayer<u8>, inner: Vec<ConvDriver<u8>>, cpu: Cpu) -> ConvDriver<u8> {
        let gemv =
            select::with_int8_gemm!(cpu, layer, |isa| driver::deconv::gemv::driver(isa, layer));
        with_isa!(cpu, |isa| driver::deconv::driver(isa, layer, inner, gemv))
    }

    fn subconv_quant(
        ConvLayer { quant, bias, .. }: &ConvLayer<u8>,
        channels: Range<usize>,
        weights: &Weights<i8>,
        phases: usize,
    ) -> Result<Requantizer> {
        let multipliers = repeated("multipliers", &quant.multipliers[channels.clone()], phases)?;
        let filters = (0..multipliers.len()).map(|index| {
            let channel = channels.start + index / phases;
            let (weights, zero) = (weights.filter(index), quant.weight_zero(channel));
            Filter { channel, weights, zero, bias: bias[channel] }
        });
        let (params, bounds) = ([quant.input, quant.output], [quant.lower, quant.upper]);
        Requantizer::new(params, bounds, multipliers, filters)
    }
}

/// Moves the OIHW weights of `layer` into its subconvolutions, and plans those.
pub(super) fn plan<T: DeconvElement>(
    mut layer: ConvLayer<T>,
    output_padding: [usize; 2],
    algorithm: ConvAlgorithm,
    cpu: Cpu,
) -> Result<Plan<ConvLayer<T>, T>> {
    let merge = blocking::merges_shifted_phases(layer.group_outputs(), layer.window.kernel[0]);
    let window = DeconvWindow::new(layer.window, output_padding, merge)?;
    ensure!(
        matches!(algorithm, ConvAlgorithm::Auto | ConvAlgorithm::FastMath),
        Unsupported,
        "{algorithm:?} has no transposed convolution"
    );
    let (groups, group_outputs) = (layer.groups, layer.group_outputs());
    let slab = blocking::slab_groups(layer.depth(), group_outputs).min(groups);
    let count = groups.div_ceil(slab) * window.subconv_count();
    let mut subconvs = buffer::reserve("phases", count)?;
    let mut drivers = buffer::reserve("phases", count)?;
    for groups in pieces(0..groups, slab) {
        for sets in window.subconvs() {
            let plan = T::forward(subconv(&layer, groups.clone(), &window, sets)?, cpu)?;
            subconvs.push(plan.layer);
            drivers.push(plan.driver);
        }
    }
    let (slab_inputs, slab_outputs) = (slab * layer.depth(), slab * group_outputs);
    layer.weights = Weights::plain(Vec::new(), layer.weights.taps());
    layer.deconv = Some(Box::new(Deconv { window, slab_inputs, slab_outputs, subconvs }));
    let driver = T::driver(&layer, drivers, cpu);
    Ok(Plan { layer, driver, reference: reference::deconv::plane, cpu })
}

/// The convolution that computes some row phases and column phases of some `groups`, as
/// [`Deconv::weight`] reads it.
fn subconv<T: DeconvElement>(
    layer: &ConvLayer<T>,
    groups: Range<usize>,
    DeconvWindow { axes: [y, x], .. }: &DeconvWindow,
    [rows, columns]: [&PhaseSet; 2],
) -> Result<ConvLayer<T>> {
    let [height, width] = layer.window.kernel;
    let phases = rows.phases.len() * columns.phases.len();
    let channels = groups.start * layer.group_outputs()..groups.end * layer.group_outputs();
    let (out_channels, kernel) = (channels.len() * phases, [rows.taps, columns.taps]);
    let len = out_channels * layer.depth() * rows.taps * columns.taps;
    let mut weights = buffer::reserve("weights", len)?;
    let taps = |lowest, count, step| (0..count).rev().map(move |tap: usize| lowest + tap * step);
    for channel in channels.clone() {
        for phase in 0..phases {
            let top = rows.phases.start + phase / columns.phases.len();
            let left = columns.phases.start + phase % columns.phases.len();
            for kernel in layer.weights.filter(channel).chunks(height * width) {
                for row in taps(top, rows.taps, y.tap_step) {
                    let columns = taps(left, columns.taps, x.tap_step);
                    weights.extend(columns.map(|column: usize| kernel[row * width + column]));
                }
            }
        }
    }
    let weights = Weights::plain(weights, len / out_channels);
    let pairs = layer.scale_shift.as_ref().map(|all| &all[channels.clone()]);
    let slopes = layer.slopes.as_ref().map(|all| &all[channels.clone()]);
    Ok(ConvLayer {
        in_channels: groups.len() * layer.depth(),
        out_channels,
        groups: groups.len(),
        window: Window { dilation: [y.dilation, x.dilation], ..Window::new(kernel) },
        bias: repeated("bias", &layer.bias[channels.clone()], phases)?,
        quant: T::subconv_quant(layer, channels.clone(), &weights, phases)?,
        weights,
        scale_shift: pairs.map(|pairs| repeated("scale and shift", pairs, phases)).transpose()?,
        activation: layer.activation,
        slopes: slopes.map(|slopes| repeated("slopes", slopes, phases)).transpose()?,
        deconv: None,
    })
}

/// Each output channel's value, once for each of its phases.
fn repeated<T: Copy>(what: &str, values: &[T], phases: usize) -> Result<Vec<T>> {
    let mut all = buffer::reserve(what, values.len() * phases)?;
    all.extend(values.iter().flat_map(|&value| core::iter::repeat_n(value, phases)));
    Ok(all)
}
