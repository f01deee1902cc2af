//! A node as a call of neonconv, in the node's element type.

use anyhow::{Result, bail};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use neonconv::{
    Context, Conv2d, Conv2dBuilder, ConvAlgorithm, Float, Int8, Pool2d, Pool2dBuilder,
    Quantization, Shape, Table, convert, elementwise, f16,
};

use super::conv::{Int8Conv, planes};
use super::element::Element;
use super::graph::{Binary, Graph, Kind, Node};
use super::tensor::aligned;

type Call = dyn Fn(&mut Context, [&[u8]; 2], &mut [u8]) -> neonconv::Result<()>;

pub struct Work {
    pub kernel: Option<String>,
    /// Takes the inputs, of which one that is missing is empty, and the output. Work in place finds
    /// its first input in the output.
    pub call: Box<Call>,
}

impl Work {
    fn new<A: Pod, B: Pod>(
        kernel: Option<String>,
        call: impl Fn(&mut Context, [&[A]; 2], &mut [B]) -> neonconv::Result<()> + 'static,
    ) -> Self {
        // An empty slice of bytes is not aligned for floats.
        fn typed<A: Pod>(bytes: &[u8]) -> &[A] {
            if bytes.is_empty() { &[] } else { cast_slice(bytes) }
        }
        Self {
            kernel,
            call: Box::new(move |context, x, y| call(context, x.map(typed), cast_slice_mut(y))),
        }
    }

    /// Work in place, with a second operand or without.
    fn on<T: Pod>(
        call: impl Fn(&mut Context, &mut [T], &[T]) -> neonconv::Result<()> + 'static,
    ) -> Self {
        Self::new(None, move |context, [operand, _], y| call(context, y, operand))
    }

    fn conv<T: neonconv::Element + Pod>(conv: Conv2d<T>, shape: Shape) -> Self {
        Self::new(Some(conv.kernel_name(shape)), move |context, [x, _], y| {
            conv.run(context, shape, x, y)
        })
    }

    fn pool<T: neonconv::Element + Pod>(pool: Pool2d<T>, shape: Shape) -> Self {
        Self::new(Some(pool.kernel_name(shape)), move |context, [x, _], y| {
            pool.run(context, shape, x, y)
        })
    }
}

pub fn build(graph: &Graph, node: &Node, algorithm: ConvAlgorithm) -> Result<Work> {
    let element = if let Kind::Dequantize(grid) = node.kind { grid.element } else { node.element };
    Ok(match (&node.kind, element) {
        (Kind::Convert, Element::F16) => {
            Work::new(None, |context, [x, _], y| convert::to_f16(context, x, y))
        }
        (Kind::Convert, _) => Work::new(None, |context, [x, _], y| convert::to_f32(context, x, y)),
        (&Kind::Softmax([len, inner]), _) => Work::on(move |_, y: &mut [f32], _| {
            for block in y.chunks_mut(len * inner) {
                (0..inner).for_each(|first| softmax(&mut block[first..], inner));
            }
            Ok(())
        }),
        (_, Element::F32) => {
            floats(graph, node, algorithm, Conv2dBuilder::build, Pool2dBuilder::build)?
        }
        (_, Element::F16) => floats::<f16>(
            graph,
            node,
            algorithm,
            Conv2dBuilder::build_f16,
            Pool2dBuilder::build_f16,
        )?,
        (_, Element::U8) => integers::<u8>(graph, node)?,
        (_, Element::I8) => integers::<i8>(graph, node)?,
    })
}

fn floats<T: Float + Pod + std::ops::DivAssign>(
    graph: &Graph,
    node: &Node,
    algorithm: ConvAlgorithm,
    build_conv: fn(&Conv2dBuilder, &[f32]) -> neonconv::Result<Conv2d<T>>,
    build_pool: fn(&Pool2dBuilder) -> neonconv::Result<Pool2d<T>>,
) -> Result<Work> {
    let input = || planes(&graph.dims(node.inputs[0]));
    Ok(match node.kind.clone() {
        Kind::Conv(conv) => {
            let (conv, shape) =
                (build_conv(&conv.builder().algorithm(algorithm), &conv.weights)?, input()?);
            match node.inputs.len() {
                1 => Work::conv(conv, shape),
                _ => Work::new(Some(conv.kernel_name(shape)), move |context, [x, residual], y| {
                    conv.run_add(context, shape, x, residual, y)
                }),
            }
        }
        Kind::Pool { pool, .. } => Work::pool(build_pool(&pool)?, input()?),
        Kind::Resize { resize, .. } => {
            let shape = input()?;
            Work::new(
                Some(resize.kernel_name_for::<T>(shape)),
                move |context, [x, _], y: &mut [T]| resize.run(context, shape, x, y),
            )
        }
        Kind::Activation(activation) => {
            // This checks its numbers.
            activation.run::<T>(&mut Context::new(), &mut [])?;
            Work::on(move |context, y: &mut [T], _| activation.run(context, y))
        }
        Kind::Binary(binary) => {
            let [shape, other] = operands(graph, node)?;
            Work::on(move |context, y: &mut [T], operand| match binary {
                Binary::Add => elementwise::add(context, shape, y, other, operand),
                Binary::Mul => elementwise::mul(context, shape, y, other, operand),
                Binary::PRelu => elementwise::prelu(context, shape, y, other, operand),
                Binary::Div => {
                    y.iter_mut().zip(operand).for_each(|(a, &b)| *a /= b);
                    Ok(())
                }
            })
        }
        kind => copies::<T>(kind)?,
    })
}

