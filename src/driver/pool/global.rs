//! Global pooling: one window holds its whole plane, which is read as a flat array.

use super::io::{Converting, InPlace, PoolIo};
use super::windows::Pooling;
use crate::cpu::blocking::pool::{GLOBAL_BLOCKS, GLOBAL_RESULTS, global_prefetch};
use crate::driver::{Part, pieces};
use crate::kernel::api::pool::{ConvertingKernels, Planes, PoolKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{CONVERTED_BLOCK, PLANE_BLOCK, Pooled, Reduction};
use crate::numeric::arith;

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
        let ((from, scale), reduction) = (planes(pooling, &part), pooling.reduction);
        if !pooling.is_large(1, from.columns()) {
            let prefetch = global_prefetch(&part.core, from.pitch_bytes());
            return self.0.global(Planes { reduction, to: part.output, from, scale }, prefetch);
        }
        // The kernel takes the blocks of a large plane as if they were planes.
        for index in 0..from.rows() {
            let (whole, rest) = from.row(index).as_chunks::<PLANE_BLOCK>();
            let (mut accumulator, mut partials) = (-0.0, [0.0; GLOBAL_BLOCKS]);
            let mut add = |cells, count, len| {
                let to = MatrixMut::new(&mut partials, count, 1, 1);
                let from = Matrix::new(cells, count, len, len);
                let prefetch = global_prefetch(&part.core, from.pitch_bytes());
                self.0.global(Planes { reduction, to, from, scale: 1.0 }, prefetch);
                partials[..count].iter().for_each(|&partial| accumulator += f64::from(partial));
            };
            for blocks in whole.chunks(GLOBAL_BLOCKS) {
                add(blocks.as_flattened(), blocks.len(), PLANE_BLOCK);
            }
            add(rest, 1, rest.len());
            part.output.row(index)[0] = arith::mul(accumulator as f32, scale);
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
        // `PoolKernels::global` of one block of each plane.
        let mut reduce = |results: &mut [f32], from: Matrix<'_, T>, scale| {
            let (count, len) = (from.rows(), from.columns());
            let to = MatrixMut::new(results, count, 1, 1);
            if self.isa.try_global(&self.rescaling, Planes { reduction, to, from, scale }) {
                return;
            }
            for rows in pieces(0..count, (CONVERTED_BLOCK / len / 4).max(1) * 4) {
                let to = MatrixMut::new(&mut results[rows.clone()], rows.len(), 1, 1);
                let from = self.load(from.block(rows, 0..len), decoded);
                self.f32_kernels().global(Planes { reduction, to, from, scale }, None);
            }
        };
        let together = if len <= CONVERTED_BLOCK { GLOBAL_RESULTS } else { GLOBAL_BLOCKS };
        for rows in pieces(0..planes.rows(), together) {
            let results = &mut results[..rows.len()];
            if len <= CONVERTED_BLOCK {
                reduce(results, planes.block(rows.clone(), 0..len), scale);
            } else {
                let mut accumulators = [f64::from(reduction.identity()); GLOBAL_BLOCKS];
                for cells in pieces(0..len, CONVERTED_BLOCK) {
                    reduce(results, planes.block(rows.clone(), cells), 1.0);
                    for (accumulator, &block) in accumulators.iter_mut().zip(&*results) {
                        *accumulator = match reduction {
                            Reduction::Max => arith::max(*accumulator as f32, block).into(),
                            Reduction::Average => *accumulator + f64::from(block),
                        };
                    }
                }
                let scale = if reduction == Reduction::Max { 1.0 } else { scale };
                results.iter_mut().zip(accumulators).for_each(|(to, x)| *to = x as f32 * scale);
            }
            self.unpack(part.output.block(rows, 0..1), Matrix::new(results, results.len(), 1, 1));
        }
    }
}
