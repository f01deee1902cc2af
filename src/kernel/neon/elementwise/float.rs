//! Binary operations on matrices of floats.
//!
//! The output may be the first matrix. So a row's last vector, which overlaps the one before, is computed
//! first and waits in `c7`.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand};
use crate::kernel::neon::lanes;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Binary;

const TILE_BYTES: usize = 16 * Neon::UNROLL;

/// For each byte of a tile, its offset from the tile's end, as a negative i8.
const OFFSETS_FROM_END: [u32; 16] = {
    let (mut offsets, mut at) = ([0; 16], 0);
    while at < 64 {
        offsets[at / 4] |= ((at as u8).wrapping_sub(TILE_BYTES as u8) as u32) << (at % 4 * 8);
        at += 1;
    }
    offsets
};

/// How asm moves through the rows of an output, in bytes.
struct RowLoop {
    /// Where a row's last vector starts.
    last: usize,
    /// The whole vectors that start before it.
    streamed: usize,
}

impl RowLoop {
    /// Panics unless `to` has a row, of a vector at least.
    #[inline(always)]
    fn new<T: Copy>(to: &MatrixMut<'_, T>) -> Self {
        assert!(to.rows() > 0 && to.columns() >= lanes::<T>());
        let last = to.columns() * size_of::<T>() - 16;
        Self { last, streamed: last.next_multiple_of(16) }
    }
}

/// Where the first matrix starts, and its pitch in bytes. Panics unless it has the size of `to`.
#[inline(always)]
fn source<T: Copy>(to: &MatrixMut<'_, T>, from: Option<Matrix<'_, T>>) -> (*const T, usize) {
    let from = from.unwrap_or(to.view());
    Operand::Rows(from).check(to);
    (from.row_ptr(0), from.pitch_bytes())
}

macro_rules! in_first_slot {
    ($T:ident, $($op:tt),+) => { concat!($(vector_op!($T 0 $op),)+) };
}

/// Has the macro `$issue` spell `$a $op $b` into `t`, between some other operations. In brackets, `$op` swaps its
/// operands.
macro_rules! binary_op {
    ($issue:ident, $T:ident, [$($before:tt),*], ($a:tt [$op:tt] $b:tt), $after:tt) => {
        binary_op!($issue, $T, [$($before),*], ($b $op $a), $after)
    };
    ($issue:ident, $T:ident, [$($before:tt),*], ($a:tt prelu $b:tt), [$($after:tt),*]) => {
        $issue!($T, $($before,)* (negative t, $a), (mul m, $a, $b), (select t, m, $a) $(, $after)*)
    };
    ($issue:ident, $T:ident, [$($before:tt),*], ($a:tt $op:ident $b:tt), [$($after:tt),*]) => {
        $issue!($T, $($before,)* ($op t, $a, $b) $(, $after)*)
    };
}

/// The loop over rows. `$last` loads the second operand `$b` for a row's last vector, and `$loads` for the
/// others. `$next` moves it to the next row.
macro_rules! binary_asm {
    (
        $T:ident, ($to:ident = $from:ident $op:tt $b:tt), $last:expr, [$($loads:tt),*], $next:literal,
        |$row:ident| $($operands:tt)+
    ) => {{
        let ($row, (from, pitch)) = (RowLoop::new(&$to), source(&$to, $from));
        neon_asm!(
            arch_extension!($T),
            "6:",
            $last,
            "add {count}, {from}, {last}",
            binary_op!(in_first_slot, $T, [(load x, "{count}")], (x $op $b), [(copy c7, t)]),
            "add {count}, {last}, #15",
            "add {end}, {to}, {last}",
            "lsr {count}, {count}, #4",
            binary_op!(stream_loop, $T, [(load x, "{from}") $(, $loads)*], (x $op $b), [(store t, "{to}")]),
            vector_op!($T 0 (store c7, "{end}")),
            "add {from}, {from}, {skip}",
            $next,
            "add {to}, {to}, {to_skip}",
            "subs {rows}, {rows}, #1",
            "bne 6b",
            from = inout(reg) from => _,
            skip = in(reg) pitch.wrapping_sub($row.streamed),
            to = inout(reg) $to.row_ptr(0) => _,
            to_skip = in(reg) $to.pitch_bytes().wrapping_sub($row.streamed),
            last = in(reg) $row.last,
            rows = inout(reg) $to.rows() => _,
            count = out(reg) _,
            end = out(reg) _,
            UNROLL = const Neon::UNROLL,
            $($operands)+
        )
    }};
}