fn integers<T: Int8 + Pod>(graph: &Graph, node: &Node) -> Result<Work> {
    let input = || planes(&graph.dims(node.inputs[0]));
    let of = |index: usize| node.grids[index].typed::<T>();
    Ok(match node.kind.clone() {
        Kind::Quantize(grid) => {
            let quantization = grid.typed::<T>()?;
            Work::new(None, move |context, [x, _], y| quantization.quantize(context, x, y))
        }
        Kind::Dequantize(grid) => {
            let quantization = grid.typed::<T>()?;
            Work::new(None, move |context, [x, _], y| quantization.dequantize(context, x, y))
        }
        Kind::Int8Conv { conv: Int8Conv::U8(conv), .. } => Work::conv(conv, input()?),
        Kind::Int8Conv { conv: Int8Conv::I8(conv), .. } => Work::conv(conv, input()?),
        Kind::Pool { pool, .. } => Work::pool(pool.build_int8(of(0)?, of(1)?)?, input()?),
        Kind::Tables(tables) => {
            // The entries are bytes already, so each byte stands for itself.
            let plain = Quantization::new(1.0, 0u8)?;
            let table = |entries: &[u8; 256]| {
                Table::new(plain, plain, |byte| entries[byte as usize].into())
            };
            let tables: Vec<_> = tables.iter().map(table).collect();
            let run = if tables.len() == 1 { node.len() } else { node.dims[2..].iter().product() };
            Work::on(move |context, y: &mut [u8], _| {
                let mut runs = y.chunks_mut(run).zip(tables.iter().cycle());
                runs.try_for_each(|(run, table)| table.run(context, run))
            })
        }
        Kind::Binary(binary) => {
            let ([shape, other], all) = (operands(graph, node)?, [of(0)?, of(1)?, of(2)?]);
            let call =
                if binary == Binary::Add { elementwise::add_int8 } else { elementwise::mul_int8 };
            // This checks the scales.
            let one = Shape::new(1, 1, 1, 1)?;
            call(&mut Context::new(), one, &mut [T::zeroed()], one, &[T::zeroed()], all)?;
            Work::on(move |context, y, operand| call(context, shape, y, other, operand, all))
        }
        kind => copies::<T>(kind)?,
    })
}

/// The work that is the same for every type.
fn copies<T: Pod>(kind: Kind) -> Result<Work> {
    Ok(match kind {
        Kind::Gather(gather) => Work::new(None, move |_, [x, _], y: &mut [T]| {
            gather.copy(x, y);
            Ok(())
        }),
        // Its step fetches the parts.
        Kind::Concat { .. } => Work::on(|_, _: &mut [T], _| Ok(())),
        _ => bail!("it cannot run on {}", std::any::type_name::<T>()),
    })
}

/// The shapes of a binary node's operands. Beyond four dimensions the second is whole or a scalar.
fn operands(graph: &Graph, node: &Node) -> Result<[Shape; 2]> {
    let shape = |own: &[usize]| match node.dims.len() {
        ..=4 => planes(&aligned(own, 4)),
        _ => planes(&[1, 1, own.iter().product()]),
    };
    Ok([shape(&node.dims)?, shape(&graph.dims(node.inputs[1]))?])
}

/// Over every `step`-th value. `libm` gives the same bits on every target, which the system's
/// library does not.
fn softmax(values: &mut [f32], step: usize) {
    let largest = values.iter().step_by(step).copied().fold(f32::NEG_INFINITY, f32::max);
    values.iter_mut().step_by(step).for_each(|value| *value = libm::expf(*value - largest));
    let total: f32 = values.iter().step_by(step).sum();
    values.iter_mut().step_by(step).for_each(|value| *value /= total);
}
