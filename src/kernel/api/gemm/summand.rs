//! What the product needs to know of an element type.

use super::int8::Requantizing;
use crate::kernel::api::epilogue::Epilogue;
use crate::numeric::element::Item;
use crate::numeric::element::Plain;

/// An item whose products are summed in its [`Bias`](Item::Bias).
pub(crate) trait Summand: Item {
    /// What a sum is between passes.
    type Total: Plain;
    /// The steps from a sum to its output.
    type Steps<'a>: Copy;
    /// Whether an output is too narrow to hold a total, which then waits in the scratch.
    const NARROW: bool = size_of::<Self>() < size_of::<Self::Total>();
    /// The most taps of a pass, where the arithmetic fixes that.
    const RUN: Option<usize> = None;

    /// The total with the sum of one more pass, and that as a sum.
    fn join(total: Option<Self::Total>, sum: Self::Bias) -> (Self::Total, Self::Bias);
}

impl Summand for f32 {
    type Total = Self;
    type Steps<'a> = Epilogue<'a>;

    fn join(_: Option<Self>, _: Self) -> (Self, Self) {
        unreachable!("a pass goes on from the sum before it");
    }
}

impl Summand for u8 {
    type Total = i32;
    type Steps<'a> = Requantizing<'a>;

    #[inline]
    fn join(total: Option<i32>, sum: i32) -> (i32, i32) {
        let total = sum.wrapping_add(total.unwrap_or(0));
        (total, total)
    }
}

#[cfg(feature = "f16")]
impl Summand for half::f16 {
    type Total = f32;
    type Steps<'a> = Epilogue<'a, Self>;
    const RUN: Option<usize> = Some(crate::numeric::arith::half::RUN);

    #[inline]
    fn join(total: Option<f32>, sum: Self) -> (f32, Self) {
        let total = total.unwrap_or(-0.0) + sum.to_f32();
        (total, Self::from_f32(total))
    }
}
