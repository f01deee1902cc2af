//! The ports of `pooling.cc` and `pooling3x3.cpp`.
//!
//! What the originals compute in scalar code is scalar here too, in their order and with plain `+`
//! and `<`. So it keeps subnormals on armv7, and a tie of +0 and -0 goes the original's way.

mod basic;
mod edge;
mod rows;
mod span;
mod strip;
mod tiles;

use alloc::boxed::Box;

use crate::cpu::Isa;
use crate::driver::{Built, Grain};
use crate::layer::pool::PoolLayer;
use crate::port::kernel::contract::pool::PoolLoops;

/// No part stages what another needs, so any cut will do.
const GRAIN: Grain = Grain { channels: 1, rows: 1, rows_first: false };

pub(crate) fn basic<K: Isa>(_: K, _: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(basic::Basic { isa: K::NAME }))
}

pub(crate) fn rows<K: PoolLoops>(isa: K, layer: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(rows::Rows { isa: K::NAME, loops: isa.loops(layer.reduction) }))
}

pub(crate) fn tiles<K: PoolLoops>(isa: K, layer: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(tiles::Tiles { isa: K::NAME, loops: isa.loops(layer.reduction) }))
}
