//! Rows of 2x2 and 3x3 windows, in tiles of eight outputs.

use core::arch::x86_64::*;

use super::{enter, identity, join, leave};
use crate::kernel::api::pool::{Sweep, SweepWindow};
use crate::layer::pool::Reduction;

/// Eight columns of the input, some of which may lie outside it.
#[derive(Clone, Copy)]
struct Edge {
    first: isize,
    inside: __m256i,
}

impl Edge {
    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn new(first: isize, columns: usize) -> Self {
        let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        let below =
            |end: isize| _mm256_cmpgt_epi32(_mm256_set1_epi32(end.clamp(0, 8) as i32), lanes);
        Self { first, inside: _mm256_andnot_si256(below(-first), below(columns as isize - first)) }
    }
}

/// The windows that end in the columns `a`, or at stride 2 in the odd columns of `a` and `b`.
/// `carry` ends with the columns before those, and is left so for the next tile.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn windows<const MAX: bool, const SIZE: usize, const STRIDE: usize>(
    carry: &mut __m256,
    a: __m256,
    b: impl FnOnce() -> __m256,
) -> __m256 {
    let in_order =
        |x| _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(x)));
    let (evens, ends) = if STRIDE == 1 {
        (a, a)
    } else {
        let b = b();
        let evens = _mm256_shuffle_ps::<0b10_00_10_00>(a, b);
        let odds = _mm256_shuffle_ps::<0b11_01_11_01>(a, b);
        if SIZE == 2 {
            return in_order(join::<MAX>(evens, odds));
        }
        (in_order(evens), in_order(odds))
    };
    let four_back = _mm256_castps_si256(_mm256_permute2f128_ps::<0x21>(*carry, ends));
    let one_back = _mm256_alignr_epi8::<12>(_mm256_castps_si256(ends), four_back);
    let two_back = _mm256_alignr_epi8::<8>(_mm256_castps_si256(ends), four_back);
    let (one_back, two_back) = (_mm256_castsi256_ps(one_back), _mm256_castsi256_ps(two_back));
    *carry = ends;
    let starts = match (SIZE, STRIDE) {
        (2, _) => one_back,
        (_, 1) => join::<MAX>(two_back, one_back),
        _ => join::<MAX>(one_back, evens),
    };
    join::<MAX>(starts, ends)
}

/// Each row is whole tiles, then a last tile that ends with the row and has masked loads.
#[target_feature(enable = "avx2,fma")]
pub(super) fn rows<const MAX: bool, const SIZE: usize, const STRIDE: usize>(sweep: Sweep<'_>) {
    let reduction = if MAX { Reduction::Max } else { Reduction::Average };
    sweep.check(reduction, SweepWindow { size: SIZE, stride: STRIDE });
    let Sweep { outputs, inputs, pitch, to_pitch, .. } = sweep;
    let (body, last) = ((outputs - 1) / 8, outputs.saturating_sub(8));
    // The first column that a tile does not share with the windows before it.
    let start = |output: usize| output * STRIDE + SIZE - STRIDE - usize::from(sweep.padded[0]);
    let edge = |output, offset| Edge::new(start(output) as isize + offset, inputs);
    let (lead, last_lead, last_a, last_b) =
        (edge(0, -8), edge(last, -8), edge(last, 0), edge(last, 8));
    let stored = Edge::new(0, outputs).inside;

    let row = |[top, middle, bottom]: [*const f32; 3], scales: *const f32, to: *mut f32| {
        let columns = |top, middle, bottom| {
            let (top, middle) = (enter::<MAX>(top), enter::<MAX>(middle));
            let upper = if SIZE == 3 { join::<MAX>(top, middle) } else { top };
            join::<MAX>(upper, enter::<MAX>(bottom))
        };
        // SAFETY: by the check, the windows before the last end inside their rows, and an average
        // has a scale for each output. Masks keep all other accesses inside.
        unsafe {
            let whole = |at: usize| {
                let cells = |row: *const f32| _mm256_loadu_ps(row.add(at));
                columns(cells(top), cells(middle), cells(bottom))
            };
            let masked = |Edge { first, inside }| {
                let cells =
                    |row: *const f32| _mm256_maskload_ps(row.wrapping_offset(first), inside);
                let columns = columns(cells(top), cells(middle), cells(bottom));
                _mm256_blendv_ps(identity::<MAX>(), columns, _mm256_castsi256_ps(inside))
            };

            let mut carry = if start(0) == 0 { identity::<MAX>() } else { masked(lead) };
            for output in (0..body).map(|tile| 8 * tile) {
                let at = start(output);
                let reduced = windows::<MAX, SIZE, STRIDE>(&mut carry, whole(at), || whole(at + 8));
                let results = leave::<MAX>(reduced, || _mm256_loadu_ps(scales.add(output)));
                _mm256_storeu_ps(to.add(output), results);
            }
            if last != 8 * body {
                carry = masked(last_lead);
            }
            let reduced =
                windows::<MAX, SIZE, STRIDE>(&mut carry, masked(last_a), || masked(last_b));
            let results = leave::<MAX>(reduced, || _mm256_maskload_ps(scales.add(last), stored));
            if outputs < 8 {
                _mm256_maskstore_ps(to, stored, results);
            } else {
                _mm256_storeu_ps(to.add(last), results);
            }
        }
    };
    for band in (0..sweep.from.rows()).flat_map(|plane| sweep.starts(plane)) {
        let (mut from, mut to) = (band.from, band.to);
        for _ in 0..band.rows {
            row(from, band.scales, to);
            from.iter_mut().for_each(|row| *row = row.wrapping_add(pitch));
            to = to.wrapping_add(to_pitch);
        }
    }
}
