//! The kernels of `PoolAlgorithm::Auto`. `MAX` chooses a maximum or an average.
//!
//! x86's maximum and minimum give their second operand for a NaN and for equal zeros. But
//! `min(a, b) | min(b, a)` keeps any NaN and prefers -0, so a maximum works on negated cells.

mod sweep;

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::api::gather::tiles;
use crate::kernel::api::pool::{Planes, PoolKernels, Sweep, check_fold};
use crate::kernel::tiling::pool::in_fours;
use crate::kernel::x86_64::lane::{load, store};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction::{self, Average, Max};

impl PoolKernels for Avx2 {
    #[inline]
    fn sweep(self, reduction: Reduction, sweep: Sweep<'_>) {
        let kernel = match (reduction, sweep.window.size, sweep.window.stride) {
            (Max, 2, 1) => sweep::rows::<true, 2, 1>,
            (Max, 2, _) => sweep::rows::<true, 2, 2>,
            (Max, _, 1) => sweep::rows::<true, 3, 1>,
            (Max, _, _) => sweep::rows::<true, 3, 2>,
            (Average, 2, 1) => sweep::rows::<false, 2, 1>,
            (Average, 2, _) => sweep::rows::<false, 2, 2>,
            (Average, _, 1) => sweep::rows::<false, 3, 1>,
            (Average, _, _) => sweep::rows::<false, 3, 2>,
        };
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { kernel(sweep) }
    }

    #[inline]
    fn fold_from(
        self,
        reduction: Reduction,
        to: &mut [f32],
        initial: &[f32],
        from: Matrix<'_>,
        scales: &[f32],
    ) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            match (reduction, to.len()) {
                (Max, 16..) => fold::<true, 2>(to, initial, from, scales),
                (Max, 8..) => fold::<true, 1>(to, initial, from, scales),
                (Average, 16..) => fold::<false, 2>(to, initial, from, scales),
                (Average, 8..) => fold::<false, 1>(to, initial, from, scales),
                (Max, _) => fold_masked::<true>(to, initial, from, scales),
                (Average, _) => fold_masked::<false>(to, initial, from, scales),
            }
        }
    }

    fn global(self, Planes { reduction, to, from, scale }: Planes<'_>, _: Option<usize>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            match reduction {
                Max => global::<true>(to, from, scale),
                Average => global::<false>(to, from, scale),
            }
        }
    }
}

/// Cells as [`join`] takes them.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn enter<const MAX: bool>(cells: __m256) -> __m256 {
    if MAX { _mm256_xor_ps(cells, _mm256_set1_ps(-0.0)) } else { cells }
}

/// The identity, entered.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn identity<const MAX: bool>() -> __m256 {
    enter::<MAX>(_mm256_set1_ps(if MAX { Max } else { Average }.identity()))
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn join<const MAX: bool>(a: __m256, b: __m256) -> __m256 {
    if MAX { _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a)) } else { _mm256_add_ps(a, b) }
}

/// Joined cells as outputs. Only an average asks for its scales.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn leave<const MAX: bool>(accumulators: __m256, scales: impl FnOnce() -> __m256) -> __m256 {
    if MAX { enter::<MAX>(accumulators) } else { _mm256_mul_ps(accumulators, scales()) }
}

/// Folds `N` vectors of columns at a time.
#[target_feature(enable = "avx2,fma")]
fn fold<const MAX: bool, const N: usize>(
    to: &mut [f32],
    initial: &[f32],
    from: Matrix<'_>,
    scales: &[f32],
) {
    check_fold(to, initial, &from, scales, 8 * N);
    for column in tiles(to.len(), 8 * N) {
        let mut accumulators = [identity::<MAX>(); N];
        // SAFETY: by the check, the tile lies within `to`, every row, and any initial row
        // and scales.
        unsafe {
            for (index, acc) in accumulators.iter_mut().enumerate().filter(|_| !initial.is_empty())
            {
                *acc = enter::<MAX>(_mm256_loadu_ps(initial.as_ptr().add(column + 8 * index)));
            }
            for row in 0..from.rows() {
                for (index, acc) in accumulators.iter_mut().enumerate() {
                    let cells = _mm256_loadu_ps(from.row_ptr(row).add(column + 8 * index));
                    *acc = join::<MAX>(*acc, enter::<MAX>(cells));
                }
            }
            for (index, acc) in accumulators.into_iter().enumerate() {
                let at = column + 8 * index;
                let scales = || match scales {
                    [] => _mm256_set1_ps(1.0),
                    _ => _mm256_loadu_ps(scales.as_ptr().add(at)),
                };
                _mm256_storeu_ps(to.as_mut_ptr().add(at), leave::<MAX>(acc, scales));
            }
        }
    }
}

/// Folds fewer columns than a vector has lanes.
#[target_feature(enable = "avx2,fma")]
fn fold_masked<const MAX: bool>(to: &mut [f32], initial: &[f32], from: Matrix<'_>, scales: &[f32]) {
    check_fold(to, initial, &from, scales, 1);
    assert!(to.len() < 8);
    let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    let mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(to.len() as i32), lanes);
    // SAFETY: by the check, each row and any initial row and scales have the columns under the mask.
    unsafe {
        let load = |cells: *const f32| _mm256_maskload_ps(cells, mask);
        let mut acc = if initial.is_empty() {
            identity::<MAX>()
        } else {
            enter::<MAX>(load(initial.as_ptr()))
        };
        for row in 0..from.rows() {
            acc = join::<MAX>(acc, enter::<MAX>(load(from.row_ptr(row))));
        }
        let scales = || if scales.is_empty() { _mm256_set1_ps(1.0) } else { load(scales.as_ptr()) };
        _mm256_maskstore_ps(to.as_mut_ptr(), mask, leave::<MAX>(acc, scales));
    }
}

/// Reduces four planes at a time, with one vector of lanes for each.
#[target_feature(enable = "avx2,fma")]
fn global<const MAX: bool>(to: MatrixMut<'_>, from: Matrix<'_>, scale: f32) {
    let join_128 = |lanes| join::<MAX>(lanes, _mm256_permute2f128_ps::<1>(lanes, lanes));
    let pairs = |a, b| {
        let evens = _mm256_shuffle_ps::<0b10_00_10_00>(a, b);
        join::<MAX>(evens, _mm256_shuffle_ps::<0b11_01_11_01>(a, b))
    };
    in_fours(to, from, |four| {
        let [a, b, c, d] = four.map(<[f32]>::as_chunks::<8>);
        let mut lanes = [identity::<MAX>(); 4];
        for (((a, b), c), d) in a.0.iter().zip(b.0).zip(c.0).zip(d.0) {
            for (lanes, group) in lanes.iter_mut().zip([a, b, c, d]) {
                *lanes = join::<MAX>(*lanes, enter::<MAX>(load(group)));
            }
        }
        let [low, high] = [
            pairs(join_128(lanes[0]), join_128(lanes[1])),
            pairs(join_128(lanes[2]), join_128(lanes[3])),
        ];
        let mut accumulators = pairs(low, high);
        for (((&a, &b), &c), &d) in a.1.iter().zip(b.1).zip(c.1).zip(d.1) {
            let cells = _mm256_zextps128_ps256(_mm_setr_ps(a, b, c, d));
            accumulators = join::<MAX>(accumulators, enter::<MAX>(cells));
        }
        let mut results = [0.0; 8];
        store(&mut results, leave::<MAX>(accumulators, || _mm256_set1_ps(scale)));
        [results[0], results[1], results[2], results[3]]
    });
}
