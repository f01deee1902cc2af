//! Depthwise convolutions.

#[cfg(feature = "f16")]
mod f16;
mod f32;
mod int8;
