//! Elementwise operations.

mod float;
mod int8;

pub(crate) use float::{ElementwiseKernels, Operand};
pub(crate) use int8::{Int8BinaryOp, Int8ElementwiseKernels};
