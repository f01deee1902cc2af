//! The kernels of `PoolAlgorithm::Auto`. Each macro makes a maximum and an average, which differ in
//! one operation and in the average's last multiplication.

mod fold;
mod global;
mod sweep;

crate::kernel::neon::pool::neon_pool_kernels!();
