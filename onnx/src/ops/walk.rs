//! Loops over tensors with any strides.

use crate::element::{ElementType, Number};
use crate::ir::{Call, Dims, MAX_RANK, Prepared, Work};

/// Tile sees each axis as two.
const MAX_AXES: usize = 2 * MAX_RANK;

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
        let (mut index, mut next) = ([0; MAX_AXES], [0; N]);
        (0..self.outer.iter().map(|axis| axis.0).product()).map(move |_: usize| {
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

    /// Where each value is.
    pub fn offsets(&self) -> impl Iterator<Item = [usize; N]> {
        let (len, steps) = (self.len as isize, self.steps);
        self.rows().flat_map(move |start| {
            (0..len).map(move |at| std::array::from_fn(|n| (start[n] + at * steps[n]) as usize))
        })
    }
}

impl Walk<1> {
    /// Fills `output` with the values that the walk visits from `start` on.
    pub fn copy<T: Copy>(&self, input: &[T], start: usize, output: &mut [T]) {
        for (row, [offset]) in output.chunks_exact_mut(self.len).zip(self.rows()) {
            let start = start as isize + offset;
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
    pub fn prepare(self, element: ElementType, start: usize, output: Dims) -> Prepared {
        if self.outer.is_empty() && (self.steps == [1] || self.len == 1) {
            return Prepared::new(output, Work::View { input: 0, offset: start });
        }
        Prepared::run(output, move |call| {
            with_number!(element, T => self.copy::<T>(call.input(0), start, call.output(0)));
            Ok(())
        })
    }
}

impl Walk<2> {
    /// Sets each output of `call` to `function` of its two inputs.
    pub fn zip<A: Number, B: Number, C: Number>(
        &self,
        call: &mut Call<'_>,
        function: impl Fn(A, B) -> C,
    ) {
        let (left, right) = (call.input::<A>(0), call.input::<B>(1));
        for (row, [a, b]) in call.output::<C>(0).chunks_exact_mut(self.len).zip(self.rows()) {
            let (left, right, row) = (&left[a as usize..], &right[b as usize..], row.iter_mut());
            match self.steps {
                [0, _] => row.zip(right).for_each(|(to, &b)| *to = function(left[0], b)),
                [_, 0] => row.zip(left).for_each(|(to, &a)| *to = function(a, right[0])),
                _ => row.zip(left).zip(right).for_each(|((to, &a), &b)| *to = function(a, b)),
            }
        }
    }
}
