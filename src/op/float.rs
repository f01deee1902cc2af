//! The way from a public function on any [`Float`] to the kernels of that float.

use crate::cpu::{Core, Cpu};
use crate::driver::elementwise::{self, Broadcast};
use crate::driver::gemm::matmul;
use crate::driver::{Piece, layout};
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::Channel;
use crate::layer::Product;
use crate::numeric::{Activation, Binary, Element, Real, Stored};

/// `f32` or `f16`.
#[allow(private_bounds, reason = "it is sealed")]
pub trait Float: Element + Stored<Item = Self> + Real + Dispatch {}

/// Each function calls the driver of its name with the best token for this float.
pub(super) trait Dispatch: Real {
    fn run_activation(activation: Activation, data: MatrixMut<'_, Self>);
    fn run_binary(
        op: Binary,
        broadcast: &Broadcast,
        piece: Piece<'_, Self>,
        left: Option<&[Self]>,
        right: &[Self],
    );
    fn run_normalize(planes: MatrixMut<'_, Self>, pixels: &[u8], channels: &[Channel]);
    fn run_matmul(
        core: &Core,
        all: (&Product, [&[Self]; 2]),
        piece: Piece<'_, Self>,
        scratch: &mut [u8],
    );
}

/// The functions are inline, so that only a program that calls one compiles it.
macro_rules! float {
    ($T:ty, $with_isa:ident) => {
        impl Float for $T {}

        impl Dispatch for $T {
            #[inline]
            fn run_activation(activation: Activation, data: MatrixMut<'_, Self>) {
                $with_isa!(Cpu::detect_vectors(), |isa| elementwise::activation(
                    isa, activation, data
                ))
            }

            #[inline]
            fn run_binary(
                op: Binary,
                broadcast: &Broadcast,
                piece: Piece<'_, Self>,
                left: Option<&[Self]>,
                right: &[Self],
            ) {
                $with_isa!(Cpu::detect_vectors(), |isa| broadcast
                    .binary(isa, op, piece, left, right))
            }

            #[inline]
            fn run_normalize(planes: MatrixMut<'_, Self>, pixels: &[u8], channels: &[Channel]) {
                $with_isa!(Cpu::detect_vectors(), |isa| layout::normalize(
                    isa, planes, pixels, channels
                ))
            }

            #[inline]
            fn run_matmul(
                core: &Core,
                all: (&Product, [&[Self]; 2]),
                piece: Piece<'_, Self>,
                scratch: &mut [u8],
            ) {
                $with_isa!(Cpu::detect_vectors(), |isa| matmul::run(isa, core, all, piece, scratch))
            }
        }
    };
}

float!(f32, with_isa);
#[cfg(feature = "f16")]
float!(half::f16, with_f16_isa);
