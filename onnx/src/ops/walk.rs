//! Loops over tensors with any strides.

use crate::element::{ElementType, Number};
use crate::ir::{Call, Dims, MAX_RANK, MEMORY_COST, Prepared, Work};

/// Tile sees each axis as two.
const MAX_AXES: usize = 2 * MAX_RANK;

/// Cuts a block, which begins at `start` of its tensor, wherever a run of `len` values of that tensor ends. Each
/// piece comes with the index of its run, and the values of that run that lie before it.
pub fn pieces<T>(
    block: &mut [T],
    start: usize,
    len: usize,
) -> impl Iterator<Item = (&mut [T], usize, usize)> {
    let (first, skipped) = (start / len, start % len);
    let (head, rest) = block.split_at_mut((len - skipped).min(block.len()));
    let rest = rest.chunks_mut(len).zip(first + 1..).map(|(piece, run)| (piece, run, 0));
    std::iter::once((head, first, skipped)).chain(rest)
}

/// Visits a shape in row-major order, and keeps an offset into each of `N` tensors.
#[derive(Clone)]
pub struct Walk<const N: usize> {
    /// The size and the strides of each axis but the last.
    outer: Vec<(usize, [isize; N])>,
    /// The length of a row. Axes that every tensor holds in a run are merged, to make it long.
    pub len: usize,
    /// The strides within a row.
    pub steps: [isize; N],
}

impl<const N: usize> Walk<N> {
    pub fn new(dims: &[usize], strides: [&[isize]; N]) -> Self {
        let mut outer: Vec<(usize, [isize; N])> = Vec::new();
        for (axis, &size) in dims.iter().enumerate().filter(|(_, size)| **size != 1) {
            let steps = strides.map(|strides| strides[axis]);
            match outer.last_mut() {
                Some(last) if last.1 == steps.map(|step| step * size as isize) => {
                    *last = (last.0 * size, steps);
                }
                _ => outer.push((size, steps)),
            }
        }
        let (len, steps) = outer.pop().unwrap_or((1, [0; N]));
        Self { outer, len, steps }
    }

    /// Over `output`, in tensors that broadcast to it.
    pub fn broadcast(output: &Dims, inputs: [&Dims; N]) -> Self {
        let strides = inputs.map(|dims| dims.broadcast_strides(output.len()));
        Self::new(output, strides.each_ref().map(Vec::as_slice))
    }

    /// Where each row starts.
    pub fn rows(&self) -> impl Iterator<Item = [isize; N]> {
        self.rows_from(0)
    }

    fn rows_from(&self, first: usize) -> impl Iterator<Item = [isize; N]> {
        let (mut index, mut next, mut left) = ([0; MAX_AXES], [0; N], first);
        for (index, &(size, strides)) in index.iter_mut().zip(&self.outer).rev() {
            if left > 0 {
                (*index, left) = (left % size, left / size);
                next = std::array::from_fn(|n| next[n] + strides[n] * *index as isize);
            }
        }
        (first..self.outer.iter().map(|axis| axis.0).product()).map(move |_: usize| {
            let start = next;
            for (index, &(size, strides)) in index.iter_mut().zip(&self.outer).rev() {
                *index = if *index + 1 == size { 0 } else { *index + 1 };
                let moved = if *index == 0 { 1 - size as isize } else { 1 };
                next = std::array::from_fn(|n| next[n] + strides[n] * moved);
                if *index != 0 {
                    break;
                }
            }
            start
        })
    }

