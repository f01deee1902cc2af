//! From a model's nodes to a graph. What depends only on constants and shapes is computed here.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use neonconv::{Activation, Pool2d, f16};
use rten_onnx::onnx::DataType;

use super::conv::{ConvSettings, dims_of, planes};
use super::element::{Element, Grid};
use super::gather::{Gather, concatenated};
use super::graph::{Binary, Graph, Id, Kind};
use super::model::Model;
use super::operator::{Arithmetic, Operator};
use super::tensor::{self, Data, Tensor, broadcast, filled, length};

/// The graph's input and output are f32, whatever lies between. With `half` that is all f16.
pub fn lower(model: Model, dims: &[usize], half: bool) -> Result<Graph> {
    let mut graph = Graph { name: model.input.as_str().into(), ..Graph::default() };
    let mut input = graph.push(Kind::Input, &[], dims.into())?;
    if half || model.half_input {
        input = graph.convert(input, Element::F16)?;
    }
    let mut ids = HashMap::from([(model.input, input)]);
    for (name, tensor) in model.constants {
        graph.name = name.as_str().into();
        ids.insert(name, graph.constant(tensor));
    }
    let find = |ids: &HashMap<String, Id>, name: &str| {
        ids.get(name).copied().with_context(|| format!("no earlier node makes {name:?}"))
    };
    for node in model.nodes {
        let quantizes = matches!(node.operator, Operator::Quantize(_));
        ensure!(!(half && quantizes), "it is quantised, so it cannot run in f16");
        graph.name = node.output.as_str().into();
        let inputs = node.inputs.iter().map(|name| (!name.is_empty()).then(|| find(&ids, name)));
        let id = (inputs.map(Option::transpose).collect::<Result<Vec<_>>>())
            .and_then(|inputs| operator(&mut graph, node.operator, &inputs))
            .with_context(|| format!("the {} that makes {:?}", node.kind, node.output))?;
        // A cast does not lead back to f32.
        let id =
            if half && graph.data(id).is_none() { graph.convert(id, Element::F16)? } else { id };
        ensure!(ids.insert(node.output, id).is_none(), "two nodes make {:?}", graph.name);
    }
    let output = graph.convert(find(&ids, &model.output)?, Element::F32)?;
    // A node of its own, which nothing is fused into.
    graph.output = graph.push(Kind::Reshape, &[output], graph.dims(output))?;
    Ok(graph)
}

