//! The types that a tensor can hold.

use core::fmt::Debug;
use core::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;

use crate::numeric::arith;
use crate::numeric::smooth::{self, Lanes};

/// A type that operators run on: `f32`, `u8`, `i8` and, with the feature of that name, `f16`.
#[allow(private_bounds, reason = "it is sealed")]
pub trait Element: Stored {}

/// The bounds that every element, weight and bias has.
pub(crate) trait Plain:
    Pod + Default + Debug + PartialOrd + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe
{
}

impl<T> Plain for T where
    T: Pod + Default + Debug + PartialOrd + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe
{
}

/// An element as the drivers see it.
pub(crate) trait Stored: Plain {
    type Item: Item;
    const NAME: &'static str;

    #[inline(always)]
    fn items(elements: &[Self]) -> &[Self::Item] {
        bytemuck::cast_slice(elements)
    }

    #[inline(always)]
    fn items_mut(elements: &mut [Self]) -> &mut [Self::Item] {
        bytemuck::cast_slice_mut(elements)
    }
}

/// What drivers are generic over: a float, or `u8` for the bytes of both 8-bit types.
pub(crate) trait Item: Plain {
    type Weight: Plain;
    /// What products are added in. A bias is the value that one starts from.
    type Accumulator: Plain;
    /// The quantisation of a convolution. Floats have none.
    type Quant: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe;
    /// The same for a pooling.
    type Rescaling: Copy + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe;
}

/// A float, with the scalar operations that match one vector lane. Each is rounded to the type.
pub(crate) trait Real:
    Item<Weight = Self, Accumulator = Self, Quant = (), Rescaling = ()>
{
    /// The most taps that are summed in this type, before the sum joins a partial sum in f32.
    const RUN: usize = usize::MAX;
    /// The same at a point of Winograd, if there is a limit.
    const POINT_RUN: Option<usize> = None;

    /// The scalar that GELU and tanh compute in.
    type Smooth: Lanes + From<f32> + Into<f32>;

    fn narrow(x: f32) -> Self;
    fn widen(self) -> f32;

    /// `self + a * b`.
    fn mla(self, a: Self, b: Self) -> Self;

    fn sigmoid(self) -> Self;
    fn silu(self) -> Self;

    /// Rounds the fraction of the way between two inputs of a resize, which is below 1.
    #[inline]
    fn resize_fraction(exact: f64) -> f32 {
        exact as f32
    }

    /// An operand as the vector unit sees it: armv7 flushes subnormal f32 to zero.
    #[inline]
    fn flush(self) -> Self {
        Self::narrow(arith::flush(self.widen()))
    }

    // f32 has over twice the digits of f16, so rounding to it first changes nothing. No such result
    // is subnormal there.
    #[inline]
    fn plus(self, other: Self) -> Self {
        Self::narrow(arith::add(self.widen(), other.widen()))
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self::narrow(arith::mul(self.widen(), other.widen()))
    }

    #[inline]
    fn greater(self, other: Self) -> Self {
        Self::narrow(arith::max(self.widen(), other.widen()))
    }

    #[inline]
    fn lesser(self, other: Self) -> Self {
        Self::narrow(arith::min(self.widen(), other.widen()))
    }

    /// A vector of 128 bits with `self` in every lane.
    #[inline]
    fn splat(self) -> [u32; 4] {
        let mut vector = [0; 4];
        bytemuck::cast_slice_mut(&mut vector).fill(self);
        vector
    }
}

impl Element for f32 {}

impl Stored for f32 {
    type Item = Self;
    const NAME: &'static str = "f32";
}

impl Item for f32 {
    type Weight = Self;
    type Accumulator = Self;
    type Quant = ();
    type Rescaling = ();
}

impl Real for f32 {
    type Smooth = Self;

    #[inline(always)]
    fn narrow(x: f32) -> Self {
        x
    }

    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }

    #[inline]
    fn mla(self, a: Self, b: Self) -> Self {
        arith::mla(self, a, b)
    }

    #[inline(never)]
    fn sigmoid(self) -> Self {
        smooth::sigmoid(self)
    }

    #[inline(never)]
    fn silu(self) -> Self {
        smooth::silu(self)
    }
}

#[cfg(feature = "f16")]
mod half_floats {
    use half::f16;

    use super::*;
    use crate::numeric::cubic;

    impl Element for f16 {}

    impl Stored for f16 {
        type Item = Self;
        const NAME: &'static str = "f16";
    }

    impl Item for f16 {
        type Weight = Self;
        type Accumulator = Self;
        type Quant = ();
        type Rescaling = ();
    }

    impl Real for f16 {
        const RUN: usize = arith::float16::RUN;
        const POINT_RUN: Option<usize> = Some(arith::float16::POINT_RUN);

        type Smooth = smooth::Fused;

        #[inline]
        fn narrow(x: f32) -> Self {
            Self::from_f32(x)
        }

        #[inline]
        fn widen(self) -> f32 {
            self.to_f32()
        }

        /// In 2048ths, so that both weights are exact and add up to 1.
        #[inline]
        fn resize_fraction(exact: f64) -> f32 {
            f32::from(((exact * 2048.0 + 0.5) as u16).min(2047)) / 2048.0
        }

        #[inline]
        fn mla(self, a: Self, b: Self) -> Self {
            Self::from_f32(arith::float16::mla(self.to_f32(), a.to_f32(), b.to_f32()))
        }

        #[inline]
        fn sigmoid(self) -> Self {
            cubic::sigmoid(self)
        }

        #[inline]
        fn silu(self) -> Self {
            cubic::silu(self)
        }
    }
}
