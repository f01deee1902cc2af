//! LSTM and GRU. One product takes the inputs of all times, and then each time takes one for its state.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use neonconv::{Activation, Context, Conv2d, MatMul, Shape};

use crate::element::ElementType::{self, F32, I32};
use crate::error::Result;
use crate::ir::{Args, Call, Constant, Dims, Operator, Prepared, Types, Work, kernel};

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

impl Cell {
    fn gates(self) -> usize {
        if self == Self::Lstm { 4 } else { 3 }
    }
}

pub struct Recurrent {
    pub cell: Cell,
    /// For each direction, whether it runs backwards.
    pub directions: &'static [bool],
    /// ONNX's `layout` of 1.
    pub batch_first: bool,
    /// The bound on what a gate's activation takes.
    pub clip: f32,
    pub packed: Packed,
}

/// The directions for the last constant W and R. Every plan and every session shares them.
#[derive(Default)]
pub struct Packed(Mutex<Option<([Constant; 2], Directions)>>);

type Directions = Arc<[Direction]>;

struct Direction {
    backwards: bool,
    of_input: Linear,
    /// In a GRU it leaves out the last gate, which is the candidate's.
    of_state: Linear,
    of_candidate: Linear,
}

/// The product of some vectors with some `rows` of the input W or R, which are packed if that is constant.
struct Linear {
    input: usize,
    rows: Range<usize>,
    depth: usize,
    packed: Option<Conv2d>,
}

impl Linear {
    fn new(args: Args<'_>, input: usize, rows: Range<usize>) -> Result<Self> {
        let depth = args[input].dims[2];
        let constant = args[input].value.as_ref().filter(|_| depth > 0 && !rows.is_empty());
        let packed = constant.map(|all| {
            let weights = &all.values()[rows.start * depth..rows.end * depth];
            Conv2d::builder(depth, rows.len(), [1, 1]).build(weights)
        });
        Ok(Self { input, rows, depth, packed: packed.transpose()? })
    }

    /// Sets `sums` to the products of `count` vectors, plus `bias` if that is not empty.
    fn run(
        &self,
        call: &mut Call<'_>,
        (count, vectors): (usize, &[f32]),
        bias: &[f32],
        sums: &mut [f32],
    ) -> Result<()> {
        let Self { input, ref rows, depth, .. } = *self;
        match &self.packed {
            Some(conv) => conv.run(call.context, Shape::new(count, depth, 1, 1)?, vectors, sums)?,
            None => {
                let weights = &call.input(input)[rows.start * depth..rows.end * depth];
                let product = MatMul::new(count, depth, rows.len()).transpose_right(true);
                product.run(call.context, vectors, weights, sums)?;
            }
        }
        sums.chunks_mut(rows.len()).for_each(|sums| add(sums, bias));
        Ok(())
    }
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
        let (Self { cell, batch_first, clip, .. }, directions) = (self, self.directions.len());
        let (&[first, second, inputs], &[_, _, hidden @ (1..)]) = (&*args[0].dims, &*args[R].dims)
        else {
            bail!(WrongShape, "X {:?} or R {:?} has a wrong shape", args[0].dims, args[R].dims);
        };
        let (times, batch) = if *batch_first { (second, first) } else { (first, second) };
        let (all, last) = match batch_first {
            true => ([batch, times, directions, hidden], [batch, directions, hidden]),
            false => ([times, directions, batch, hidden], [directions, batch, hidden]),
        };
        let gates = cell.gates() * hidden;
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
        outputs.extend((*cell == Cell::Lstm).then(|| outputs[1].clone()));
        let (cell, batch_first, clip) = (*cell, *batch_first, *clip);
        let directions = self.shared_directions(args, hidden)?;
        let sequence = Sequence { cell, batch_first, clip, directions, times, batch, hidden };
        let scratch = (times + 2).saturating_mul(batch).saturating_mul(gates);
        let run = kernel(move |call| sequence.run(call));
        Ok(Prepared::several(outputs, Work::Run(run)).scratch::<f32>(scratch))
    }
}

