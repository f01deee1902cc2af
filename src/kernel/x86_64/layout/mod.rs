//! Converting between channels-last pixels and planes.

#[cfg(feature = "f16")]
mod f16;
mod f32;
