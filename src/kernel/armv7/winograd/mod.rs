//! Winograd's transforms.

mod f32;
#[macro_use]
mod int8;
