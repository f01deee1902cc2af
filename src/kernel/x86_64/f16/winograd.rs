//! Winograd's transforms, which are scalar.

use half::f16;

use crate::kernel::Avx2;
use crate::kernel::contract::winograd::LineKernels;

impl LineKernels<f16> for Avx2 {}
