//! The calls and the references of softmax, means and norms.
//!
//! They work along the height: the input is `[n * c, h, w]`. A norm's scales are the problem's operand,
//! whose height is their number for one axis, and its shifts are the data's bias.

use bytemuck::cast_slice;
use neonconv::axis::{self, Norm};
use neonconv::{Context, Result, Shape};

use crate::function::Function;
use crate::plain::{add, mla, mul};
use crate::step::Step;

/// The epsilon of every norm.
pub const EPSILON: f32 = 1e-5;

fn around(shape: Shape) -> [usize; 3] {
    let [n, c, h, w] = shape.dims();
    [n * c, h, w]
}

impl Function {
    fn norm(&self, len: usize) -> Norm<'_> {
        let each = self.operand_shape.dims()[2];
        let repeat = if len.is_multiple_of(each) { len / each } else { 0 };
        let (scale, shift) = (cast_slice(self.operand.bytes()), &self.data.bias[..]);
        Norm { epsilon: EPSILON, scale, shift, repeat }
    }

    pub(crate) fn run_along_axis(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[f32],
        output: &mut [f32],
    ) -> Result<()> {
        let dims = around(shape);
        match self.step {
            Step::Softmax => axis::softmax(context, dims, input, output),
            Step::Mean => axis::mean(context, dims, input, output),
            _ => axis::norm(context, dims, self.norm(dims[1]), input, output),
        }
    }

    pub(crate) fn axis_reference(&self, shape: Shape, input: &[f32], output: &mut [f32]) {
        let [outer, len, inner] = around(shape);
        let (share, is_folded) = (1.0 / len as f64, len > 48 && inner < 16);
        for (block, lane) in (0..outer).flat_map(|block| (0..inner).map(move |lane| (block, lane)))
        {
            let place = |at: usize| (block * len + at) * inner + lane;
            let x = Vec::from_iter((0..len).map(|at| input[place(at)]));
            let mean = (total(&x, is_folded, add) * share) as f32;
            match self.step {
                Step::Mean => output[block * inner + lane] = mean,
                Step::Softmax => {
                    let largest = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                    let terms = Vec::from_iter(x.iter().map(|&x| exp(add(x, -largest))));
                    let factor = 1.0 / total(&terms, is_folded, add) as f32;
                    (0..len).for_each(|at| output[place(at)] = mul(terms[at], factor));
                }
                _ => {
                    let Norm { scale, shift, repeat, .. } = self.norm(len);
                    let centred = Vec::from_iter(x.iter().map(|&x| add(x, -mean)));
                    let rest = total(&centred, is_folded, add) * share;
                    let square = total(&centred, is_folded, |sum, x| mla(sum, x, x)) * share;
                    let variance = (square - rest * rest).clamp(0.0, f64::INFINITY);
                    let inverse = 1.0 / ((variance + f64::from(EPSILON)) as f32).sqrt();
                    for (at, &x) in centred.iter().enumerate() {
                        let index = (block * len + at) / repeat % scale.len();
                        let standard = mul(add(x, -rest as f32), inverse);
                        output[place(at)] = mla(shift[index], standard, scale[index]);
                    }
                }
            }
        }
    }
}

/// A sum in the order that `neonconv::axis` documents. `step` takes one value into a sum in f32.
fn total(values: &[f32], is_folded: bool, step: impl Fn(f32, f32) -> f32) -> f64 {
    if !is_folded {
        let sums = values.chunks(64).map(|run| run.iter().fold(0.0, |sum, &x| step(sum, x)));
        return sums.fold(0.0, |total, sum| total + f64::from(sum));
    }
    let (tiles, tail) = values.split_at(values.len() / 16 * 16);
    let runs = tiles.chunks(64 * 16).map(|run| (0, run)).chain([(16 - tail.len(), tail)]);
    runs.fold(0.0, |total, (first, run)| {
        let mut lanes = [0.0; 16];
        for (at, &x) in (first..).zip(run) {
            lanes[at % 16] = step(lanes[at % 16], x);
        }
        for half in [8, 4, 2, 1] {
            (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
        }
        total + f64::from(lanes[0])
    })
}

fn exp(x: f32) -> f32 {
    use std::f32::consts::{LN_2, LOG2_E};
    let x = x.clamp(-88.0, 0.0);
    // The library rounds with the exponent's bias added, so a tie goes to the odd number.
    let rounder = 12_583_039.0;
    let n = add(mul(x, LOG2_E), rounder) - rounder;
    let (r, power) = (mla(x, n, -LN_2), f32::from_bits(((n + 127.0) as u32) << 23));
    let coefficients = [0.041898392, 0.1666764, 0.49999145, 0.9999997];
    let sum = coefficients.into_iter().fold(0.008290229, |sum, next| mla(next, sum, r));
    mla(power, power, mul(sum, r))
}
