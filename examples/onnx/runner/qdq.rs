//! ONNX's `QuantizeLinear` and `DequantizeLinear`. Those of constants are computed here.

use anyhow::{Result, bail, ensure};
use neonconv::Quantization;
use rten_onnx::onnx::DataType;

use super::attributes::Attributes;
use super::element::{Element, Grid};
use super::graph::{Graph, Id, Kind};
use super::tensor::{self, Data, Tensor};

pub struct Qdq {
    axis: i64,
    /// The type to quantise to, if an attribute tells it.
    element: Option<Element>,
}

impl Qdq {
    pub fn parse(attributes: &mut Attributes) -> Self {
        attributes.ignore(&["saturate"]);
        if let Some(size) = attributes.int("block_size").filter(|&size| size != 0) {
            attributes.refuse("block_size", size);
        }
        let to = attributes.int("output_dtype").filter(|&to| to != 0);
        let element = match to.map(|to| DataType(to.try_into().unwrap_or(0))) {
            None => None,
            Some(DataType::UINT8) => Some(Element::U8),
            Some(DataType::INT8) => Some(Element::I8),
            Some(other) => {
                attributes.refuse("output_dtype", format_args!("{other}"));
                None
            }
        };
        Self { axis: attributes.int("axis").unwrap_or(1), element }
    }

    pub fn quantize(&self, graph: &mut Graph, [x, scale]: [Id; 2], zero: Option<Id>) -> Result<Id> {
        let element = self.element.or(zero.map(|zero| graph.nodes[zero].element));
        let (dims, element) = (graph.dims(x), element.unwrap_or(Element::U8));
        let grids = grids(graph, element, scale, zero)?;
        if graph.data(x).is_none() {
            let grid = only(&grids)?;
            let x = graph.convert(x, Element::F32)?;
            return Ok(graph.add(Kind::Quantize(grid), element, &[x], dims));
        }
        let bytes = self.each(&dims, &graph.floats(x)?, &grids, Grid::quantize)?;
        Ok(graph.constant(Tensor { dims, data: Data::Bytes(element, bytes.into()) }))
    }

    pub fn dequantize(
        &self,
        graph: &mut Graph,
        [x, scale]: [Id; 2],
        zero: Option<Id>,
    ) -> Result<Id> {
        let dims = graph.dims(x);
        if let Ok(biases) = graph.ints(x) {
            let zeros = zero.map(|zero| graph.ints(zero)).transpose()?.unwrap_or_default();
            ensure!(zeros.iter().all(|&zero| zero == 0), "a bias has a zero point");
            let scales = graph.floats(scale)?;
            ensure!(scales.iter().all(|scale| scale.is_finite()), "a scale is not finite");
            let values = self.each(&dims, &biases, &scales, |scale, bias| bias as f32 * scale)?;
            return Ok(graph.constant(Tensor::floats(&dims, values)));
        }
        let grids = grids(graph, graph.nodes[x].element, scale, zero)?;
        let id = match graph.data(x) {
            Some(Data::Bytes(_, bytes)) => {
                let values = self.each(&dims, bytes, &grids, Grid::dequantize)?;
                graph.constant(Tensor::floats(&dims, values))
            }
            _ => graph.add(Kind::Dequantize(only(&grids)?), Element::F32, &[x], dims),
        };
        graph.nodes[id].grids = grids;
        Ok(id)
    }

    /// Converts each of a constant's `values` with the one of `scales` that is its own.
    fn each<S: Copy, A: Copy, B>(
        &self,
        dims: &[usize],
        values: &[A],
        scales: &[S],
        convert: impl Fn(S, A) -> B,
    ) -> Result<Vec<B>> {
        let mut run = values.len();
        if scales.len() != 1 {
            let (axis, count) = (tensor::axis(self.axis, dims.len())?, scales.len());
            ensure!(dims[axis] == count, "axis {axis} of {dims:?} has {count} scales");
            run = dims[axis + 1..].iter().product();
        }
        let mut converted = Vec::with_capacity(values.len());
        for (values, &scale) in values.chunks(run.max(1)).zip(scales.iter().cycle()) {
            converted.extend(values.iter().map(|&value| convert(scale, value)));
        }
        Ok(converted)
    }
}

fn grids(graph: &Graph, element: Element, scale: Id, zero: Option<Id>) -> Result<Vec<Grid>> {
    ensure!(!element.is_float(), "it has no 8-bit integers");
    let scales = graph.floats(scale)?;
    let zeros = match zero.map(|zero| graph.data(zero)) {
        None => vec![0; scales.len()],
        Some(Some(Data::Bytes(own, zeros))) if *own == element => zeros.to_vec(),
        Some(_) => bail!("its zero point has to be a constant of type {element:?}"),
    };
    ensure!(
        zeros.len() == scales.len(),
        "{} scales have {} zero points",
        scales.len(),
        zeros.len()
    );
    let grid = |(&scale, zero_point)| {
        Quantization::new(scale, zero_point)?;
        Ok(Grid { element, scale, zero_point })
    };
    scales.iter().zip(zeros).map(grid).collect()
}

fn only(grids: &[Grid]) -> Result<Grid> {
    let &[grid] = grids else { bail!("only a constant can have {} scales", grids.len()) };
    Ok(grid)
}
