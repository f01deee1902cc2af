//! Sums and products of two long rows on a Cortex-A55, where `kernel/neon` would wait for its loads.

use crate::kernel::api::elementwise::Operation;
use crate::numeric::element::Real;

/// Loads 32 bytes of each operand, in halves of vectors, to the registers before the semicolon. Beside
/// each load it takes one step for the 32 bytes before, which are in the others. One slot is `$spare`.
#[rustfmt::skip]
macro_rules! stage {
    ($op:tt, $a0:tt $a1:tt $a2:tt $a3:tt $b0:tt $b1:tt $b2:tt $b3:tt;
        $x0:tt $x1:tt $x2:tt $x3:tt $y0:tt $y1:tt $y2:tt $y3:tt $(; $spare:literal)?) => {
        concat!(
            "ldr d", $a0, ", [{to}, #32]\n", stage!(@$op $x0 $y0),
            "ldr d", $b0, ", [{from}, #32]!\n", stage!(@$op $x1 $y1),
            "ldr d", $a1, ", [{to}, #40]\n", stage!(@$op $x2 $y2),
            "ldr d", $b1, ", [{from}, #8]\n", stage!(@$op $x3 $y3),
            "ldr d", $a2, ", [{to}, #48]\n",
            "stp d", $x0, ", d", $x1, ", [{to}], #16\n", "ldr d", $b2, ", [{from}, #16]\n",
            "ldr d", $a3, ", [{to}, #40]\n", $($spare, "\n",)?
            "stp d", $x2, ", d", $x3, ", [{to}], #16\n", "ldr d", $b3, ", [{from}, #24]\n",
        )
    };
    (@$op:tt $x:tt $y:tt) => {
        concat!($op, " v", $x, form!(half), ", v", $x, form!(half), ", v", $y, form!(half), "\n")
    };
}

macro_rules! in_halves {
    ($op:tt, $data:ident, $operand:ident, $turns:ident) => {
        neon_asm!(
            form!(extension),
            "ld1 {{v0.1d-v3.1d}}, [{to}]",
            "ld1 {{v4.1d-v7.1d}}, [{from}]",
            "2:",
            stage!($op, 16 17 18 19 20 21 22 23; 0 1 2 3 4 5 6 7; "subs {turns}, {turns}, #1"),
            stage!($op, 0 1 2 3 4 5 6 7; 16 17 18 19 20 21 22 23),
            "b.ne 2b",
            to = inout(reg) $data.as_mut_ptr() => _,
            from = inout(reg) $operand.as_ptr() => _,
            turns = inout(reg) $turns => _,
        )
    };
}

/// Combines the start of two rows, and returns how many floats it did. It leaves 32 bytes or more.
/// `T` is the float of the caller's token.
#[inline(never)]
pub(in crate::kernel) fn combine_a55<T: Real>(
    operation: Operation,
    data: &mut [T],
    operand: &[T],
) -> usize {
    assert!(data.len() == operand.len());
    let turns = size_of_val(data).saturating_sub(32) / 64;
    // SAFETY: each turn takes 64 bytes of both rows, and the last loads 32 more, which they have.
    unsafe {
        match (operation, turns) {
            (Operation::Add, 1..) => by_float!(T, in_halves!("fadd", data, operand, turns)),
            (Operation::Mul, 1..) => by_float!(T, in_halves!("fmul", data, operand, turns)),
            _ => return 0,
        }
    }
    turns * 64 / size_of::<T>()
}
