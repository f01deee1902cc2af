//! What is done to a graph once, when its model loads. No shape of an input is known yet.
//!
//! A rewrite keeps the accuracy of the graph as written. If it could cancel, overflow or underflow where the
//! plain nodes would not, it does not fire.

mod canonicalise;
mod chain;
mod fold;
mod fuse;
mod inputs;
mod layout;
mod precision;
mod quantise;
mod rank;
mod residual;
mod tables;

use crate::error::Result;
use crate::ir::{Graph, Rewrite};
use crate::ops::layer::Layer;
use crate::options::Options;

pub fn optimise(graph: &mut Graph, options: &Options) -> Result<()> {
    // Quantised weights stay integers until a layer, a sum or a product has taken them.
    fold::constants(graph, |editor, node| !canonicalise::dequantizes_weights(editor, node))?;
    graph.apply(canonicalise::LAYERS)?;
    rank::infer(graph);
    graph.apply(canonicalise::FUNCTIONS)?;
    layout::sink_transposes(graph)?;
    rank::infer(graph);
    graph.apply(canonicalise::WINDOWS)?;
    graph.apply(&[quantise::arithmetic_with_constants])?;
    fold::constants(graph, |_, _| true)?;
    graph.apply(fuse::PATTERNS)?;
    graph.apply(&[quantise::after_moving])?;
    graph.apply(&[quantise::before_moving])?;
    graph.rewrite(|editor, node| Ok(quantise::layer(editor, node, options.algorithm)))?;
    graph.apply(quantise::PATTERNS)?;
    // A product of two functions of the same bytes, as in SiLU, is one table.
    tables::replace_runs(graph)?;
    graph.apply(&[quantise::arithmetic, quantise::concat])?;
    if options.f16 {
        precision::lower_to_f16(graph, options.algorithm)?;
    }
    pack(graph, options)?;
    graph.apply(chain::PATTERNS)?;
    graph.apply(&[residual::in_int8])
}

/// Packs the layers that are neither int8 nor f16 by now.
fn pack(graph: &mut Graph, options: &Options) -> Result<()> {
    graph.rewrite(|_, node| {
        let Some(layer) = node.op::<Layer>() else { return Ok(None) };
        let packed = layer.pack_f32(options.algorithm, node.input(1).is_some())?;
        Ok(Some(Rewrite::copy_of(node).with_op(packed)))
    })
}
