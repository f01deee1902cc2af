//! The loops of `conv_3x3s1_depthwise_fp32` and of the three `DepthwiseConv` functions.

use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::{Matrix, MatrixMut};

/// The sums of four channels, as `[row][column][channel]` for two rows of four columns.
pub(crate) type Tile = [f32; 32];

/// The staged floats of one row under a [`Tile`]: six columns of four channels.
pub(crate) const TILE_INPUTS: usize = 24;

/// One channel's weights for [`windows`](DepthwiseLoops::windows).
#[repr(C)]
pub(crate) struct WindowFilter {
    /// Three weights a row, and a spare lane.
    pub rows: [[f32; 4]; 3],
    pub bias: f32,
}

/// One channel's weights for [`rows`](DepthwiseLoops::rows), as three vectors.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct RowFilter {
    /// Three for each input row under an output. With two rows, the last three are unused.
    pub taps: [f32; 9],
    pub bias: f32,
    pub scale: f32,
    pub shift: f32,
}

/// What follows the bias in [`rows`](DepthwiseLoops::rows).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AfterBias {
    /// `DepthwiseConv3x3s1p1`.
    Nothing,
    /// `DepthwiseConvAddBNRelu3x3s1p1`.
    ScaleShift { relu: bool },
}

/// Output rows without their first and last column, and the whole input rows under them.
pub(crate) struct Band<'a> {
    /// One row more than `output` at the top or the bottom of a plane, and two more elsewhere.
    pub input: Matrix<'a>,
    pub output: MatrixMut<'a>,
}

impl Band<'_> {
    /// The floats of an input row that are loaded for `columns` outputs: up to two past the row.
    #[inline]
    pub fn reach(columns: usize) -> usize {
        (columns + 2).max(columns / 4 * 4 + 4)
    }

    /// The input rows under each output.
    #[inline]
    pub(in crate::port::kernel) fn depth(&self) -> usize {
        self.input.rows().wrapping_sub(self.output.rows()).wrapping_add(1)
    }

    /// Panics unless there are outputs, each over `depth` rows that hold all loads.
    #[inline]
    pub(in crate::port::kernel) fn check(&self, depth: usize) {
        let (rows, columns) = (self.output.rows(), self.output.columns());
        assert!(rows > 0 && columns > 0 && self.depth() == depth);
        assert!(self.input.columns() >= Self::reach(columns));
    }
}

pub(crate) trait DepthwiseLoops: EpilogueKernel {
    /// Stages one row of four channels as `[column][channel]`.
    fn interleave(self, to: &mut [[f32; 4]], from: [&[f32]; 4]);

    /// Sums a tile from four staged rows. The weights are `[tap][channel]`.
    fn sum_tile(self, sums: &mut Tile, input: Matrix<'_>, weights: &[f32; 36]);

    /// Adds the bias, applies ReLU if asked, and deals the channels into the four rows of `to`.
    /// The tile's upper row goes to their first four columns and its lower row to their last four.
    fn write_tile(self, to: MatrixMut<'_>, sums: &Tile, bias: &[f32; 4], relu: bool);

    /// Computes whole windows that lie `stride` apart on three rows, bias included. The float after
    /// each window is loaded too, and has no effect.
    fn windows(self, output: &mut [f32], input: Matrix<'_>, stride: usize, filter: &WindowFilter);

    /// Computes a band at stride 1.
    fn rows(self, band: Band<'_>, filter: &RowFilter, after: AfterBias);
}

/// Panics unless `input` has the four rows under a tile.
#[inline]
pub(in crate::port::kernel) fn check_sum_tile(input: &Matrix<'_>) {
    assert!(input.rows() == 4 && input.columns() >= TILE_INPUTS);
}

/// Panics unless `to` has room for a tile. Returns the column of the tile's lower row.
#[inline]
pub(in crate::port::kernel) fn check_write_tile(to: &MatrixMut<'_>) -> usize {
    assert!(to.rows() == 4 && to.columns() >= 8);
    to.columns() - 4
}

/// Panics unless there are outputs, and three rows with four floats from the start of each window.
#[inline]
pub(in crate::port::kernel) fn check_windows(output: &[f32], input: &Matrix<'_>, stride: usize) {
    let last = output.len().checked_sub(1).and_then(|last| last.checked_mul(stride));
    assert!(input.rows() == 3 && input.columns() >= 4);
    assert!(last.is_some_and(|last| last <= input.columns() - 4));
}

/// Implements the kernels for an Arm token, from the modules `c4`, `window` and `rows` of its ISA.
#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
#[allow(unused_macros, reason = "some Arm targets have no asm")]
macro_rules! implement_for_neon {
    () => {
        use $crate::cpu::Portable;
        use $crate::kernel::{Matrix, MatrixMut};
        use $crate::port::kernel::contract::depthwise::{
            AfterBias, Band, DepthwiseLoops, RowFilter, Tile, WindowFilter,
        };

        impl DepthwiseLoops for $crate::cpu::Neon {
            #[inline]
            fn interleave(self, to: &mut [[f32; 4]], from: [&[f32]; 4]) {
                let (body, tail) = to.as_chunks_mut();
                if !body.is_empty() {
                    c4::interleave(body, from);
                }
                if !tail.is_empty() {
                    Portable.interleave(tail, from.map(|row| &row[4 * body.len()..]));
                }
            }

            #[inline]
            fn sum_tile(self, sums: &mut Tile, input: Matrix<'_>, weights: &[f32; 36]) {
                c4::sum_tile(sums, input, weights);
            }

            #[inline]
            fn write_tile(self, to: MatrixMut<'_>, sums: &Tile, bias: &[f32; 4], relu: bool) {
                c4::write_tile(to, sums, bias, relu);
            }

            #[inline]
            fn windows(self, to: &mut [f32], from: Matrix<'_>, stride: usize, f: &WindowFilter) {
                window::windows(to, from, stride, f);
            }

            #[inline]
            fn rows(self, band: Band<'_>, filter: &RowFilter, after: AfterBias) {
                match (band.depth(), after) {
                    (2, AfterBias::Nothing) => rows::outer(band, filter),
                    (_, AfterBias::Nothing) => rows::inner(band, filter),
                    (2, AfterBias::ScaleShift { relu }) => rows::outer_bn_relu(band, filter, relu),
                    (_, AfterBias::ScaleShift { relu }) => rows::inner_bn_relu(band, filter, relu),
                }
            }
        }
    };
}
#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
#[allow(unused_imports, reason = "some Arm targets have no asm")]
pub(in crate::port::kernel) use implement_for_neon;