/// `inputs` begin with all that the operator needs.
fn operator(graph: &mut Graph, operator: Operator, inputs: &[Option<Id>]) -> Result<Id> {
    if let Operator::Constant(tensor) = operator {
        return Ok(graph.constant(tensor));
    }
    let optional = |index: usize| inputs.get(index).copied().flatten();
    let given: Vec<Id> = inputs.iter().copied().flatten().collect();
    let (x, dims) = (given[0], graph.dims(given[0]));
    let (rank, count) = (dims.len(), |dims: &[usize]| dims.iter().product::<usize>());
    match operator {
        Operator::Activation(activation) => graph.activation(activation, x),
        Operator::Arithmetic(kind) => arithmetic(graph, kind, x, given[1]),
        Operator::BatchNormalization { epsilon } => batch_norm(graph, x, &given[1..], epsilon),
        Operator::Cast(to) => cast(graph, x, to),
        Operator::Clip => {
            let bound = |index, none| optional(index).map_or(Ok(none), |id| graph.only_value(id));
            let (min, max) = (bound(1, f32::MIN)?, bound(2, f32::MAX)?);
            graph.activation(Activation::Clamp { min: if min > max { max } else { min }, max }, x)
        }
        Operator::Concat { axis } => concat(graph, &given, tensor::axis(axis, rank)?),
        Operator::Constant(_) | Operator::Identity => Ok(x),
        Operator::Conv(settings) => {
            ensure!(rank > 2, "shape {dims:?} has no spatial dimension");
            let grids = graph.nodes[given[1]].grids.clone();
            conv(graph, &settings, [x, given[1]], &grids, optional(2))
        }
        Operator::Dequantize(qdq) => qdq.dequantize(graph, [x, given[1]], optional(2)),
        Operator::Flatten { axis } => {
            let axis = if axis == rank as i64 { rank } else { tensor::axis(axis, rank)? };
            graph.reshape(x, vec![count(&dims[..axis]), count(&dims[axis..])])
        }
        Operator::GeluTanh => {
            // (1 + tanh(y)) / 2 is sigmoid(2y), with y = sqrt(2 / pi) * (x + 0.044715 x^3).
            let twice = (8.0 / std::f32::consts::PI).sqrt();
            let (cubic, linear) = (graph.scalar(twice * 0.044715), graph.scalar(twice));
            let mut y = graph.binary(Binary::Mul, x, cubic)?;
            for (binary, operand) in [(Binary::Mul, x), (Binary::Add, linear), (Binary::Mul, x)] {
                y = graph.binary(binary, y, operand)?;
            }
            let gate = graph.activation(Activation::Sigmoid, y)?;
            graph.binary(Binary::Mul, gate, x)
        }
        Operator::Gemm { alpha, beta, transpose } => {
            ensure!(rank == 2, "shape {dims:?} is no matrix");
            let a = if transpose[0] { graph.gather(x, Gather::transpose(&dims))? } else { x };
            let product = product(graph, a, given[1], transpose[1])?;
            let product = scaled(graph, product, alpha)?;
            let Some(c) = optional(2) else { return Ok(product) };
            let c = scaled(graph, c, beta)?;
            graph.binary(Binary::Add, product, c)
        }
        Operator::GlobalAveragePool => {
            ensure!(rank > 2, "shape {dims:?} has no spatial dimension");
            let x = match rank {
                3 | 4 => x,
                _ => graph.reshape(x, vec![dims[0], dims[1], count(&dims[2..])])?,
            };
            let pool = Kind::Pool { pool: Pool2d::global_average(), max: false };
            graph.push(pool, &[x], [&dims[..2], &vec![1; rank - 2]].concat())
        }
        Operator::MatMul => {
            let (&depth, outer) = dims.split_last().context("a scalar is no matrix")?;
            let rows = graph.reshape(x, vec![count(outer), depth])?;
            let product = product(graph, rows, given[1], false)?;
            graph.reshape(product, [outer, &graph.dims(product)[1..]].concat())
        }
        Operator::Pool(settings) => {
            let pool = settings.builder(rank)?;
            let output = dims_of(pool.build()?.output_shape(planes(&dims)?)?, rank);
            graph.push(Kind::Pool { pool, max: !settings.average }, &[x], output)
        }
        Operator::PRelu => graph.binary(Binary::PRelu, x, given[1]),
        Operator::Quantize(qdq) => qdq.quantize(graph, [x, given[1]], optional(2)),
        Operator::Reshape { allow_zero } => {
            let wanted = reshaped(&dims, &graph.ints(given[1])?, allow_zero)?;
            graph.reshape(x, wanted)
        }
        Operator::Resize(resize) => resize.lower(graph, x, [optional(2), optional(3)]),
        Operator::Shape { start, end } => {
            let all = Tensor::ints(&[rank], dims.iter().map(|&dim| dim as i64).collect());
            let all = graph.constant(all);
            graph.gather(all, Gather::slice(&[rank], [[start, end, 0, 1]].into_iter())?)
        }
        Operator::Slice => {
            let (starts, ends) = (graph.ints(given[1])?, graph.ints(given[2])?);
            let list = |index, default: Vec<i64>| {
                optional(index).map_or(Ok(default.into()), |id| graph.ints(id))
            };
            let cuts = starts.len();
            let lists =
                [starts, ends, list(3, (0..cuts as i64).collect())?, list(4, vec![1; cuts])?];
            ensure!(lists.iter().all(|list| list.len() == cuts), "{lists:?} differ in length");
            let cuts = (0..cuts).map(|cut| lists.each_ref().map(|list| list[cut]));
            graph.gather(x, Gather::slice(&dims, cuts)?)
        }
        Operator::Softmax { axis, flattens } => {
            let axis = tensor::axis(axis, rank)?;
            let (along, inner) = dims[axis..].split_at(if flattens { rank - axis } else { 1 });
            let (element, x) = (graph.nodes[x].element, graph.convert(x, Element::F32)?);
            let softmax = graph.push(Kind::Softmax([count(along), count(inner)]), &[x], dims)?;
            graph.convert(softmax, element)
        }
    }
}

