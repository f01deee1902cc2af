//! The passes of softmax, means and norms.
//!
//! The slots hold neighbouring vectors of one row, so aarch64 walks down a strip once and armv7 twice.
//! `a` and `b` keep a value for each column throughout.

use core::f32::consts::{LN_2, LOG2_E};

use crate::cpu::Neon;
use crate::cpu::blocking::streaming::STRIP_PREFETCH_BYTES;
use crate::kernel::api::axis::{Affine, AxisKernels, STRIP, Tile, check_strips};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::exp::{LEAST, POLYNOMIAL};
use crate::numeric::smooth::ROUNDER;

/// Runs `$each` on every row of `$from`, between `$before` and `$after`, for the columns from `$at` on.
/// `{tiles}` walks through an array of tiles, in steps of `{tile}`.
macro_rules! strip_asm {
    (
        |$at:ident| $from:expr, $tiles:expr,
        [$($before:expr),*], [$($each:expr),+ $(,)?], [$($after:expr),*], $($operands:tt)*
    ) => {
        for $at in (0..STRIP).step_by(4 * Neon::UNROLL) {
            neon_asm!(
                $($before,)*
                "2:",
                $($each,)+
                "subs {rows}, {rows}, #1",
                "bne 2b",
                $($after,)*
                from = inout(reg) $from.row_ptr(0).add($at) => _,
                from_pitch = in(reg) $from.pitch_bytes(),
                rows = inout(reg) $from.rows() => _,
                tiles = inout(reg) $tiles.cast::<f32>().add($at) => _,
                tile = in(reg) size_of::<Tile>(),
                $($operands)*
            );
        }
    };
}

impl AxisKernels for Neon {
    #[inline]
    fn largest(self, from: Matrix<'_>) -> Tile {
        largest(from)
    }

    #[inline]
    fn sum(self, from: Matrix<'_>) -> Tile {
        sum(from)
    }

    #[inline]
    fn deviations(self, from: Matrix<'_>, mean: &Tile) -> [Tile; 2] {
        deviations(from, mean)
    }

    #[inline]
    fn exponentials(self, to: MatrixMut<'_>, from: Matrix<'_>, largest: &Tile) -> Tile {
        exponentials(to, from, largest)
    }

    #[inline]
    fn multiply(self, data: MatrixMut<'_>, factor: &Tile) {
        multiply(data, factor);
    }

    #[inline(always)]
    fn standardize(
        self,
        to: MatrixMut<'_>,
        from: Matrix<'_>,
        moments: &[Tile; 3],
        affine: Affine<'_>,
    ) {
        match affine.columns {
            1 => standardize_rows(to, from, moments, affine),
            _ => standardize_values(to, from, moments, affine),
        }
    }
}

#[inline]
fn largest(from: Matrix<'_>) -> Tile {
    check_strips(&[from]);
    let mut tile = [0.0; STRIP];
    // SAFETY: by the check, the slots lie within each row. One tile is stored.
    unsafe {
        strip_asm!(|at| from, (&raw mut tile),
            [load_slots!(a, "{from}")],
            [
                prefetch_ahead!(load, "{from}"),
                load_slots!(x, "{from}", "{from_pitch}"),
                unrolled!(f32, (max a, a, x)),
            ],
            [store_slots!(a, "{tiles}", "{tile}")],
            AHEAD = const STRIP_PREFETCH_BYTES,
        );
    }
    tile
}

#[inline]
fn sum(from: Matrix<'_>) -> Tile {
    check_strips(&[from]);
    let mut tile = [0.0; STRIP];
    // SAFETY: by the check, the slots lie within each row. One tile is stored.
    unsafe {
        strip_asm!(|at| from, (&raw mut tile),
            [unrolled!(f32, (zero a))],
            [
                prefetch_ahead!(load, "{from}"),
                load_slots!(x, "{from}", "{from_pitch}"),
                unrolled!(f32, (add a, a, x)),
            ],
            [store_slots!(a, "{tiles}", "{tile}")],
            AHEAD = const STRIP_PREFETCH_BYTES,
        );
    }
    tile
}

/// The mean is in `m`, the sum in `a` and the squares in `b`.
#[inline]
fn deviations(from: Matrix<'_>, mean: &Tile) -> [Tile; 2] {
    check_strips(&[from]);
    let mut tiles = [[0.0; STRIP]; 2];
    // SAFETY: by the check, the slots lie within each row. One tile is loaded, and two are stored.
    unsafe {
        strip_asm!(|at| from, (&raw mut tiles),
            [load_slots!(m, "{mean}"), unrolled!(f32, (zero a), (zero b))],
            [
                load_slots!(x, "{from}", "{from_pitch}"),
                unrolled!(f32, (sub x, x, m), (add a, a, x), (mla b, x, x)),
            ],
            [store_slots!(a, "{tiles}", "{tile}"), store_slots!(b, "{tiles}", "{tile}")],
            mean = in(reg) mean.as_ptr().add(at),
        );
    }
    tiles
}