/// Defines a kernel whose second operand is a matrix.
macro_rules! binary_rows_kernel {
    ($Token:ty, $T:ident, $name:ident, $op:tt) => {
        #[inline(never)]
        fn $name(_: $Token, to: MatrixMut<'_, $T>, from: Option<Matrix<'_, $T>>, other: Matrix<'_, $T>) {
            Operand::Rows(other).check(&to);
            // SAFETY: the three matrices have one size, and every vector lies within its row.
            unsafe {
                binary_asm!($T, (to = from $op r),
                    concat!("add {end}, {other}, {last}\n", vector_op!($T 0 (load r, "{end}"))),
                    [(load r, "{other}")],
                    "add {other}, {other}, {other_skip}",
                    |row| other = inout(reg) other.row_ptr(0) => _,
                    other_skip = in(reg) other.pitch_bytes().wrapping_sub(row.streamed),
                );
            }
        }
    };
}

/// Defines a kernel whose second operand is a scalar for each row.
///
/// Contiguous rows are processed as one long row, so that no vector is redone or loses its alignment. The
/// tile that holds the end of a row selects, lane by lane, between that row's scalar in `c4` and the next
/// one's in `c5`. `{left}` counts the bytes that are left of the row.
macro_rules! binary_scalars_kernel {
    ($Token:ty, $T:ident, $name:ident, $op:tt) => {
        #[inline(never)]
        fn $name(_: $Token, mut to: MatrixMut<'_, $T>, from: Option<Matrix<'_, $T>>, scalars: &[$T]) {
            Operand::Scalars(scalars).check(&to);
            let (rows, columns, mut first) = (to.rows(), to.columns(), [0, 0]);
            let (row, (start, pitch)) = (columns * size_of::<$T>(), source(&to, from));
            if rows > 1 && row >= TILE_BYTES + 16 && to.pitch_bytes() == row && pitch == row {
                // SAFETY: the last tile starts at or before the last row, which is longer than a tile.
                // There is a scalar for each row, and four vectors of constants.
                unsafe {
                    neon_asm!(
                        arch_extension!($T),
                        load_vector_constants!(4),
                        vector_op!($T 0 (load_splat c4, "{scalars}")),
                        "6:",
                        vector_op!($T 0 (load_splat c5, "{scalars}")),
                        "subs {left}, {left}, #{TILE_BYTES}",
                        "blo 3f",
                        "2:",
                        binary_op!(unrolled, $T, [(load x, "{from}")], (x $op c4), []),
                        "subs {left}, {left}, #{TILE_BYTES}",
                        unrolled!($T, (store t, "{to}")),
                        "bhs 2b",
                        "3:",
                        vector_op!($T 0 (splat_byte c6, left)),
                        unrolled!($T, (load x, "{from}"), (greater_i8 r, c6, c_slot)),
                        binary_op!(unrolled, $T, [(select r, c4, c5)], (x $op r), []),
                        vector_op!($T 0 (copy c4, c5)),
                        "add {left}, {left}, {row}",
                        "subs {rows}, {rows}, #1",
                        unrolled!($T, (store t, "{to}")),
                        "bne 6b",
                        from = inout(reg) start => _,
                        to = inout(reg) to.row_ptr(0) => _,
                        scalars = inout(reg) scalars.as_ptr() => _,
                        left = inout(reg) row => _,
                        row = in(reg) row,
                        rows = inout(reg) rows - 1 => _,
                        constants = in(reg) &OFFSETS_FROM_END,
                        TILE_BYTES = const TILE_BYTES,
                    );
                }
                first = [rows - 1, (TILE_BYTES - (rows - 1) * row % TILE_BYTES) / size_of::<$T>()];
            }
            let to = to.block(first[0]..rows, first[1]..columns);
            let from = from.map(|from| from.block(first[0]..rows, first[1]..columns));
            // SAFETY: both matrices have one size, every vector lies within its row, and each row has a scalar.
            unsafe {
                binary_asm!($T, (to = from $op c4), vector_op!($T 0 (load_splat c4, "{scalars}")), [], "",
                    |row| scalars = inout(reg) scalars[first[0]..].as_ptr() => _,
                );
            }
        }
    };
}

