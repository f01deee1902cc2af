//! Pooling under `PoolAlgorithm::Auto`.

mod f32;
mod int8;
