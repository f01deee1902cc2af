//! Padding around a plane.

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

    /// `[top, left, bottom, right]`.
    pub const fn sides(self) -> [usize; 4] {
        [self.top, self.left, self.bottom, self.right]
    }
}

/// ONNX's `auto_pad`: padding that follows from the size of each input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AutoPad {
    /// The builder's [`Padding`] holds.
    #[default]
    NotSet,
    /// [`Padding::same_upper`], which is TensorFlow's `SAME`.
    SameUpper,
    /// [`Padding::same_lower`].
    SameLower,
    /// No padding.
    Valid,
}
