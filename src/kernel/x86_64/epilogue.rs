//! The epilogue.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::elementwise::ElementwiseKernels;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel, EpilogueOp};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::x86_64::lane::{Lane, narrow, round, splat, widen};
use crate::numeric::Activation;

impl<T: Lane> EpilogueKernel<T> for Avx2
where
    Self: GatherKernel<T> + ElementwiseKernels<T>,
{
    fn apply_epilogue(self, outputs: &mut [T], epilogue: &Epilogue<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { apply_to_row(outputs, epilogue) }
    }
}

/// `x * factor + term`, with each step rounded to `T`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn mul_then_add<T: Lane>(x: __m256, factor: __m256, term: __m256) -> __m256 {
    round::<T>(_mm256_add_ps(round::<T>(_mm256_mul_ps(x, factor)), term))
}

/// Applies the activation with the results of `fmax` and `fmin`. Its last rounding is left to the store.
///
/// x86's maximum and minimum give their second operand for a NaN, which keeps it, and for equal
/// zeros. Bounds are never -0, so only -0 against a lower bound of +0 needs its sign cleared.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn activate<T: Lane>(vectors: &mut [__m256], activation: Activation) {
    let raise = |x, min: f32| {
        let sign = _mm256_set1_ps(if min == 0.0 { -0.0 } else { 0.0 });
        _mm256_andnot_ps(sign, _mm256_max_ps(_mm256_set1_ps(min), x))
    };
    let clamp = |x, min, max| _mm256_min_ps(_mm256_set1_ps(max), raise(x, min));
    match activation {
        Activation::Relu => {
            for x in vectors {
                *x = raise(*x, 0.0);
            }
        }
        Activation::Clamp { min, max } => {
            for x in vectors {
                *x = clamp(*x, min, max);
            }
        }
        Activation::HardSwish => {
            for x in vectors {
                let slope = round::<T>(_mm256_set1_ps(1.0 / 6.0));
                let gate = mul_then_add::<T>(*x, slope, _mm256_set1_ps(0.5));
                *x = _mm256_mul_ps(*x, clamp(gate, 0.0, 1.0));
            }
        }
        _ => {}
    }
}

/// Applies the epilogue to accumulators. `pair` and `residual` give an accumulator's operands by its index,
/// and are called only if the epilogue has that operation.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn epilogue_in_registers<T: Lane>(
    accumulators: &mut [__m256],
    epilogue: &Epilogue<'_, T>,
    pair: impl Fn(usize) -> [T; 2],
    residual: impl Fn(usize) -> __m256,
) {
    if epilogue.has(EpilogueOp::Scale) {
        for (index, acc) in accumulators.iter_mut().enumerate() {
            let [scale, shift] = pair(index);
            *acc = mul_then_add::<T>(*acc, splat(scale), splat(shift));
        }
    }
    if epilogue.has(EpilogueOp::Residual) {
        for (index, acc) in accumulators.iter_mut().enumerate() {
            *acc = round::<T>(_mm256_add_ps(*acc, residual(index)));
        }
    }
    activate::<T>(accumulators, epilogue.activation());
}

#[target_feature(enable = "avx2,fma,f16c")]
fn apply_to_row<T: Lane>(outputs: &mut [T], epilogue: &Epilogue<'_, T>) {
    let (len, (vectors, rest)) = (outputs.len(), outputs.as_chunks_mut());
    let pair = epilogue.scale_shift(0).unwrap_or_default();
    let (residual, _) = epilogue.residual(0).unwrap_or_default().as_chunks();
    for (index, outputs) in vectors.iter_mut().enumerate() {
        let mut acc = [widen(outputs)];
        epilogue_in_registers(&mut acc, epilogue, |_| pair, |_| widen(&residual[index]));
        *outputs = narrow(acc[0]);
    }
    Portable.apply_epilogue(rest, &epilogue.block(0..1, len - rest.len()..len));
}
