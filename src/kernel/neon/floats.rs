//! The float that each token computes in.

use crate::cpu::{Isa, Neon};
use crate::numeric::element::Real;

/// Proof of NEON arithmetic on one float. A kernel that is generic over the float runs only on that of
/// a token.
pub(crate) trait Floats: Isa + Into<Neon> {
    type Float: Real;
}

impl Floats for Neon {
    type Float = f32;
}

#[cfg(all(feature = "f16", target_arch = "aarch64"))]
impl Floats for crate::cpu::NeonF16 {
    type Float = half::f16;
}

/// How many of `T` a vector holds.
pub(in crate::kernel) const fn lanes<T>() -> usize {
    16 / size_of::<T>()
}
