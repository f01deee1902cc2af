//! Convolutions, products, pooling, resizing and recurrent layers.

use neonconv::{AutoPad, Padding};

use crate::import::attributes::Attributes;
use crate::import::builder::{Built, Site};
use crate::ops::arithmetic::Binary;
use crate::ops::conv::Conv;
use crate::ops::matmul::MatMul;
use crate::ops::movement::Strided;
use crate::ops::pool::Pool;
use crate::ops::recurrent::{Cell, Recurrent};
use crate::ops::resize::{Aspect, Coordinates, Filter, Resize, Rounding, Sampling};
use crate::ops::window::Window;

const DEEP_WINDOW: &str = "a window of more than 2 dimensions";

/// Reads lists with a number for each spatial axis, which must agree on how many those are.
struct Spatial<'a, 'b> {
    attributes: &'b mut Attributes<'a>,
    axes: Option<usize>,
}

impl Spatial<'_, '_> {
    /// As `[height, width]`. A signal's height gets `least`.
    fn pair(&mut self, name: &str, values: &[i64], least: i64) -> [usize; 2] {
        let pair = match *values {
            [_, _, _, ..] => Err(DEEP_WINDOW.into()),
            _ if *self.axes.get_or_insert(values.len()) != values.len() => {
                Err(format!("{name} of another length"))
            }
            [width] => Ok([least, width]),
            [height, width] => Ok([height, width]),
            [] => Err(format!("empty {name}")),
        };
        let pair = pair.map_err(|problem| self.attributes.refuse(problem)).unwrap_or([least; 2]);
        pair.map(|value| self.attributes.checked(name, value, least))
    }

    fn read(&mut self, name: &str, least: i64) -> Option<[usize; 2]> {
        let values = self.attributes.ints(name)?;
        Some(self.pair(name, values, least))
    }

    fn window(mut self) -> Window {
        let auto_pads = [
            ("NOTSET", AutoPad::NotSet),
            ("", AutoPad::NotSet),
            ("SAME_UPPER", AutoPad::SameUpper),
            ("SAME_LOWER", AutoPad::SameLower),
            ("VALID", AutoPad::Valid),
        ];
        let kernel = self.read("kernel_shape", 1);
        let [stride, dilation] =
            ["strides", "dilations"].map(|name| self.read(name, 1).unwrap_or([1; 2]));
        let padding = self.attributes.ints("pads").map_or(Padding::all(0), |pads| {
            let (before, after) = pads.split_at(pads.len() / 2);
            let [[top, left], [bottom, right]] =
                [before, after].map(|half| self.pair("pads", half, 0));
            Padding::new(top, left, bottom, right)
        });
        let auto_pad = self.attributes.choice("auto_pad", &auto_pads);
        Window { axes: self.axes, kernel, stride, dilation, padding, auto_pad }
    }
}

pub fn conv(site: &mut Site<'_>, transposed: bool) -> Built {
    if site.known(site.input(1)?).is_some_and(|weights| weights.dims.len() > 4) {
        site.attributes.refuse(DEEP_WINDOW);
    }
    let groups = site.attributes.count("group").unwrap_or(1);
    let mut spatial = Spatial { attributes: &mut site.attributes, axes: None };
    let mut own = |name, least| transposed.then(|| spatial.read(name, least)).flatten();
    let (output_padding, output_shape) =
        (own("output_padding", 0).unwrap_or([0; 2]), own("output_shape", 1));
    let window = spatial.window();
    site.plain(Conv { window, groups, transposed, output_padding, output_shape })
}

pub fn matmul(site: &mut Site<'_>) -> Built {
    site.plain(MatMul::default())
}

pub fn gemm(site: &mut Site<'_>) -> Built {
    let factors = ["alpha", "beta"].map(|name| site.attributes.number(name, 1.0));
    let by_columns = site.attributes.flag("transB", false);
    scaled_product(site, by_columns, factors)
}

/// What Gemm and QGemm share.
pub fn scaled_product(site: &mut Site<'_>, by_columns: bool, [alpha, beta]: [f32; 2]) -> Built {
    let scaled = |site: &mut Site<'_>, value, factor: f32| {
        if factor == 1.0 {
            return Ok(value);
        }
        let factor = site.scalar(factor)?;
        site.apply(Binary::Mul, &[value, factor])
    };
    let mut left = site.input(0)?;
    if site.attributes.flag("transA", false) {
        left = site.apply(Strided::Transpose(Some(vec![1, 0])), &[left])?;
    }
    let product = site.apply(
        MatMul { left_transposed: false, right_transposed: by_columns },
        &[left, site.input(1)?],
    )?;
    let product = scaled(site, product, alpha)?;
    let Some(term) = site.optional(2).filter(|_| beta != 0.0) else { return Ok(vec![product]) };
    let term = scaled(site, term, beta)?;
    Ok(vec![site.apply(Binary::Add, &[product, term])?])
}

