//! Winograd's transforms, which are scalar.

use half::f16;

use crate::cpu::Avx2;
use crate::kernel::api::winograd::WinogradKernels;

// SAFETY: it has only the scalar loops.
unsafe impl WinogradKernels<f16> for Avx2 {}
