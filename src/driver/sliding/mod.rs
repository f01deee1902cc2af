//! The sliding family.

use super::Built;
use crate::error::error;
use crate::kernel::Isa;
use crate::layer::ConvLayer;

pub(crate) fn driver<K: Isa>(_: K, _: &ConvLayer) -> Built<ConvLayer> {
    Err(error!(Unsupported, "this algorithm is not ported yet"))
}
