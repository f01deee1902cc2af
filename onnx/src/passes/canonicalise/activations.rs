//! Activations that are spelt out.

use std::f64::consts::FRAC_1_SQRT_2;

use neonconv::Activation;

use super::spelling::{is_factor, operands, scaled, with_scalar};
use crate::ir::{Editor, Node, Rewrite, ValueId};
use crate::ops::activation::Activate;
use crate::ops::arithmetic::Binary;
use crate::ops::unary::Unary;

/// Paddle writes SiLU with one.
pub fn factor_of_one(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    scaled(editor, node).filter(|&(_, factor)| factor == 1.0).map(|(x, _)| Rewrite::Alias(x))
}

/// Max or Min with a finite scalar, which also joins a lower bound just before it.
pub fn bound_as_clamp(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let op = *node.op::<Binary>()?;
    let (mut input, bound) = with_scalar(editor, node, op)?;
    let bound = Some(bound as f32).filter(|bound| bound.is_finite())?;
    let activation = match op {
        Binary::Max if bound == 0.0 => Activation::Relu,
        Binary::Max => Activation::Clamp { min: bound, max: f32::INFINITY },
        Binary::Min => {
            let before =
                editor.sole_producer(input).and_then(|before| match before.op::<Activate>()?.0 {
                    Activation::Relu => Some((0.0, before.input(0)?)),
                    Activation::Clamp { min, max: f32::INFINITY } => Some((min, before.input(0)?)),
                    _ => None,
                });
            let min;
            (min, input) =
                before.filter(|before| before.0 <= bound).unwrap_or((f32::NEG_INFINITY, input));
            Activation::Clamp { min, max: bound }
        }
        _ => return None,
    };
    Some(Rewrite::node(Activate(activation), &[input], "Clip"))
}

/// `x` times a function of `x`, and perhaps times a scalar, in any order: SiLU, HardSwish and GELU.
pub fn self_gate(editor: &Editor<'_>, node: &Node) -> Option<Rewrite> {
    let unscaled = |value| {
        editor.sole_producer(value).and_then(|node| scaled(editor, node)).unwrap_or((value, 1.0))
    };
    let (product, outer) = match scaled(editor, node) {
        Some((product, factor)) => (editor.sole_producer(product)?, factor),
        None => (node, 1.0),
    };
    operands(product, Binary::Mul).find_map(|pair| {
        let [(x, first), (gate, second)] = pair.map(unscaled);
        let (input, factor, activation, title) = gate_of(editor, editor.sole_producer(gate)?)?;
        (input == x && is_factor(outer * first * second, factor))
            .then(|| Rewrite::node(Activate(activation), &[x], title))
    })
}

/// The input of a gate, and the factor with which their product is an activation.
fn gate_of(editor: &Editor<'_>, gate: &Node) -> Option<(ValueId, f64, Activation, &'static str)> {
    let plus = |node, term| with_scalar(editor, node, Binary::Add).filter(|sum| sum.1 == term);
    let Some(&Activate(function)) = gate.op() else {
        let erf = editor.producer(plus(gate, 1.0)?.0)?;
        let Unary::Erf = erf.op()? else { return None };
        let (x, factor) = scaled(editor, editor.producer(erf.input(0)?)?)?;
        return is_factor(factor, FRAC_1_SQRT_2).then_some((x, 0.5, Activation::Gelu, "Gelu"));
    };
    let input = gate.input(0)?;
    match function {
        Activation::Sigmoid => Some((input, 1.0, Activation::Silu, "SiLU")),
        Activation::HardSigmoid { alpha, beta: 0.5 } if alpha == 1.0 / 6.0 => {
            Some((input, 1.0, Activation::HardSwish, "HardSwish"))
        }
        Activation::Clamp { min: 0.0, max: 6.0 } => {
            let (x, _) = plus(editor.producer(input)?, 3.0)?;
            Some((x, 1.0 / 6.0, Activation::HardSwish, "HardSwish"))
        }
        _ => None,
    }
}
