//! Padding around a plane.

use crate::error::{Result, ensure};
use crate::geometry::Window;

/// The cells added on each side of a plane: zeros for a convolution, absent cells for pooling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Padding {
    pub(crate) top: usize,
    pub(crate) left: usize,
    pub(crate) bottom: usize,
    pub(crate) right: usize,
}

impl Padding {
    /// The same padding on all four sides.
    pub const fn all(cells: usize) -> Self {
        Self::new(cells, cells, cells, cells)
    }

    /// Padding per side, in the order of ONNX's `pads`.
    pub const fn new(top: usize, left: usize, bottom: usize, right: usize) -> Self {
        Self { top, left, bottom, right }
    }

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
        let window = Window { stride, dilation, ..Window::new(kernel) };
        window.check()?;
        ensure!(
            !input.contains(&0),
            WrongShape,
            "input size {input:?} must be at least 1 on both axes"
        );
        let [rows, columns] = [0, 1].map(|axis| {
            let last_window = (input[axis] - 1) % stride[axis] + 1;
            window.extent(axis).saturating_sub(last_window)
        });
        Ok(Self::new(rows / 2, columns / 2, rows.div_ceil(2), columns.div_ceil(2)))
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
        let upper = Self::same_upper(input, kernel, stride, dilation)?;
        Ok(Self::new(upper.bottom, upper.right, upper.top, upper.left))
    }

    /// `[top, left, bottom, right]`.
    pub const fn sides(self) -> [usize; 4] {
        [self.top, self.left, self.bottom, self.right]
    }
}
