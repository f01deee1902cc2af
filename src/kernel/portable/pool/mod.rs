//! Pooling under `PoolAlgorithm::Auto`.

mod cells;
mod f32;
