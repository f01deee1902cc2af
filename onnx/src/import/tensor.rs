//! The file's types and tensors.

use std::path::Path;

use neonconv::{Context, convert};

use super::{external, proto};
use crate::element::ElementType::{self, Bool, F16, F32, I8, I32, I64, U8};
use crate::element::{typed, typed_mut};
use crate::error::Result;
use crate::ir::{Buffer, Constant, Dims};
use crate::value_info::{Dim, ValueInfo};

pub fn element(data_type: i64) -> Result<ElementType> {
    let name = match data_type {
        1 => return Ok(F32),
        2 => return Ok(U8),
        3 => return Ok(I8),
        6 => return Ok(I32),
        7 => return Ok(I64),
        9 => return Ok(Bool),
        10 => return Ok(F16),
        4 => "u16",
        5 => "i16",
        8 => "string",
        11 => "f64",
        12 => "u32",
        13 => "u64",
        16 => "bfloat16",
        17..=20 | 24 => "float8",
        21 | 22 => "int4",
        _ => bail!(Unsupported, "the type with number {data_type}"),
    };
    bail!(Unsupported, "the type {name}")
}

/// The type in the graph. f16 is computed in f32, until a pass chooses otherwise.
pub fn widened(element: ElementType) -> ElementType {
    if element == F16 { F32 } else { element }
}

pub fn value_info(info: &proto::ValueInfo) -> Result<ValueInfo> {
    let tensor = info.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
    let tensor =
        tensor.ok_or_else(|| error!(Unsupported, "an input or output that is no tensor"))?;
    // Some exporters write a free size as -1.
    let dim = |dim: &proto::Dim| match dim.size.map(usize::try_from) {
        Some(Ok(size)) => Dim::Fixed(size),
        _ => Dim::Free(dim.name.clone()),
    };
    let dims = tensor.shape.as_ref().map(|shape| shape.dims.iter().map(dim).collect());
    Ok(ValueInfo { name: info.name.clone(), element: element(tensor.data_type.into())?, dims })
}

/// `model` is the path that external data lies beside.
pub fn constant(tensor: &proto::Tensor, model: Option<&Path>) -> Result<Constant> {
    let (element, dims) = (element(tensor.data_type.into())?, Dims::from_ints(&tensor.dims)?);
    let (count, size) = (dims.count(), element.size());
    let listed: &[u8] = match element {
        F32 => bytemuck::cast_slice(&tensor.floats),
        I64 => bytemuck::cast_slice(&tensor.int64s),
        _ => bytemuck::cast_slice(&tensor.int32s),
    };
    let (source, stride) =
        if listed.is_empty() { (&tensor.raw[..], size) } else { (listed, size.max(4)) };
    let mut bytes = if tensor.is_external {
        external::read(model, &tensor.external_data, count * size)?
    } else if source.len() != count * stride {
        bail!(InvalidModel, "shape {dims:?} has {count} values, not {}", source.len() / stride);
    } else if stride == size {
        Buffer::copy_of(source)?
    } else {
        // All targets are little-endian, so a narrow value is the first bytes of its i32.
        let mut bytes = Buffer::zeroed(count * size)?;
        let pairs = bytes.chunks_mut(size).zip(source.chunks(stride));
        pairs.for_each(|(to, from)| to.copy_from_slice(&from[..size]));
        bytes
    };
    match element {
        Bool => bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0)),
        F16 => {
            let mut wide = Buffer::zeroed(2 * bytes.len())?;
            convert::to_f32(&mut Context::new(), typed(&bytes), typed_mut(&mut wide))?;
            bytes = wide;
        }
        _ => {}
    }
    Ok(Constant { element: widened(element), dims, bytes: bytes.into() })
}
