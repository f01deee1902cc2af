//! The resize operator.

use alloc::string::String;
use alloc::sync::Arc;
use core::any::Any;
use core::fmt;

use super::parallel_for::MEMORY_COST;
use super::plan::{Layer, Plan};
use super::select;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::Cpu;
use crate::layer::{Axis, Geometry, MAX_LEN, ResizeLayer, Sampling, Shape, checked_len};
use crate::numeric::Element;
use crate::quant::Byte;

/// Resizes each plane to a fixed size, up or down, without antialiasing. It takes any element type, and bytes
/// keep their quantisation.
///
/// It is immutable, so threads can share it. A side of the input has less than 2^32 pixels.
///
/// ```
/// use neonconv::{Context, Resize2d, Shape};
///
/// let (context, shape, mut output) = (&mut Context::new(), Shape::new(1, 1, 1, 2)?, [0.0; 4]);
/// Resize2d::nearest([1, 4])?.run(context, shape, &[0.0, 12.0], &mut output)?;
/// assert_eq!(output, [0.0, 0.0, 12.0, 12.0]);
/// Resize2d::bilinear([1, 4], false)?.run(context, shape, &[0.0, 12.0], &mut output)?;
/// assert_eq!(output, [0.0, 3.0, 9.0, 12.0]);
/// Resize2d::bilinear([1, 4], true)?.run(context, shape, &[0.0, 12.0], &mut output)?;
/// assert_eq!(output, [0.0, 4.0, 8.0, 12.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Resize2d {
    pub(super) plans: Arc<ResizePlans>,
}

/// Each call chooses its element type, so a resize is planned for all.
pub(super) struct ResizePlans {
    pub f32: Plan<ResizeLayer>,
    #[cfg(feature = "f16")]
    pub f16: Plan<ResizeLayer, half::f16>,
    pub u8: Plan<ResizeLayer, u8>,
    pub i8: Plan<ResizeLayer, u8>,
}

impl ResizePlans {
    fn of<T: Element>(&self) -> &Plan<ResizeLayer, T::Item> {
        let plan: &dyn Any = match T::NAME {
            #[cfg(feature = "f16")]
            "f16" => &self.f16,
            "u8" => &self.u8,
            "i8" => &self.i8,
            _ => &self.f32,
        };
        plan.downcast_ref().expect("each element has a plan")
    }
}

impl Resize2d {
    /// To `[height, width]`, where output `i` of an axis copies input `floor(i * in / out)`, computed
    /// exactly.
    ///
    /// That is the formula of PyTorch's `nearest`, and of ONNX's with `asymmetric` and `floor`. PyTorch and
    /// onnxruntime evaluate it in f32, so at some sizes they copy a neighbouring input instead.
    ///
    /// # Errors
    ///
    /// If a side is zero, or no slice could hold a plane.
    pub fn nearest(size: [usize; 2]) -> Result<Self> {
        Self::new(Sampling::Nearest, size)
    }

    /// To `[height, width]`, where output `i` of an axis lies at `(i + 0.5) * in / out - 0.5`, held
    /// within the input: ONNX's `half_pixel`. With `align_corners` it lies at
    /// `i * (in - 1) / (out - 1)`, and a lone output at 0.
    ///
    /// At a share `s` of the way from `a` to `b`, the result is the rounded `a * (1 - s)` and then a
    /// multiply-add of `b * s`. Rows are resized first, and then blended. In f16 both steps round to
    /// f16, and `s` is a whole number of 2048ths. For bytes it is one of 65536ths, the blends are in
    /// f32 with nothing fused, and only the last is rounded to a byte, with ties to even.
    ///
    /// # Errors
    ///
    /// As [`nearest`](Self::nearest).
    pub fn bilinear(size: [usize; 2], align_corners: bool) -> Result<Self> {
        Self::new(if align_corners { Sampling::Corners } else { Sampling::HalfPixel }, size)
    }

    fn new(sampling: Sampling, size: [usize; 2]) -> Result<Self> {
        ensure!(
            !size.contains(&0),
            InvalidSetting,
            "output size {size:?} must be at least 1 on both axes"
        );
        ensure!(
            checked_len(&size).is_some(),
            Overflow,
            "output size {size:?} overflows the limit of {MAX_LEN} floats"
        );
        let (layer, cpu) = (ResizeLayer { sampling, size }, Cpu::detect_vectors());
        let plans = ResizePlans {
            f32: select::resize(layer, cpu)?,
            #[cfg(feature = "f16")]
            f16: select::f16_resize(layer, cpu)?,
            u8: select::int8_resize::<{ u8::FLIP }>(layer, cpu)?,
            i8: select::int8_resize::<{ i8::FLIP }>(layer, cpu)?,
        };
        Ok(Self { plans: Arc::new(plans) })
    }

    /// The shape of the output for an input of `shape`.
    ///
    /// # Errors
    ///
    /// If its size overflows.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        Ok(self.plans.f32.shapes(shape)?.1)
    }

    /// Resizes `input`, of `shape`, into `output`.
    ///
    /// # Errors
    ///
    /// As [`Conv2d::run`](crate::Conv2d::run).
    pub fn run<T: Element>(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.plans.of::<T>().run(context, shape, T::items(input), None, T::items_mut(output))
    }

    /// Computes the bits of [`run`](Self::run) with a slow, plain loop, for testing.
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_reference<T: Element>(
        &self,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.plans.of::<T>().run_reference(shape, T::items(input), T::items_mut(output))
    }

    /// [`kernel_name_for`](Self::kernel_name_for) f32, as the name itself says.
    pub fn kernel_name(&self, shape: Shape) -> String {
        self.kernel_name_for::<f32>(shape)
    }

    /// As [`Conv2d::kernel_name`](crate::Conv2d::kernel_name), for a [`run`](Self::run) on `T`. The name
    /// ends in that type.
    pub fn kernel_name_for<T: Element>(&self, shape: Shape) -> String {
        let name = self.plans.of::<T>().kernel_name(shape);
        if self.output_shape(shape).is_ok() { name + "_" + T::NAME } else { name }
    }
}

impl fmt::Debug for Resize2d {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ResizeLayer { sampling, size } = &self.plans.f32.layer;
        f.debug_struct("Resize2d").field("sampling", sampling).field("size", size).finish()
    }
}

impl Layer for ResizeLayer {
    fn geometry(&self, shape: Shape) -> Result<Geometry> {
        let ([_, channels, h, w], [height, width]) = (shape.dims(), self.size);
        let (y, x) = (Axis::plain(h, height), Axis::plain(w, width));
        Ok(Geometry { in_channels: channels, out_channels: channels, y, x })
    }

    fn cost(&self, _: &Geometry) -> usize {
        MEMORY_COST
    }
}
