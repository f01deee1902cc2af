//! The depthwise_port family.

use super::Built;
use crate::error::error;
use crate::kernel::Isa;
use crate::layer::ConvLayer;

pub(crate) fn c4<K: Isa>(_: K, _: &ConvLayer) -> Built<ConvLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}

pub(crate) fn window<K: Isa>(_: K, _: &ConvLayer) -> Built<ConvLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}

pub(crate) fn rows<K: Isa>(_: K, _: &ConvLayer) -> Built<ConvLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}
