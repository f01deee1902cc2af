//! One thread's share of a problem.

use core::ops::Range;

use crate::cpu::Core;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::{Activation, Real};

/// The inputs of a band, which threads have packed together.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    pub bytes: &'a [u8],
    /// The first of its output columns. A part leaves those of other bands alone.
    pub column: usize,
}

/// Some rows of some output channels of one image.
pub(crate) struct Part<'a, T = f32> {
    /// The whole input image.
    pub input: &'a [T],
    /// What threads have [packed together](super::sharing) of it, for these rows.
    pub packed: Option<Packed<'a>>,
    /// The channel of its first plane. It is 0, but a [chain](super::chain) gives a planewise layer only the
    /// part's own planes and a spare one at each end.
    pub first_input: isize,
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    /// One matrix row for each of `channels`, holding its `rows` back to back.
    pub output: MatrixMut<'a, T>,
    /// Laid out as `output`.
    pub residual: Option<Matrix<'a, T>>,
    /// Whether to leave out the epilogue, for the caller to apply.
    pub bare: bool,
    /// What to choose tiles and block sizes for.
    pub core: Core,
}

impl<'a, T: Copy> Part<'a, T> {
    /// All of one image.
    #[inline]
    pub fn whole(
        geometry: &Geometry,
        input: &'a [T],
        residual: Option<&'a [T]>,
        output: &'a mut [T],
    ) -> Self {
        let (channels, plane) = (geometry.out_channels, geometry.out_plane());
        Self {
            input,
            packed: None,
            first_input: 0,
            channels: 0..channels,
            rows: 0..geometry.y.output,
            output: MatrixMut::new(output, channels, plane, plane),
            residual: residual.map(|residual| Matrix::new(residual, channels, plane, plane)),
            bare: false,
            core: Core::DEFAULT,
        }
    }

    /// All of each image of a batch.
    pub fn images(
        &geometry: &Geometry,
        input: &'a [T],
        residual: Option<&'a [T]>,
        output: &'a mut [T],
    ) -> impl Iterator<Item = Self> + use<'a, T> {
        let inputs = input.chunks(geometry.in_channels * geometry.in_plane());
        let len = geometry.out_channels * geometry.out_plane();
        inputs.zip(output.chunks_mut(len)).enumerate().map(move |(image, (input, output))| {
            Self::whole(&geometry, input, residual.map(|all| &all[image * len..]), output)
        })
    }

    /// Which plane of `input` holds an input channel.
    #[inline]
    pub fn plane_of(&self, channel: usize) -> usize {
        (channel as isize - self.first_input) as usize
    }

    /// The input from one channel on.
    #[inline]
    pub fn planes_from(&self, channel: usize, geometry: &Geometry) -> &'a [T] {
        &self.input[self.plane_of(channel) * geometry.in_plane()..]
    }

    /// Some of its rows, each of `width` outputs.
    pub fn band(&mut self, rows: Range<usize>, width: usize) -> Part<'_, T> {
        let pixels = (rows.start - self.rows.start) * width..(rows.end - self.rows.start) * width;
        let all = 0..self.channels.len();
        Part {
            channels: self.channels.clone(),
            rows,
            residual: self.residual.map(|residual| residual.block(all.clone(), pixels.clone())),
            output: self.output.block(all, pixels),
            ..*self
        }
    }
}

impl<'a, T: Real> Part<'a, T> {
    /// The epilogue of `output`.
    #[inline]
    pub fn epilogue<'l>(&self, layer: &'l ConvLayer<T>) -> Epilogue<'l, T>
    where
        'a: 'l,
    {
        if self.bare {
            return Epilogue::only(Activation::None);
        }
        epilogue(layer, self.channels.clone(), self.residual)
    }

    /// Applies the epilogue in place to `pixels` of the part's plane number `index`. The ports' loops have
    /// none or only some of it, and a deconvolution may interleave its phases first.
    pub fn apply_epilogue(
        &mut self,
        isa: impl EpilogueKernel<T>,
        layer: &ConvLayer<T>,
        index: usize,
        pixels: Range<usize>,
    ) {
        let epilogue = self.epilogue(layer).block(index..index + 1, pixels.clone());
        if !epilogue.is_idle() {
            isa.apply_epilogue(&mut self.output.row(index)[pixels.clone()], &epilogue);
        }
        epilogue.second_pass(isa, self.output.block(index..index + 1, pixels));
    }
}

/// The epilogue of some output channels, which have a row each.
#[inline]
pub(super) fn epilogue<'a, T: Real>(
    layer: &'a ConvLayer<T>,
    channels: Range<usize>,
    residual: Option<Matrix<'a, T>>,
) -> Epilogue<'a, T> {
    let pairs = layer.scale_shift.as_ref().map(|pairs| &pairs[channels.clone()]);
    let pairs = pairs.map(|pairs| Matrix::new(pairs.as_flattened(), pairs.len(), 2, 2));
    let slopes = layer.slopes.as_ref().map(|slopes| &slopes[channels]);
    Epilogue::new(pairs, residual, layer.activation).with_slopes(slopes)
}
