//! Pooling under `PoolAlgorithm::Auto`.

/// `$op` of the f32 vectors numbered `$a` and `$b` into `$to`.
macro_rules! pool_op {
    ($op:tt, $($to:literal = $a:literal $b:literal),+) => {
        concat!($("f", stringify!($op), " v", $to, ".4s, v", $a, ".4s, v", $b, ".4s\n",)+)
    };
}

#[macro_use]
mod average;
#[cfg(feature = "f16")]
mod f16;
mod f32;
mod int8;
mod strip;
