//! Sigmoid and SiLU of f16 that are held as f32, by the cubics of [`crate::numeric::cubic`].

use core::arch::x86_64::*;

use bytemuck::cast;
use half::f16;

use crate::kernel::x86_64::lane::{mla, round};
use crate::numeric::cubic::{Cubics, LAST, LIMIT, PIECES, ROUNDER, SCALE, SIGMOID, SILU};

/// For each power, its coefficient in every cubic.
type Tables = [[f32; PIECES]; 4];

const fn tables(cubics: &Cubics) -> Tables {
    let (mut tables, mut at) = ([[0.0; PIECES]; 4], 0);
    while at < 4 * PIECES {
        tables[at % 4][at / 4] = f16::from_bits(cubics.0[at / 4][at % 4]).to_f32_const();
        at += 1;
    }
    tables
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn sigmoid(x: __m256) -> __m256 {
    let positive = _mm256_cmp_ps::<_CMP_GT_OQ>(x, _mm256_setzero_ps());
    abs(below(&const { tables(&SIGMOID) }, _mm256_and_ps(positive, _mm256_set1_ps(1.0)), x))
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn silu(x: __m256) -> __m256 {
    // This maximum turns NaN into zero, but the cubic keeps it.
    below(&const { tables(&SILU) }, _mm256_max_ps(x, _mm256_setzero_ps()), x)
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn abs(x: __m256) -> __m256 {
    _mm256_andnot_ps(_mm256_set1_ps(-0.0), x)
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn below(tables: &Tables, asymptote: __m256, x: __m256) -> __m256 {
    let (magnitude, rounder) =
        (_mm256_min_ps(_mm256_set1_ps(LIMIT), abs(x)), _mm256_set1_ps(ROUNDER));
    let whole = _mm256_sub_ps(round::<f16>(_mm256_add_ps(magnitude, rounder)), rounder);
    let whole = _mm256_min_ps(whole, _mm256_set1_ps(LAST));
    let (distance, piece) = (_mm256_sub_ps(magnitude, whole), _mm256_cvttps_epi32(whole));
    let is_upper = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(piece));
    let coefficient = |power: usize| {
        let [lower, upper]: [__m256; 2] = cast(tables[power]);
        let pick = |eight| _mm256_permutevar8x32_ps(eight, piece);
        _mm256_blendv_ps(pick(lower), pick(upper), is_upper)
    };
    let mut cubic = coefficient(3);
    for power in [2, 1, 0] {
        cubic = mla::<f16>(coefficient(power), cubic, distance);
    }
    mla::<f16>(asymptote, cubic, _mm256_set1_ps(SCALE))
}
