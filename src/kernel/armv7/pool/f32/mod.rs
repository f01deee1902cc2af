//! The kernels of `PoolAlgorithm::Auto`. Each macro makes a maximum and an average, which differ in
//! one operation and in the average's last multiplication.

/// `$op` of the q registers numbered `$a` and `$b` into `$to`.
macro_rules! pool_op {
    ($op:tt, $($to:literal = $a:literal $b:literal),+) => {
        concat!($("v", stringify!($op), ".f32 q", $to, ", q", $a, ", q", $b, "\n",)+)
    };
}

mod fold;
mod global;
mod sweep;

crate::kernel::neon::pool::neon_pool_kernels!();