/// The sequence of [`crate::numeric::exp`], with the sum in `a` and the largest value in `b`.
#[inline]
fn exponentials(to: MatrixMut<'_>, from: Matrix<'_>, largest: &Tile) -> Tile {
    const CONSTANTS: [[f32; 4]; 4] = {
        let [p0, p1, p2, p3, p4] = POLYNOMIAL;
        [[LOG2_E, -LN_2, p0, p1], [p2, p3, p4, 0.0], [LEAST; 4], [ROUNDER; 4]]
    };
    check_strips(&[from, to.view()]);
    let mut tile = [0.0; STRIP];
    // SAFETY: by the check, the slots lie within each row of both. There are four vectors of constants.
    // One tile is loaded, and one is stored.
    unsafe {
        strip_asm!(|at| from, (&raw mut tile),
            [load_vector_constants!(4), load_slots!(b, "{largest}"), unrolled!(f32, (zero a))],
            [
                load_slots!(x, "{from}", "{from_pitch}"),
                prefetch_ahead!(store, "{to}"),
                unrolled!(
                    f32,
                    (sub x, x, b), (max x, x, c2),
                    (mul m, x, [0]), (add m, m, c3), (sub t, m, c3), (mla x, t, [1]),
                    (to_exponent m, m),
                    (splat r, [3]), (mla r, x, [2]),
                    (splat t, [4]), (mla t, r, x),
                    (splat r, [5]), (mla r, t, x),
                    (splat t, [6]), (mla t, r, x),
                    (mul t, t, x), (mla m, m, t),
                    (add a, a, m),
                ),
                store_slots!(m, "{to}", "{to_pitch}"),
            ],
            [store_slots!(a, "{tiles}", "{tile}")],
            to = inout(reg) to.row_ptr(0).add(at) => _,
            to_pitch = in(reg) to.pitch_bytes(),
            largest = in(reg) largest.as_ptr().add(at),
            constants = in(reg) &CONSTANTS,
            AHEAD = const STRIP_PREFETCH_BYTES,
        );
    }
    tile
}

#[inline]
fn multiply(data: MatrixMut<'_>, factor: &Tile) {
    check_strips(&[data.view()]);
    // SAFETY: by the check, the slots lie within each row. One tile is loaded.
    unsafe {
        strip_asm!(
            |at| data,
            factor.as_ptr(),
            [load_slots!(a, "{tiles}", "{tile}")],
            [
                load_slots!(x, "{from}"),
                unrolled!(f32, (mul x, x, a)),
                store_slots!(x, "{from}", "{from_pitch}"),
            ],
            [],
        );
    }
}

/// Defines a kernel with the moments in `a`, `b` and `r`, for scales and shifts of so many `$columns`.
/// `$load` loads the scale into `$scale` and the shift into `t`.
macro_rules! standardize_kernel {
    ($name:ident, $columns:expr, $scale:tt, [$($load:expr),+]) => {
        #[inline]
        fn $name(to: MatrixMut<'_>, from: Matrix<'_>, moments: &[Tile; 3], affine: Affine<'_>) {
            check_strips(&[from, to.view()]);
            let [scale, shift] = affine.matrices(from.rows());
            assert!(affine.columns == $columns);
            // SAFETY: by the checks, the loads and stores lie within each row of all four. Three tiles
            // are loaded.
            unsafe {
                strip_asm!(|at| from, moments.as_ptr(),
                    [
                        load_slots!(a, "{tiles}", "{tile}"),
                        load_slots!(b, "{tiles}", "{tile}"),
                        load_slots!(r, "{tiles}", "{tile}")
                    ],
                    [
                        load_slots!(x, "{from}", "{from_pitch}"),
                        prefetch_ahead!(store, "{to}"),
                        $($load,)+
                        unrolled!(f32, (sub x, x, a), (sub x, x, b), (mul x, x, r), (mla t, x, $scale)),
                        store_slots!(t, "{to}", "{to_pitch}"),
                    ],
                    [],
                    to = inout(reg) to.row_ptr(0).add(at) => _,
                    to_pitch = in(reg) to.pitch_bytes(),
                    scale = inout(reg) scale.row_ptr(0).add(at.min($columns - 1)) => _,
                    shift = inout(reg) shift.row_ptr(0).add(at.min($columns - 1)) => _,
                    step = in(reg) scale.pitch_bytes(),
                    AHEAD = const STRIP_PREFETCH_BYTES,
                );
            }
        }
    };
}

standardize_kernel!(
    standardize_rows,
    1,
    c0,
    [load_splat_pair!("{scale}", "{shift}", "{step}"), unrolled!(f32, (copy t, c1))]
);
standardize_kernel!(
    standardize_values,
    STRIP,
    m,
    [load_slots!(m, "{scale}", "{step}"), load_slots!(t, "{shift}", "{step}")]
);
