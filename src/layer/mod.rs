//! The checked settings of an operator, as the drivers and the references read them.

pub(crate) mod deconv;
mod geometry;
mod padding;
pub(crate) mod pool;
mod product;
mod shape;
mod weights;

pub(crate) use geometry::{Axis, Geometry, Window, common_divisor, divide};
pub use padding::{AutoPad, Padding};
pub(crate) use product::Product;
pub use shape::Shape;
pub(crate) use shape::{MAX_LEN, checked_len};
pub(crate) use weights::{SPARE_TAPS, Weights};

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::layer::deconv::DeconvWindow;
use crate::numeric::{Activation, Item, Real};

/// A convolution.
pub(crate) struct ConvLayer<T: Item = f32> {
    pub in_channels: usize,
    pub out_channels: usize,
    pub groups: usize,
    /// Set for a deconvolution, whose subconvolutions hold the weights.
    pub deconv: Option<Box<Deconv<T>>>,
    pub window: Window,
    /// Each filter has [`depth`](Self::depth) input channels. Only the GEMM packs them.
    pub weights: Weights<T::Weight>,
    /// One for each output channel; +0 where the caller gave none.
    pub bias: Vec<T::Accumulator>,
    pub quant: T::Quant,
    /// A scale and a shift for each output channel. Only floats have this and the rest of the epilogue.
    pub scale_shift: Option<Vec<[T; 2]>>,
    pub activation: Activation,
    /// PReLU's slope for each output channel, in place of an activation.
    pub slopes: Option<Vec<T>>,
}

impl<T: Item> ConvLayer<T> {
    /// The input channels that each output channel reads.
    pub fn depth(&self) -> usize {
        self.in_channels / self.groups
    }

    /// The output channels of each group.
    pub fn group_outputs(&self) -> usize {
        self.out_channels / self.groups
    }

    /// Panics unless the layer is a deconvolution.
    pub fn as_deconv(&self) -> &Deconv<T> {
        self.deconv.as_deref().expect("the layer is a deconvolution")
    }

    /// The weights of one output channel, which must not be packed.
    pub fn filter(&self, channel: usize) -> &[T::Weight] {
        self.weights.filter(channel)
    }
}

impl<T: Real> ConvLayer<T> {
    /// The activation of one output channel.
    #[inline]
    pub fn activation_of(&self, channel: usize) -> Activation {
        let leaky = |slopes: &Vec<T>| Activation::LeakyRelu { alpha: slopes[channel].widen() };
        self.slopes.as_ref().map_or(self.activation, leaky)
    }

    /// The scale and the shift of one output channel.
    #[inline]
    pub fn scale_shift_of(&self, channel: usize) -> Option<[T; 2]> {
        self.scale_shift.as_ref().map(|pairs| pairs[channel])
    }
}

/// A deconvolution, as the ordinary convolutions that compute its phases.
pub(crate) struct Deconv<T: Item = f32> {
    pub window: DeconvWindow,
    /// The input and the output channels of a slab: a run of whole groups that has its own
    /// subconvolutions. The last slab may have fewer. A subconvolution's input is an image of all its
    /// channels, so slabs keep a packed input small however many groups there are.
    pub slab_inputs: usize,
    pub slab_outputs: usize,
    /// Slab by slab, in the order of [`DeconvWindow::subconvs`]. Their output channels are
    /// `[channel][row phase][column phase]`.
    pub subconvs: Vec<ConvLayer<T>>,
}

/// Where a slab starts, among the layer's channels and among its subconvolutions.
#[derive(Clone, Copy)]
pub(crate) struct Slab {
    pub input: usize,
    pub output: usize,
    pub subconv: usize,
}

impl<T: Item> Deconv<T> {
    /// The slab that has an output channel.
    pub fn slab_of(&self, channel: usize) -> Slab {
        let index = channel / self.slab_outputs;
        Slab {
            input: index * self.slab_inputs,
            output: index * self.slab_outputs,
            subconv: index * self.window.subconv_count(),
        }
    }

    /// The weight of an output channel for an input channel of its group, at a tap of the kernel.
    pub fn weight(&self, channel: usize, input: usize, tap: [usize; 2]) -> T::Weight {
        let [y, x] = &self.window.axes;
        let ([down, top, row], [across, left, column]) = (y.locate(tap[0]), x.locate(tap[1]));
        let (rows, columns) = (&y.sets[down], &x.sets[across]);
        let slab = self.slab_of(channel);
        let channel =
            ((channel - slab.output) * rows.phases.len() + top) * columns.phases.len() + left;
        let tap = (input * rows.taps + row) * columns.taps + column;
        self.subconvs[slab.subconv + down * x.sets.len() + across].weights.get(channel, tap)
    }
}

/// Where a resize reads its input. The constructors of `Resize2d` give the positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sampling {
    Nearest,
    /// Bilinear, where the centres of the cells match.
    HalfPixel,
    /// Bilinear, where the first and the last cells match.
    Corners,
}

/// A resize to `[height, width]`.
#[derive(Clone, Copy)]
pub(crate) struct ResizeLayer {
    pub sampling: Sampling,
    pub size: [usize; 2],
}
