//! Pooling under `PoolAlgorithm::Auto`.

mod converting;
mod f32;
