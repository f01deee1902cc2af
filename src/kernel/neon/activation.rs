//! The activations that run as a pass of their own, in the sequences of [`crate::numeric::smooth`].
//!
//! Each takes its inputs in `x` and leaves its results in `t`. The smooth ones compute f16 as f32.

use core::f32::consts::{LN_2, LOG2_E};

use super::floats::{Floats, lanes};
use super::walk::{Walk, walks};
use crate::cpu::Neon;
use crate::kernel::MatrixMut;
use crate::kernel::api::activation::{ActivationKernels, Curve};
use crate::numeric::element::Real;
use crate::numeric::smooth::{B, GELU, GELU_RANGE, ROUNDER, SIGMOID_RANGE, TANH_LIMIT};

impl<T: Real, K: Floats<Float = T>> ActivationKernels<T> for K {
    const NARROWEST: usize = lanes::<T>();

    #[inline]
    fn activate(self, outputs: MatrixMut<'_, T>, curve: Curve<'_, T>) {
        match curve {
            Curve::LeakyRelu(alpha) => {
                let slopes = [T::narrow(alpha); Neon::WAYS];
                leaky_relu(outputs, move |_| slopes);
            }
            Curve::Prelu(slopes) => leaky_relu(outputs, |walk| walk.of_rows(slopes)),
            Curve::HardSigmoid(alpha, beta) => hard_sigmoid(outputs, alpha, beta),
            Curve::Sigmoid => sigmoid(outputs),
            Curve::Silu => silu(outputs),
            Curve::Gelu => gelu(outputs),
            Curve::Tanh => tanh(outputs),
        }
    }
}

#[inline(never)]
fn leaky_relu<T: Real>(outputs: MatrixMut<'_, T>, slopes: impl Fn(&Walk) -> [T; Neon::WAYS]) {
    for walk in walks(outputs, lanes::<T>()) {
        // SAFETY: the walk lies within the outputs, and there is a slope for each way.
        unsafe {
            by_float!(
                T,
                walk_asm!(
                    walk,
                    load_constants!(way floats),
                    &slopes(&walk),
                    [all!(mul m, x, [way]), all!(negative t, x), all!(select t, m, x),]
                )
            );
        }
    }
}

#[inline(never)]
fn hard_sigmoid<T: Real>(outputs: MatrixMut<'_, T>, alpha: f32, beta: f32) {
    let constants = [alpha, beta, 0.0, 1.0].map(|value| T::narrow(value).splat());
    for walk in walks(outputs, lanes::<T>()) {
        // SAFETY: the walk lies within the outputs, and there are four vectors of constants.
        unsafe {
            by_float!(
                T,
                walk_asm!(
                    walk,
                    load_constants!(4),
                    &constants,
                    [
                        all!(mul t, x, c0),
                        all!(add t, t, c1),
                        all!(max t, t, c2),
                        all!(min t, t, c3),
                    ]
                )
            );
        }
    }
}

/// The registers `c0` to `c7` of a smooth activation.
const fn constants([lower, upper]: [f32; 2]) -> [[f32; 4]; 8] {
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

macro_rules! smooth {
    ($name:ident, $range:expr, [$($step:expr,)+]) => {
        #[inline(never)]
        fn $name<T: Real>(outputs: MatrixMut<'_, T>) {
            for walk in walks(outputs, 4) {
                // SAFETY: the walk lies within the outputs, and there are eight vectors of constants.
                unsafe {
                    by_float!(
                        T as widened,
                        walk_asm!(walk, load_constants!(8), &const { constants($range) }, [$($step,)+])
                    );
                }
            }
        }
    };
}

/// From an argument in `r`, leaves `r` there, `D(r)` in `t` and `2^n * D(r)` in `m`.
macro_rules! exponential {
    () => {
        concat!(
            all!(mul m, r, [0]),
            all!(add m, m, c5),
            all!(sub t, m, c5),
            all!(mla r, t, [1]),
            all!(to_exponent m, m),
            all!(sub t, r, c6),
            all!(mul t, t, r),
            all!(add t, t, c7),
            all!(mul m, m, t),
        )
    };
}

/// The sigmoid of `r`, in `t`.
macro_rules! logistic {
    () => {
        concat!(exponential!(), all!(mla t, r, c7), all!(add m, m, t), fraction!())
    };
}

smooth!(sigmoid, SIGMOID_RANGE, [all!(max r, x, c3), all!(min r, r, c4), logistic!(),]);

smooth!(
    silu,
    SIGMOID_RANGE,
    [all!(max x, x, c3), all!(min r, x, c4), logistic!(), all!(mul t, t, x),]
);

smooth!(
    gelu,
    GELU_RANGE,
    [
        all!(max x, x, c3),
        all!(min r, x, c4),
        all!(mul r, r, r),
        all!(splat m, [3]),
        all!(mla m, r, [2]),
        all!(splat t, [4]),
        all!(mla t, m, r),
        all!(splat m, [5]),
        all!(mla m, t, r),
        all!(splat t, [6]),
        all!(mla t, m, r),
        all!(splat m, [7]),
        all!(mla m, t, r),
        all!(splat t, [8]),
        all!(mla t, m, r),
        all!(min r, x, c4),
        all!(mul r, r, t),
        logistic!(),
        all!(mul t, t, x),
    ]
);

// In place of a lower bound it has the mask of the sign.
smooth!(
    tanh,
    [-0.0, TANH_LIMIT],
    [
        all!(abs r, x),
        all!(min r, r, c4),
        all!(add r, r, r),
        exponential!(),
        all!(sub t, t, m),
        all!(mla t, r, c7),
        all!(add m, m, m),
        all!(add m, m, t),
        fraction!(),
        all!(insert t, x, c3),
    ]
);
