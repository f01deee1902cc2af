//! LSTM and GRU, in plain loops.

use super::matmul::add_products;
use crate::element::ElementType::{self, F32, I32};
use crate::error::Result;
use crate::ir::{Args, Call, Dims, Operator, Prepared, Types, Work, kernel};

/// The positions of the inputs after X.
const W: usize = 1;
const R: usize = 2;
const BIAS: usize = 3;
const LENGTHS: usize = 4;
const INITIAL_H: usize = 5;
const INITIAL_C: usize = 6;
const PEEPHOLES: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Lstm,
    Gru { linear_before_reset: bool },
}

#[derive(Clone, Copy)]
pub struct Recurrent {
    pub cell: Cell,
    /// For each direction, whether it runs backwards.
    pub directions: &'static [bool],
    /// ONNX's `layout` of 1.
    pub batch_first: bool,
    /// The bound on what a gate's activation takes.
    pub clip: f32,
}

#[derive(Clone, Copy)]
struct Sizes {
    times: usize,
    batch: usize,
    inputs: usize,
    hidden: usize,
}

/// The weights of one direction. What is absent is empty.
struct Weights<'a> {
    input: &'a [f32],
    recurrent: &'a [f32],
    bias: &'a [f32],
    peepholes: &'a [f32],
}

impl Operator for Recurrent {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        if inputs.0.get(LENGTHS).is_some_and(Option::is_some) {
            inputs.among([LENGTHS], &[I32])?;
        }
        let element = inputs.among([0, W, R, BIAS, INITIAL_H, INITIAL_C, PEEPHOLES], &[F32])?;
        Ok(vec![element; if self.cell == Cell::Lstm { 3 } else { 2 }])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (op, directions) = (*self, self.directions.len());
        let (&[first, second, inputs], &[_, _, hidden @ (1..)]) = (&*args[0].dims, &*args[R].dims)
        else {
            bail!(WrongShape, "X {:?} or R {:?} has a wrong shape", args[0].dims, args[R].dims);
        };
        let (times, batch) = if op.batch_first { (second, first) } else { (first, second) };
        let (all, last) = match op.batch_first {
            true => ([batch, times, directions, hidden], [batch, directions, hidden]),
            false => ([times, directions, batch, hidden], [directions, batch, hidden]),
        };
        let gates = op.gates() * hidden;
        let expected: [(_, _, &[usize]); 7] = [
            (W, "W", &[directions, gates, inputs]),
            (R, "R", &[directions, gates, hidden]),
            (BIAS, "B", &[directions, 2 * gates]),
            (LENGTHS, "sequence_lens", &[batch]),
            (INITIAL_H, "initial_h", &last),
            (INITIAL_C, "initial_c", &last),
            (PEEPHOLES, "P", &[directions, 3 * hidden]),
        ];
        for (input, what, dims) in expected {
            args.get(input).map_or(Ok(()), |arg| arg.expect(what, dims))?;
        }
        let mut outputs = vec![Dims::new(all)?, Dims::new(last)?];
        outputs.extend((op.cell == Cell::Lstm).then(|| outputs[1].clone()));
        let run = kernel(move |call| op.run(call, Sizes { times, batch, inputs, hidden }));
        Ok(Prepared::several(outputs, Work::Run(run)).scratch::<f32>(2 * gates + hidden))
    }
}

impl Recurrent {
    fn gates(&self) -> usize {
        if self.cell == Cell::Lstm { 4 } else { 3 }
    }

