//! The vector loops of `pooling.cc` and `pooling3x3.cpp`.
//!
//! One macro holds the bodies that differ only in their rows or in `$op`, which is `max` or `add`.
//! A tile is rows x columns of output, and a number in a name counts a window's rows.

/// An instruction that only an average has. A maximum gets a comment that uses the same operands.
macro_rules! if_average {
    (add, $($text:expr),+) => { concat!($($text,)+ "\n") };
    (max, $($text:expr),+) => { concat!("/* ", $($text,)+ " */\n") };
}

/// `vmax` or `vadd`.
macro_rules! op {
    ($op:ident, $($text:expr),+) => { concat!("v", stringify!($op), ".f32 ", $($text,)+ "\n") };
}

/// `vpmax` or `vpadd`.
macro_rules! pairwise {
    ($op:ident, $($text:expr),+) => { concat!("vp", stringify!($op), ".f32 ", $($text,)+ "\n") };
}

/// Fills a q register with what padding counts as: negative infinity or 0.
macro_rules! identity {
    (max, $q:literal) => {
        concat!("vmvn.i32 q", $q, ", #0x7fffff\n")
    };
    (add, $q:literal) => {
        concat!("vmov.i32 q", $q, ", #0\n")
    };
}

mod global;
mod k2s2;
mod k3s1;
mod k3s2;
mod sides;
mod tiles;

use crate::cpu::Neon;
use crate::layer::pool::Reduction;
use crate::port::kernel::contract::pool::{Loops, PoolLoops};

impl PoolLoops for Neon {
    fn loops(self, reduction: Reduction) -> &'static Loops {
        match reduction {
            Reduction::Max => &Loops {
                global: global::max,
                k2s2: [k2s2::max_1, k2s2::max_2],
                k3s1: [k3s1::max_1, k3s1::max_2, k3s1::max_3],
                k3s2p0: [k3s2::p0_max_2, k3s2::p0_max_3],
                k3s2p1: [k3s2::p1_max_1, k3s2::p1_max_2, k3s2::p1_max_3],
                tiles: tiles::max::LOOPS,
                sides: sides::max::LOOPS,
            },
            Reduction::Average => &Loops {
                global: global::sum,
                k2s2: [k2s2::average_1, k2s2::average_2],
                k3s1: [k3s1::average_1, k3s1::average_2, k3s1::average_3],
                k3s2p0: [k3s2::p0_average_2, k3s2::p0_average_3],
                k3s2p1: [k3s2::p1_average_1, k3s2::p1_average_2, k3s2::p1_average_3],
                tiles: tiles::average::LOOPS,
                sides: sides::average::LOOPS,
            },
        }
    }
}
