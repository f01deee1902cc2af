//! The element types that a file gives its values. Later stages hold every float constant as f32,
//! and would not notice a mixture.

use std::collections::HashMap;

use rten_onnx::onnx::{DataType, GraphProto, NodeProto};

const FLOATS: [DataType; 2] = [DataType::FLOAT, DataType::FLOAT16];
const BYTES: [DataType; 2] = [DataType::UINT8, DataType::INT8];

/// The operators that mix f32 with f16, or that compute on 8-bit integers themselves.
pub fn faults(graph: &GraphProto) -> Vec<String> {
    let inputs = graph.input.iter().filter_map(|input| {
        Some((input.name.as_deref()?, input.r#type.as_ref()?.tensor_type.as_ref()?.elem_type?))
    });
    let weights = graph.initializer.iter().filter_map(|one| one.name.as_deref().zip(one.data_type));
    let (mut types, mut faults) = (HashMap::<_, _>::from_iter(inputs.chain(weights)), Vec::new());
    for node in &graph.node {
        let kind = node.op_type.as_deref().unwrap_or_default();
        let of = |index: usize| types.get(node.input.get(index)?.as_str()).copied();
        let has = |wanted| (0..node.input.len()).any(|index| of(index) == Some(wanted));
        // The scales of a resize are always f32, and a batch norm's numbers may be.
        if FLOATS.into_iter().all(has) && !matches!(kind, "Resize" | "BatchNormalization") {
            faults.push(format!("{kind} on both FLOAT and FLOAT16"));
        }
        let passes_bytes = matches!(kind, "Identity" | "DequantizeLinear") || is_integer(kind);
        if let Some(bytes) = of(0).filter(|first| BYTES.contains(first) && !passes_bytes) {
            faults.push(format!("{kind} on {bytes}, without a DequantizeLinear"));
        }
        let output = match kind {
            "Cast" => named_type(node, "to"),
            "Constant" => node.attribute.first().and_then(|value| value.t.as_ref()?.data_type),
            "DequantizeLinear" => of(1),
            "QuantizeLinear" => of(2).or(named_type(node, "output_dtype")).or(Some(BYTES[0])),
            "Shape" => Some(DataType::INT64),
            _ if is_integer(kind) => None,
            _ => of(0),
        };
        types.extend(node.output.first().map(String::as_str).zip(output));
    }
    faults
}

/// Whether an operator belongs to another form of quantised model than QDQ.
pub fn is_integer(kind: &str) -> bool {
    ["QLinear", "QGemm", "Integer", "DynamicQuantize"].iter().any(|part| kind.contains(part))
}

fn named_type(node: &NodeProto, name: &str) -> Option<DataType> {
    let attribute = node.attribute.iter().find(|one| one.name.as_deref() == Some(name))?;
    Some(DataType(attribute.i?.try_into().ok()?))
}
