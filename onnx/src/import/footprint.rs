//! The memory that decoding a file takes. prost aborts where it runs out, and two bytes of a file can ask for
//! a whole node, so the memory is tried first.

use std::hint::black_box;

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::error::Result;
use crate::ir::reserved;

/// The bytes of the largest message of [`proto`](super::proto), twice over, since a vector doubles.
const ENTRY: usize = 2 * size_of::<super::proto::Attribute>();

/// That of prost.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy)]
enum Field {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    /// One whose memory is at most this many times its length.
    Plain(usize),
}

impl Field {
    fn inner(self, tag: u32) -> Self {
        match (self, tag) {
            (Self::Model, 7) | (Self::Attribute, 6) => Self::Graph,
            (Self::Graph, 1) => Self::Node,
            (Self::Node, 5) => Self::Attribute,
            (Self::Graph | Self::Attribute, 5) => Self::Tensor,
            // Raw bytes stay in the file. Floats and strings keep their size, and integers unpack.
            (Self::Tensor, 9) => Self::Plain(0),
            (Self::Tensor, 5) => Self::Plain(2 * size_of::<i32>()),
            (Self::Tensor, 1 | 7) | (Self::Attribute, 8) => Self::Plain(2 * size_of::<i64>()),
            // Inputs and outputs, which may be all dimensions.
            (Self::Graph, 11 | 12) => Self::Plain(size_of::<super::proto::Dim>()),
            _ => Self::Plain(2),
        }
    }

    /// Adds to `total` as far as `bytes` can be read.
    fn add(self, mut bytes: &[u8], depth: usize, total: &mut usize) -> Result<(), DecodeError> {
        if let Self::Plain(factor) = self {
            *total = total.saturating_add(bytes.len().saturating_mul(factor));
            return Ok(());
        }
        while !bytes.is_empty() && depth <= MAX_DEPTH {
            let ((tag, kind), start) = (decode_key(&mut bytes)?, bytes);
            skip_field(kind, tag, &mut bytes, DecodeContext::default())?;
            let mut field = &start[..start.len() - bytes.len()];
            let is_entry = kind == WireType::LengthDelimited;
            *total = total.saturating_add(if is_entry { ENTRY } else { 2 * size_of::<i64>() });
            if is_entry {
                decode_varint(&mut field)?;
                self.inner(tag).add(field, depth + 1, total)?;
            }
        }
        Ok(())
    }
}

/// Fails if there is no memory to decode `file`.
pub fn check(file: &[u8]) -> Result<()> {
    let mut total = 0;
    // Decoding stops at the same damage, and describes it.
    let _ = Field::Model.add(file, 0, &mut total);
    reserved::<u8>(total).map(|memory| drop(black_box(memory)))
}
