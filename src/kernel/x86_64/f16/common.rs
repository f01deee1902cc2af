//! Copies, and the steps after the sum.

use core::arch::x86_64::*;

use half::f16;

use super::super::common::activate;
use super::super::lane::{narrow, round, widen};
use crate::activation::Activation;
use crate::kernel::Avx2;
use crate::kernel::contract::common::{CommonKernels, GatherKernel};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut, Portable};

impl CommonKernels<f16> for Avx2 {
    fn finish(self, sums: &mut [f16], epilogue: &Epilogue<'_, f16>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { finish(sums, epilogue) }
    }
}

impl GatherKernel<f16> for Avx2 {
    fn gather(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize) {
        Portable.gather(to, from, step);
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn finish(sums: &mut [f16], epilogue: &Epilogue<'_, f16>) {
    let (len, (vectors, rest)) = (sums.len(), sums.as_chunks_mut());
    let splat = |value: f16| _mm256_set1_ps(value.to_f32());
    let line = |x, [factor, term]: [__m256; 2]| {
        round::<f16>(_mm256_add_ps(round::<f16>(_mm256_mul_ps(x, factor)), term))
    };
    let pair = epilogue.pair(0).map(|[scale, shift]| [splat(scale), splat(shift)]);
    let swish = [splat(f16::from_f32(1.0 / 6.0)), _mm256_set1_ps(0.5)];
    let residual = epilogue.residual(0).map(|residual| residual.as_chunks().0);
    for (index, sums) in vectors.iter_mut().enumerate() {
        let mut x = [widen(sums)];
        if let Some(pair) = pair {
            x[0] = line(x[0], pair);
        }
        if let Some(residual) = residual {
            x[0] = round::<f16>(_mm256_add_ps(x[0], widen(&residual[index])));
        }
        if let Activation::HardSwish = epilogue.activation() {
            let mut gate = [line(x[0], swish)];
            activate(&mut gate, Activation::Clamp { min: 0.0, max: 1.0 });
            x[0] = _mm256_mul_ps(x[0], gate[0]);
        } else {
            activate(&mut x, epilogue.activation());
        }
        *sums = narrow(x[0]);
    }
    Portable.finish(rest, &epilogue.block(0..1, len - rest.len()..len));
}
