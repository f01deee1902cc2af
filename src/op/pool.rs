//! The pooling operator and its builder.

use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;

use super::PoolAlgorithm;
use super::plan::{Layer, Plan};
use super::select::{self, Planner};
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::Cpu;
use crate::layer::pool::{PoolLayer, Reduction, Windows};
use crate::layer::{AutoPad, Axis, Geometry, MAX_LEN, Padding, Shape, Window, checked_len};
use crate::numeric::{Element, Item};
use crate::quant::{Int8, Quantization, Rescaling};

type PoolPlan<T> = Plan<PoolLayer<<T as Item>::Rescaling>, T>;

/// Max or average pooling over each plane. It is immutable, so threads can share it.
///
/// A maximum ignores padding, and is NaN if any cell is. A dilated window can miss the input
/// altogether: its maximum is negative infinity, and its average NaN unless padding counts. In
/// int8 those are the least value and the zero point.
///
/// Under `Auto` an average is a sum times `1.0 / divisor`, in f32. Each column of the window is summed
/// downwards from its first term, and then the columns from the left. A window that covers its whole
/// plane is read as a flat array instead: cell `i` of its whole groups of eight goes to the sum
/// `s[i % 8]`, those are joined as `((s0 + s4) + (s1 + s5)) + ((s2 + s6) + (s3 + s7))`, and the other
/// cells follow in order.
///
/// A window of more than 65,536 cells would drift, so each of its sums takes 256 terms at a time, or
/// 4,096 of a flat plane, and those are added in f64. In f16 a flat plane always goes in blocks of
/// 2,048.
///
/// In int8, `total` is the greatest of a window's `x - input_zero`, or their exact sum. The output is
/// `saturate(round_ties_even(total as f32 * m) + output_zero)`, where `m` is
/// `input_scale / (output_scale * divisor)` in f32, with a divisor of 1 for a maximum.
///
/// ```
/// use neonconv::{Context, Padding, Pool2d, Shape};
///
/// let pool = Pool2d::average([1, 3]).padding(Padding::new(0, 1, 0, 1)).build()?;
/// let mut output = [0.0; 3];
/// pool.run(&mut Context::new(), Shape::new(1, 1, 1, 3)?, &[2.0, 4.0, 6.0], &mut output)?;
/// assert_eq!(output, [3.0, 4.0, 5.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Pool2d<T: Element = f32> {
    pub(super) plan: Arc<PoolPlan<T::Item>>,
    algorithm: PoolAlgorithm,
}

impl Pool2d {
    /// The maximum of each window of `[height, width]`. As in ONNX, the stride starts as 1.
    pub fn max(kernel: [usize; 2]) -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Max, kernel, None)
    }

    /// The average of each window of `[height, width]`. As in ONNX, the stride starts as 1.
    pub fn average(kernel: [usize; 2]) -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Average, kernel, None)
    }

    /// The maximum of each whole plane.
    pub fn global_max() -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Max, [1, 1], Some(Windows::Global))
    }

    /// The average of each whole plane.
    pub fn global_average() -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Average, [1, 1], Some(Windows::Global))
    }

    /// PyTorch's `AdaptiveMaxPool2d`: an output of `[height, width]` from an input of any size.
    pub fn adaptive_max(output: [usize; 2]) -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Max, [1, 1], Some(Windows::Adaptive(output)))
    }

    /// PyTorch's `AdaptiveAvgPool2d`. Along each axis, output `o` covers the inputs from
    /// `floor(o * input / output)` up to `ceil((o + 1) * input / output)`.
    ///
    /// ```
    /// use neonconv::{Context, Pool2d, Shape};
    ///
    /// let pool = Pool2d::adaptive_average([1, 2]).build()?;
    /// let mut output = [0.0; 2];
    /// pool.run(&mut Context::new(), Shape::new(1, 1, 1, 3)?, &[1.0, 3.0, 7.0], &mut output)?;
    /// assert_eq!(output, [2.0, 5.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn adaptive_average(output: [usize; 2]) -> Pool2dBuilder {
        Pool2dBuilder::new(Reduction::Average, [1, 1], Some(Windows::Adaptive(output)))
    }
}

impl<T: Element> Pool2d<T> {
    /// The shape of the output for an input of `shape`.
    ///
    /// # Errors
    ///
    /// If the kernel is larger than the padded input, or a size overflows. In ceil mode the kernel
    /// may be larger by less than a stride, as in PyTorch.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        Ok(self.plan.shapes(shape)?.1)
    }

    /// Pools `input`, of `shape`, into `output`.
    ///
    /// # Errors
    ///
    /// As [`output_shape`](Self::output_shape); also if a slice's length is not its shape's, or
    /// scratch memory cannot be had. The output is then untouched.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.plan.run(context, shape, T::items(input), None, T::items_mut(output))
    }

    /// Computes the bits of [`run`](Self::run) with a slow, plain loop, for testing.
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_reference(&self, shape: Shape, input: &[T], output: &mut [T]) -> Result<()> {
        self.plan.run_reference(shape, T::items(input), T::items_mut(output))
    }

    /// The kernel that runs for `shape` on this CPU, as
    /// [`Conv2d::kernel_name`](crate::Conv2d::kernel_name) gives it.
    pub fn kernel_name(&self, shape: Shape) -> String {
        self.plan.kernel_name(shape)
    }
}

