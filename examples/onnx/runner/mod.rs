//! From the bytes of a model to a program of neonconv's operators, for one shape of input.
//!
//! | File | Job |
//! |---|---|
//! | `model` | Parses the file, and refuses what is not supported or has the wrong `types` |
//! | `operator` | Reads a node's attributes, with ONNX's defaults |
//! | `lower` | Works out every shape, folds constants, and leaves a `graph` of a few kinds of node |
//! | `fuse` | Moves what it can into the convolutions |
//! | `int8` | Turns the nodes between a `qdq` pair into nodes on bytes, and any run of activations into a `table` |
//! | `memory` | Gives each value a place in one buffer |
//! | `work` | Builds a node's operator for its `element` type |
//! | `program` | Runs them on that buffer |

mod attributes;
mod conv;
mod element;
mod fuse;
mod gather;
mod graph;
mod int8;
mod lower;
mod memory;
mod model;
mod operator;
mod program;
mod qdq;
mod resize;
mod table;
mod tensor;
#[cfg(test)]
mod tests;
mod types;
mod work;

use element::Element;
use graph::Node;
pub use model::Model;
pub use program::Program;
pub use tensor::{filled, length, little_endian};

/// Plans `model` for an input of `dims`. With `f16`, all its floats become that. Every fault of the
/// model shows here or earlier.
pub fn compile(
    model: Model,
    dims: &[usize],
    algorithm: neonconv::ConvAlgorithm,
    f16: bool,
) -> anyhow::Result<Program> {
    let mut graph = lower::lower(model, dims, f16)?;
    fuse::fuse(&mut graph);
    let mut warnings = Vec::from_iter(int8::rewrite(&mut graph));
    graph.narrow_constants()?;
    graph.remove_unread();
    let in_f16 = |node: &Node| node.element == Element::F16 && !node.inputs.is_empty();
    if graph.nodes.iter().any(in_f16) && !neonconv::f16_is_fast() {
        warnings.push("this CPU has no f16 arithmetic, so f16 is slower here than f32".into());
    }
    Program::new(graph, algorithm, warnings)
}