impl Recurrent {
    fn shared_directions(&self, args: Args<'_>, hidden: usize) -> Result<Directions> {
        let (Some(w), Some(r)) = (&args[W].value, &args[R].value) else {
            return self.new_directions(args, hidden);
        };
        let mut last = self.packed.0.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |a: &Constant, b: &Constant| Arc::ptr_eq(&a.bytes, &b.bytes) && a.dims == b.dims;
        match &*last {
            Some((known, directions)) if same(&known[0], w) && same(&known[1], r) => {
                Ok(directions.clone())
            }
            _ => {
                let directions = self.new_directions(args, hidden)?;
                *last = Some(([w.clone(), r.clone()], directions.clone()));
                Ok(directions)
            }
        }
    }

    fn new_directions(&self, args: Args<'_>, hidden: usize) -> Result<Directions> {
        let gates = self.cell.gates() * hidden;
        let direction = |(index, &backwards): (usize, &bool)| {
            let (start, end) = (index * gates, (index + 1) * gates);
            let candidate = if self.cell == Cell::Lstm { end } else { end - hidden };
            Ok(Direction {
                backwards,
                of_input: Linear::new(args, W, start..end)?,
                of_state: Linear::new(args, R, start..candidate)?,
                of_candidate: Linear::new(args, R, candidate..end)?,
            })
        };
        self.directions.iter().enumerate().map(direction).collect()
    }
}

/// The work for one set of shapes.
struct Sequence {
    cell: Cell,
    batch_first: bool,
    clip: f32,
    directions: Directions,
    times: usize,
    batch: usize,
    hidden: usize,
}

/// An item of the batch that takes part in a step, with its places in X, in Y and in the last states.
struct Place {
    item: usize,
    input: usize,
    output: usize,
    state: usize,
}

impl Sequence {
    fn run(&self, call: &mut Call<'_>) -> Result<()> {
        let Self { times, batch, hidden: n, .. } = *self;
        let (x, lengths) = (call.input::<f32>(0), call.input::<i32>(LENGTHS));
        ensure!(
            lengths.iter().all(|&len| usize::try_from(len).is_ok_and(|len| len <= times)),
            WrongTensor,
            "a length in sequence_lens is not from 0 to {times}"
        );
        let [all, last_h, last_c] = [0, 1, 2].map(|output| call.output::<f32>(output));
        if !lengths.is_empty() {
            all.fill(0.0);
        }
        for (state, initial) in [(&mut *last_h, INITIAL_H), (&mut *last_c, INITIAL_C)] {
            match call.input(initial) {
                [] => state.fill(0.0),
                initial => state.copy_from_slice(initial),
            }
        }
        let (count, gates) = (self.directions.len(), self.cell.gates() * n);
        let (of_x, rest) = call.scratch::<f32>().split_at_mut(times * batch * gates);
        // The whole batch takes each product, so its states lie side by side in `h`.
        let (h, rest) = rest.split_at_mut(batch * n);
        for (index, direction) in self.directions.iter().enumerate() {
            let [bias, peepholes] = [BIAS, PEEPHOLES].map(|input| {
                let values = call.input::<f32>(input);
                &values[values.len() / count * index..][..values.len() / count]
            });
            let (input_bias, bias) = bias.split_at(bias.len() / 2);
            direction.of_input.run(call, (times * batch, x), input_bias, of_x)?;
            for (item, h) in h.chunks_mut(n).enumerate() {
                h.copy_from_slice(&last_h[self.state(index, item) * n..][..n]);
            }
            let (sums, spare) = rest.split_at_mut(batch * direction.of_state.rows.len());
            for step in 0..times {
                let places = self.places(index, step, lengths);
                direction.of_state.run(call, (batch, h), bias, sums)?;
                if self.cell == Cell::Lstm {
                    for Place { item, input, state, .. } in places.clone() {
                        let sums = &mut sums[item * gates..][..gates];
                        add(sums, &of_x[input * gates..]);
                        let states = [&mut h[item * n..][..n], &mut last_c[state * n..][..n]];
                        self.lstm(call.context, sums, peepholes, states)?;
                    }
                } else {
                    let candidate =
                        (&direction.of_candidate, bias.get(2 * n..).unwrap_or_default());
                    self.gru(call, places.clone(), of_x, candidate, [h, sums, spare])?;
                }
                for Place { item, output, .. } in places {
                    all[output * n..][..n].copy_from_slice(&h[item * n..][..n]);
                }
            }
            for (item, h) in h.chunks(n).enumerate() {
                last_h[self.state(index, item) * n..][..n].copy_from_slice(h);
            }
        }
        Ok(())
    }

