//! Constants, shapes, casts and movement.

use crate::element::ElementType;
use crate::error::Result;
use crate::import::attributes::Attributes;
use crate::import::builder::{Built, Site};
use crate::import::tensor;
use crate::ir::{Constant, Dims};
use crate::ops::concat::Concat;
use crate::ops::gather::Gather;
use crate::ops::movement::{Blocks, Strided};
use crate::ops::pad::Pad;
use crate::ops::shape::{Cast, Measure, Reshape};

const ALL_AXES: Measure = Measure::Shape { start: 0, end: i64::MAX };

fn value(site: &mut Site<'_>) -> Option<Result<Constant>> {
    Some(tensor::constant(site.attributes.tensor("value")?, site.model_path))
}

pub fn constant(site: &mut Site<'_>) -> Built {
    let (tensor, attributes) = (value(site), &mut site.attributes);
    let constant = tensor
        .or_else(|| attributes.float("value_float").map(Constant::scalar))
        .or_else(|| attributes.floats("value_floats").map(Constant::list))
        .or_else(|| attributes.int("value_int").map(Constant::scalar))
        .or_else(|| attributes.ints("value_ints").map(Constant::list));
    let constant = constant.ok_or_else(|| error!(Unsupported, "strings, sparse values or none"))?;
    Ok(vec![site.constant(constant?)])
}

pub fn constant_of_shape(site: &mut Site<'_>) -> Built {
    let value = value(site).unwrap_or_else(|| Constant::scalar(0f32))?;
    ensure!(value.dims.count() == 1, InvalidModel, "its value has shape {:?}", value.dims);
    let value = site.constant(Constant { dims: Dims::default(), ..value });
    Ok(vec![site.apply(Strided::Expand, &[value, site.input(0)?])?])
}

pub fn dropout(site: &mut Site<'_>) -> Built {
    site.attributes.ignore(&["seed", "ratio"]);
    let is_off = |mode| site.known(mode).and_then(Constant::only) == Some(0.0);
    ensure!(site.optional(2).is_none_or(is_off), Unsupported, "training_mode");
    let (data, kept) = (site.input(0)?, site.scalar(true)?);
    let shape = site.apply(ALL_AXES, &[data])?;
    Ok(vec![data, site.apply(Strided::Expand, &[kept, shape])?])
}

pub fn shape(site: &mut Site<'_>) -> Built {
    let (start, end) = (site.attributes.int("start"), site.attributes.int("end"));
    site.plain(Measure::Shape { start: start.unwrap_or(0), end: end.unwrap_or(i64::MAX) })
}

pub fn cast(site: &mut Site<'_>) -> Built {
    let to = tensor::element(site.attributes.require("to", Attributes::int))?;
    cast_to(site, tensor::widened(to))
}

pub fn cast_like(site: &mut Site<'_>) -> Built {
    let like = site.input(1)?;
    if site.builder.is_unknown(like) {
        site.inputs[0] = Some(like);
    }
    cast_to(site, site.element(like))
}

fn cast_to(site: &mut Site<'_>, to: ElementType) -> Built {
    // These are for floats of eight bits.
    site.attributes.ignore(&["saturate", "round_mode"]);
    let input = site.input(0)?;
    Ok(vec![if site.element(input) == to { input } else { site.apply(Cast(to), &[input])? }])
}

pub fn reshape(site: &mut Site<'_>) -> Built {
    let allow_zero = site.attributes.flag("allowzero", false);
    site.plain(Reshape::To { allow_zero })
}

pub fn flatten(site: &mut Site<'_>) -> Built {
    let axis = site.attributes.axis(1);
    site.plain(Reshape::Flatten { axis })
}

pub fn with_axes(site: &mut Site<'_>, op: Reshape) -> Built {
    site.second_input_from("axes")?;
    site.plain(op)
}

pub fn transpose(site: &mut Site<'_>) -> Built {
    let order = site.attributes.ints("perm").map(Vec::from);
    site.plain(Strided::Transpose(order))
}

pub fn concat(site: &mut Site<'_>) -> Built {
    let axis = site.attributes.require("axis", Attributes::int);
    site.plain(Concat { axis })
}

pub fn split(site: &mut Site<'_>) -> Built {
    site.second_input_from("split")?;
    let (axis, count) = (site.attributes.axis(0), site.output_count);
    let agrees = site.attributes.count("num_outputs").is_none_or(|stated| stated == count);
    ensure!(agrees, InvalidModel, "num_outputs is not the {count} that it has");
    (0..count).map(|index| Ok(site.plain(Strided::Split { axis, index, count })?[0])).collect()
}

pub fn gather(site: &mut Site<'_>, elements: bool) -> Built {
    let axis = site.attributes.axis(0);
    site.plain(Gather { axis, elements })
}

pub fn pad(site: &mut Site<'_>) -> Built {
    let modes = [
        ("constant", Pad::Constant),
        ("reflect", Pad::Reflect),
        ("edge", Pad::Edge),
        ("wrap", Pad::Wrap),
    ];
    let mode = site.attributes.choice("mode", &modes);
    // On bytes the zero of floats is another number, so it is spelt out.
    let fill = site.or_zero(2, site.element(site.input(0)?))?;
    site.inputs.resize(site.inputs.len().max(3), None);
    site.inputs[2] = Some(fill);
    site.plain(mode)
}

pub fn blocks(site: &mut Site<'_>, op: fn(Blocks) -> Strided) -> Built {
    let side = site.attributes.require("blocksize", Attributes::count);
    let cells_last = site.attributes.choice("mode", &[("DCR", false), ("CRD", true)]);
    site.plain(op(Blocks { side, cells_last }))
}
