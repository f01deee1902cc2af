//! The vector loops of `pooling.cc` and `pooling3x3.cpp`.
//!
//! One macro holds the bodies that differ only in their rows or in `$op`, which is `max` or `add`.
//! A tile is rows x columns of output, and a number in a name counts a window's rows.

/// An instruction that only an average has. A maximum gets a comment that uses the same operands.
macro_rules! if_average {
    (add, $($text:expr),+) => { concat!($($text,)+ "\n") };
    (max, $($text:expr),+) => { concat!("/* ", $($text,)+ " */\n") };
}

/// `fmax` or `fadd`.
macro_rules! op {
    ($op:ident, $($text:expr),+) => { concat!("f", stringify!($op), " ", $($text,)+ "\n") };
}

/// `fmaxp` or `faddp`.
macro_rules! pairwise {
    ($op:ident, $($text:expr),+) => { concat!("f", stringify!($op), "p ", $($text,)+ "\n") };
}

/// Fills a register with what padding counts as: negative infinity or 0.
macro_rules! identity {
    (max, $v:literal) => {
        concat!("mvni v", $v, ".4s, #0x7f, msl #16\n")
    };
    (add, $v:literal) => {
        concat!("movi v", $v, ".4s, #0\n")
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
                k3s2p0: [k3s2::max_2, k3s2::max_3],
                k3s2p1: [k3s2::max_1, k3s2::max_2, k3s2::max_3],
                tiles: tiles::max::LOOPS,
                sides: sides::max::LOOPS,
            },
            Reduction::Average => &Loops {
                global: global::sum,
                k2s2: [k2s2::average_1, k2s2::average_2],
                k3s1: [k3s1::average_1, k3s1::average_2, k3s1::average_3],
                k3s2p0: [k3s2::average_2, k3s2::average_3],
                k3s2p1: [k3s2::average_1, k3s2::average_2, k3s2::average_3],
                tiles: tiles::average::LOOPS,
                sides: sides::average::LOOPS,
            },
        }
    }
}
