//! The walk over runs of outputs whose inputs, tap by tap, lie side by side in the scratch.

use super::CellOffsets;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather::tiles;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Real;

/// The outputs of a tile. A shorter run is still read as a whole tile.
pub(crate) const RUN_TILE: usize = 32;

/// Runs of outputs of one channel.
pub(crate) struct Runs<'a, T = f32> {
    /// A row for each run, which reaches to the last tap of its last output or of a whole tile.
    pub input: Matrix<'a, T>,
    pub taps: CellOffsets<'a>,
    /// A weight for each tap.
    pub filter: &'a [T],
    /// The bias, as a whole vector.
    pub bias: &'a [u32; 4],
    pub output: MatrixMut<'a, T>,
    pub epilogue: &'a Epilogue<'a, T>,
}

impl<T: Real> Runs<'_, T> {
    /// Checks the runs, then calls `kernel` on the input, the output and the residual of each tile.
    /// The input holds `RUN_TILE` floats at each tap's offset. Without a residual, that one is zeros.
    #[inline(always)]
    pub(in crate::kernel) fn for_each(
        mut self,
        kernel: impl Fn(&[T], &mut [T; RUN_TILE], &[T; RUN_TILE]),
    ) {
        assert!(self.filter.len() == self.taps.count());
        self.epilogue.check(&self.output);
        assert!(self.output.rows() > 0);
        let (len, reach) = (self.output.columns(), self.taps.reach());
        let zeros: &[T; RUN_TILE] =
            bytemuck::cast_slice(&[0u32; RUN_TILE]).first_chunk().expect("a tile");
        for row in 0..self.output.rows() {
            let (input, output) = (self.input.row(row), self.output.row(row));
            let residual = self.epilogue.residual(row);
            if len < RUN_TILE {
                let (mut tile, mut padded) = (*zeros, *zeros);
                if let Some(residual) = residual {
                    padded[..len].copy_from_slice(residual);
                }
                kernel(&input[..reach + RUN_TILE], &mut tile, &padded);
                output.copy_from_slice(&tile[..len]);
                continue;
            }
            for at in tiles(len, RUN_TILE) {
                let residual = residual.and_then(|all| all[at..].first_chunk());
                let output = output[at..].first_chunk_mut().expect("a whole tile");
                kernel(&input[at..][..reach + RUN_TILE], output, residual.unwrap_or(zeros));
            }
        }
    }
}
