//! The shape of a tensor.

use std::fmt;
use std::ops::Deref;

use crate::error::Result;

pub const MAX_RANK: usize = 8;

/// The bytes of this many values of any type fit `isize` with room to spare.
const MAX_VALUES: usize = if usize::BITS == 64 { 1 << 30 } else { 1 << 27 };

/// Dimensions within the limits. Those hold without the zeros too, so no product of some of them overflows.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Dims(Vec<usize>);

impl Dims {
    pub fn new(dims: impl Into<Vec<usize>>) -> Result<Self> {
        let dims: Vec<usize> = dims.into();
        let rank = dims.len();
        ensure!(rank <= MAX_RANK, Resources, "{rank} dimensions are over the limit of {MAX_RANK}");
        let count = dims.iter().fold(1usize, |count, &dim| count.saturating_mul(dim.max(1)));
        ensure!(
            count <= MAX_VALUES,
            Resources,
            "shape {dims:?} is over the limit of {MAX_VALUES} values"
        );
        Ok(Self(dims))
    }

    pub fn from_ints(dims: &[i64]) -> Result<Self> {
        Self::new(dims.iter().map(|&dim| Self::size(dim)).collect::<Result<Vec<_>>>()?)
    }

    /// One size from a model.
    pub fn size(size: i64) -> Result<usize> {
        ensure!(size >= 0, WrongShape, "a size of {size} is negative");
        let within = usize::try_from(size).ok().filter(|&size| size <= MAX_VALUES);
        within
            .ok_or_else(|| error!(Resources, "a size of {size} is over the limit of {MAX_VALUES}"))
    }

    /// The number of values.
    pub fn count(&self) -> usize {
        self.iter().product()
    }

    /// An axis that may count from the end.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        let rank = self.len() as i64;
        ensure!((-rank..rank).contains(&axis), WrongShape, "shape {self:?} has no axis {axis}");
        Ok(axis.rem_euclid(rank) as usize)
    }

    /// Distinct axes that may count from the end.
    pub fn axes(&self, axes: &[i64]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for &axis in axes {
            let axis = self.axis(axis)?;
            ensure!(!found.contains(&axis), WrongShape, "axis {axis} is named twice");
            found.push(axis);
        }
        Ok(found)
    }

    /// The product of the sizes before `axis`, its own size, and the product of those after it.
    pub fn around(&self, axis: usize) -> [usize; 3] {
        [self[..axis].iter().product(), self[axis], self[axis + 1..].iter().product()]
    }

    /// As [`around`](Self::around). With `flattens` the axes after `axis` count as part of it.
    pub fn along(&self, axis: usize, flattens: bool) -> [usize; 3] {
        let [outer, len, inner] = self.around(axis);
        if flattens { [outer, len * inner, 1] } else { [outer, len, inner] }
    }

    /// With another size along `axis`.
    pub fn with(&self, axis: usize, size: usize) -> Result<Self> {
        let mut dims = self.to_vec();
        dims[axis] = size;
        Self::new(dims)
    }

    /// With leading ones, up to `rank` dimensions.
    pub fn raised(&self, rank: usize) -> Self {
        let ones = std::iter::repeat_n(1, rank.min(MAX_RANK).saturating_sub(self.len()));
        Self(ones.chain(self.iter().copied()).collect())
    }

    /// The shape that this and `other` broadcast to.
    pub fn broadcast(&self, other: &Self) -> Result<Self> {
        let (own, others) = (self.raised(other.len()), other.raised(self.len()));
        let pairs = || own.iter().zip(others.iter());
        let agree = pairs().all(|(&a, &b)| a == b || a == 1 || b == 1);
        ensure!(agree, WrongShape, "shapes {self:?} and {other:?} do not broadcast");
        Self::new(Vec::from_iter(pairs().map(|(&a, &b)| if a == 1 { b } else { a })))
    }

    /// The distance in values between neighbours along each axis.
    pub fn strides(&self) -> Vec<isize> {
        (0..self.len()).map(|axis| self.around(axis)[2] as isize).collect()
    }

    /// The strides that read this shape as one of `rank` dimensions that it broadcasts to.
    pub fn broadcast_strides(&self, rank: usize) -> Vec<isize> {
        let dims = self.raised(rank);
        let pairs = dims.iter().zip(dims.strides());
        pairs.map(|(&size, stride)| if size == 1 { 0 } else { stride }).collect()
    }
}

impl Deref for Dims {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl fmt::Debug for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
