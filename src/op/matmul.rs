//! The product of matrices that are known only at run time.

use super::float::Float;
use super::plan::check_len;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::Cpu;
use crate::cpu::blocking::gemm::matmul::{COLUMN_GRAIN, ROW_GRAIN};
use crate::driver::gemm::matmul;
use crate::driver::{Grain, Piece, Split};
use crate::layer::{MAX_LEN, Product};
use crate::reference;

/// A matrix product, or a batch of them, on slices of a [`Float`] in row-major order.
///
/// It holds only sizes, and packs its operands on each run. Where one of them is constant, a 1x1
/// [`Conv2d`](crate::Conv2d) packs it once, and gives the same bits.
///
/// ```
/// use neonconv::{Context, MatMul};
///
/// // The scores of attention: two queries times three keys, each of two values.
/// let (queries, keys, mut scores) = ([1.0, 0.0, 1.0, 1.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0; 6]);
/// MatMul::new(2, 2, 3).transpose_right(true).run(&mut Context::new(), &queries, &keys, &mut scores)?;
/// assert_eq!(scores, [1.0, 3.0, 5.0, 3.0, 7.0, 11.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct MatMul(Product);

impl MatMul {
    /// A left matrix of `rows` by `depth`, times a right one of `depth` by `columns`. Any size may be
    /// zero, and a depth of zero gives zeros.
    pub const fn new(rows: usize, depth: usize, columns: usize) -> Self {
        let (transposed, shared) = ([false; 2], [false; 2]);
        Self(Product { batch: 1, rows, depth, columns, transposed, shared })
    }

    /// The number of products, whose matrices lie one after another in each slice. The default is 1.
    pub const fn batch(mut self, batch: usize) -> Self {
        self.0.batch = batch;
        self
    }

    /// Whether each left matrix is stored as its transpose, of `depth` by `rows`.
    pub const fn transpose_left(mut self, transposed: bool) -> Self {
        self.0.transposed[0] = transposed;
        self
    }

    /// Whether each right matrix is stored as its transpose, of `columns` by `depth`.
    pub const fn transpose_right(mut self, transposed: bool) -> Self {
        self.0.transposed[1] = transposed;
        self
    }

    /// Whether the left operand is one matrix, which every product of the batch takes.
    pub const fn share_left(mut self, shared: bool) -> Self {
        self.0.shared[0] = shared;
        self
    }

    /// Whether the right operand is one matrix, which every product of the batch takes.
    pub const fn share_right(mut self, shared: bool) -> Self {
        self.0.shared[1] = shared;
        self
    }

    /// Writes the products of `left` and `right` to `output`.
    ///
    /// # Errors
    ///
    /// If a slice's length does not suit the sizes, a size overflows, or scratch memory cannot be had.
    /// The output is then untouched.
    pub fn run<T: Float>(
        &self,
        context: &mut Context,
        left: &[T],
        right: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.check([left.len(), right.len(), output.len()])?;
        if output.is_empty() || self.0.depth == 0 {
            output.fill(T::default());
            return Ok(());
        }
        let (product, operands) = &self.0.simplified([left, right]);
        // Loads and stores dominate an output with few taps.
        let (rows, columns, cost) =
            (product.batch * product.rows, product.columns, product.depth + 16);
        let grain = Grain { channels: ROW_GRAIN, rows: COLUMN_GRAIN, rows_first: columns > rows };
        let work = cost.saturating_mul(output.len());
        let split = Split::of([1, rows, columns], grain, work, context.threads());
        let run = |piece: Piece<'_, T>, scratch: &mut [u8]| {
            let core = Cpu::core_now(cost.saturating_mul(piece.channels.len() * piece.rows.len()));
            T::run_matmul(&core, (product, *operands), piece, scratch);
        };
        context.for_each(split.workers, matmul::scratch::<T>(product), split.pieces(1, output), run)
    }

    /// Computes the bits of [`run`](Self::run) with a slow, plain loop, for testing.
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_reference<T: Float>(&self, left: &[T], right: &[T], output: &mut [T]) -> Result<()> {
        self.check([left.len(), right.len(), output.len()])?;
        reference::matmul::product(&self.0, [left, right], output);
        Ok(())
    }

    #[inline]
    fn check(&self, lengths: [usize; 3]) -> Result<()> {
        let Product { batch, rows, depth, columns, shared, .. } = self.0;
        let [lefts, rights] = shared.map(|shared| if shared { 1 } else { batch });
        let slices = [
            ("left operand", [lefts, rows, depth]),
            ("right operand", [rights, depth, columns]),
            ("output", [batch, rows, columns]),
        ];
        for ((what, [count, height, width]), len) in slices.into_iter().zip(lengths) {
            let expected = count.saturating_mul(height).saturating_mul(width);
            let owner = format_args!("a batch of {count} matrices of {height}x{width}");
            ensure!(
                expected <= MAX_LEN,
                Overflow,
                "the {what}, {owner}, overflows the limit of {MAX_LEN} floats"
            );
            check_len(what, len, expected, owner)?;
        }
        Ok(())
    }
}
