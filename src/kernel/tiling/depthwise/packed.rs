//! The tiles along rows of packed floats.

use crate::kernel::api::depthwise::{PACKED_TILE, Packed};
use crate::kernel::api::gather::tiles;
use crate::numeric::Real;

/// Calls `microkernel` on the input, the output and the residual of each tile. The input holds a whole
/// tile at each tap's offset. A missing residual is zeros.
#[inline(always)]
pub(crate) fn for_each_tile<T: Real>(
    mut problem: Packed<'_, T>,
    microkernel: impl Fn(&[T], &mut [T; PACKED_TILE], &[T; PACKED_TILE]),
) {
    let (span, len) = (problem.check(), problem.output.columns());
    let zeros: &[T; PACKED_TILE] =
        bytemuck::cast_slice(&[0u32; PACKED_TILE]).first_chunk().expect("a tile");
    for row in 0..problem.output.rows() {
        let (input, output) = (problem.input.row(row), problem.output.row(row));
        let residual = problem.epilogue.residual(row);
        if len < PACKED_TILE {
            let (mut tile, mut padded) = (*zeros, *zeros);
            if let Some(residual) = residual {
                padded[..len].copy_from_slice(residual);
            }
            microkernel(&input[..span], &mut tile, &padded);
            output.copy_from_slice(&tile[..len]);
            continue;
        }
        for at in tiles(len, PACKED_TILE) {
            let residual = residual.and_then(|all| all[at..].first_chunk());
            let output = output[at..].first_chunk_mut().expect("a whole tile");
            microkernel(&input[at..][..span], output, residual.unwrap_or(zeros));
        }
    }
}
