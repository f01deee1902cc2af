//! The matrix product of dense convolutions.

#[macro_use]
mod frame;
#[macro_use]
mod schedules;

#[macro_use]
mod dot;

#[cfg(feature = "f16")]
#[macro_use]
mod f16;
mod int8;
mod tiles;

use self::tiles::{A53, A55, Wide};
use crate::cpu::Core;
use crate::cpu::Neon;
use crate::cpu::Schedule;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, DenseKernels, Product, Tiles};

impl DenseKernels for Neon {
    type Cell = f32;
    const LANES: usize = 4;
    const TILE: usize = 12;
    const COPIES: bool = true;

    fn multiply(self, product: Product<'_>) {
        // Apart, so that each keeps its own values in registers.
        #[inline(never)]
        fn run(isa: Neon, product: Product<'_>, tiles: impl Tiles) {
            product.run(isa, tiles);
        }
        match product.core.schedule {
            Schedule::A53 => run(self, product, A53),
            Schedule::A55 => run(self, product, A55),
            Schedule::OutOfOrder => run(self, product, Wide),
        }
    }

    #[inline]
    fn dot(self, core: &Core, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        match core.schedule {
            Schedule::OutOfOrder => dot::dot(taps, weights, sums),
            Schedule::A53 => dot::dot_a53(taps, weights, sums),
            Schedule::A55 => dot::dot_a55(taps, weights, sums),
        }
    }
}
