//! The loops of `SlidingwindowConv3x3s1Faster` and `SlidingwindowConv3x3s2Faster`.
//!
//! A tile is channels x rows x columns. Taps are numbered 0 to 8, row by row.

mod s1;
mod s2;
mod sums;

use crate::cpu::Neon;
use crate::kernel::MatrixMut;
use crate::port::kernel::contract::packed::{PackedKernels, Pair};

impl PackedKernels for Neon {
    #[inline]
    fn s1_quad(self, pair: Pair<'_>, weights: &[f32; 36]) {
        s1::quad(pair, weights);
    }

    #[inline]
    fn s2_quad(self, pair: Pair<'_>, weights: &[f32; 36]) {
        s2::quad(pair, weights);
    }

    #[inline]
    fn s1_single(self, pair: Pair<'_>, weights: &[f32; 9]) {
        s1::single(pair, weights);
    }

    #[inline]
    fn s2_single(self, pair: Pair<'_>, weights: &[f32; 9]) {
        s2::single(pair, weights);
    }

    #[inline]
    fn repeat(self, sums: &mut [f32], bias: &[f32; 4]) {
        sums::repeat(sums, bias);
    }

    #[inline]
    fn transpose(self, to: MatrixMut<'_>, sums: &[f32]) {
        sums::transpose(to, sums);
    }
}
