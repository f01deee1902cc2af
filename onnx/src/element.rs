//! The types of a tensor's values.

use std::fmt;

use bytemuck::{CheckedBitPattern, NoUninit, Pod};
use neonconv::f16;

/// The type of a tensor's values. Each is named after its Rust type, and is displayed as that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum ElementType {
    F32,
    F16,
    U8,
    I8,
    I32,
    I64,
    Bool,
}

/// `f32`, `f16`, `u8`, `i8`, `i32`, `i64` or `bool`.
#[allow(private_bounds, reason = "it is sealed")]
pub trait Element: Copy + Stored {}

pub(crate) trait Stored: NoUninit + CheckedBitPattern {
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($variant:ident $type:ident),+) => {
        $(
            impl Element for $type {}

            impl Stored for $type {
                const TYPE: ElementType = ElementType::$variant;
            }
        )+

        impl ElementType {
            /// The bytes of one value.
            pub(crate) fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)+
                }
            }
        }

        impl fmt::Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => stringify!($type),)+
                })
            }
        }
    };
}

elements!(F32 f32, F16 f16, U8 u8, I8 i8, I32 i32, I64 i64, Bool bool);

/// An element as the operators compute with it. To them a `bool` is a `u8` of 0 or 1.
///
/// The conversions are those of `as`: they round to the nearest float, truncate and saturate a float that
/// becomes an integer, and wrap an integer.
pub(crate) trait Number: Pod + PartialOrd + Send + Sync {
    const IS_FLOAT: bool;
    fn float(self) -> f64;
    fn int(self) -> i64;
    fn from_float(value: f64) -> Self;
    fn from_int(value: i64) -> Self;

    fn is_nan(self) -> bool {
        Self::IS_FLOAT && self.float().is_nan()
    }
}

macro_rules! numbers {
    ($($type:ident $is_float:literal),+) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = $is_float;

            fn float(self) -> f64 {
                self as f64
            }

            fn int(self) -> i64 {
                self as i64
            }

            fn from_float(value: f64) -> Self {
                value as Self
            }

            fn from_int(value: i64) -> Self {
                value as Self
            }
        }
    )+};
}

numbers!(f32 true, u8 false, i8 false, i32 false, i64 false);

impl Number for f16 {
    const IS_FLOAT: bool = true;

    fn float(self) -> f64 {
        self.to_f32().into()
    }

    fn int(self) -> i64 {
        self.to_f32() as i64
    }

    // Through f32, since `from_f64` rounds once on some CPUs and twice on others.
    fn from_float(value: f64) -> Self {
        Self::from_f32(value as f32)
    }

    fn from_int(value: i64) -> Self {
        Self::from_f32(value as f32)
    }
}

/// Evaluates the body with `$T` as the [`Number`] of an [`ElementType`].
#[rustfmt::skip]
macro_rules! with_number {
    ($element:expr, $T:ident => $body:expr) => {{
        use $crate::element::ElementType;
        match $element {
            ElementType::F32 => { type $T = f32; $body }
            ElementType::F16 => { type $T = neonconv::f16; $body }
            ElementType::U8 | ElementType::Bool => { type $T = u8; $body }
            ElementType::I8 => { type $T = i8; $body }
            ElementType::I32 => { type $T = i32; $body }
            ElementType::I64 => { type $T = i64; $body }
        }
    }};
}

/// Evaluates the body with `$T` as `$first_type` if the element is `$first`, and else as `$other_type`.
#[rustfmt::skip]
macro_rules! with_either {
    ($element:expr, $first:ident $first_type:ty, $other_type:ty, $T:ident => $body:expr) => {
        if $element == $crate::element::ElementType::$first { type $T = $first_type; $body }
        else { type $T = $other_type; $body }
    };
}

/// As `with_number!`, for an element that is f32 or f16.
macro_rules! with_float {
    ($element:expr, $T:ident => $body:expr) => { with_either!($element, F16 neonconv::f16, f32, $T => $body) };
}

/// As `with_number!`, for an element that is u8 or i8.
macro_rules! with_int8 {
    ($element:expr, $T:ident => $body:expr) => { with_either!($element, I8 i8, u8, $T => $body) };
}

/// Aligned bytes as values. An empty slice need not be aligned.
pub(crate) fn typed<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

pub(crate) fn typed_mut<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}