/// Subtraction becomes addition, and division by a constant a product, which are easier to fuse.
fn arithmetic(graph: &mut Graph, kind: Arithmetic, a: Id, b: Id) -> Result<Id> {
    if graph.data(a).is_some() && graph.data(b).is_some() {
        return folded(graph, kind, a, b);
    }
    let invertible = |values: &[f32]| values.iter().all(|value| value.recip().is_normal());
    let (binary, b) = match kind {
        Arithmetic::Add => (Binary::Add, b),
        Arithmetic::Mul => (Binary::Mul, b),
        Arithmetic::Sub => (Binary::Add, scaled(graph, b, -1.0)?),
        Arithmetic::Div if graph.floats(b).is_ok_and(|values| invertible(&values)) => {
            (Binary::Mul, graph.mapped(b, f32::recip)?)
        }
        Arithmetic::Div => (Binary::Div, b),
    };
    graph.binary(binary, a, b)
}

fn folded(graph: &mut Graph, kind: Arithmetic, a: Id, b: Id) -> Result<Id> {
    let dims = broadcast(&graph.dims(a), &graph.dims(b))?;
    let (a, b) = (graph.expand(a, &dims)?, graph.expand(b, &dims)?);
    let tensor = if let Ok(a) = graph.floats(a) {
        let apply = |(a, b): (&f32, &f32)| match kind {
            Arithmetic::Add => a + b,
            Arithmetic::Sub => a - b,
            Arithmetic::Mul => a * b,
            Arithmetic::Div => a / b,
        };
        Tensor::floats(&dims, a.iter().zip(graph.floats(b)?.iter()).map(apply).collect())
    } else {
        let apply = |(a, &b): (&i64, &i64)| match kind {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Sub => a.checked_sub(b),
            Arithmetic::Mul => a.checked_mul(b),
            Arithmetic::Div => a.checked_div(b),
        };
        let values: Option<_> =
            graph.ints(a)?.iter().zip(graph.ints(b)?.iter()).map(apply).collect();
        Tensor::ints(&dims, values.context("an integer overflows or is divided by zero")?)
    };
    Ok(graph.constant(tensor))
}

fn scaled(graph: &mut Graph, x: Id, factor: f32) -> Result<Id> {
    if factor == 1.0 {
        return Ok(x);
    }
    let factor = graph.scalar(factor);
    arithmetic(graph, Arithmetic::Mul, x, factor)
}

/// A product and a sum for each channel. `operands` are the scale, bias, mean and variance.
fn batch_norm(graph: &mut Graph, x: Id, operands: &[Id], epsilon: f32) -> Result<Id> {
    let dims = graph.dims(x);
    let lists = operands.iter().map(|&id| graph.floats(id)).collect::<Result<Vec<_>>>()?;
    ensure!(
        lists.iter().all(|list| dims.get(1) == Some(&list.len())),
        "its operands do not have a value for each channel of {dims:?}"
    );
    let affine = |channel: usize| {
        let [scale, bias, mean, variance] =
            [0, 1, 2, 3].map(|list| f64::from(lists[list][channel]));
        let factor = scale / (variance + f64::from(epsilon)).sqrt();
        (factor as f32, (bias - mean * factor) as f32)
    };
    let (factors, terms) = (0..dims[1]).map(affine).unzip();
    let along = [&dims[1..2], &vec![1; dims.len() - 2]].concat();
    let [factors, terms] =
        [factors, terms].map(|list| graph.constant(Tensor::floats(&along, list)));
    let x = graph.binary(Binary::Mul, x, factors)?;
    graph.binary(Binary::Add, x, terms)
}

fn cast(graph: &mut Graph, x: Id, to: DataType) -> Result<Id> {
    let narrow = |value: i64| if to == DataType::INT32 { (value as i32).into() } else { value };
    let dims = graph.dims(x);
    let tensor = match (graph.data(x), matches!(to, DataType::FLOAT | DataType::FLOAT16)) {
        (Some(Data::Bytes(..)), _) => bail!("only DequantizeLinear reads 8-bit integers"),
        (None, true) if to == DataType::FLOAT => return graph.convert(x, Element::F32),
        (None, true) => return graph.convert(x, Element::F16),
        (None, false) => bail!("only constants and shapes can become {to}"),
        (Some(Data::Floats(_)), true) if to == DataType::FLOAT => return Ok(x),
        (Some(Data::Floats(_)), true) => return graph.mapped(x, |x| f16::from_f32(x).to_f32()),
        (Some(Data::Floats(all)), false) => {
            Tensor::ints(&dims, all.iter().map(|&value| narrow(value as i64)).collect())
        }
        (Some(Data::Ints(all)), false) => {
            Tensor::ints(&dims, all.iter().copied().map(narrow).collect())
        }
        (Some(Data::Ints(all)), true) => {
            Tensor::floats(&dims, all.iter().map(|&value| value as f32).collect())
        }
    };
    Ok(graph.constant(tensor))
}

