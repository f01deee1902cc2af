//! The operators. They know nothing of the file: the importer fills in their fields.

mod accumulate;
pub mod activation;
pub mod arithmetic;
mod broadcast;
pub mod chain;
pub mod concat;
pub mod conv;
pub mod gather;
pub mod layer;
pub mod logic;
pub mod matmul;
pub mod movement;
pub mod norm;
pub mod pad;
pub mod pool;
pub mod quantize;
pub mod quantized_binary;
pub mod quantized_residual;
pub mod recurrent;
pub mod reduce;
pub mod resize;
pub mod shape;
pub mod unary;
mod walk;
pub mod window;

use crate::element::ElementType::{self, F16, F32, I8, I32, I64, U8};

const FLOATS: &[ElementType] = &[F32, F16];
const BYTES: &[ElementType] = &[U8, I8];
const INDICES: &[ElementType] = &[I32, I64];
/// An operator that lacks f16 stays in f32 under `Options::f16`.
const NUMBERS_BUT_F16: &[ElementType] = &[F32, U8, I8, I32, I64];
const NUMBERS: &[ElementType] = &[F32, F16, U8, I8, I32, I64];
