//! Parsing a file, and refusing it with everything that is not supported.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use rten_onnx::onnx::{DataType, ModelProto, NodeProto, ValueInfoProto};
use rten_onnx::protobuf::{
    DecodeMessage, ErrorKind, OwnedValues, ProtobufError, ReadValue, ValueReader,
};

use super::attributes::{Attributes, readable};
use super::operator::Operator;
use super::tensor::Tensor;
use super::types;

const OPSETS: RangeInclusive<i64> = 11..=21;

/// A model of one input, whose operators are all supported. Only its first output is computed.
pub struct Model {
    pub input: String,
    /// Whether the input is f16, and not f32.
    pub half_input: bool,
    /// The input's dimensions, if the file has them, with `None` for each that is free.
    pub dims: Option<Vec<Option<usize>>>,
    pub output: String,
    pub constants: Vec<(String, Tensor)>,
    pub nodes: Vec<Node>,
}

pub struct Node {
    /// The operator's name.
    pub kind: String,
    pub operator: Operator,
    pub inputs: Vec<String>,
    pub output: String,
}

fn is_standard(domain: &Option<String>) -> bool {
    matches!(domain.as_deref(), None | Some("" | "ai.onnx"))
}

impl Model {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let reader = Bounded(ValueReader::from_buf(bytes), bytes.len());
        let proto = ModelProto::decode(reader).context("it is truncated, damaged or not ONNX")?;
        let opset = proto.opset_import.iter().find(|set| is_standard(&set.domain));
        let (Some(graph), Some(opset)) = (proto.graph, opset.and_then(|set| set.version)) else {
            bail!("it is truncated, damaged or not ONNX: it lacks a graph or an opset");
        };

        let mut faults = BTreeSet::new();
        if !OPSETS.contains(&opset) {
            faults.insert(format!("opset {opset}, outside {} to {}", OPSETS.start(), OPSETS.end()));
        }
        // Older exporters also list the weights as inputs.
        let weights: BTreeSet<_> = graph.initializer.iter().map(|tensor| &tensor.name).collect();
        let inputs: Vec<_> =
            graph.input.iter().filter(|one| !weights.contains(&one.name)).collect();
        if inputs.len() > 1 {
            faults.insert(format!("{} inputs, in place of one", inputs.len()));
        }
        let input = inputs.first().context("it has no input")?;
        let output = graph.output.first().context("it has no output")?;
        let (half_input, dims) = input_type(input, &mut faults);

        faults.extend(types::faults(&graph));

        let mut constants = Vec::new();
        for proto in graph.initializer {
            let name = proto.name.clone().unwrap_or_default();
            match readable(proto) {
                Ok(tensor) => constants.push((name, tensor)),
                Err(fault) => drop(faults.insert(format!("weights {fault}"))),
            }
        }
        let nodes =
            graph.node.into_iter().filter_map(|one| node(one, opset, &mut faults)).collect();
        ensure!(
            faults.is_empty(),
            "this runner does not support\n  {}",
            Vec::from_iter(faults).join("\n  ")
        );
        let [input, output] = [*input, output].map(|value| value.name.clone().unwrap_or_default());
        Ok(Self { input, half_input, dims, output, constants, nodes })
    }
}

/// [`Model::half_input`] and [`Model::dims`].
fn input_type(
    input: &ValueInfoProto,
    faults: &mut BTreeSet<String>,
) -> (bool, Option<Vec<Option<usize>>>) {
    let tensor = input.r#type.as_ref().and_then(|kind| kind.tensor_type.as_ref());
    let element = tensor.and_then(|tensor| tensor.elem_type);
    match element {
        Some(DataType::FLOAT | DataType::FLOAT16) => {}
        Some(other) => drop(faults.insert(format!("an input of type {other}"))),
        None => drop(faults.insert("an input that is no tensor".into())),
    }
    let size = |value: Option<i64>| usize::try_from(value?).ok().filter(|&size| size > 0);
    let shape = tensor.and_then(|tensor| tensor.shape.as_ref());
    let dims = shape.map(|shape| shape.dim.iter().map(|dim| size(dim.dim_value)).collect());
    (element == Some(DataType::FLOAT16), dims)
}

fn node(proto: NodeProto, opset: i64, faults: &mut BTreeSet<String>) -> Option<Node> {
    let mut kind = proto.op_type.unwrap_or_default();
    if !is_standard(&proto.domain) {
        kind = format!("{}.{kind}", proto.domain.unwrap_or_default());
    }
    let mut attributes = Attributes::new(proto.attribute);
    let Some(operator) = Operator::parse(&kind, opset, &mut attributes) else {
        let advice = if types::is_integer(&kind) { ": quantise statically, to QDQ" } else { "" };
        faults.insert(format!("the operator {kind}{advice}"));
        return None;
    };
    faults.extend(attributes.faults().map(|fault| format!("{kind} {fault}")));
    let (inputs, outputs) = (proto.input, proto.output);
    let allowed = operator.inputs();
    let given = inputs.iter().take_while(|name| !name.is_empty()).count();
    if given < *allowed.start() || inputs.len() > *allowed.end() {
        faults.insert(format!("{kind} with {given} inputs"));
    }
    let mut outputs = outputs.into_iter();
    let output = outputs.next().unwrap_or_default();
    if output.is_empty() || outputs.any(|name| !name.is_empty()) {
        faults.insert(format!("{kind} with other outputs than its first"));
    }
    Some(Node { kind, operator, inputs, output })
}

/// A reader, and the length of its file. The parser allocates and skips whatever length a field
/// claims, so a damaged one would abort the program or send it backwards.
struct Bounded<'a>(ValueReader<Cursor<&'a [u8]>>, usize);

impl Bounded<'_> {
    fn check(&self, len: usize) -> Result<usize, ProtobufError> {
        let fits = len <= self.1 - self.0.position() as usize;
        fits.then_some(len).ok_or_else(|| ProtobufError::new(ErrorKind::LengthMismatch))
    }
}

impl ReadValue for Bounded<'_> {
    type Types = OwnedValues;

    fn read_i32(&mut self) -> Result<i32, ProtobufError> {
        self.0.read_i32()
    }

    fn read_i64(&mut self) -> Result<i64, ProtobufError> {
        self.0.read_i64()
    }

    fn read_varint(&mut self) -> Result<u64, ProtobufError> {
        self.0.read_varint()
    }

    fn read_bytes(&mut self, len: usize) -> Result<Vec<u8>, ProtobufError> {
        self.0.read_bytes(self.check(len)?)
    }

    fn read_string(&mut self, len: usize) -> Result<String, ProtobufError> {
        self.0.read_string(self.check(len)?)
    }

    fn skip(&mut self, len: usize) -> Result<(), ProtobufError> {
        self.0.skip(self.check(len)?)
    }

    fn position(&self) -> u64 {
        self.0.position()
    }
}
