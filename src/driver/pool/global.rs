//! Global pooling: one window holds its whole plane, which is read as a flat array.

use super::io::{Converting, InPlace, PoolIo};
use super::windows::Pooling;
use crate::cpu::blocking::pool::{GLOBAL_RESULTS, global_prefetch};
use crate::driver::{Part, pieces};
use crate::kernel::api::pool::{ConvertingKernels, PoolKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{CONVERTED_BLOCK, PLANE_BLOCK, Pooled, Reduction};
use crate::numeric::arith;

/// The blocks of large planes whose results are held at once, on the stack.
const BLOCKS: usize = 16;

pub(super) trait Global<T> {
    /// The floats of scratch for planes of `len` cells.
    fn global_scratch(len: usize) -> usize;

    /// Reduces each plane of `part` to its one output.
    fn global(self, pooling: &Pooling<'_>, part: Part<'_, T>, scratch: &mut [f32]);
}

/// The planes of `part` as the rows of a matrix, and the factor of their sums.
#[inline]
fn planes<'a, T: Copy>(pooling: &Pooling<'_>, part: &Part<'a, T>) -> (Matrix<'a, T>, f32) {
    let len = pooling.geometry.in_plane();
    let planes =
        Matrix::new(&part.input[part.channels.start * len..], part.channels.len(), len, len);
    (planes, pooling.scale(pooling.y.at(0).counted, pooling.x.at(0).counted))
}

impl<K: PoolKernels> Global<f32> for InPlace<K> {
    fn global_scratch(_: usize) -> usize {
        0
    }

    fn global(self, pooling: &Pooling<'_>, mut part: Part<'_>, _: &mut [f32]) {
        let (planes, scale) = planes(pooling, &part);
        if !pooling.is_large(1, planes.columns()) {
            let prefetch = global_prefetch(&part.core, planes.pitch_bytes());
            return self.0.global(pooling.reduction, part.output, planes, scale, prefetch);
        }
        // The kernel takes the blocks of a large plane as if they were planes.
        for index in 0..planes.rows() {
            let (whole, rest) = planes.row(index).as_chunks::<PLANE_BLOCK>();
            let (mut total, mut sums) = (-0.0, [0.0; BLOCKS]);
            let mut add = |cells, count, len| {
                let (to, from) =
                    (MatrixMut::new(&mut sums, count, 1, 1), Matrix::new(cells, count, len, len));
                let prefetch = global_prefetch(&part.core, from.pitch_bytes());
                self.0.global(Reduction::Average, to, from, 1.0, prefetch);
                sums[..count].iter().for_each(|&sum| total += f64::from(sum));
            };
            for blocks in whole.chunks(BLOCKS) {
                add(blocks.as_flattened(), blocks.len(), PLANE_BLOCK);
            }
            add(rest, 1, rest.len());
            part.output.row(index)[0] = arith::mul(total as f32, scale);
        }
    }
}

impl<T: Pooled, K: ConvertingKernels<T>> Global<T> for Converting<T, K> {
    /// The results, and the decoded blocks of four planes or more.
    fn global_scratch(len: usize) -> usize {
        GLOBAL_RESULTS + (4 * len.min(CONVERTED_BLOCK)).max(CONVERTED_BLOCK)
    }

    fn global(self, pooling: &Pooling<'_>, mut part: Part<'_, T>, scratch: &mut [f32]) {
        let ((planes, scale), reduction) = (planes(pooling, &part), pooling.reduction);
        let (len, (results, decoded)) = (planes.columns(), scratch.split_at_mut(GLOBAL_RESULTS));
        for rows in
            pieces(0..planes.rows(), if len <= CONVERTED_BLOCK { GLOBAL_RESULTS } else { BLOCKS })
        {
            let results = &mut results[..rows.len()];
            let mut reduce = |results: &mut [f32], cells, scale| {
                self.reduce_blocks(
                    reduction,
                    results,
                    planes.block(rows.clone(), cells),
                    scale,
                    decoded,
                );
            };
            if len <= CONVERTED_BLOCK {
                reduce(results, 0..len, scale);
            } else {
                let mut totals = [f64::from(reduction.identity()); BLOCKS];
                for cells in pieces(0..len, CONVERTED_BLOCK) {
                    reduce(results, cells, 1.0);
                    for (total, &block) in totals.iter_mut().zip(&*results) {
                        *total = match reduction {
                            Reduction::Max => arith::max(*total as f32, block).into(),
                            Reduction::Average => *total + f64::from(block),
                        };
                    }
                }
                let scale = if reduction == Reduction::Max { 1.0 } else { scale };
                results.iter_mut().zip(totals).for_each(|(to, total)| *to = total as f32 * scale);
            }
            self.unpack(part.output.block(rows, 0..1), Matrix::new(results, results.len(), 1, 1));
        }
    }
}

impl<T: Pooled, K: ConvertingKernels<T>> Converting<T, K> {
    /// `PoolKernels::global` of one block of each plane.
    fn reduce_blocks(
        self,
        reduction: Reduction,
        to: &mut [f32],
        from: Matrix<'_, T>,
        scale: f32,
        decoded: &mut [f32],
    ) {
        if self.isa.try_global(&self.rescaling, reduction, to, from, scale) {
            return;
        }
        let len = from.columns();
        for rows in pieces(0..to.len(), (CONVERTED_BLOCK / len / 4).max(1) * 4) {
            let to = MatrixMut::new(&mut to[rows.clone()], rows.len(), 1, 1);
            let from = self.load(from.block(rows, 0..len), decoded);
            self.f32_kernels().global(reduction, to, from, scale, None);
        }
    }
}
