//! From the bytes of a model to a program of neonconv's operators, for one shape of input.
//!
//! | File | Job |
//! |---|---|
//! | `model` | Parses the file, and refuses what is not supported |
//! | `operator` | Reads a node's attributes, with ONNX's defaults |
//! | `lower` | Works out every shape, folds constants, and leaves a `graph` of a few kinds of node |
//! | `fuse` | Moves what it can into the convolutions |
//! | `memory` | Gives each value a place in one buffer |
//! | `program` | Builds the operators and runs them |

mod attributes;
mod conv;
mod fuse;
mod gather;
mod graph;
mod lower;
mod memory;
mod model;
mod operator;
mod program;
mod resize;
mod tensor;
#[cfg(test)]
mod tests;

pub use model::Model;
pub use program::Program;
pub use tensor::{filled, length, little_endian};

/// Plans `model` for an input of `dims`. Every fault of the model shows here or earlier.
pub fn compile(
    model: Model,
    dims: &[usize],
    algorithm: neonconv::ConvAlgorithm,
) -> anyhow::Result<Program> {
    let mut graph = lower::lower(model, dims)?;
    fuse::fuse(&mut graph);
    Program::new(graph, algorithm)
}
