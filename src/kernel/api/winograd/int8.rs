//! Winograd's F(4x4, 3x3) in integers, which is exact. Vectors run along eight channels.
//!
//! Inputs and weights are transformed into i16, and their products are added in wrapping i32. To stay whole,
//! the weights' transform is scaled by 24 along each axis, so the result is 576 times the sum. A product
//! with the inverse of 9 leaves 64 times the sum, which i32 holds if that is under [`MAX_SUM`].
//!
//! Down the columns, the factors are those of [`WEIGHT_ROWS`]. Along the rows each point drops its common
//! factor, which is 6, -4, -4, 1, 1 or 24, and the output transform makes up for it.

use crate::kernel::api::gemm::Microkernel;
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::{QuantParams, ROUNDER, Requantizer};

/// The channels of a cell of inputs, and of a panel of weights.
pub(crate) const CHANNELS: usize = 8;

/// No sum of products may reach this magnitude. The bias joins it later, since a dead filter can have a huge one.
pub(crate) const MAX_SUM: i64 = 1 << 25;

/// What each row of a filter counts at each row of points.
pub(in crate::kernel) const WEIGHT_ROWS: [[i8; 3]; 6] =
    [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]];

/// Two input channels of a panel as the GEMM has packed them: `[tap][output channel][input channel]`.
pub(crate) type FilterPairs = [[[i8; 2]; CHANNELS]; 9];

/// What turns the products of four output channels into bytes. Asm loads it as nine vectors.
#[repr(C)]
pub(crate) struct OutputConstants {
    four: [i32; 4],
    six: [i32; 4],
    pub inverse_of_9: [i32; 4],
    pub bias: [i32; 4],
    pub multipliers: [f32; 4],
    /// The bounds of an output, in steps from its zero point.
    pub lower: [f32; 4],
    pub upper: [f32; 4],
    rounder: [f32; 4],
    pub zero: [u8; 16],
}

impl OutputConstants {
    /// For the channels from `first` on. Any that the layer lacks repeat its last.
    #[inline]
    pub fn new(quant: &Requantizer, bias: &[i32], first: usize) -> Self {
        let channels = [0, 1, 2, 3].map(|lane| (first + lane).min(bias.len() - 1));
        let steps = |bound: i8| [f32::from(bound) - f32::from(quant.output.zero); 4];
        Self {
            four: [4; _],
            six: [6; _],
            inverse_of_9: [0x38e3_8e39; _],
            bias: channels.map(|channel| bias[channel]),
            multipliers: channels.map(|channel| quant.multipliers[channel]),
            lower: steps(quant.lower),
            upper: steps(quant.upper),
            rounder: [ROUNDER; _],
            zero: [quant.output.zero_byte(); _],
        }
    }
}

/// One point of some tiles, for one panel of output channels.
pub(crate) struct Products<'a> {
    /// A row for each cell of input channels, as `[tile][channel]`.
    pub inputs: Matrix<'a, i16>,
    /// The items from these to the inputs of the next call, which may be prefetched.
    #[allow(dead_code, reason = "only asm prefetches")]
    pub next: usize,
    /// As `[input channel][output channel]`.
    pub weights: &'a [i16],
    /// As `[tile][output channel]`.
    pub sums: &'a mut [i32],
    /// Whether the sums start from zero.
    pub first: bool,
}

/// The transforms of one line, and the GEMM of one point. Each panics unless its operands fit one another.
/// The [`Microkernel`] is the one whose weights they read.
pub(crate) trait Int8WinogradKernels:
    Microkernel<u8, Cell = [i8; 2]> + TransposeKernel<u8>
{
    /// Subtracts the zero point from six rows of cells, and transforms them into the six rows of `to`.
    fn inputs_down(self, from: [&[u8]; 6], quant: QuantParams, to: MatrixMut<'_, i16>);

    /// Transforms a line of cells, in which a tile starts at every fourth, into the six rows of `to`.
    fn inputs_along(self, from: &[i16], to: MatrixMut<'_, i16>);

    /// Transforms filters into the six points of one `row`, each as [`Products::weights`]. Over all six
    /// rows it may prefetch as many of the filters that follow.
    fn weights(self, row: usize, from: &[FilterPairs], to: MatrixMut<'_, i16>);

    /// Adds the products to their sums.
    fn multiply(self, products: Products<'_>);

    /// Transforms six rows of sums into the four rows of `to`.
    fn outputs_down(self, from: [&[i32]; 6], to: MatrixMut<'_, i32>);

    /// Transforms the first four channels of each tile in six rows of sums, and requantises them. `to` has a
    /// row for each of those channels, with four outputs for each tile.
    fn outputs_along(
        self,
        from: Matrix<'_, i32>,
        constants: &OutputConstants,
        to: MatrixMut<'_, u8>,
    );
}