impl<T: Element> fmt::Debug for Pool2d<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool2d")
            .field("element", &format_args!("{}", T::NAME))
            .field("layer", &self.plan.layer)
            .field("algorithm", &self.algorithm)
            .finish()
    }
}

/// The settings of a [`Pool2d`]. [`build`](Self::build), or its twin for another element type, checks
/// them all.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pool2dBuilder {
    reduction: Reduction,
    window: Window,
    /// Global or adaptive windows, which follow from the input instead of from `window`.
    derived: Option<Windows>,
    ceil_mode: bool,
    count_include_pad: bool,
    algorithm: PoolAlgorithm,
    planner: Planner<PoolLayer>,
}

impl Pool2dBuilder {
    fn new(reduction: Reduction, kernel: [usize; 2], derived: Option<Windows>) -> Self {
        Self {
            reduction,
            window: Window::new(kernel),
            derived,
            ceil_mode: false,
            count_include_pad: false,
            algorithm: PoolAlgorithm::Auto,
            planner: select::standard_pool,
        }
    }

    /// The step between windows, as `[height, width]`.
    pub fn stride(mut self, stride: [usize; 2]) -> Self {
        self.window.stride = stride;
        self
    }

    /// The step between a window's cells, as `[height, width]`.
    pub fn dilation(mut self, dilation: [usize; 2]) -> Self {
        self.window.dilation = dilation;
        self
    }

    /// How far windows reach beyond the plane. Each side must be smaller than the dilated kernel.
    pub fn padding(mut self, padding: Padding) -> Self {
        self.window.padding = padding;
        self
    }

