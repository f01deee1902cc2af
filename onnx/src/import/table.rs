//! From an operator's name to the number of its inputs and its constructor.

use std::ops::RangeInclusive;

use neonconv::Activation as A;

use super::builder::Constructor;
use super::constructors::{layers, math, quantized as q, shapes};
use super::proto::Node;
use crate::ops::activation::Activate;
use crate::ops::arithmetic::{Binary, Pow};
use crate::ops::logic::{Compare, Where};
use crate::ops::movement::Strided;
use crate::ops::reduce::Reduction;
use crate::ops::shape::{Measure, Range, Reshape};
use crate::ops::unary::Unary;

const ANY: usize = usize::MAX;

pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// The operator's name, after its domain unless that is ONNX's own.
pub fn title(node: &Node) -> String {
    let (domain, name) = (node.domain.escape_debug(), node.op_type.escape_debug());
    if is_standard(&node.domain) { name.to_string() } else { format!("{domain}.{name}") }
}

/// The inputs up to the start of the range are required.
#[rustfmt::skip]
pub fn find(title: &str) -> Option<(RangeInclusive<usize>, Constructor)> {
    let row: (_, Constructor) = match title {
        "Conv" => (2..=3, |s| layers::conv(s, false)),
        "ConvTranspose" => (2..=3, |s| layers::conv(s, true)),
        "Gemm" => (2..=3, layers::gemm),
        "MatMul" => (2..=2, layers::matmul),
        "MaxPool" => (1..=1, |s| layers::pool(s, false)),
        "AveragePool" => (1..=1, |s| layers::pool(s, true)),
        "GlobalMaxPool" => (1..=1, |s| layers::global_pool(s, false)),
        "GlobalAveragePool" => (1..=1, |s| layers::global_pool(s, true)),
        "Resize" => (1..=4, layers::resize),
        "LSTM" => (3..=8, layers::lstm),
        "GRU" => (3..=6, layers::gru),

        "Relu" => (1..=1, math::relu),
        "Clip" => (1..=3, math::clip),
        "LeakyRelu" => (1..=1, math::leaky_relu),
        "PRelu" => (2..=2, |s| s.plain(Binary::PRelu)),
        "Elu" => (1..=1, math::elu),
        "HardSigmoid" => (1..=1, math::hard_sigmoid),
        "HardSwish" => (1..=1, |s| s.plain(Activate(A::HardSwish))),
        "Sigmoid" => (1..=1, math::sigmoid),
        "Tanh" => (1..=1, |s| s.plain(Activate(A::Tanh))),
        "Gelu" => (1..=1, math::gelu),
        "Softplus" => (1..=1, |s| s.plain(Unary::Softplus)),
        "Mish" => (1..=1, |s| s.plain(Unary::Mish)),
        "Softmax" => (1..=1, |s| math::softmax(s, false)),
        "LogSoftmax" => (1..=1, |s| math::softmax(s, true)),

        "BatchNormalization" => (5..=5, math::batch_norm),
        "InstanceNormalization" => (3..=3, |s| math::group_norm(s, None)),
        "GroupNormalization" => (3..=3, math::grouped_norm),
        "LayerNormalization" => (2..=3, math::layer_norm),

        "Add" => (2..=2, |s| s.plain(Binary::Add)),
        "Sub" => (2..=2, |s| s.plain(Binary::Sub)),
        "Mul" => (2..=2, |s| s.plain(Binary::Mul)),
        "Div" => (2..=2, |s| s.plain(Binary::Div)),
        "Pow" => (2..=2, |s| s.plain(Pow)),
        "Mod" => (2..=2, math::modulo),
        "Min" => (1..=ANY, |s| math::chain(s, Binary::Min)),
        "Max" => (1..=ANY, |s| math::chain(s, Binary::Max)),
        "Sum" => (1..=ANY, |s| math::chain(s, Binary::Add)),
        "Neg" => (1..=1, |s| s.plain(Unary::Neg)),
        "Abs" => (1..=1, |s| s.plain(Unary::Abs)),
        "Sqrt" => (1..=1, |s| s.plain(Unary::Sqrt)),
        "Reciprocal" => (1..=1, |s| s.plain(Unary::Reciprocal)),
        "Exp" => (1..=1, |s| s.plain(Unary::Exp)),
        "Log" => (1..=1, |s| s.plain(Unary::Log)),
        "Erf" => (1..=1, |s| s.plain(Unary::Erf)),
        "Sin" => (1..=1, |s| s.plain(Unary::Sin)),
        "Cos" => (1..=1, |s| s.plain(Unary::Cos)),
        "Floor" => (1..=1, |s| s.plain(Unary::Floor)),
        "Ceil" => (1..=1, |s| s.plain(Unary::Ceil)),
        "Round" => (1..=1, |s| s.plain(Unary::Round)),

        "Equal" => (2..=2, |s| s.plain(Compare::Equal)),
        "Less" => (2..=2, |s| s.plain(Compare::Less)),
        "LessOrEqual" => (2..=2, |s| s.plain(Compare::LessOrEqual)),
        "Greater" => (2..=2, |s| s.plain(Compare::Greater)),
        "GreaterOrEqual" => (2..=2, |s| s.plain(Compare::GreaterOrEqual)),
        "Not" => (1..=1, math::not),
        "And" => (2..=2, |s| s.plain(Compare::And)),
        "Or" => (2..=2, |s| s.plain(Compare::Or)),
        "Where" => (3..=3, |s| s.plain(Where)),

        "ReduceMean" => (1..=2, |s| math::reduce(s, Reduction::Mean)),
        "ReduceSum" => (1..=2, |s| math::reduce(s, Reduction::Sum)),
        "ReduceSumSquare" => (1..=2, |s| math::reduce(s, Reduction::SumSquare)),
        "ReduceL2" => (1..=2, |s| math::reduce(s, Reduction::L2)),
        "ReduceMax" => (1..=2, |s| math::reduce(s, Reduction::Max)),
        "ReduceMin" => (1..=2, |s| math::reduce(s, Reduction::Min)),
        "ReduceProd" => (1..=2, |s| math::reduce(s, Reduction::Prod)),
        "ArgMax" => (1..=1, |s| math::arg_extreme(s, true)),
        "ArgMin" => (1..=1, |s| math::arg_extreme(s, false)),
        "TopK" => (2..=2, math::top_k),
        "CumSum" => (2..=2, math::cum_sum),

        "Constant" => (0..=0, shapes::constant),
        "ConstantOfShape" => (1..=1, shapes::constant_of_shape),
        "Identity" => (1..=1, |s| Ok(vec![s.input(0)?])),
        "Dropout" => (1..=3, shapes::dropout),
        "Shape" => (1..=1, shapes::shape),
        "Size" => (1..=1, |s| s.plain(Measure::Size)),
        "Range" => (3..=3, |s| { s.attributes.ignore(&["stash_type"]); s.plain(Range) }),
        "Cast" => (1..=1, shapes::cast),
        "CastLike" => (2..=2, shapes::cast_like),
        "Reshape" => (2..=2, shapes::reshape),
        "Flatten" => (1..=1, shapes::flatten),
        "Squeeze" => (1..=2, |s| shapes::with_axes(s, Reshape::Squeeze)),
        "Unsqueeze" => (1..=2, |s| shapes::with_axes(s, Reshape::Unsqueeze)),

        "Transpose" => (1..=1, shapes::transpose),
        "Concat" => (1..=ANY, shapes::concat),
        "Split" => (1..=2, shapes::split),
        "Slice" => (3..=5, |s| s.plain(Strided::Slice)),
        "Gather" => (2..=2, |s| shapes::gather(s, false)),
        "GatherElements" => (2..=2, |s| shapes::gather(s, true)),
        "Pad" => (2..=4, shapes::pad),
        "Expand" => (2..=2, |s| s.plain(Strided::Expand)),
        "Tile" => (2..=2, |s| s.plain(Strided::Tile)),
        "DepthToSpace" => (1..=1, |s| shapes::blocks(s, Strided::DepthToSpace)),
        "SpaceToDepth" => (1..=1, |s| shapes::blocks(s, Strided::SpaceToDepth)),

        "QuantizeLinear" | "com.microsoft.QuantizeLinear" => (2..=3, q::quantize),
        "DequantizeLinear" | "com.microsoft.DequantizeLinear" => (2..=3, q::dequantize),
        "QLinearConv" => (8..=9, q::conv),
        "QLinearMatMul" => (8..=8, q::matmul),
        "com.microsoft.QGemm" => (6..=9, q::gemm),
        "com.microsoft.QLinearAdd" => (2..=8, |s| q::around(s, 2, |s| s.plain(Binary::Add))),
        "com.microsoft.QLinearMul" => (2..=8, |s| q::around(s, 2, |s| s.plain(Binary::Mul))),
        "com.microsoft.QLinearSigmoid" => (2..=5, |s| q::around(s, 1, math::sigmoid)),
        "com.microsoft.QLinearLeakyRelu" => (2..=5, |s| q::around(s, 1, math::leaky_relu)),
        "com.microsoft.QLinearSoftmax" => (2..=5, q::softmax),
        "com.microsoft.QLinearAveragePool" => (2..=5, |s| q::pool(s, |s| layers::pool(s, true))),
        "com.microsoft.QLinearGlobalAveragePool" => (5..=5, |s| q::pool(s, |s| layers::global_pool(s, true))),
        "com.microsoft.QLinearConcat" => (5..=ANY, q::concat),
        "com.microsoft.QLinearWhere" => (9..=9, q::select),
        _ => return None,
    };
    Some(row)
}
