//! Where windows lie on a plane.
//!
//! A plane is one channel of one image. A cell is one position in it, or in its padding. A tap is one
//! position in a kernel.

use core::fmt;
use core::ops::Range;

use crate::base::{Result, ensure};
use crate::layer::padding::{AutoPad, Padding};
use crate::layer::shape::MAX_LEN;

/// The settings of a sliding window. Each pair is `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
    /// After [`checked`](Self::checked), this is `NotSet` unless the padding depends on the input.
    pub auto_pad: AutoPad,
}

impl Window {
    pub fn new(kernel: [usize; 2]) -> Self {
        Self {
            kernel,
            stride: [1, 1],
            dilation: [1, 1],
            padding: Padding::all(0),
            auto_pad: AutoPad::NotSet,
        }
    }

    /// Refuses settings that no input can make valid. It resolves `auto_pad` if the padding is the
    /// same for every input.
    pub fn checked(self) -> Result<Self> {
        let Self { kernel, stride, dilation, padding, auto_pad } = self;
        for (name, pair) in [("kernel size", kernel), ("stride", stride), ("dilation", dilation)] {
            ensure!(
                !pair.contains(&0),
                InvalidSetting,
                "{name} {pair:?} must be at least 1 on both axes"
            );
        }
        ensure!(
            self.extent(0).max(self.extent(1)) <= MAX_LEN,
            Overflow,
            "kernel size {kernel:?} at dilation {dilation:?} overflows the limit of {MAX_LEN} cells"
        );
        let sides = padding.sides();
        ensure!(
            sides.iter().all(|&side| side <= MAX_LEN),
            Overflow,
            "padding {sides:?} overflows the limit of {MAX_LEN} cells"
        );
        ensure!(
            auto_pad == AutoPad::NotSet || sides == [0; 4],
            InvalidSetting,
            "auto_pad {auto_pad:?} and padding {sides:?} exclude each other"
        );
        if auto_pad == AutoPad::Valid || stride == [1, 1] {
            let padding = self.padding_for([1, 1]);
            return Ok(Self { padding, auto_pad: AutoPad::NotSet, ..self });
        }
        Ok(self)
    }

    /// The padding around a plane of `[height, width]`.
    #[inline]
    fn padding_for(&self, input: [usize; 2]) -> Padding {
        if matches!(self.auto_pad, AutoPad::NotSet | AutoPad::Valid) {
            return self.padding;
        }
        let cells = [0, 1].map(|axis| {
            let last_window = (input[axis] - 1) % self.stride[axis] + 1;
            self.extent(axis).saturating_sub(last_window)
        });
        Padding::centred(cells, self.auto_pad)
    }

    /// The cells from the first tap to the last along `axis`.
    pub fn extent(&self, axis: usize) -> usize {
        (self.kernel[axis] - 1).saturating_mul(self.dilation[axis]).saturating_add(1)
    }

    /// Whether the window is an undilated square of `size` with `stride` on both axes.
    pub fn is_square(&self, size: usize, stride: usize) -> bool {
        (self.kernel, self.stride, self.dilation) == ([size; 2], [stride; 2], [1; 2])
    }

    /// Lays a checked window over a plane of `[height, width]`.
    #[inline(always)]
    pub fn over(&self, input: [usize; 2], ceil_mode: bool) -> Result<[Axis; 2]> {
        let sides = self.padding_for(input).sides();
        Ok([self.axis(0, input[0], sides, ceil_mode)?, self.axis(1, input[1], sides, ceil_mode)?])
    }

    #[inline(always)]
    fn axis(&self, axis: usize, input: usize, sides: [usize; 4], ceil_mode: bool) -> Result<Axis> {
        let name = ["height", "width"][axis];
        let (before, after) = (sides[axis], sides[axis + 2]);
        let (padded, extent) = (before + input + after, self.extent(axis));
        ensure!(
            padded <= MAX_LEN,
            Overflow,
            "input {name} {input} with padding {before} and {after} overflows the limit of {MAX_LEN} cells"
        );
        // A longer stride gives the same single window.
        let stride = self.stride[axis].min(padded.max(extent) + 1);
        let reach = if ceil_mode { padded + stride - 1 } else { padded };
        ensure!(
            extent <= reach,
            WrongShape,
            "the kernel is larger than the padded input: its {name} spans {extent} cells, \
             and the input's {input} with padding {before} and {after} only {padded}"
        );
        let mut output = divide(reach - extent, stride) + 1;
        if ceil_mode && (output - 1) * stride >= before + input {
            output -= 1;
        }
        let kernel = self.kernel[axis];
        let dilation = if kernel == 1 { 1 } else { self.dilation[axis] };
        Ok(Axis { input, output, kernel, stride, dilation, before, after })
    }
}

impl Padding {
    /// ONNX's `SAME_UPPER` and TensorFlow's `SAME`: the padding that gives `ceil(input / stride)`
    /// outputs, with an odd cell at the bottom and the right. Each argument is `[height, width]`.
    ///
    /// ```
    /// use neonconv::Padding;
    ///
    /// let padding = Padding::same_upper([224, 224], [3, 3], [2, 2], [1, 1])?;
    /// assert_eq!(padding, Padding::new(0, 0, 1, 1));
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a size, stride or dilation is zero, or the dilated kernel's size overflows.
    pub fn same_upper(
        input: [usize; 2],
        kernel: [usize; 2],
        stride: [usize; 2],
        dilation: [usize; 2],
    ) -> Result<Self> {
        Self::same(AutoPad::SameUpper, input, Window { stride, dilation, ..Window::new(kernel) })
    }

