//! The loops over tiles that instruction sets share. Each takes a checked problem from `api`, and
//! calls an ISA's microkernel on one tile at a time.

pub(super) mod depthwise;
pub(crate) mod gemm;
pub(super) mod pool;
pub(crate) mod weight_zeros;
#[macro_use]
mod transpose;
pub(crate) mod winograd;
