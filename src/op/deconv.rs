//! Building a transposed convolution out of ordinary ones.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::plan::Plan;
use super::{ConvAlgorithm, select};
use crate::base::buffer;
use crate::base::error::{Result, ensure};
use crate::cpu::Cpu;
use crate::driver::Built;
use crate::driver::deconv::Drivers;
use crate::layer::deconv::{Bundle, Transposition};
use crate::layer::geometry::Window;
use crate::layer::weights::Weights;
use crate::layer::{ConvLayer, Transposed};
use crate::quant::requantizer::Requantizer;
use crate::reference::conv::Summed;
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
    let mut turned = buffer::filled("weights", &dims, W::default())?;
    for (index, kernel) in turned.chunks_mut(area).enumerate() {
        let (channel, input) = (index / depth, index % depth);
        let from = (channel / outputs * depth + input) * outputs + channel % outputs;
        kernel.copy_from_slice(&weights[from * area..][..area]);
    }
    Ok(turned)
}

/// An item whose convolutions can be transposed.
pub(super) trait Phased: Summed {
    /// Plans an ordinary convolution in the standard order.
    fn forward(layer: ConvLayer<Self>, cpu: Cpu) -> Result<Plan<ConvLayer<Self>, Self>>;

    fn driver(
        layer: &ConvLayer<Self>,
        drivers: Drivers<Self>,
        cpu: Cpu,
    ) -> Built<ConvLayer<Self>, Self>;

    /// The quant of a layer that has each output channel once for each of its phases.
    fn repeated(quant: &Self::Quant, phases: usize) -> Result<Self::Quant>;
}

macro_rules! phased {
    ($item:ty, $forward:path, $with_isa:ident, $repeated:expr) => {
        impl Phased for $item {
            fn forward(layer: ConvLayer<Self>, cpu: Cpu) -> Result<Plan<ConvLayer<Self>, Self>> {
                $forward(layer, cpu)
            }

            fn driver(
                layer: &ConvLayer<Self>,
                drivers: Drivers<Self>,
                cpu: Cpu,
            ) -> Built<ConvLayer<Self>, Self> {
                $with_isa!(cpu, |isa| driver::deconv::driver(isa, layer, drivers))
            }

            fn repeated(quant: &Self::Quant, phases: usize) -> Result<Self::Quant> {
                $repeated(quant, phases)
            }
        }
    };
}

phased!(f32, select::standard_conv, with_isa, |_, _| Ok(()));
#[cfg(feature = "f16")]
phased!(half::f16, select::f16_conv, with_f16_isa, |_, _| Ok(()));
phased!(u8, select::int8_conv, with_isa, |quant: &Requantizer, phases| {
    let multipliers = repeated("multipliers", &quant.multipliers, phases)?;
    Ok(Requantizer { multipliers, starts: Vec::new(), fused: Vec::new(), ..*quant })
});

/// Deals the OIHW weights of `layer` to one convolution for each pair of bundles.
pub(super) fn plan<T: Phased>(
    mut layer: ConvLayer<T>,
    output_padding: [usize; 2],
    algorithm: ConvAlgorithm,
    cpu: Cpu,
) -> Result<Plan<ConvLayer<T>, T>> {
    let transposition = Transposition::new(layer.window, output_padding, layer.group_outputs())?;
    ensure!(
        matches!(algorithm, ConvAlgorithm::Auto | ConvAlgorithm::FastMath),
        Unsupported,
        "{algorithm:?} has no transposed convolution"
    );
    let count = transposition.axes.iter().map(|axis| axis.bundles.len()).product();
    let mut layers = buffer::reserve("phases", count)?;
    let mut drivers = buffer::reserve("phases", count)?;
    for bundles in transposition.bundles() {
        let plan = T::forward(ordinary(&layer, &transposition, bundles)?, cpu)?;
        layers.push(plan.layer);
        drivers.push(plan.driver);
    }
    layer.weights = Weights::plain(Vec::new(), layer.weights.taps());
    layer.transposed = Some(Box::new(Transposed { transposition, layers }));
    let driver = T::driver(&layer, drivers, cpu)?;
    Ok(Plan { layer, driver, reference: reference::deconv::plane, cpu })
}

/// The convolution that makes a pair of bundles, as [`Transposed::weight`] reads it.
fn ordinary<T: Phased>(
    layer: &ConvLayer<T>,
    Transposition { axes: [y, x], .. }: &Transposition,
    [rows, columns]: [&Bundle; 2],
) -> Result<ConvLayer<T>> {
    let [height, width] = layer.window.kernel;
    let phases = rows.phases.len() * columns.phases.len();
    let (out_channels, kernel) = (layer.out_channels * phases, [rows.taps, columns.taps]);
    let len = out_channels * layer.depth() * rows.taps * columns.taps;
    let mut weights = buffer::reserve("weights", len)?;
    let taps = |lowest, count, step| (0..count).rev().map(move |tap: usize| lowest + tap * step);
    for channel in 0..layer.out_channels {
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
    Ok(ConvLayer {
        in_channels: layer.in_channels,
        out_channels,
        groups: layer.groups,
        window: Window { dilation: [y.dilation, x.dilation], ..Window::new(kernel) },
        weights: Weights::plain(weights, len / out_channels),
        bias: repeated("bias", &layer.bias, phases)?,
        quant: T::repeated(&layer.quant, phases)?,
        scale_shift: (layer.scale_shift.as_ref())
            .map(|pairs| repeated("scale and shift", pairs, phases))
            .transpose()?,
        activation: layer.activation,
        slopes: layer.slopes.as_ref().map(|all| repeated("slopes", all, phases)).transpose()?,
        transposed: None,
    })
}

/// Each output channel's value, once for each of its phases.
fn repeated<T: Copy>(what: &str, values: &[T], phases: usize) -> Result<Vec<T>> {
    let mut all = buffer::reserve(what, values.len() * phases)?;
    all.extend(values.iter().flat_map(|&value| core::iter::repeat_n(value, phases)));
    Ok(all)
}
