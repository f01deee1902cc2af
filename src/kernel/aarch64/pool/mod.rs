//! Pooling under `PoolAlgorithm::Auto`.

#[cfg(feature = "f16")]
mod f16;
mod f32;
mod int8;
mod strip;
