//! The supported operators, with the defaults of opsets 11 to 21.

use std::ops::RangeInclusive;

use neonconv::Activation;
use rten_onnx::onnx::DataType;

use super::attributes::Attributes;
use super::conv::{ConvSettings, PoolSettings};
use super::qdq::Qdq;
use super::resize::Resize;
use super::tensor::Tensor;

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

pub enum Operator {
    Activation(Activation),
    Arithmetic(Arithmetic),
    BatchNormalization {
        epsilon: f32,
    },
    Cast(DataType),
    Clip,
    Concat {
        axis: i64,
    },
    Constant(Tensor),
    Conv(ConvSettings),
    Dequantize(Qdq),
    Flatten {
        axis: i64,
    },
    /// The form of Gelu with tanh.
    GeluTanh,
    Gemm {
        alpha: f32,
        beta: f32,
        transpose: [bool; 2],
    },
    GlobalAveragePool,
    Identity,
    MatMul,
    Pool(PoolSettings),
    PRelu,
    Quantize(Qdq),
    Reshape {
        allow_zero: bool,
    },
    Resize(Resize),
    Shape {
        start: i64,
        end: i64,
    },
    Slice,
    /// Before opset 13 it `flattens` every dimension from `axis` on into one.
    Softmax {
        axis: i64,
        flattens: bool,
    },
}

impl Operator {
    /// The operator of that name, if there is one. Its faults are left in `attributes`.
    pub fn parse(name: &str, opset: i64, attributes: &mut Attributes) -> Option<Self> {
        let mut float = |name, default| attributes.float(name).unwrap_or(default);
        Some(match name {
            "Add" => Self::Arithmetic(Arithmetic::Add),
            "AveragePool" => Self::Pool(PoolSettings::average(attributes)),
            "BatchNormalization" => {
                let epsilon = float("epsilon", 1e-5);
                attributes.ignore(&["momentum"]);
                attributes.forbid("training_mode");
                Self::BatchNormalization { epsilon }
            }
            "Cast" => {
                attributes.ignore(&["saturate"]);
                let to = attributes.int("to");
                let to = DataType(attributes.require("to", to).try_into().unwrap_or(0));
                if !matches!(
                    to,
                    DataType::FLOAT | DataType::FLOAT16 | DataType::INT32 | DataType::INT64
                ) {
                    attributes.refuse("to", format_args!("{to}"));
                }
                Self::Cast(to)
            }
            "Clip" => Self::Clip,
            "Concat" => {
                let axis = attributes.int("axis");
                Self::Concat { axis: attributes.require("axis", axis) }
            }
            "Constant" => Self::Constant(constant(attributes)),
            "Conv" => Self::Conv(ConvSettings::forward(attributes)),
            "ConvTranspose" => Self::Conv(ConvSettings::transposed(attributes)),
            "DequantizeLinear" => Self::Dequantize(Qdq::parse(attributes)),
            "Div" => Self::Arithmetic(Arithmetic::Div),
            "Flatten" => Self::Flatten { axis: attributes.int("axis").unwrap_or(1) },
            "Gelu" => match attributes.choice("approximate", &[("none", false), ("tanh", true)]) {
                false => Self::Activation(Activation::Gelu),
                true => Self::GeluTanh,
            },
            "Gemm" => Self::Gemm {
                alpha: float("alpha", 1.0),
                beta: float("beta", 1.0),
                transpose: [attributes.flag("transA"), attributes.flag("transB")],
            },
            "GlobalAveragePool" => Self::GlobalAveragePool,
            "HardSigmoid" => Self::Activation(Activation::HardSigmoid {
                alpha: float("alpha", 0.2),
                beta: float("beta", 0.5),
            }),
            "HardSwish" => Self::Activation(Activation::HardSwish),
            "Identity" => Self::Identity,
            "LeakyRelu" => Self::Activation(Activation::LeakyRelu { alpha: float("alpha", 0.01) }),
            "MatMul" => Self::MatMul,
            "MaxPool" => Self::Pool(PoolSettings::max(attributes)),
            "Mul" => Self::Arithmetic(Arithmetic::Mul),
            "PRelu" => Self::PRelu,
            "QuantizeLinear" => Self::Quantize(Qdq::parse(attributes)),
            "Relu" => Self::Activation(Activation::Relu),
            "Reshape" => Self::Reshape { allow_zero: attributes.flag("allowzero") },
            "Resize" => Self::Resize(Resize::parse(attributes)),
            "Shape" => Self::Shape {
                start: attributes.int("start").unwrap_or(0),
                end: attributes.int("end").unwrap_or(i64::MAX),
            },
            "Sigmoid" => Self::Activation(Activation::Sigmoid),
            "Slice" => Self::Slice,
            "Softmax" => Self::Softmax {
                axis: attributes.int("axis").unwrap_or(if opset < 13 { 1 } else { -1 }),
                flattens: opset < 13,
            },
            "Sub" => Self::Arithmetic(Arithmetic::Sub),
            "Tanh" => Self::Activation(Activation::Tanh),
            _ => return None,
        })
    }

    /// How many inputs it takes. Those beyond the least may be left out by an empty name.
    pub fn inputs(&self) -> RangeInclusive<usize> {
        match self {
            Self::Constant(_) => 0..=0,
            Self::Arithmetic(_) | Self::MatMul | Self::PRelu | Self::Reshape { .. } => 2..=2,
            Self::BatchNormalization { .. } => 5..=5,
            Self::Clip => 1..=3,
            Self::Concat { .. } => 1..=usize::MAX,
            Self::Conv(_) | Self::Gemm { .. } | Self::Quantize(_) | Self::Dequantize(_) => 2..=3,
            Self::Resize(_) => 1..=4,
            Self::Slice => 3..=5,
            _ => 1..=1,
        }
    }
}

fn constant(attributes: &mut Attributes) -> Tensor {
    let forms = [
        attributes.tensor("value"),
        attributes.float("value_float").map(|value| Tensor::floats(&[], vec![value])),
        attributes.floats("value_floats").map(|values| Tensor::floats(&[values.len()], values)),
        attributes.int("value_int").map(|value| Tensor::ints(&[], vec![value])),
        attributes.ints("value_ints").map(|values| Tensor::ints(&[values.len()], values)),
    ];
    let value = forms.into_iter().flatten().next();
    attributes.require("value", value.as_ref().map(drop));
    value.unwrap_or_else(|| Tensor::ints(&[0], Vec::new()))
}
