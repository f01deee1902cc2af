//! Winograd's transforms.

#[cfg(feature = "f16")]
mod f16;
mod f32;
mod fused;
#[macro_use]
mod int8;
