//! Winograd's transforms, which are scalar.

use half::f16;

use crate::cpu::Avx2;
use crate::kernel::api::winograd::LineKernels;

impl LineKernels<f16> for Avx2 {}
