//! The passes of softmax, means and norms, on eight columns at a time.

use core::arch::x86_64::*;

use super::activation::Vector;
use crate::cpu::Avx2;
use crate::kernel::api::axis::{Affine, AxisKernels, Tile};
use crate::kernel::portable::axis::{Columns, axis_kernels_on_columns};
use crate::kernel::{Matrix, MatrixMut};

impl Columns for Vector {
    const COUNT: usize = 8;

    #[inline(always)]
    fn load(self, from: &[f32]) -> Self {
        // SAFETY: a `Vector` proves AVX2, and the slice has eight floats.
        Self(unsafe { _mm256_loadu_ps(from[..8].as_ptr()) })
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        // SAFETY: a `Vector` proves AVX2, and the slice has eight floats.
        unsafe { _mm256_storeu_ps(to[..8].as_mut_ptr(), self.0) }
    }
}

macro_rules! on_vectors {
    ($isa:expr, $($call:tt)+) => {
        $isa.enabled(
            #[inline(always)]
            // SAFETY: the token proves AVX2 and FMA.
            move || Vector(unsafe { _mm256_setzero_ps() }).$($call)+,
        )
    };
}

axis_kernels_on_columns!(Avx2, on_vectors);
