//! The dimensions of a tensor.

use core::fmt;

use crate::base::{Result, ensure};

/// The most floats that one slice can hold. Lengths up to this can be added without overflow.
pub(crate) const MAX_LEN: usize = isize::MAX as usize / size_of::<f32>();

/// The product of `factors`, if a slice can hold that many floats.
pub(crate) fn checked_len(factors: &[usize]) -> Option<usize> {
    factors
        .iter()
        .try_fold(1usize, |len, &factor| len.checked_mul(factor).filter(|&len| len <= MAX_LEN))
}

/// The dimensions of a dense NCHW tensor: batch, channels, height, width.
///
/// ```
/// let shape = neonconv::Shape::new(2, 3, 4, 5)?;
/// assert_eq!((shape.dims(), shape.len()), ([2, 3, 4, 5], 120));
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape([usize; 4]);

impl Shape {
    /// A batch of `n` images, each of `c` planes of `h` rows of `w` elements. The batch may be empty.
    ///
    /// # Errors
    ///
    /// If `c`, `h` or `w` is zero, or no slice could hold the tensor or one of its images.
    pub fn new(n: usize, c: usize, h: usize, w: usize) -> Result<Self> {
        Self::named("shape", [n, c, h, w])
    }

    /// As [`new`](Self::new), where `what` names the shape in an error.
    pub(crate) fn named(what: &str, [n, c, h, w]: [usize; 4]) -> Result<Self> {
        let shape = Self([n, c, h, w]);
        ensure!(
            c > 0 && h > 0 && w > 0,
            WrongShape,
            "{what} {shape} has a zero dimension; only the batch may be empty"
        );
        ensure!(
            checked_len(&[c, h, w, n]).is_some(),
            Overflow,
            "the size of {what} {shape} overflows the limit of {MAX_LEN} floats"
        );
        Ok(shape)
    }

    /// `[n, c, h, w]`.
    pub fn dims(&self) -> [usize; 4] {
        self.0
    }

    /// The number of elements in the tensor.
    pub fn len(&self) -> usize {
        self.0.iter().product()
    }

    /// Whether the batch is empty.
    pub fn is_empty(&self) -> bool {
        self.0[0] == 0
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [n, c, h, w] = self.0;
        write!(f, "{n}x{c}x{h}x{w}")
    }
}