pub fn pool(site: &mut Site<'_>, average: bool) -> Built {
    let attributes = &mut site.attributes;
    attributes.ignore(&["storage_order"]);
    let [ceil_mode, count_include_pad] =
        ["ceil_mode", "count_include_pad"].map(|name| attributes.flag(name, false));
    let window = Spatial { attributes, axes: None }.window();
    if window.kernel.is_none() {
        site.attributes.refuse("no kernel_shape");
    }
    site.plain(Pool { average, window: Some(window), ceil_mode, count_include_pad, params: None })
}

pub fn global_pool(site: &mut Site<'_>, average: bool) -> Built {
    site.plain(Pool::global(average))
}

pub fn resize(site: &mut Site<'_>) -> Built {
    let coordinates = [
        ("half_pixel", Coordinates::HalfPixel),
        ("half_pixel_symmetric", Coordinates::HalfPixelSymmetric),
        ("pytorch_half_pixel", Coordinates::PytorchHalfPixel),
        ("align_corners", Coordinates::AlignCorners),
        ("asymmetric", Coordinates::Asymmetric),
        ("tf_half_pixel_for_nn", Coordinates::HalfPixelForNearest),
        ("tf_crop_and_resize", Coordinates::Crop),
    ];
    let roundings: [(_, Rounding); 4] = [
        ("round_prefer_floor", |at| (at - 0.5).ceil()),
        ("round_prefer_ceil", |at| (at + 0.5).floor()),
        ("floor", f64::floor),
        ("ceil", f64::ceil),
    ];
    let aspects = [
        ("stretch", Aspect::Stretch),
        ("not_larger", Aspect::NotLarger),
        ("not_smaller", Aspect::NotSmaller),
    ];
    let attributes = &mut site.attributes;
    let filters = [
        ("nearest", Filter::Nearest(attributes.choice("nearest_mode", &roundings))),
        ("linear", Filter::Linear),
        ("cubic", Filter::Cubic(attributes.number("cubic_coeff_a", -0.75).into())),
    ];
    let sampling = Sampling {
        filter: attributes.choice("mode", &filters),
        coordinates: attributes.choice("coordinate_transformation_mode", &coordinates),
        antialias: attributes.flag("antialias", false),
        exclude_outside: attributes.flag("exclude_outside", false),
        extrapolation: attributes.float("extrapolation_value").unwrap_or(0.0).into(),
    };
    let (axes, aspect) = (
        attributes.ints("axes").map(Vec::from),
        attributes.choice("keep_aspect_ratio_policy", &aspects),
    );
    site.plain(Resize { sampling, axes, aspect })
}

pub fn lstm(site: &mut Site<'_>) -> Built {
    site.attributes.forbid("input_forget");
    recurrent(site, Cell::Lstm, &["Sigmoid", "Tanh", "Tanh"])
}

pub fn gru(site: &mut Site<'_>) -> Built {
    let linear_before_reset = site.attributes.flag("linear_before_reset", false);
    recurrent(site, Cell::Gru { linear_before_reset }, &["Sigmoid", "Tanh"])
}

fn recurrent(site: &mut Site<'_>, cell: Cell, activations: &[&str]) -> Built {
    let attributes = &mut site.attributes;
    // The weights' shapes give the size, and the usual activations have no parameters.
    attributes.ignore(&["hidden_size", "activation_alpha", "activation_beta"]);
    let mut pairs = attributes
        .strings("activations")
        .unwrap_or_default()
        .iter()
        .zip(activations.iter().cycle());
    if !pairs.all(|(given, usual)| given.eq_ignore_ascii_case(usual.as_bytes())) {
        attributes.refuse(format!("other activations than {}", activations.join(", ")));
    }
    let clip = attributes.float("clip").unwrap_or(f32::INFINITY);
    ensure!(clip > 0.0, InvalidModel, "its clip is {clip}");
    let directions: [(_, &[bool]); 3] =
        [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
    let (directions, batch_first) =
        (attributes.choice("direction", &directions), attributes.flag("layout", false));
    site.plain(Recurrent { cell, directions, batch_first, clip, packed: Default::default() })
}