    /// Padding that follows from each input's size, in place of [`padding`](Self::padding).
    ///
    /// ```
    /// use neonconv::{AutoPad, Pool2d, Shape};
    ///
    /// let same = Pool2d::max([3, 3]).stride([2, 2]).auto_pad(AutoPad::SameUpper).build()?;
    /// assert_eq!(same.output_shape(Shape::new(1, 1, 7, 8)?)?.dims(), [1, 1, 4, 4]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn auto_pad(mut self, auto_pad: AutoPad) -> Self {
        self.window.auto_pad = auto_pad;
        self
    }

    /// Rounds the output size up, but drops a last window that would start beyond the input.
    ///
    /// ```
    /// use neonconv::{Pool2d, Shape};
    ///
    /// let pool = Pool2d::max([2, 2]).stride([2, 2]).ceil_mode(true).build()?;
    /// assert_eq!(pool.output_shape(Shape::new(1, 8, 5, 6)?)?.dims(), [1, 8, 3, 3]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn ceil_mode(mut self, ceil_mode: bool) -> Self {
        self.ceil_mode = ceil_mode;
        self
    }

    /// Counts padding in an average's divisor. The overhang of ceil mode never counts.
    pub fn count_include_pad(mut self, count_include_pad: bool) -> Self {
        self.count_include_pad = count_include_pad;
        self
    }

    /// How the windows are reduced.
    #[inline(always)] // so that a constant links only its own planner
    pub fn algorithm(mut self, algorithm: PoolAlgorithm) -> Self {
        (self.algorithm, self.planner) = (algorithm, select::pool(algorithm));
        self
    }

    /// Checks the settings and chooses the kernel.
    ///
    /// # Errors
    ///
    /// If a size or a step is zero or overflows, padding is as large as the dilated kernel, global or
    /// adaptive pooling has a stride, dilation or padding, or the algorithm has no code for the
    /// layer.
    pub fn build(&self) -> Result<Pool2d> {
        let plan = Arc::new((self.planner)(self.layer(())?, Cpu::detect())?);
        Ok(Pool2d { plan, algorithm: self.algorithm })
    }

    /// As [`build`](Self::build), for quantised inputs and outputs, with the same bytes on every CPU.
    /// An average sums exactly and rounds as onnxruntime's `QLinearGlobalAveragePool` does. A maximum
    /// is fastest when `input` and `output` are equal.
    ///
    /// ```
    /// use neonconv::{Context, Pool2d, Quantization, Shape};
    ///
    /// let (from, to) = (Quantization::new(0.5, 100u8)?, Quantization::new(0.25, 0u8)?);
    /// let pool = Pool2d::global_average().build_int8(from, to)?;
    /// let mut output = [0];
    /// pool.run(&mut Context::new(), Shape::new(1, 1, 1, 2)?, &[101, 104], &mut output)?;
    /// assert_eq!(output, [5]); // the mean of 0.5 and 2
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `build`. Also if the ratio of the scales overflows or underflows, and for the ported
    /// algorithms.
    pub fn build_int8<T: Int8>(
        &self,
        input: Quantization<T>,
        output: Quantization<T>,
    ) -> Result<Pool2d<T>> {
        self.check_not_ported("int8")?;
        let (input_scale, output_scale) = (input.scale(), output.scale());
        ensure!(
            (input_scale / output_scale).is_normal(),
            InvalidSetting,
            "the multiplier, input scale {input_scale:e} / output scale {output_scale:e}, is beyond the range of f32: \
             use an output scale nearer to the input's"
        );
        let layer = self.layer(Rescaling { input: input.params(), output: output.params() })?;
        let plan = Arc::new(select::int8_pool(layer, Cpu::detect())?);
        Ok(Pool2d { plan, algorithm: self.algorithm })
    }

    /// As [`build`](Self::build), for inputs and outputs of f16. An average is summed in f32 and rounded
    /// once, so it neither stalls nor overflows.
    ///
    /// ```
    /// use neonconv::{Context, Pool2d, Shape, f16};
    ///
    /// let pool = Pool2d::global_average().build_f16()?;
    /// let mut output = [f16::ZERO];
    /// pool.run(&mut Context::new(), Shape::new(1, 1, 8, 8)?, &[f16::MAX; 64], &mut output)?;
    /// assert_eq!(output, [f16::MAX]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `build`, and for the ported algorithms.
    #[cfg(feature = "f16")]
    pub fn build_f16(&self) -> Result<Pool2d<half::f16>> {
        self.check_not_ported("f16")?;
        let plan = Arc::new(select::f16_pool(self.layer(())?, Cpu::detect())?);
        Ok(Pool2d { plan, algorithm: self.algorithm })
    }

    fn check_not_ported(&self, element: &str) -> Result<()> {
        ensure!(
            self.algorithm == PoolAlgorithm::Auto,
            Unsupported,
            "{:?} is a port of f32 kernels and has no {element}: use Auto",
            self.algorithm
        );
        Ok(())
    }

    fn layer<R>(&self, rescaling: R) -> Result<PoolLayer<R>> {
        let Self { reduction, ceil_mode, count_include_pad, .. } = *self;
        let windows = self.windows()?;
        Ok(PoolLayer { reduction, windows, ceil_mode, count_include_pad, rescaling })
    }

    fn windows(&self) -> Result<Windows> {
        let (auto_pad, window) = (self.window.auto_pad, self.window.checked()?);
        let (Window { kernel, stride, dilation, .. }, sides) = (window, window.padding.sides());
        ensure!(
            self.derived.is_none() || self.window == Window::new([1, 1]),
            InvalidSetting,
            "global and adaptive pooling lay their own windows, \
             but were given stride {stride:?}, dilation {dilation:?}, padding {sides:?} and auto_pad {auto_pad:?}"
        );
        ensure!(
            (0..4).all(|side| sides[side] < window.extent(side % 2)),
            InvalidSetting,
            "pooling padding {sides:?} must be smaller than the kernel {kernel:?} at dilation {dilation:?} on every side"
        );
        Ok(match self.derived {
            None => Windows::Sliding(window),
            Some(Windows::Adaptive([1, 1])) => Windows::Global,
            Some(Windows::Adaptive(output)) => {
                ensure!(
                    !output.contains(&0),
                    InvalidSetting,
                    "adaptive output size {output:?} must be at least 1 on both axes"
                );
                ensure!(
                    checked_len(&output).is_some(),
                    Overflow,
                    "adaptive output size {output:?} overflows the limit of {MAX_LEN} floats"
                );
                Windows::Adaptive(output)
            }
            Some(windows) => windows,
        })
    }
}

impl<R: Sync> Layer for PoolLayer<R> {
    fn geometry(&self, shape: Shape) -> Result<Geometry> {
        let [_, channels, h, w] = shape.dims();
        let tiled = |input: usize, output: usize| {
            let kernel = input.div_ceil(output);
            Axis { input, output, kernel, stride: kernel, dilation: 1, before: 0, after: 0 }
        };
        let [y, x] = match self.windows {
            Windows::Sliding(window) => window.over([h, w], self.ceil_mode)?,
            Windows::Global => [tiled(h, 1), tiled(w, 1)],
            Windows::Adaptive([rows, columns]) => [tiled(h, rows), tiled(w, columns)],
        };
        Ok(Geometry { in_channels: channels, out_channels: channels, y, x })
    }

    fn cost(&self, Geometry { y, x, .. }: &Geometry) -> usize {
        // Each cell costs a load, which a convolution shares between several multiply-adds.
        2 * y.kernel.min(y.input) * x.kernel.min(x.input) + 8
    }
}