    /// ONNX's `SAME_LOWER`: as [`same_upper`](Self::same_upper), with an odd cell at the top and
    /// the left.
    ///
    /// # Errors
    ///
    /// As `same_upper`.
    pub fn same_lower(
        input: [usize; 2],
        kernel: [usize; 2],
        stride: [usize; 2],
        dilation: [usize; 2],
    ) -> Result<Self> {
        Self::same(AutoPad::SameLower, input, Window { stride, dilation, ..Window::new(kernel) })
    }

    /// Splits a total padding of `[rows, columns]` between opposite sides. `auto_pad` says which side
    /// gets an odd cell.
    #[inline]
    pub(crate) fn centred([rows, columns]: [usize; 2], auto_pad: AutoPad) -> Self {
        let lower = usize::from(auto_pad == AutoPad::SameLower);
        let (top, left) = ((rows + lower) / 2, (columns + lower) / 2);
        Self::new(top, left, rows - top, columns - left)
    }

    fn same(auto_pad: AutoPad, input: [usize; 2], window: Window) -> Result<Self> {
        window.checked()?;
        ensure!(
            !input.contains(&0),
            WrongShape,
            "input size {input:?} must be at least 1 on both axes"
        );
        Ok(Window { auto_pad, ..window }.padding_for(input))
    }
}

/// The greatest common divisor.
#[inline]
pub(crate) fn common_divisor(mut divisor: usize, mut rest: usize) -> usize {
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    divisor
}

/// `cells / step`. armv7 has no division instruction, and steps of 1 and 2 are most of the calls.
#[inline]
pub(crate) fn divide(cells: usize, step: usize) -> usize {
    if step <= 2 { cells >> (step >> 1) } else { cells / step }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, stride, dilation, padding, auto_pad } = self;
        write!(f, "kernel {kernel:?}, stride {stride:?}, dilation {dilation:?} and padding ")?;
        match auto_pad {
            AutoPad::NotSet => write!(f, "{:?}", padding.sides()),
            _ => write!(f, "{auto_pad:?}"),
        }
    }
}

/// One axis of a window over an input. Tap `t` of output `o` reads input
/// `o * stride + t * dilation - before`.
///
/// The padded input and the dilated kernel are each at most [`MAX_LEN`] cells and the stride one
/// more, so a sum of three such terms fits an `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Padding at the top or the left.
    pub before: usize,
    /// Padding at the bottom or the right.
    pub after: usize,
}

impl Axis {
    /// An axis that has sizes but no window, as in a resize.
    pub fn plain(input: usize, output: usize) -> Self {
        Self { input, output, kernel: 1, stride: 1, dilation: 1, before: 0, after: 0 }
    }

    /// The cells from the first tap to the last.
    #[inline]
    pub fn extent(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }

    /// The inputs that some `outputs` read, and the axis of just those. Each window must meet the input.
    #[inline]
    pub fn cut(&self, outputs: Range<usize>) -> (Range<usize>, Self) {
        let (start, end) =
            (outputs.start * self.stride, (outputs.end - 1) * self.stride + self.extent());
        let inputs = start.saturating_sub(self.before)..self.input.min(end - self.before);
        let (input, output) = (inputs.len(), outputs.len());
        let before = self.before.saturating_sub(start);
        let after = (end - self.before - inputs.end).min(self.after);
        (inputs, Self { input, output, before, after, ..*self })
    }

    /// The input that a tap reads, or `None` in the padding.
    #[inline]
    pub fn position(&self, output: usize, tap: usize) -> Option<usize> {
        let position = (output * self.stride + tap * self.dilation).wrapping_sub(self.before);
        (position < self.input).then_some(position)
    }

    /// The taps of an output that lie inside the input.
    pub fn taps(&self, output: usize) -> Range<usize> {
        self.inside(output * self.stride, self.dilation, self.kernel)
    }

    /// How many taps of an output lie inside the padded input. Only ceil mode overhangs it.
    pub fn padded_taps(&self, output: usize) -> usize {
        let room = self.before + self.input + self.after - output * self.stride;
        room.div_ceil(self.dilation).min(self.kernel)
    }

    /// The outputs whose taps all lie inside the input.
    #[inline]
    pub fn whole(&self) -> Range<usize> {
        let under = |tap: usize| self.inside(tap * self.dilation, self.stride, self.output);
        let start = under(0).start;
        start..under(self.kernel - 1).end.max(start)
    }

    /// Of the `count` cells `first`, `first + step`, ... of the padded input, the indices of those
    /// inside the input. The range never runs backwards or past `count`.
    #[inline]
    pub fn inside(&self, first: usize, step: usize, count: usize) -> Range<usize> {
        let index = |cell: usize| match cell.saturating_sub(first) {
            0 => 0,
            distance => divide(distance - 1, step) + 1,
        };
        index(self.before).min(count)..index(self.before + self.input).min(count)
    }
}

/// The sizes of one input image and of its output, with the window along each axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub in_channels: usize,
    pub out_channels: usize,
    pub y: Axis,
    pub x: Axis,
}

impl Geometry {
    pub fn padding(&self) -> Padding {
        Padding::new(self.y.before, self.x.before, self.y.after, self.x.after)
    }

    /// A pointwise layer on so many pixels, with a row for each, so that they can be cut anywhere.
    #[inline]
    pub fn of_pixels(&self, pixels: usize) -> Self {
        Self { y: Axis::plain(pixels, pixels), x: Axis::plain(1, 1), ..*self }
    }

    /// The elements in one input plane.
    pub fn in_plane(&self) -> usize {
        self.y.input * self.x.input
    }

    /// The elements in one output plane.
    pub fn out_plane(&self) -> usize {
        self.y.output * self.x.output
    }

    /// One plane of an input image.
    #[inline]
    pub fn plane<'a, T>(&self, image: &'a [T], channel: usize) -> &'a [T] {
        &image[channel * self.in_plane()..][..self.in_plane()]
    }
}
