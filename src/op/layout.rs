//! Transposing, and converting to and from NCHW. Every `shape` here is NCHW, whichever way the conversion goes.
//!
//! ```
//! use neonconv::{Context, Shape, layout};
//!
//! let (context, shape) = (&mut Context::new(), Shape::new(1, 3, 1, 2)?);
//! let (pixels, mut planes, mut back) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0; 6], [0.0; 6]);
//! layout::nhwc_to_nchw(context, shape, &pixels, &mut planes)?;
//! assert_eq!(planes, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
//! layout::nchw_to_nhwc(context, shape, &planes, &mut back)?;
//! assert_eq!(back, pixels);
//! # Ok::<(), neonconv::Error>(())
//! ```

use bytemuck::{cast_slice, cast_slice_mut};

use super::float::Float;
use super::parallel_for::{MEMORY_COST, parallel_for};
use super::plan::check_len;
pub use super::scalar::Scalar;
use super::transpose::permute;
pub use super::transpose::transpose;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::driver::Grain;
use crate::kernel::api::layout::Channel;
use crate::layer::Shape;

/// Threads take pixels with all their channels.
const BY_PIXELS: Grain = Grain { channels: usize::MAX, rows: 16, rows_first: true };

/// The bytes of an 8-bit pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte, for one plane or for each of three.
    Grey,
    /// Red, green and blue, for three planes.
    Rgb,
    /// Red, green, blue and alpha, for four planes or for the first three.
    Rgba,
    /// Blue, green and red, for three planes with red first. So it also turns RGB pixels into the
    /// planes of a model that wants blue first.
    Bgr,
}

impl PixelFormat {
    /// The size of a pixel, the byte for each plane, and the fewest planes.
    fn bytes(self) -> (usize, &'static [usize], usize) {
        match self {
            Self::Grey => (1, &[0, 0, 0], 1),
            Self::Rgb => (3, &[0, 1, 2], 3),
            Self::Rgba => (4, &[0, 1, 2, 3], 3),
            Self::Bgr => (3, &[2, 1, 0], 3),
        }
    }
}

/// Copies `input`, in NHWC order, to `output`, in NCHW order.
///
/// # Errors
///
/// If a slice's length is not the shape's. The output is then untouched.
pub fn nhwc_to_nchw<T: Float>(
    context: &mut Context,
    shape: Shape,
    input: &[T],
    output: &mut [T],
) -> Result<()> {
    let [n, c, h, w] = shape.dims();
    swap_axes(context, shape, [n, h * w, c], input, output)
}

/// Copies `input`, in NCHW order, to `output`, in NHWC order.
///
/// # Errors
///
/// As [`nhwc_to_nchw`].
pub fn nchw_to_nhwc<T: Float>(
    context: &mut Context,
    shape: Shape,
    input: &[T],
    output: &mut [T],
) -> Result<()> {
    let [n, c, h, w] = shape.dims();
    swap_axes(context, shape, [n, c, h * w], input, output)
}

/// Transposes each matrix of a batch of `dims`, which has the elements of `shape`.
fn swap_axes<T: Float>(
    context: &mut Context,
    shape: Shape,
    dims: [usize; 3],
    input: &[T],
    output: &mut [T],
) -> Result<()> {
    for (what, len) in [("input", input.len()), ("output", output.len())] {
        check_len(what, len, shape.len(), format_args!("shape {shape}"))?;
    }
    permute(context, [&dims, &[0, 2, 1]], size_of::<T>(), cast_slice(input), cast_slice_mut(output))
}

/// Turns interleaved 8-bit `pixels`, whose rows have no gaps, into the planes of `shape` in one pass.
///
/// A byte becomes `(byte / 255 - mean) / deviation`, with the mean and the deviation of its plane. A
/// deviation of `1.0 / 255.0` keeps the range of 0 to 255.
///
/// That is computed as `byte * scale + shift` in f32, with each step rounded, where `scale` is
/// `1 / (255 * deviation)` and `shift` is `-mean / deviation`. Every CPU gives the same bits.
///
/// ```
/// use neonconv::layout::{self, PixelFormat};
/// use neonconv::{Context, Shape};
///
/// let (red_and_blue, shape) = ([255, 0, 0, 0, 0, 255], Shape::new(1, 3, 1, 2)?);
/// let (context, mut planes) = (&mut Context::new(), [0.0; 6]);
/// layout::pixels_to_nchw(context, shape, PixelFormat::Rgb, &red_and_blue, &[0.5; 3], &[0.5; 3], &mut planes)?;
/// assert_eq!(planes, [1.0, -1.0, -1.0, -1.0, -1.0, 1.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
///
/// # Errors
///
/// If the format does not give the shape's channels, a slice has the wrong length, a mean or a
/// deviation is not finite, a deviation is zero, or the result of any byte would overflow `T`. The
/// output is then untouched.
pub fn pixels_to_nchw<T: Float>(
    context: &mut Context,
    shape: Shape,
    format: PixelFormat,
    pixels: &[u8],
    mean: &[f32],
    deviation: &[f32],
    output: &mut [T],
) -> Result<()> {
    let ([images, planes, height, width], (step, bytes, fewest)) = (shape.dims(), format.bytes());
    ensure!(
        planes == fewest || planes == bytes.len(),
        WrongShape,
        "{format:?} pixels do not give the {planes} channels of shape {shape}"
    );
    let (plane, owner) = (height * width, format_args!("shape {shape}"));
    let in_format = format_args!("{owner} in {format:?}");
    check_len("slice of pixels", pixels.len(), images * plane * step, in_format)?;
    check_len("mean", mean.len(), planes, owner)?;
    check_len("deviation", deviation.len(), planes, owner)?;
    check_len("output", output.len(), shape.len(), owner)?;

    let channels = &mut [Channel { step, byte: 0, scale: 0.0, shift: 0.0 }; 4][..planes];
    for (index, channel) in channels.iter_mut().enumerate() {
        let (mean, deviation) = (mean[index], deviation[index]);
        let scale = (1.0 / (255.0 * f64::from(deviation))) as f32;
        let shift = -mean / deviation;
        ensure!(
            deviation.is_finite() && (255.0 * scale + shift).is_finite(),
            InvalidSetting,
            "mean {mean} and deviation {deviation} of channel {index} do not give finite floats"
        );
        // The results lie between those of the bytes 0 and 255.
        for result in [shift, 255.0 * scale + shift] {
            ensure!(
                T::narrow(result).widen().is_finite(),
                InvalidSetting,
                "mean {mean} and deviation {deviation} of channel {index} give {result}, which {} cannot hold: use f32",
                T::NAME
            );
        }
        *channel = Channel { step, byte: bytes[index], scale, shift };
    }
    parallel_for(context, ([images, planes, plane, 1], output), BY_PIXELS, MEMORY_COST, &|piece| {
        let pixels = &pixels[(piece.image * plane + piece.rows.start) * step..];
        T::run_normalize(piece.output, pixels, channels);
    })
}
