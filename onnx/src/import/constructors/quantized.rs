//! The quantised operators. Each of the QOperator form becomes its operator on floats between a
//! DequantizeLinear and a QuantizeLinear, so that the passes have one form to recognise.

use super::{layers, math, shapes};
use crate::element::ElementType::{self, F32, I32, U8};
use crate::error::Result;
use crate::import::builder::{Built, Constructor, Site};
use crate::import::tensor;
use crate::ir::ValueId;
use crate::ops::arithmetic::Binary;
use crate::ops::logic::Where;
use crate::ops::quantize::{Dequantize, Quantize};

/// The floats of input `data`, whose scale and zero point follow it.
fn floats(site: &mut Site<'_>, data: usize, axis: i64) -> Result<Option<ValueId>> {
    let (values, scale) = (site.input(data)?, site.input(data + 1)?);
    let zero = site.or_zero(data + 2, site.element(values))?;
    site.apply(Dequantize { axis }, &[values, scale, zero]).map(Some)
}

/// The floats of a bias of i32, whose scale is the product of those at inputs 1 and 4.
fn bias(site: &mut Site<'_>, input: usize, axis: i64) -> Result<Option<ValueId>> {
    let Some(bias) = site.optional(input) else { return Ok(None) };
    let scale = site.apply(Binary::Mul, &[site.input(1)?, site.input(4)?])?;
    let zero = site.or_zero(usize::MAX, I32)?;
    site.apply(Dequantize { axis }, &[bias, scale, zero]).map(Some)
}

/// Builds `inner` on `inputs`, and quantises its output by the scale at input `scale` and the zero point after it.
fn requantized(
    site: &mut Site<'_>,
    inputs: Vec<Option<ValueId>>,
    inner: impl FnOnce(&mut Site<'_>) -> Built,
    scale: usize,
) -> Built {
    let (zero, scale) =
        (site.or_zero(scale + 1, site.element(site.input(0)?))?, site.input(scale)?);
    site.inputs = inputs;
    let result = inner(site)?[0];
    Ok(vec![site.apply(Quantize { axis: 1 }, &[result, scale, zero])?])
}

/// The axis, and the type that `output_dtype` asks for.
fn attributes(site: &mut Site<'_>) -> Result<(i64, Option<ElementType>)> {
    site.attributes.forbid("block_size");
    site.attributes.ignore(&["saturate", "precision"]);
    let asked = site.attributes.int("output_dtype").filter(|&code| code != 0);
    Ok((site.attributes.axis(1), asked.map(tensor::element).transpose()?))
}

pub fn quantize(site: &mut Site<'_>) -> Built {
    let (axis, asked) = attributes(site)?;
    let zero = site.or_zero(2, asked.unwrap_or(U8))?;
    Ok(vec![site.apply(Quantize { axis }, &[site.input(0)?, site.input(1)?, zero])?])
}

pub fn dequantize(site: &mut Site<'_>) -> Built {
    let (axis, asked) = attributes(site)?;
    ensure!(
        asked.is_none_or(|to| tensor::widened(to) == F32),
        InvalidModel,
        "its output is no float"
    );
    Ok(floats(site, 0, axis)?.into_iter().collect())
}

/// An operator whose `count` inputs each have a scale and a zero point, which those of the output follow.
pub fn around(site: &mut Site<'_>, count: usize, inner: Constructor) -> Built {
    let inputs = (0..count).map(|input| floats(site, 3 * input, 1)).collect::<Result<_>>()?;
    requantized(site, inputs, inner, 3 * count)
}

pub fn conv(site: &mut Site<'_>) -> Built {
    let inputs = vec![floats(site, 0, 1)?, floats(site, 3, 0)?, bias(site, 8, 0)?];
    requantized(site, inputs, |site| layers::conv(site, false), 6)
}

pub fn matmul(site: &mut Site<'_>) -> Built {
    let inputs = vec![floats(site, 0, -2)?, floats(site, 3, -1)?];
    requantized(site, inputs, layers::matmul, 6)
}

pub fn gemm(site: &mut Site<'_>) -> Built {
    let (alpha, by_columns) =
        (site.attributes.number("alpha", 1.0), site.attributes.flag("transB", false));
    let inputs =
        vec![floats(site, 0, 1)?, floats(site, 3, i64::from(!by_columns))?, bias(site, 6, -1)?];
    // Here alpha also scales the bias.
    let inner = |site: &mut Site<'_>| layers::scaled_product(site, by_columns, [alpha; 2]);
    if site.optional(7).is_some() {
        return requantized(site, inputs, inner, 7);
    }
    site.inputs = inputs;
    inner(site)
}

pub fn softmax(site: &mut Site<'_>) -> Built {
    site.opset = site.attributes.int("opset").unwrap_or(site.opset);
    around(site, 1, |site| math::softmax(site, false))
}

pub fn pool(site: &mut Site<'_>, inner: Constructor) -> Built {
    site.attributes.forbid("channels_last");
    around(site, 1, inner)
}

/// The output's scale and zero point come first.
pub fn concat(site: &mut Site<'_>) -> Built {
    let inputs = (2..site.inputs.len())
        .step_by(3)
        .map(|input| floats(site, input, 1))
        .collect::<Result<_>>()?;
    requantized(site, inputs, shapes::concat, 0)
}

pub fn select(site: &mut Site<'_>) -> Built {
    let inputs = vec![site.optional(0), floats(site, 1, 1)?, floats(site, 4, 1)?];
    requantized(site, inputs, |site| site.plain(Where), 7)
}