fn concat(graph: &mut Graph, parts: &[Id], axis: usize) -> Result<Id> {
    let shapes: Vec<_> = parts.iter().map(|&part| graph.dims(part)).collect();
    let mut dims = shapes[0].clone();
    let fits = |part: &Vec<usize>| {
        part.len() == dims.len() && (0..dims.len()).all(|at| at == axis || part[at] == dims[at])
    };
    ensure!(shapes.iter().all(fits), "shapes {shapes:?} do not join along axis {axis}");
    dims[axis] = shapes.iter().fold(0, |sum: usize, part| sum.saturating_add(part[axis]));
    length(&dims)?;
    let parts: Vec<_> = parts.iter().copied().filter(|&part| graph.dims(part)[axis] > 0).collect();
    if parts.iter().any(|&part| graph.data(part).is_none()) {
        return graph.push(Kind::Concat { axis }, &parts, dims);
    }
    let tensor = match parts.first().and_then(|&part| graph.data(part)) {
        Some(Data::Ints(_)) => {
            Tensor::ints(&dims, joined(graph, &parts, &dims, axis, Graph::ints)?)
        }
        _ => Tensor::floats(&dims, joined(graph, &parts, &dims, axis, Graph::floats)?),
    };
    Ok(graph.constant(tensor))
}

fn joined<T: Copy + Default>(
    graph: &Graph,
    parts: &[Id],
    dims: &[usize],
    axis: usize,
    values: fn(&Graph, Id) -> Result<std::rc::Rc<Vec<T>>>,
) -> Result<Vec<T>> {
    let mut whole = filled(length(dims)?, T::default())?;
    let (places, pitch) =
        concatenated(dims, axis, parts.iter().map(|&part| graph.dims(part)[axis]));
    for (&part, (run, offset)) in parts.iter().zip(places) {
        for (index, from) in values(graph, part)?.chunks(run.max(1)).enumerate() {
            whole[index * pitch + offset..][..run].copy_from_slice(from);
        }
    }
    Ok(whole)
}

/// `grids` are those of the weights, if they are quantised.
fn conv(
    graph: &mut Graph,
    settings: &ConvSettings,
    [x, weights]: [Id; 2],
    grids: &[Grid],
    bias: Option<Id>,
) -> Result<Id> {
    let (filters, bias) = (graph.dims(weights), bias.map(|bias| graph.floats(bias)).transpose()?);
    let weights = (&filters[..], graph.floats(weights)?);
    let (mut conv, dims) =
        settings.conv(&graph.dims(x), weights, bias.as_ref().map(|bias| &bias[..]))?;
    conv.scales = grids.iter().map(|grid| grid.scale).cycle().take(dims[1]).collect();
    graph.push(Kind::Conv(conv.into()), &[x], dims)
}

/// A matrix times a constant one, as a 1x1 convolution with an image for each row.
fn product(graph: &mut Graph, x: Id, mut weights: Id, transposed: bool) -> Result<Id> {
    let (dims, grids) = (graph.dims(weights), graph.nodes[weights].grids.clone());
    ensure!(dims.len() == 2, "the second operand, of shape {dims:?}, is no matrix");
    if !transposed {
        weights = graph.gather(weights, Gather::transpose(&dims))?;
    }
    conv(graph, &ConvSettings::default(), [x, weights], &grids, None)
}

/// The shape that `wanted` stands for: 0 keeps a dimension, and -1 takes what is left.
fn reshaped(dims: &[usize], wanted: &[i64], allow_zero: bool) -> Result<Vec<usize>> {
    let size = |(index, &size): (usize, &i64)| match size {
        0 if !allow_zero => dims.get(index).copied(),
        -1 => Some(1),
        _ => size.try_into().ok(),
    };
    let sizes: Option<Vec<_>> = wanted.iter().enumerate().map(size).collect();
    let mut free = (0..wanted.len()).filter(|&index| wanted[index] == -1);
    let (Some(mut sizes), first, None) = (sizes, free.next(), free.next()) else {
        bail!("shape {dims:?} cannot become {wanted:?}");
    };
    if let Some(index) = first {
        sizes[index] = length(dims)? / length(&sizes)?.max(1);
    }
    Ok(sizes)
}
