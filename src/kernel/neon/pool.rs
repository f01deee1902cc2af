//! What the pooling asm of aarch64 and armv7 shares.

use crate::kernel::api::pool::{SWEEP_TILE, Sweep, SweepWindow};
use crate::layer::pool::Reduction;

/// Implements `PoolKernels` for `Neon` with the modules `sweep`, `fold` and `global` beside it.
macro_rules! neon_pool_kernels {
    () => {
        use $crate::cpu::Portable;
        use $crate::kernel::Matrix;
        use $crate::kernel::api::pool::{Planes, PoolKernels, Sweep};
        use $crate::kernel::tiling::pool::in_fours;
        use $crate::layer::pool::Reduction::{self, Average, Max};

        impl PoolKernels for crate::cpu::Neon {
            #[inline(always)]
            fn sweep(self, reduction: Reduction, sweep: Sweep<'_>) {
                match (reduction, sweep.window.size, sweep.window.stride) {
                    (Max, 2, 1) => sweep::max_2x2s1(sweep),
                    (Max, 2, _) => sweep::max_2x2s2(sweep),
                    (Max, _, 1) => sweep::max_3x3s1(sweep),
                    (Max, _, _) => sweep::max_3x3s2(sweep),
                    (Average, 2, 1) => sweep::average_2x2s1(sweep),
                    (Average, 2, _) => sweep::average_2x2s2(sweep),
                    (Average, _, 1) => sweep::average_3x3s1(sweep),
                    (Average, _, _) => sweep::average_3x3s2(sweep),
                }
            }

            #[inline(always)]
            fn fold_from(
                self,
                reduction: Reduction,
                to: &mut [f32],
                initial: &[f32],
                from: Matrix<'_>,
                scales: &[f32],
            ) {
                match (reduction, to.len()) {
                    (Max, 16..) => fold::max_16(to, initial, from, scales),
                    (Max, 4..) => fold::max_4(to, initial, from, scales),
                    (Average, 16..) => fold::average_16(to, initial, from, scales),
                    (Average, 4..) => fold::average_4(to, initial, from, scales),
                    _ => Portable.fold_from(reduction, to, initial, from, scales),
                }
            }

            fn global(self, planes: Planes<'_>, prefetch: Option<usize>) {
                let Planes { reduction, to, from, scale } = planes;
                match (reduction, prefetch) {
                    (Max, None) => in_fours(to, from, |four| global::max::<0>(four, scale, 0)),
                    (Max, Some(by)) => in_fours(to, from, |four| global::max::<1>(four, scale, by)),
                    (Average, None) => {
                        in_fours(to, from, |four| global::average::<0>(four, scale, 0))
                    }
                    (Average, Some(by)) => {
                        in_fours(to, from, |four| global::average::<1>(four, scale, by))
                    }
                }
            }
        }
    };
}

/// The text, in a kernel whose operation is `add`, and nothing in its twin with `max`, unless
/// an `else` follows.
macro_rules! if_average {
    (add, $add:literal; else $max:literal) => { $add };
    (max, $add:literal; else $max:literal) => { $max };
    (add, $($text:tt)*) => { concat!($($text)*) };
    (max, $($text:tt)*) => { "" };
}

/// The text, in a kernel for windows of size 3, and nothing at size 2.
macro_rules! if_3x3 {
    (3, $($text:tt)*) => { concat!($($text)*) };
    (2, $($text:tt)*) => { "" };
}

/// The reduction whose operation is `add` or `max`.
macro_rules! pool_reduction {
    (add) => {
        $crate::layer::pool::Reduction::Average
    };
    (max) => {
        $crate::layer::pool::Reduction::Max
    };
}

/// Moves each input pointer of a sweep back.
macro_rules! pool_rewind {
    ($size:tt, $by:literal) => {
        concat!(
            concat!("sub {top}, {top}, ", $by, "\n"),
            if_3x3!($size, "sub {middle}, {middle}, ", $by, "\n"),
            concat!("sub {bottom}, {bottom}, ", $by, "\n"),
        )
    };
}

/// Calls `$make` with each sweep's name, operation, size and stride, and the input columns that
/// precede its first tile: without padding on the left, and with it.
macro_rules! for_each_pool_sweep {
    ($make:ident) => {
        $make!(max_2x2s1, max, 2, 1, 1, 0);
        $make!(max_2x2s2, max, 2, 2, 0, 0);
        $make!(max_3x3s1, max, 3, 1, 2, 1);
        $make!(max_3x3s2, max, 3, 2, 1, 0);
        $make!(average_2x2s1, add, 2, 1, 1, 0);
        $make!(average_2x2s2, add, 2, 2, 0, 0);
        $make!(average_3x3s1, add, 3, 1, 2, 1);
        $make!(average_3x3s2, add, 3, 2, 1, 0);
    };
}

