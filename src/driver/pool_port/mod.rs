//! The pool_port family.

use super::Built;
use crate::error::error;
use crate::kernel::Isa;
use crate::layer::PoolLayer;

pub(crate) fn basic<K: Isa>(_: K, _: &PoolLayer) -> Built<PoolLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}

pub(crate) fn rows<K: Isa>(_: K, _: &PoolLayer) -> Built<PoolLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}

pub(crate) fn tiles<K: Isa>(_: K, _: &PoolLayer) -> Built<PoolLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}
