//! Activations, norms, arithmetic and reductions.

use neonconv::Activation;

use crate::element::ElementType::F32;
use crate::import::attributes::Attributes;
use crate::import::builder::{Built, Site};
use crate::ir::Constant;
use crate::ops::activation::{Activate, Softmax};
use crate::ops::arithmetic::Binary;
use crate::ops::logic::Compare;
use crate::ops::norm::{BatchNorm, GroupNorm, LayerNorm, Moments};
use crate::ops::reduce::{ArgExtreme, CumSum, Reduce, Reduction, TopK};
use crate::ops::shape::Reshape;
use crate::ops::unary::Unary;

pub fn relu(site: &mut Site<'_>) -> Built {
    match site.element(site.input(0)?) {
        F32 => site.plain(Activate(Activation::Relu)),
        _ => site.plain(Unary::Relu),
    }
}

/// A pass makes one activation of it where the bounds are constants.
pub fn clip(site: &mut Site<'_>) -> Built {
    let (mut value, scalar) = (site.input(0)?, site.constant(Constant::list::<i64>(&[])?));
    for (bound, op) in [(site.optional(1), Binary::Max), (site.optional(2), Binary::Min)] {
        let Some(bound) = bound else { continue };
        let bound = site.apply(Reshape::To { allow_zero: false }, &[bound, scalar])?;
        value = site.apply(op, &[value, bound])?;
    }
    Ok(vec![value])
}

pub fn leaky_relu(site: &mut Site<'_>) -> Built {
    let alpha = site.attributes.number("alpha", 0.01);
    site.plain(Activate(Activation::LeakyRelu { alpha }))
}

pub fn elu(site: &mut Site<'_>) -> Built {
    let alpha = site.attributes.number("alpha", 1.0);
    site.plain(Unary::Elu { alpha })
}

pub fn hard_sigmoid(site: &mut Site<'_>) -> Built {
    let (alpha, beta) = (site.attributes.number("alpha", 0.2), site.attributes.number("beta", 0.5));
    site.plain(Activate(Activation::HardSigmoid { alpha, beta }))
}

pub fn sigmoid(site: &mut Site<'_>) -> Built {
    site.plain(Activate(Activation::Sigmoid))
}

pub fn gelu(site: &mut Site<'_>) -> Built {
    match site.attributes.choice("approximate", &[("none", false), ("tanh", true)]) {
        true => site.plain(Unary::GeluTanh),
        false => site.plain(Activate(Activation::Gelu)),
    }
}

pub fn softmax(site: &mut Site<'_>, log: bool) -> Built {
    let flattens = site.opset < 13;
    let axis = site.attributes.axis(if flattens { 1 } else { -1 });
    site.plain(Softmax { axis, flattens, log })
}

fn epsilon(site: &mut Site<'_>) -> f32 {
    // The precision of a norm is fixed, whatever is asked.
    site.attributes.ignore(&["stash_type"]);
    site.attributes.number("epsilon", 1e-5)
}

pub fn batch_norm(site: &mut Site<'_>) -> Built {
    site.attributes.ignore(&["momentum"]);
    site.attributes.forbid("training_mode");
    let epsilon = epsilon(site);
    site.plain(BatchNorm { epsilon })
}

pub fn group_norm(site: &mut Site<'_>, groups: Option<usize>) -> Built {
    let epsilon = epsilon(site);
    site.plain(GroupNorm { groups, epsilon })
}

pub fn grouped_norm(site: &mut Site<'_>) -> Built {
    let groups = site.attributes.require("num_groups", Attributes::count);
    group_norm(site, Some(groups))
}

pub fn layer_norm(site: &mut Site<'_>) -> Built {
    let (axis, epsilon) = (site.attributes.axis(-1), epsilon(site));
    let mut outputs = site.plain(LayerNorm { axis, flattens: true, epsilon })?;
    if site.output_count > 1 {
        outputs.extend(site.node(Moments { axis, epsilon }, vec![site.optional(0)])?);
    }
    Ok(outputs)
}

pub fn modulo(site: &mut Site<'_>) -> Built {
    let op = if site.attributes.flag("fmod", false) { Binary::Fmod } else { Binary::Mod };
    site.plain(op)
}

/// An operator of any number of inputs, taken from the left.
pub fn chain(site: &mut Site<'_>, op: Binary) -> Built {
    let mut value = site.input(0)?;
    for input in 1..site.inputs.len() {
        value = site.apply(op, &[value, site.input(input)?])?;
    }
    Ok(vec![value])
}

pub fn not(site: &mut Site<'_>) -> Built {
    let no = site.scalar(false)?;
    Ok(vec![site.apply(Compare::Equal, &[site.input(0)?, no])?])
}

pub fn reduce(site: &mut Site<'_>, reduction: Reduction) -> Built {
    site.second_input_from("axes")?;
    let keep_dims = site.attributes.flag("keepdims", true);
    let noop_with_empty_axes = site.attributes.flag("noop_with_empty_axes", false);
    site.plain(Reduce { reduction, keep_dims, noop_with_empty_axes })
}

pub fn arg_extreme(site: &mut Site<'_>, largest: bool) -> Built {
    let (axis, keep_dims) = (site.attributes.axis(0), site.attributes.flag("keepdims", true));
    let last = site.attributes.flag("select_last_index", false);
    site.plain(ArgExtreme { axis, largest, keep_dims, last })
}

pub fn top_k(site: &mut Site<'_>) -> Built {
    site.attributes.ignore(&["sorted"]);
    let (axis, largest) = (site.attributes.axis(-1), site.attributes.flag("largest", true));
    site.plain(TopK { axis, largest })
}

pub fn cum_sum(site: &mut Site<'_>) -> Built {
    let [exclusive, reverse] =
        ["exclusive", "reverse"].map(|name| site.attributes.flag(name, false));
    site.plain(CumSum { exclusive, reverse })
}