    /// The rows of a block that begins at value `start` of the walk, each with where it starts. The first and
    /// the last may be cut short.
    pub fn rows_of<'a, T>(
        &self,
        block: &'a mut [T],
        start: usize,
    ) -> impl Iterator<Item = (&'a mut [T], [isize; N])> {
        let (mut rest, mut skipped) = (block, start % self.len);
        self.rows_from(start / self.len).map_while(move |mut offsets| {
            let mut len = self.len;
            if skipped > 0 {
                offsets = std::array::from_fn(|n| offsets[n] + skipped as isize * self.steps[n]);
                len -= std::mem::take(&mut skipped);
            }
            let row = rest.split_off_mut(..len.min(rest.len()))?;
            (!row.is_empty()).then_some((row, offsets))
        })
    }

    /// Where each value is.
    pub fn offsets(&self) -> impl Iterator<Item = [usize; N]> {
        self.offsets_from(0)
    }

    /// Where each value is, from number `start` on.
    pub fn offsets_from(&self, start: usize) -> impl Iterator<Item = [usize; N]> {
        let (len, steps) = (self.len as isize, self.steps);
        let (first, mut skipped) = (start / self.len.max(1), start % self.len.max(1));
        self.rows_from(first).flat_map(move |row| {
            let places = std::mem::take(&mut skipped) as isize..len;
            places.map(move |at| std::array::from_fn(|n| (row[n] + at * steps[n]) as usize))
        })
    }
}

impl Walk<1> {
    /// Fills `output` with the values that the walk visits from `origin` on.
    pub fn copy<T: Copy>(&self, input: &[T], origin: usize, output: &mut [T]) {
        self.copy_block(input, origin, output, 0);
    }

    /// The same for a block that begins at value `start` of the walk.
    pub fn copy_block<T: Copy>(&self, input: &[T], origin: usize, block: &mut [T], start: usize) {
        // Most slices are evenly spaced runs, which may be too short to repay counting through the axes.
        if let (&[(rows, [pitch])], [1]) = (&self.outer[..], self.steps) {
            for (row, index, skipped) in
                pieces(block, start, self.len).take_while(|piece| piece.1 < rows)
            {
                let first = (origin + skipped).wrapping_add_signed(index as isize * pitch);
                row.copy_from_slice(&input[first..][..row.len()]);
            }
            return;
        }
        for (row, [offset]) in self.rows_of(block, start) {
            let start = origin as isize + offset;
            match self.steps {
                [0] => row.fill(input[start as usize]),
                [1] => row.copy_from_slice(&input[start as usize..][..row.len()]),
                // With a constant step the compiler vectorises the loop.
                [2] => {
                    let (last, others) = row.split_last_mut().expect("a row is not empty");
                    let (pairs, end) = input[start as usize..].split_at(2 * others.len());
                    others.iter_mut().zip(pairs.as_chunks().0).for_each(|(to, &[x, _])| *to = x);
                    *last = end[0];
                }
                [-1] => {
                    let values = input[..=start as usize].iter().rev();
                    row.iter_mut().zip(values).for_each(|(to, &value)| *to = value);
                }
                [step] => {
                    let values = (0..).map(|at| input[(start + at * step) as usize]);
                    row.iter_mut().zip(values).for_each(|(to, value)| *to = value);
                }
            }
        }
    }

    /// The step that gives those values of the first input the shape `output`: a view if they are one run.
    pub fn prepare(self, element: ElementType, origin: usize, output: Dims) -> Prepared {
        if self.outer.is_empty() && (self.steps == [1] || self.len == 1) {
            return Prepared::new(output, Work::View { input: 0, offset: origin });
        }
        Prepared::by_values(output, MEMORY_COST, &[], move |call| {
            with_number!(element, T => self.copy_block::<T>(call.input(0), origin, call.output(0), call.start));
            Ok(())
        })
    }
}

impl Walk<2> {
    /// Sets each value of the block of `call` to `function` of its two inputs.
    pub fn zip<A: Number, B: Number, C: Number>(
        &self,
        call: &mut Call<'_>,
        function: impl Fn(A, B) -> C,
    ) {
        let (left, right) = (call.input::<A>(0), call.input::<B>(1));
        for (row, [a, b]) in self.rows_of(call.output::<C>(0), call.start) {
            let (left, right, row) = (&left[a as usize..], &right[b as usize..], row.iter_mut());
            match self.steps {
                [0, _] => row.zip(right).for_each(|(to, &b)| *to = function(left[0], b)),
                [_, 0] => row.zip(left).for_each(|(to, &a)| *to = function(a, right[0])),
                _ => row.zip(left).zip(right).for_each(|((to, &a), &b)| *to = function(a, b)),
            }
        }
    }
}
