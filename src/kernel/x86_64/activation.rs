//! The activations that run as a pass of their own.

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::MatrixMut;
use crate::kernel::api::activation::{ActivationKernels, UnaryOp};
#[cfg(feature = "f16")]
use crate::kernel::x86_64::cubic;
use crate::kernel::x86_64::lane::{Lane, narrow, round, widen};
use crate::numeric::smooth::{self, Lanes};

impl<T: Lane> ActivationKernels<T> for Avx2 {
    const MIN_COLUMNS: usize = 8;

    #[inline]
    fn activate(self, outputs: MatrixMut<'_, T>, op: UnaryOp<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { activate(outputs, op) }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn activate<T: Lane>(outputs: MatrixMut<'_, T>, op: UnaryOp<'_, T>) {
    let leaky = |x: Vector, slope| Vector(leaky(x.0, _mm256_set1_ps(slope)));
    match op {
        UnaryOp::LeakyRelu(alpha) => map(outputs, |x, _| leaky(x, alpha)),
        UnaryOp::Prelu(slopes) => map(outputs, |x, row| leaky(x, slopes[row].widen())),
        // `beta` is never -0, so neither is the sum, which x86's maximum would keep.
        UnaryOp::HardSigmoid(alpha, beta) => map(outputs, |x, _| {
            let product = Vector(round::<T>(x.mul(x.splat(alpha)).0));
            product.add(x.splat(beta)).max(x.splat(0.0)).min(x.splat(1.0))
        }),
        #[cfg(feature = "f16")]
        UnaryOp::Sigmoid if size_of::<T>() == 2 => map(outputs, |x, _| Vector(cubic::sigmoid(x.0))),
        #[cfg(feature = "f16")]
        UnaryOp::Silu if size_of::<T>() == 2 => map(outputs, |x, _| Vector(cubic::silu(x.0))),
        UnaryOp::Sigmoid => map(outputs, |x, _| smooth::sigmoid(x)),
        UnaryOp::Silu => map(outputs, |x, _| smooth::silu(x)),
        UnaryOp::Gelu => map(outputs, |x, _| smooth::gelu(x)),
        UnaryOp::Tanh => map(outputs, |x, _| smooth::tanh(x)),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn leaky(x: __m256, slopes: __m256) -> __m256 {
    let negative = _mm256_cmp_ps::<_CMP_LT_OQ>(x, _mm256_setzero_ps());
    _mm256_blendv_ps(x, _mm256_mul_ps(x, slopes), negative)
}

/// Replaces each vector by `op` of the vector and its row.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn map<T: Lane>(mut outputs: MatrixMut<'_, T>, op: impl Fn(Vector, usize) -> Vector) {
    for row in 0..outputs.rows() {
        map_row(outputs.row(row), |x, _| op(Vector(x), row).0);
    }
}

/// Replaces each vector by `function` of it and its column. The last vector overlaps the one before,
/// so it is loaded first.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn map_row<T: Lane>(row: &mut [T], function: impl Fn(__m256, usize) -> __m256) {
    let (last, len) = (widen(row.last_chunk().expect("a whole vector")), row.len());
    for (index, floats) in row[..len - 1].as_chunks_mut().0.iter_mut().enumerate() {
        *floats = narrow(function(widen(floats), 8 * index));
    }
    *row.last_chunk_mut().expect("a whole vector") = narrow(function(last, len - 8));
}

/// Eight floats. Only code with AVX2 and FMA creates one, so it proves them.
#[derive(Clone, Copy)]
pub(super) struct Vector(pub(super) __m256);

macro_rules! operations {
    ($($name:ident($this:ident $(, $operand:ident: $kind:ty)*) = $result:expr;)+) => {$(
        #[inline(always)]
        fn $name($this $(, $operand: $kind)*) -> Self {
            // SAFETY: a `Vector` proves AVX2 and FMA.
            Self(unsafe { $result })
        }
    )+};
}

impl Lanes for Vector {
    operations! {
        splat(self, value: f32) = _mm256_set1_ps(value);
        add(self, other: Self) = _mm256_add_ps(self.0, other.0);
        sub(self, other: Self) = _mm256_sub_ps(self.0, other.0);
        mul(self, other: Self) = _mm256_mul_ps(self.0, other.0);
        mla(self, a: Self, b: Self) = _mm256_fmadd_ps(a.0, b.0, self.0);
        fraction(self, whole: Self) = _mm256_div_ps(self.0, whole.0);
        // A NaN gives the second operand.
        max(self, bound: Self) = _mm256_max_ps(bound.0, self.0);
        min(self, bound: Self) = _mm256_min_ps(bound.0, self.0);
        abs(self) = _mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0);
        copysign(self, sign: Self) = _mm256_or_ps(self.abs().0, _mm256_xor_ps(sign.0, sign.abs().0));
        to_exponent(self) = _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.0)));
    }
}
