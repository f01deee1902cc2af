//! Writes small models.

use prost::Message;

use crate::import::proto::{self, Attribute, kind};
use crate::{Context, Element, ElementType, Model, Options, Result, Tensor};

fn data_type(element: ElementType) -> i32 {
    use ElementType::{Bool, F16, F32, I8, I32, I64, U8};
    [(F32, 1), (U8, 2), (I8, 3), (I32, 6), (I64, 7), (Bool, 9), (F16, 10)]
        .iter()
        .find(|pair| pair.0 == element)
        .unwrap()
        .1
}

pub fn int(name: &str, int: i64) -> Attribute {
    Attribute { name: name.into(), kind: kind::INT, int, ..Default::default() }
}

pub fn float(name: &str, float: f32) -> Attribute {
    Attribute { name: name.into(), kind: kind::FLOAT, float, ..Default::default() }
}

pub fn ints(name: &str, ints: &[i64]) -> Attribute {
    Attribute { name: name.into(), kind: kind::INTS, ints: ints.into(), ..Default::default() }
}

pub fn text(name: &str, text: &str) -> Attribute {
    Attribute { name: name.into(), kind: kind::STRING, string: text.into(), ..Default::default() }
}

pub fn branch(name: &str, writer: Writer) -> Attribute {
    Attribute {
        name: name.into(),
        kind: kind::GRAPH,
        graph: Some(writer.0.into()),
        ..Default::default()
    }
}

#[derive(Clone, Default)]
pub struct Writer(pub proto::Graph);

impl Writer {
    /// A size of -1 is free.
    pub fn input(&mut self, name: &str, element: ElementType, dims: &[i64]) {
        let dims =
            dims.iter().map(|&size| proto::Dim { size: Some(size), name: "n".into() }).collect();
        let tensor =
            proto::TensorType { data_type: data_type(element), shape: Some(proto::Shape { dims }) };
        self.0.inputs.push(proto::ValueInfo {
            name: name.into(),
            kind: Some(proto::Type { tensor: Some(tensor) }),
        });
    }

    pub fn outputs(mut self, names: &[&str]) -> Self {
        self.0.outputs =
            names.iter().map(|&name| proto::ValueInfo { name: name.into(), kind: None }).collect();
        self
    }

    pub fn constant<T: Element>(&mut self, dims: &[usize], values: &[T]) -> String {
        let (tensor, name) =
            (Tensor::new(dims, values).unwrap(), format!("k{}", self.0.initializers.len()));
        self.0.initializers.push(proto::Tensor {
            dims: dims.iter().map(|&size| size as i64).collect(),
            data_type: data_type(tensor.element),
            name: name.clone(),
            raw: tensor.bytes.to_vec().into(),
            ..Default::default()
        });
        name
    }

    /// Gives the name of its output, which is the operator's in lower case and a number.
    pub fn node(&mut self, op_type: &str, inputs: &[&str], attributes: &[Attribute]) -> String {
        let name = format!("{}{}", op_type.to_lowercase(), self.0.nodes.len());
        self.0.nodes.push(proto::Node {
            inputs: inputs.iter().map(|&name| name.into()).collect(),
            outputs: vec![name.clone()],
            op_type: op_type.into(),
            attributes: attributes.into(),
            domain: String::new(),
        });
        name
    }

    pub fn bytes(&self) -> Vec<u8> {
        let opsets = vec![proto::Opset { domain: String::new(), version: 19 }];
        let metadata = vec![proto::Entry { key: "names".into(), value: "cat".into() }];
        proto::Model { graph: Some(self.0.clone()), opsets, metadata }.encode_to_vec()
    }

    pub fn load(&self) -> Result<Model> {
        Model::from_bytes(&self.bytes(), &Options::default())
    }
}

/// The outputs of a model of floats.
pub fn run(model: &Model, inputs: &[Tensor<'_>]) -> Result<Vec<Vec<f32>>> {
    let mut session = model.session(Context::new());
    session.run(inputs)?.iter().map(|output| Ok(output.values()?.to_vec())).collect()
}
