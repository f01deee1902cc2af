//! Converting between f32 and f16.
//!
//! ```
//! use neonconv::{Context, convert, f16};
//!
//! let (context, mut narrow, mut back) = (&mut Context::new(), [f16::ZERO; 3], [0.0; 3]);
//! convert::to_f16(context, &[0.5, 2049.0, 1e5], &mut narrow)?;
//! convert::to_f32(context, &narrow, &mut back)?;
//! assert_eq!(back, [0.5, 2048.0, f32::INFINITY]);
//! # Ok::<(), neonconv::Error>(())
//! ```

use half::f16;

use super::parallel_for::parallel_convert;
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::kernel::api::convert::ConvertKernels;

/// Rounds each of `input` to the nearest f16, ties to even. From 65520 on that is an infinity.
///
/// # Errors
///
/// If the lengths differ. The output is then untouched.
pub fn to_f16(context: &mut Context, input: &[f32], output: &mut [f16]) -> Result<()> {
    with_f16_isa!(Cpu::detect_vectors(), |isa| {
        parallel_convert(context, (input, output), |to, from| isa.narrow(to, from))
    })
}

/// Widens each of `input`, which is exact.
///
/// # Errors
///
/// As [`to_f16`].
pub fn to_f32(context: &mut Context, input: &[f16], output: &mut [f32]) -> Result<()> {
    with_f16_isa!(Cpu::detect_vectors(), |isa| {
        parallel_convert(context, (input, output), |to, from| isa.widen(to, from))
    })
}
