//! Depthwise convolutions.

mod f32;
mod int8;
