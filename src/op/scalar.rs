//! The elements of the operators that only move values.

use crate::numeric::Plain;

/// An integer or a float of 1, 2, 4 or 8 bytes.
#[allow(private_bounds, reason = "it is sealed")]
pub trait Scalar: Copy + Sealed {}

pub(super) trait Sealed: Plain {}

macro_rules! scalars {
    ($($T:ty),+) => {$(
        impl Scalar for $T {}
        impl Sealed for $T {}
    )+};
}

scalars!(u8, i8, u16, i16, u32, i32, f32, u64, i64, f64);
#[cfg(feature = "f16")]
scalars!(half::f16);
