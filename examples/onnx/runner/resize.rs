//! ONNX's `Resize`. The usual forms are one `Resize2d`, and the others are gathered axis by axis.

use anyhow::{Result, bail, ensure};
use neonconv::Resize2d;

use super::attributes::Attributes;
use super::gather::Gather;
use super::graph::{Binary, Graph, Id, Kind};
use super::tensor::{self, Tensor, length};

#[derive(Clone, Copy, PartialEq)]
enum Coordinates {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
}

type Rounding = fn(f32) -> f32;

pub struct Resize {
    /// How nearest sampling rounds a position, or `None` for linear sampling.
    nearest: Option<Rounding>,
    coordinates: Coordinates,
    axes: Option<Vec<i64>>,
}

/// One axis of a resize. The scale is not always the ratio of the sizes, which are whole.
#[derive(Clone, Copy)]
struct Stretch {
    from: usize,
    to: usize,
    scale: f32,
}

impl Resize {
    pub fn parse(attributes: &mut Attributes) -> Self {
        let coordinates = [
            ("half_pixel", Coordinates::HalfPixel),
            ("half_pixel_symmetric", Coordinates::HalfPixelSymmetric),
            ("pytorch_half_pixel", Coordinates::PytorchHalfPixel),
            ("align_corners", Coordinates::AlignCorners),
            ("asymmetric", Coordinates::Asymmetric),
        ];
        let roundings: [(_, Rounding); 4] = [
            ("round_prefer_floor", |at| (at - 0.5).ceil()),
            ("round_prefer_ceil", |at| (at + 0.5).floor()),
            ("floor", f32::floor),
            ("ceil", f32::ceil),
        ];
        attributes.ignore(&["cubic_coeff_a", "exclude_outside", "extrapolation_value"]);
        attributes.forbid("antialias");
        attributes.choice("keep_aspect_ratio_policy", &[("stretch", ())]);
        let rounding = attributes.choice("nearest_mode", &roundings);
        Self {
            nearest: attributes.choice("mode", &[("nearest", Some(rounding)), ("linear", None)]),
            coordinates: attributes.choice("coordinate_transformation_mode", &coordinates),
            axes: attributes.ints("axes"),
        }
    }

    /// Adds the nodes that resize `x` by `scales` or to `sizes`.
    pub fn lower(
        &self,
        graph: &mut Graph,
        mut x: Id,
        [scales, sizes]: [Option<Id>; 2],
    ) -> Result<Id> {
        let stretches = self.stretches(graph, &graph.dims(x), [scales, sizes])?;
        let dims: Vec<_> = stretches.iter().map(|stretch| stretch.to).collect();
        ensure!(length(&dims)? > 0 && graph.nodes[x].len() > 0, "a resize to {dims:?} is empty");
        if let Some(resize) = self.as_planes(&stretches)? {
            return graph.push(
                Kind::Resize { resize, nearest: self.nearest.is_some() },
                &[x],
                dims,
            );
        }
        for (axis, stretch) in stretches.into_iter().enumerate().filter(|(_, one)| one.changes()) {
            let from = graph.dims(x);
            let mut pick = |round: Rounding| {
                graph.gather(x, Gather::pick(&from, axis, self.cells(stretch, round).collect()))
            };
            x = match self.nearest {
                Some(round) => pick(round)?,
                None => {
                    let (low, high) = (pick(f32::floor)?, pick(f32::ceil)?);
                    let mut along = vec![1; from.len()];
                    along[axis] = stretch.to;
                    let shares = self.positions(stretch).map(f32::fract).collect();
                    let share = graph.constant(Tensor::floats(&along, shares));
                    let rest = graph.mapped(share, |share| 1.0 - share)?;
                    let low = graph.binary(Binary::Mul, low, rest)?;
                    let high = graph.binary(Binary::Mul, high, share)?;
                    graph.binary(Binary::Add, low, high)?
                }
            };
        }
        Ok(x)
    }

    fn stretches(
        &self,
        graph: &Graph,
        dims: &[usize],
        given: [Option<Id>; 2],
    ) -> Result<Vec<Stretch>> {
        let axes = self.axes.clone().unwrap_or_else(|| (0..dims.len() as i64).collect());
        // Opset 11 marks the one that is absent by an empty tensor.
        let given = given.map(|input| input.filter(|&id| graph.nodes[id].len() > 0));
        let ([Some(id), None] | [None, Some(id)]) = given else {
            bail!("it needs either scales or sizes");
        };
        let count = graph.nodes[id].len();
        ensure!(count == axes.len(), "{} axes have {count} scales or sizes", axes.len());
        let mut all: Vec<_> =
            dims.iter().map(|&from| Stretch { from, to: from, scale: 1.0 }).collect();
        for (index, &axis) in axes.iter().enumerate() {
            let Stretch { from, to, scale } = &mut all[tensor::axis(axis, dims.len())?];
            if given[0].is_some() {
                *scale = graph.floats(id)?[index];
                *to = (*from as f32 * *scale) as usize;
            } else {
                *to = tensor::sizes(&graph.ints(id)?)?[index];
                *scale = *to as f32 / *from as f32;
            }
        }
        Ok(all)
    }

    /// Where each output lies in the input. Ties fall as in onnxruntime, which also works in f32.
    fn positions(&self, stretch: Stretch) -> impl Iterator<Item = f32> {
        let (from, to, scale) = (stretch.from as f32, stretch.to as f32, stretch.scale);
        (0..stretch.to).map(move |index| {
            let (at, centre) = (index as f32, (index as f32 + 0.5) / scale - 0.5);
            let position = match self.coordinates {
                Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if stretch.to == 1 => 0.0,
                Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => centre,
                Coordinates::HalfPixelSymmetric => {
                    from / 2.0 * (1.0 - to / (from * scale)) + centre
                }
                Coordinates::AlignCorners => at * (from - 1.0) / (to - 1.0),
                Coordinates::Asymmetric => at / scale,
            };
            position.clamp(0.0, from - 1.0)
        })
    }

    fn cells(&self, stretch: Stretch, round: Rounding) -> impl Iterator<Item = usize> {
        self.positions(stretch).map(move |at| (round(at) as usize).min(stretch.from - 1))
    }

    /// The `Resize2d` that samples at the same places, if there is one.
    fn as_planes(&self, stretches: &[Stretch]) -> Result<Option<Resize2d>> {
        let (outer, size) = match *stretches {
            [n, c, width] => ([n, c], [1, width.to]),
            [n, c, height, width] => ([n, c], [height.to, width.to]),
            _ => return Ok(None),
        };
        let corners = self.coordinates == Coordinates::AlignCorners;
        let alike = |&stretch: &Stretch| {
            let (from, to) = (stretch.from as u64, stretch.to as u64);
            match (self.nearest, self.coordinates) {
                (Some(round), _) => {
                    self.cells(stretch, round).eq((0..to).map(|i| (i * from / to) as usize))
                }
                (None, Coordinates::AlignCorners) => true,
                (None, Coordinates::Asymmetric) => false,
                (None, Coordinates::PytorchHalfPixel) if to == 1 => from == 1,
                (None, _) => stretch.scale == to as f32 / from as f32,
            }
        };
        if outer.iter().any(Stretch::changes) || !stretches[2..].iter().all(alike) {
            return Ok(None);
        }
        Ok(Some(match self.nearest {
            Some(_) => Resize2d::nearest(size)?,
            None => Resize2d::bilinear(size, corners)?,
        }))
    }
}

impl Stretch {
    fn changes(&self) -> bool {
        self.scale != 1.0
    }
}
