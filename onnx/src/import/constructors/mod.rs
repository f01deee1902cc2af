//! For each operator with attributes, the function that reads them and adds its nodes.

pub mod layers;
pub mod math;
pub mod quantized;
pub mod shapes;
