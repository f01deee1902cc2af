//! The loops of `SlidingwindowConv3x3s1` and `SlidingwindowConv3x3s2`.
//!
//! A tile is channels x rows x columns. Taps are numbered 0 to 8, row by row.

mod edge;
mod s1;
mod s2;

use crate::cpu::Neon;
use crate::port::kernel::contract::sliding::{SlidingKernels, Strip};

impl SlidingKernels for Neon {
    #[inline]
    fn s1_2x2(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
        s1::pair(strip, weights);
    }

    #[inline]
    fn s1_2x1(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
        s1::last_row(strip, weights);
    }

    #[inline]
    fn s1_1x2(self, strip: Strip<'_>, weights: &[f32; 9]) {
        s1::single(strip, weights);
    }

    #[inline]
    fn s2_8x1(self, strip: Strip<'_>, weights: &[[f32; 8]; 9]) {
        s2::octet(strip, weights);
    }

    #[inline]
    fn s2_1x1(self, strip: Strip<'_>, weights: &[f32; 9]) {
        s2::single(strip, weights);
    }

    #[inline]
    fn edge(self, sums: &mut [f32; 8], windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]) {
        edge::pixel(sums, windows, weights);
    }
}
