//! The sizes of a batch of matrix products, and how its operands lie in memory.

/// `output[rows, columns] = left[rows, depth] x right[depth, columns]`, `batch` times. Each pair is
/// `[left, right]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Product {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Whether an operand is stored by columns.
    pub transposed: [bool; 2],
    /// Whether an operand is one matrix for the whole batch.
    pub shared: [bool; 2],
}

impl Product {
    /// The operands of one product of the batch, each with whatever follows it.
    #[inline]
    pub fn operands<'a, T>(&self, [left, right]: [&'a [T]; 2], index: usize) -> [&'a [T]; 2] {
        let start = |shared: bool, side: usize| if shared { 0 } else { index * side * self.depth };
        [&left[start(self.shared[0], self.rows)..], &right[start(self.shared[1], self.columns)..]]
    }

    /// The same outputs from fewer and wider products, with the operands that those take.
    #[inline]
    pub fn simplified<T>(mut self, [left, right]: [&[T]; 2]) -> (Self, [&[T]; 2]) {
        // A vector lies in memory as its transpose does.
        self.transposed[0] &= self.rows > 1;
        if self.columns > 1 {
            return (self.stacked(), [left, right]);
        }
        let stacked @ Self { rows, transposed, shared, .. } = self.stacked();
        let (transposed, shared) = ([false, !transposed[0]], [shared[1], shared[0]]);
        (Self { rows: 1, columns: rows, transposed, shared, ..stacked }.stacked(), [right, left])
    }

    /// Left matrices that share a right one are one tall matrix.
    #[inline]
    fn stacked(self) -> Self {
        match self.shared == [false, true] && !self.transposed[0] {
            true => Self { batch: 1, rows: self.batch * self.rows, ..self },
            false => self,
        }
    }
}
