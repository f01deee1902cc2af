//! Moving between interleaved pixels and planes.

#[cfg(feature = "f16")]
mod f16;
mod f32;