/// Defines an operation's kernels: for two matrices, for a matrix and scalars, and unless it commutes for
/// scalars and a matrix.
macro_rules! binary_family {
    ($Token:ty, $T:ident, $op:ident: $rows:ident, $scalars:ident $(, $swapped:ident)?) => {
        binary_rows_kernel!($Token, $T, $rows, $op);
        binary_scalars_kernel!($Token, $T, $scalars, $op);
        $(binary_scalars_kernel!($Token, $T, $swapped, [$op]);)?
    };
}

macro_rules! binary_kernels {
    ($Token:ty, $T:ident) => {
        impl ElementwiseKernels<$T> for $Token {
            #[inline]
            fn binary(
                self,
                op: Binary,
                to: MatrixMut<'_, $T>,
                left: Option<Operand<'_, $T>>,
                right: Operand<'_, $T>,
            ) {
                use Operand::{Rows, Scalars};
                type From<'a> = Option<Matrix<'a, $T>>;
                type OfRows = fn($Token, MatrixMut<'_, $T>, From<'_>, Matrix<'_, $T>);
                type OfScalars = fn($Token, MatrixMut<'_, $T>, From<'_>, &[$T]);
                let (rows, scalars, swapped): (OfRows, OfScalars, OfScalars) = match op {
                    _ if to.columns() < lanes::<$T>() => return Portable.binary(op, to, left, right),
                    Binary::Add => (add_rows, add_scalars, add_scalars),
                    Binary::Sub => (sub_rows, sub_scalars, scalars_sub),
                    Binary::Mul => (mul_rows, mul_scalars, mul_scalars),
                    #[cfg(target_arch = "aarch64")]
                    Binary::Div => (div_rows, div_scalars, scalars_div),
                    // NEON on armv7 has no division.
                    #[cfg(target_arch = "arm")]
                    Binary::Div => return Portable.binary(op, to, left, right),
                    Binary::Min => (min_rows, min_scalars, min_scalars),
                    Binary::Max => (max_rows, max_scalars, max_scalars),
                    Binary::Prelu => (prelu_rows, prelu_scalars, scalars_prelu),
                };
                match (left, right) {
                    (None, Rows(b)) => rows(self, to, None, b),
                    (Some(Rows(a)), Rows(b)) => rows(self, to, Some(a), b),
                    (None, Scalars(b)) => scalars(self, to, None, b),
                    (Some(Rows(a)), Scalars(b)) => scalars(self, to, Some(a), b),
                    (Some(Scalars(a)), Rows(b)) => swapped(self, to, Some(b), a),
                    (Some(Scalars(_)), Scalars(_)) => Portable.binary(op, to, left, right),
                }
            }
        }

        binary_family!($Token, $T, add: add_rows, add_scalars);
        binary_family!($Token, $T, sub: sub_rows, sub_scalars, scalars_sub);
        binary_family!($Token, $T, mul: mul_rows, mul_scalars);
        #[cfg(target_arch = "aarch64")]
        binary_family!($Token, $T, div: div_rows, div_scalars, scalars_div);
        binary_family!($Token, $T, min: min_rows, min_scalars);
        binary_family!($Token, $T, max: max_rows, max_scalars);
        binary_family!($Token, $T, prelu: prelu_rows, prelu_scalars, scalars_prelu);
    };
}

impl_for_floats!(binary_kernels);
