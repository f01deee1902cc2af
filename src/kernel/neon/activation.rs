//! The activations that run as a pass of their own.
//!
//! Each takes its inputs in `x` and leaves its results in `t`. The smooth ones follow the sequences of
//! [`crate::numeric::smooth`], and compute in f32 for either float. Only sigmoid and SiLU have their own in f16.

use core::f32::consts::{LN_2, LOG2_E};

use super::lanes;
use super::tile_run::{TileRun, tile_runs};
use crate::cpu::Neon;
use crate::kernel::MatrixMut;
use crate::kernel::api::activation::{ActivationKernels, UnaryOp};
use crate::numeric::Real;
use crate::numeric::smooth::{B, GELU, GELU_RANGE, ROUNDER, SIGMOID_RANGE, TANH_LIMIT};

/// The registers `c0` to `c7` of a smooth activation.
const fn smooth_constants([lower, upper]: [f32; 2]) -> [[f32; 4]; 8] {
    let [g0, g1, g2, g3, g4, g5, g6] = GELU;
    [
        [-LOG2_E, LN_2, g0, g1],
        [g2, g3, g4, g5],
        [g6; 4],
        [lower; 4],
        [upper; 4],
        [ROUNDER; 4],
        [B; 4],
        [2.0 * B; 4],
    ]
}

/// From an argument in `r`, leaves the reduced argument there, `D(r)` in `t` and `2^n * D(r)` in `m`.
macro_rules! exponential {
    () => {
        unrolled!(
            f32,
            (mul m, r, [0]),
            (add m, m, c5),
            (sub t, m, c5),
            (mla r, t, [1]),
            (to_exponent m, m),
            (sub t, r, c6),
            (mul t, t, r),
            (add t, t, c7),
            (mul m, m, t),
        )
    };
}

/// Leaves the sigmoid of `r` in `t`.
macro_rules! logistic {
    () => {
        concat!(exponential!(), unrolled!(f32, (mla t, r, c7), (add m, m, t)), unrolled_fraction!())
    };
}

/// Defines a smooth activation, whose `$range` is in `c3` and `c4`.
macro_rules! smooth_kernel {
    ($Token:ty, $T:ident, $name:ident, $range:expr, [$($text:expr,)+]) => {
        #[inline(never)]
        fn $name(_: $Token, outputs: MatrixMut<'_, $T>) {
            for run in tile_runs(outputs, lanes::<f32>()) {
                // SAFETY: the run lies within the outputs, and there are eight vectors of constants.
                unsafe {
                    map_in_f32_asm!($T, run, load_vector_constants!(8), concat!($($text,)+),
                        constants = in(reg) &const { smooth_constants($range) },
                    );
                }
            }
        }
    };
}

/// Defines sigmoid and SiLU.
#[rustfmt::skip]
macro_rules! logistic_kernels {
    (f16) => { cubic_kernels!(); };
    (f32) => {
        smooth_kernel!(Neon, f32, sigmoid, SIGMOID_RANGE, [
            unrolled!(f32, (max r, x, c3), (min r, r, c4)),
            logistic!(),
        ]);

        smooth_kernel!(Neon, f32, silu, SIGMOID_RANGE, [
            unrolled!(f32, (max x, x, c3), (min r, x, c4)),
            logistic!(),
            unrolled!(f32, (mul t, t, x)),
        ]);
    };
}

#[rustfmt::skip]
macro_rules! activation_kernels {
    ($Token:ty, $T:ident) => {
        impl ActivationKernels<$T> for $Token {
            const MIN_COLUMNS: usize = lanes::<$T>();

            #[inline]
            fn activate(self, outputs: MatrixMut<'_, $T>, op: UnaryOp<'_, $T>) {
                match op {
                    UnaryOp::LeakyRelu(alpha) => {
                        let slopes = [$T::narrow(alpha); Neon::UNROLL];
                        leaky_relu(self, outputs, move |_| slopes);
                    }
                    UnaryOp::Prelu(slopes) => leaky_relu(self, outputs, |run| run.row_values(slopes)),
                    UnaryOp::HardSigmoid(alpha, beta) => hard_sigmoid(self, outputs, alpha, beta),
                    UnaryOp::Sigmoid => sigmoid(self, outputs),
                    UnaryOp::Silu => silu(self, outputs),
                    UnaryOp::Gelu => gelu(self, outputs),
                    UnaryOp::Tanh => tanh(self, outputs),
                }
            }
        }

        #[inline(never)]
        fn leaky_relu(
            _: $Token,
            outputs: MatrixMut<'_, $T>,
            slopes: impl Fn(&TileRun) -> [$T; Neon::UNROLL],
        ) {
            for run in tile_runs(outputs, lanes::<$T>()) {
                // SAFETY: the run lies within the outputs, and there is a slope for each slot.
                unsafe {
                    map_asm!($T, run, load_scalar_constants!($T, per_slot),
                        unrolled!($T, (mul m, x, [slot]), (negative t, x), (select t, m, x)),
                        constants = in(reg) &slopes(&run),
                    );
                }
            }
        }

        #[inline(never)]
        fn hard_sigmoid(_: $Token, outputs: MatrixMut<'_, $T>, alpha: f32, beta: f32) {
            let constants = [alpha, beta, 0.0, 1.0].map(|value| $T::narrow(value).splat());
            for run in tile_runs(outputs, lanes::<$T>()) {
                // SAFETY: the run lies within the outputs, and there are four vectors of constants.
                unsafe {
                    map_asm!($T, run, load_vector_constants!(4),
                        unrolled!($T, (mul t, x, c0), (add t, t, c1), (max t, t, c2), (min t, t, c3)),
                        constants = in(reg) &constants,
                    );
                }
            }
        }

        logistic_kernels!($T);

        smooth_kernel!($Token, $T, gelu, GELU_RANGE, [
            unrolled!(
                f32,
                (max x, x, c3), (min r, x, c4), (mul r, r, r),
                (splat m, [3]), (mla m, r, [2]),
                (splat t, [4]), (mla t, m, r),
                (splat m, [5]), (mla m, t, r),
                (splat t, [6]), (mla t, m, r),
                (splat m, [7]), (mla m, t, r),
                (splat t, [8]), (mla t, m, r),
                (min r, x, c4), (mul r, r, t),
            ),
            logistic!(),
            unrolled!(f32, (mul t, t, x)),
        ]);

        // It needs no lower bound, so `c3` holds the mask of the sign bit.
        smooth_kernel!($Token, $T, tanh, [-0.0, TANH_LIMIT], [
            unrolled!(f32, (abs r, x), (min r, r, c4), (add r, r, r)),
            exponential!(),
            unrolled!(f32, (sub t, t, m), (mla t, r, c7), (add m, m, m), (add m, m, t)),
            unrolled_fraction!(),
            unrolled!(f32, (insert t, x, c3)),
        ]);
    };
}

impl_for_floats!(activation_kernels);