/// Defines an unsafe `$name(to, from, groups, ..)`, which after `$setup` repeats `$group` on groups of
/// eight items. `$group` advances both pointers.
macro_rules! pool_conversion {
    ($name:ident($from:ty => $to:ty $(, $operand:ident)*), $setup:expr, $($group:literal),+ $(,)?) => {
        /// # Safety
        ///
        /// The run comes from `in_eights`.
        #[inline]
        unsafe fn $name(to: *mut $to, from: *const $from, groups: usize $(, $operand: u32)*) {
            // SAFETY: both pointers have as many groups, at least one.
            unsafe {
                neon_asm!(
                    $setup,
                    "2:",
                    $($group,)+
                    "subs {groups}, {groups}, #1",
                    "bne 2b",
                    to = inout(reg) to => _,
                    from = inout(reg) from => _,
                    groups = inout(reg) groups => _,
                    $($operand = in(reg) $operand,)*
                );
            }
        }
    };
}

/// Implements `ConvertingKernels<u8>` for `Neon`, with the functions beside it. Those whose names end in
/// `_u8` and `_i8` take the bytes as that type. `$more` is what only one ISA has.
macro_rules! neon_pool_int8_kernels {
    ($($more:item)*) => {
        impl ConvertingKernels<u8> for Neon {
            type F32 = Neon;

            $($more)*

            fn decode(self, rescaling: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_, u8>) {
                let (flip, zero) = (rescaling.input.flip.into(), rescaling.input.zero as u32);
                // SAFETY: the runs are those of `in_eights`.
                let run = |to, from, groups| unsafe { decode(to, from, groups, flip, zero) };
                in_eights(to, from, run, |to, from| Portable.decode(rescaling, to, from));
            }

            fn encode(
                self,
                rescaling: &Rescaling,
                to: MatrixMut<'_, u8>,
                from: Matrix<'_>,
                factor: f32,
            ) {
                let (flip, zero, bits) =
                    (rescaling.output.flip.into(), rescaling.output.zero as u32, factor.to_bits());
                // SAFETY: the runs are those of `in_eights`.
                let run = |to, from, groups| unsafe { encode(to, from, groups, flip, zero, bits) };
                in_eights(to, from, run, |to, from| Portable.encode(rescaling, to, from, factor));
            }

            fn max_sweep(self, rescaling: &Rescaling, sweep: Sweep<'_, u8>) {
                match rescaling.input.flip {
                    0 => sweep_strips!(sweep, Reduction::Max, 0x80, strip_i8, self),
                    _ => sweep_strips!(sweep, Reduction::Max, 0, strip_u8, self),
                }
            }

            fn try_global(self, rescaling: &Rescaling, planes: Planes<'_, u8>) -> bool {
                let kernel = match (planes.reduction, rescaling.input.flip) {
                    (Reduction::Max, 0) => maxima_i8,
                    (Reduction::Max, _) => maxima_u8,
                    (Reduction::Average, 0) => sums_i8,
                    (Reduction::Average, _) => sums_u8,
                };
                // SAFETY: the groups are those of `BytePlanes::run`.
                BytePlanes::run(rescaling.input, planes, |bytes, to, from, fours| unsafe {
                    kernel(bytes, to, from, fours)
                })
            }
        }
    };
}

pub(in crate::kernel) use {
    for_each_pool_sweep, if_3x3, if_average, neon_pool_int8_kernels, neon_pool_kernels,
    pool_conversion, pool_reduction, pool_rewind,
};

/// How asm moves through a checked [`Sweep`], in bytes. A row is the lead (the first
/// `size - stride` columns), the body's tiles, and a last tile that ends with the row.
#[repr(C)]
pub(in crate::kernel) struct SweepLoop {
    /// The number of tiles before the last.
    pub body: usize,
    /// How far the last tile steps back in the output, and, if it does, in the input to its lead.
    pub overlap: usize,
    pub rewind: usize,
    /// From the end of a row to the start of the next, in the input and in the output.
    pub skip: usize,
    pub to_skip: usize,
    /// The length of an output row.
    pub width: usize,
    /// Has `LEFT_BIT` and `RIGHT_BIT` set for the sides with a column of padding.
    pub padded: usize,
}

impl SweepLoop {
    pub const LEFT_BIT: u32 = 0;
    pub const RIGHT_BIT: u32 = 1;

    pub fn new(sweep: &Sweep<'_>, reduction: Reduction, window: SweepWindow) -> Self {
        sweep.check(reduction, window);
        let (outputs, read) = (sweep.outputs, 4 * sweep.inputs);
        let overlap = 4 * (outputs.wrapping_neg() % SWEEP_TILE);
        Self {
            body: (outputs - 1) / SWEEP_TILE,
            overlap,
            rewind: overlap * window.stride + 4 * (window.size - window.stride),
            skip: sweep.pitch.wrapping_mul(4).wrapping_sub(read),
            to_skip: sweep.to_pitch.wrapping_sub(outputs).wrapping_mul(4),
            width: 4 * outputs,
            padded: usize::from(sweep.padded[0]) << Self::LEFT_BIT
                | usize::from(sweep.padded[1]) << Self::RIGHT_BIT,
        }
    }
}