    fn state(&self, direction: usize, item: usize) -> usize {
        let count = self.directions.len();
        if self.batch_first { item * count + direction } else { direction * self.batch + item }
    }

    /// The items whose sequences are longer than `step`.
    fn places(
        &self,
        direction: usize,
        step: usize,
        lengths: &[i32],
    ) -> impl Iterator<Item = Place> + Clone {
        let (Self { times, batch, .. }, count) = (self, self.directions.len());
        (0..*batch).filter_map(move |item| {
            let left =
                lengths.get(item).map_or(*times, |&len| len as usize).checked_sub(step + 1)?;
            let time = if self.directions[direction].backwards { left } else { step };
            let state = self.state(direction, item);
            let (input, output) = match self.batch_first {
                true => (item * times + time, (item * times + time) * count + direction),
                false => (time * batch + item, time * count * batch + state),
            };
            Some(Place { item, input, output, state })
        })
    }

    fn gate(&self, context: &mut Context, activation: Activation, sums: &mut [f32]) -> Result<()> {
        if self.clip < f32::INFINITY {
            Activation::Clamp { min: -self.clip, max: self.clip }.run(context, sums)?;
        }
        Ok(activation.run(context, sums)?)
    }

    /// One step of one item. Its `sums` are those of the gates input, output, forget and cell.
    fn lstm(
        &self,
        context: &mut Context,
        sums: &mut [f32],
        peepholes: &[f32],
        [h, c]: [&mut [f32]; 2],
    ) -> Result<()> {
        let n = self.hidden;
        let (gates, cell) = sums.split_at_mut(3 * n);
        let peep = |context: &mut Context, gates: &mut [f32], gate: usize, c: &[f32]| {
            let sums = &mut gates[gate * n..][..n];
            let terms = peepholes[gate * n..].iter().zip(c);
            sums.iter_mut().zip(terms).for_each(|(sum, (weight, c))| *sum += weight * c);
            self.gate(context, Activation::Sigmoid, sums)
        };
        match peepholes {
            [] => self.gate(context, Activation::Sigmoid, gates)?,
            _ => [0, 2].into_iter().try_for_each(|gate| peep(context, gates, gate, c))?,
        }
        self.gate(context, Activation::Tanh, cell)?;
        for ((c, cell), (input, forget)) in
            c.iter_mut().zip(cell).zip(gates.iter().zip(&gates[2 * n..]))
        {
            *c = forget * *c + input * *cell;
        }
        if !peepholes.is_empty() {
            peep(context, gates, 1, c)?;
        }
        h.copy_from_slice(c);
        Activation::Tanh.run(context, h)?;
        multiply(h, &gates[n..]);
        Ok(())
    }

    /// One step of the batch. An item's `sums` are those of the gates update and reset.
    fn gru(
        &self,
        call: &mut Call<'_>,
        places: impl Iterator<Item = Place> + Clone,
        of_x: &[f32],
        (of_candidate, bias): (&Linear, &[f32]),
        [h, sums, spare]: [&mut [f32]; 3],
    ) -> Result<()> {
        let (n, resets_state) =
            (self.hidden, self.cell == Cell::Gru { linear_before_reset: false });
        let (gated, candidates) = spare[..2 * h.len()].split_at_mut(h.len());
        gated.copy_from_slice(h);
        for Place { item, input, .. } in places.clone() {
            let gates = &mut sums[item * 2 * n..][..2 * n];
            add(gates, &of_x[input * 3 * n..]);
            self.gate(call.context, Activation::Sigmoid, gates)?;
            if resets_state {
                multiply(&mut gated[item * n..], &gates[n..]);
            }
        }
        of_candidate.run(call, (self.batch, gated), bias, candidates)?;
        for Place { item, input, .. } in places {
            let (gates, candidate) = (&sums[item * 2 * n..], &mut candidates[item * n..][..n]);
            if !resets_state {
                multiply(candidate, &gates[n..]);
            }
            add(candidate, &of_x[(input * 3 + 2) * n..]);
            self.gate(call.context, Activation::Tanh, candidate)?;
            for ((h, candidate), update) in h[item * n..].iter_mut().zip(candidate).zip(gates) {
                *h = (1.0 - update) * *candidate + update * *h;
            }
        }
        Ok(())
    }
}

/// This and [`multiply`] stop at the end of the shorter slice.
fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

fn multiply(values: &mut [f32], factors: &[f32]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}
