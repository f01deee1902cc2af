//! From an ONNX file to a graph.

mod attributes;
mod builder;
mod constructors;
mod external;
mod footprint;
mod order;
pub(crate) mod proto;
mod scopes;
mod table;
mod tensor;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;

use prost::Message;
use prost::bytes::Bytes;

use crate::error::Result;
use crate::ir::{Graph, reserved};
use crate::value_info::ValueInfo;

const OPSETS: RangeInclusive<i64> = 11..=29;

/// Protobuf's own limit. Larger models have external weights.
const MAX_FILE_BYTES: u64 = (1 << 31) - 1;

pub struct Imported {
    pub graph: Graph,
    pub inputs: Vec<ValueInfo>,
    pub outputs: Vec<ValueInfo>,
    pub metadata: BTreeMap<String, String>,
    pub operators: BTreeMap<String, usize>,
}

/// A model as it was read. Its graph has gaps if anything was refused.
pub struct Draft {
    pub imported: Imported,
    /// A line for each thing that the model lacks.
    refusals: String,
}

impl Draft {
    pub fn supported(self) -> Result<Imported> {
        let Self { mut imported, refusals } = self;
        ensure!(
            refusals.is_empty(),
            Unsupported,
            "the model needs what is not supported:{refusals}"
        );
        imported.graph.finish_pass();
        Ok(imported)
    }
}

pub fn from_file(path: &Path) -> Result<Draft> {
    let io = |error: io::Error| error!(Io, "{error}");
    let file = File::open(path).map_err(io)?;
    let len = file.metadata().map_err(io)?.len();
    ensure!(len <= MAX_FILE_BYTES, Resources, "its {len} bytes are over protobuf's limit of 2 GiB");
    let mut bytes = reserved(len as usize)?;
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(io)?;
    import(bytes, Some(path))
}

pub fn from_bytes(bytes: &[u8]) -> Result<Imported> {
    let mut own = reserved(bytes.len())?;
    own.extend_from_slice(bytes);
    import(own, None)?.supported()
}

fn import(bytes: Vec<u8>, path: Option<&Path>) -> Result<Draft> {
    let damaged = |cause: &str| error!(InvalidModel, "it is damaged, or not ONNX: {cause}");
    let is_pointer = bytes.starts_with(b"version https://git-lfs");
    ensure!(!is_pointer, InvalidModel, "it is a Git LFS pointer, and not the model itself");
    footprint::check(&bytes).map_err(|error| error.within("decoding it"))?;
    let model =
        proto::Model::decode(Bytes::from(bytes)).map_err(|error| damaged(&error.to_string()))?;
    let graph = model.graph.as_ref().ok_or_else(|| damaged("it has no graph"))?;
    let opset = model.opsets.iter().find(|opset| table::is_standard(&opset.domain));
    let opset = opset.ok_or_else(|| damaged("it names no opset"))?.version;

    let mut importer = scopes::Importer::new(opset, path);
    if !OPSETS.contains(&opset) {
        importer.refuse(
            format!("opset {opset}, which is not from {} to {}", OPSETS.start(), OPSETS.end()),
            None,
        );
    }
    let metadata = model.metadata.iter().map(|entry| (entry.key.clone(), entry.value.clone()));
    importer.finish(graph, metadata.collect())
}