    fn run(
        &self,
        call: &mut Call<'_>,
        Sizes { times, batch, inputs, hidden }: Sizes,
    ) -> Result<()> {
        let (x, lengths, scratch) =
            (call.input::<f32>(0), call.input::<i32>(LENGTHS), call.scratch());
        let [all, last_h, last_c] = [0, 1, 2].map(|output| call.output::<f32>(output));
        let count = self.directions.len();
        all.fill(0.0);
        for (state, initial) in [(&mut *last_h, INITIAL_H), (&mut *last_c, INITIAL_C)] {
            match call.input(initial) {
                [] => state.fill(0.0),
                initial => state.copy_from_slice(initial),
            }
        }
        for (direction, &backwards) in self.directions.iter().enumerate() {
            let own = |input| {
                let values = call.input::<f32>(input);
                &values[values.len() / count * direction..][..values.len() / count]
            };
            let weights = Weights {
                input: own(W),
                recurrent: own(R),
                bias: own(BIAS),
                peepholes: own(PEEPHOLES),
            };
            for item in 0..batch {
                let len = lengths.get(item).map_or(times, |&len| len as usize);
                ensure!(
                    len <= times,
                    WrongTensor,
                    "a length in sequence_lens is not from 0 to {times}"
                );
                let state = if self.batch_first {
                    item * count + direction
                } else {
                    direction * batch + item
                };
                let h = &mut last_h[state * hidden..][..hidden];
                let c = last_c.get_mut(state * hidden..(state + 1) * hidden).unwrap_or_default();
                for time in (0..len).map(|time| if backwards { len - 1 - time } else { time }) {
                    let (from, to) = match self.batch_first {
                        true => (item * times + time, (item * times + time) * count + direction),
                        false => (time * batch + item, time * count * batch + state),
                    };
                    self.advance(&weights, &x[from * inputs..][..inputs], (h, c), scratch);
                    all[to * hidden..][..hidden].copy_from_slice(h);
                }
            }
        }
        Ok(())
    }

    /// One step in time.
    fn advance(
        &self,
        weights: &Weights<'_>,
        x: &[f32],
        (h, c): (&mut [f32], &mut [f32]),
        scratch: &mut [f32],
    ) {
        let n = h.len();
        let (sums, gated) = scratch.split_at_mut(2 * self.gates() * n);
        match weights.bias {
            [] => sums.fill(0.0),
            bias => sums.copy_from_slice(bias),
        }
        let (of_x, of_h) = sums.split_at_mut(self.gates() * n);
        add_products(x, weights.input, of_x);
        let sigmoid = |x: f32| 1.0 / (1.0 + libm::expf(-x.clamp(-self.clip, self.clip)));
        let tanh = |x: f32| libm::tanhf(x.clamp(-self.clip, self.clip));
        let Cell::Gru { linear_before_reset } = self.cell else {
            add_products(h, weights.recurrent, of_h);
            // The gates are in the order input, output, forget, cell.
            for at in 0..n {
                let sum = |gate: usize| of_x[gate * n + at] + of_h[gate * n + at];
                let gate = |gate: usize, cell: f32| {
                    sigmoid(
                        weights.peepholes.get(gate * n + at).map_or(0.0, |p| p * cell) + sum(gate),
                    )
                };
                c[at] = gate(2, c[at]) * c[at] + gate(0, c[at]) * tanh(sum(3));
                h[at] = gate(1, c[at]) * libm::tanhf(c[at]);
            }
            return;
        };
        // The gates are in the order update, reset, hidden.
        let (gates, candidate) = of_h.split_at_mut(2 * n);
        add_products(h, weights.recurrent, gates);
        gates.iter_mut().zip(&*of_x).for_each(|(gate, x)| *gate = sigmoid(*gate + x));
        let (update, reset) = gates.split_at(n);
        for at in 0..n {
            gated[at] = if linear_before_reset { h[at] } else { reset[at] * h[at] };
        }
        add_products(gated, &weights.recurrent[2 * n * n..], candidate);
        for at in 0..n {
            let recurrent =
                if linear_before_reset { reset[at] * candidate[at] } else { candidate[at] };
            h[at] = (1.0 - update[at]) * tanh(of_x[2 * n + at] + recurrent) + update[at] * h[at];
        }
    }
}
