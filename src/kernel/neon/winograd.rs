//! Winograd's kernels in integers.
//!
//! The transforms are lists of operations on the registers 0 to 15, which each ISA's `winograd/int8.rs`
//! spells. It also has the GEMM's tile. An operation's result comes first.
//!
//! | Operation | Does |
//! |---|---|
//! | `add`, `sub`, `mul`, `mla`, `mls`, `max`, `min` | Arithmetic on the element that follows the name |
//! | `shl`, `sli` | Shift to the left. `sli` keeps the bits of its result below those |
//! | `four`, `splat_byte` | Fill a vector with that number, and with an operand's low byte |
//! | `load`, `store` | Move a vector, and advance the pointer by its size or by a last operand |
//! | `load_8` | Loads eight bytes, and advances the pointer |
//! | `centre [a], flip, zero` | Makes those signed, and widens their difference from the zero point |
//! | `mull`, `mlal` | Multiply the low and the high bytes into two vectors of i16, or add that to them |
//! | `unzip even, a, odd` | Gathers the even and the odd i16 of `a` and `odd`, and may change `a` |
//! | `shr`, `to_float` | Shift i32 to the right with their sign, and convert them, in place |
//! | `store_lanes` | Stores each 32 bits in the next row |
//! | `prefetch` | Starts to bring a line into L2 |

use crate::cpu::Neon;
use crate::kernel::api::winograd::int8::{
    CHANNELS, FilterPairs, Int8WinogradKernels, OutputConstants, Products, WEIGHT_ROWS,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::QuantParams;

macro_rules! operations {
    ($($operation:tt),+ $(,)?) => {
        concat!($(winograd_op! $operation, "\n",)+)
    };
}

/// Transforms the inputs in 0-5, and stores the six points down from `to`, which moves on a cell. 15 holds 4.
#[rustfmt::skip]
macro_rules! store_input_points {
    () => { concat!(
        "mov {at}, {to}\n",
        "add {to}, {to}, #16\n",
        operations!(
            (sub i16 6, 4, 2), (sub i16 7, 3, 1), (sub i16 0, 0, 2), (sub i16 5, 5, 3),
            (mls i16 4, 2, 15), (mls i16 3, 1, 15), (add i16 8, 7, 7), (mls i16 5, 7, 15),
            (add i16 9, 6, 8), (sub i16 10, 6, 8), (mla i16 6, 0, 15), (add i16 1, 4, 3), (sub i16 2, 4, 3),
            (store 6, "{at}", "{pitch}"), (store 1, "{at}", "{pitch}"), (store 2, "{at}", "{pitch}"),
            (store 9, "{at}", "{pitch}"), (store 10, "{at}", "{pitch}"), (store 5, "{at}", "{pitch}"),
        ),
    ) };
}

/// Adds the next row of a filter's taps, times `$factor`, to the three columns in 6-11.
#[rustfmt::skip]
macro_rules! add_filter_row {
    ($op:ident $factor:tt) => { operations!(
        (load 3, "{from}"), (load 4, "{from}"), (load 5, "{from}"),
        ($op 6 7, 3, $factor), ($op 8 9, 4, $factor), ($op 10 11, 5, $factor),
    ) };
}

/// Transforms the columns of one input channel, and stores the six points as `store_input_points!` does.
#[rustfmt::skip]
macro_rules! store_weight_points {
    ($g0:tt $g1:tt $g2:tt) => { concat!(
        "mov {at}, {to}\n",
        "add {to}, {to}, #16\n",
        operations!(
            (add i16 3, $g0, $g2), (shl i16 4, $g2, 2), (add i16 5, $g1, $g1), (store $g0, "{at}", "{pitch}"),
            (add i16 4, 4, $g0), (add i16 15, 3, $g1), (sub i16 3, 3, $g1), (store 15, "{at}", "{pitch}"),
            (add i16 15, 4, 5), (store 3, "{at}", "{pitch}"), (sub i16 4, 4, 5), (store 15, "{at}", "{pitch}"),
            (store 4, "{at}", "{pitch}"), (store $g2, "{at}", "{pitch}"),
        ),
    ) };
}

/// Panics unless each of `from` is as long as the rows of `to`. Returns the vectors of `lanes` in each.
#[inline(always)]
fn check_rows<A, B: Copy>(from: &[&[A]; 6], to: &MatrixMut<'_, B>, lanes: usize) -> usize {
    assert!(from.iter().all(|row| row.len() == to.columns()));
    vectors(to.columns(), lanes)
}

/// Panics unless `len` is one or more vectors of `lanes`, and returns their number.
#[inline(always)]
fn vectors(len: usize, lanes: usize) -> usize {
    assert!(len > 0 && len.is_multiple_of(lanes));
    len / lanes
}

impl Int8WinogradKernels for Neon {
    #[inline]
    #[rustfmt::skip]
    fn inputs_down(self, from: [&[u8]; 6], quant: QuantParams, to: MatrixMut<'_, i16>) {
        let cells = check_rows(&from, &to, CHANNELS);
        assert!(to.rows() == 6);
        // SAFETY: by the checks, all twelve rows have these cells.
        unsafe {
            neon_asm!(
                operations!((four i16 15), (splat_byte 14, at)),
                "lsr {at}, {at}, #8",
                operations!((splat_byte 13, at)),
                "2:",
                operations!(
                    (load_8 2, "{row2}"), (load_8 4, "{row4}"), (load_8 1, "{row1}"),
                    (load_8 3, "{row3}"), (load_8 0, "{row0}"), (load_8 5, "{row5}"),
                    (centre [2 4 1 3 0 5], 14, 13),
                ),
                "subs {cells}, {cells}, #1",
                store_input_points!(),
                "bne 2b",
                row0 = inout(reg) from[0].as_ptr() => _,
                row1 = inout(reg) from[1].as_ptr() => _,
                row2 = inout(reg) from[2].as_ptr() => _,
                row3 = inout(reg) from[3].as_ptr() => _,
                row4 = inout(reg) from[4].as_ptr() => _,
                row5 = inout(reg) from[5].as_ptr() => _,
                to = inout(reg) to.row_ptr(0) => _,
                pitch = in(reg) to.pitch_bytes(),
                cells = inout(reg) cells => _,
                at = inout(reg) usize::from(u16::from_le_bytes([quant.flip, quant.zero as u8])) => _,
            );
        }
    }

    /// A tile's last two inputs are the first two of the next.
    #[inline]
    #[rustfmt::skip]
    fn inputs_along(self, from: &[i16], to: MatrixMut<'_, i16>) {
        let tiles = vectors(to.columns(), CHANNELS);
        assert!(to.rows() == 6 && from.len() / CHANNELS >= 4 * tiles + 2);
        // SAFETY: by the checks, the line has each tile's six cells, and each row of `to` a cell for it.
        unsafe {
            neon_asm!(
                operations!((four i16 15)),
                "2:",
                operations!(
                    (load 0, "{from}"), (load 1, "{from}"), (load 2, "{from}"),
                    (load 3, "{from}"), (load 4, "{from}"), (load 5, "{from}", "{back}"),
                ),
                "subs {tiles}, {tiles}, #1",
                store_input_points!(),
                "bne 2b",
                from = inout(reg) from.as_ptr() => _,
                back = in(reg) -16isize,
                to = inout(reg) to.row_ptr(0) => _,
                pitch = in(reg) to.pitch_bytes(),
                tiles = inout(reg) tiles => _,
                at = out(reg) _,
            );
        }
    }

    #[inline]
    fn weights(self, row: usize, from: &[FilterPairs], to: MatrixMut<'_, i16>) {
        assert!(to.rows() == 6 && vectors(to.columns(), 2 * CHANNELS) == from.len());
        let later = from.as_ptr_range().end.wrapping_byte_add(row * size_of_val(from) / 6);
        // SAFETY: by the check `to` has room, and the rows of taps are among a filter's three.
        unsafe {
            match WEIGHT_ROWS[row] {
                [factor, 0, 0] => weight_points::<1>(from, 0, [factor; 3], later, to),
                [0, 0, factor] => weight_points::<1>(from, 2, [factor; 3], later, to),
                factors => weight_points::<3>(from, 0, factors, later, to),
            }
        }
    }

    #[inline]
    fn multiply(self, Products { inputs, next, weights, sums, first }: Products<'_>) {
        let tiles = vectors(sums.len(), CHANNELS);
        assert!(
            inputs.columns() == sums.len()
                && vectors(weights.len(), CHANNELS * CHANNELS) == inputs.rows()
        );
        let mut done = 0;
        while done < tiles {
            let count = 1 << (tiles - done).min(Self::WINOGRAD_TILES).ilog2();
            let own = done * CHANNELS..(done + count) * CHANNELS;
            done += count;
            let products = Products {
                next: if done < tiles { own.len() } else { next.wrapping_sub(own.start) },
                inputs: inputs.skip_columns(own.start),
                sums: &mut sums[own],
                weights,
                first,
            };
            // SAFETY: by the checks, the operands have so many tiles, and a weight for each input.
            unsafe {
                match count {
                    1 => self.winograd_tile::<1>(products),
                    2 => self.winograd_tile::<2>(products),
                    4 => self.winograd_tile::<4>(products),
                    _ => self.winograd_tile::<{ Self::WINOGRAD_TILES }>(products),
                }
            }
        }
    }

    #[inline]
    #[rustfmt::skip]
    fn outputs_down(self, from: [&[i32]; 6], to: MatrixMut<'_, i32>) {
        let count = check_rows(&from, &to, 4);
        assert!(to.rows() == 4);
        // SAFETY: by the checks, all ten rows have these vectors.
        unsafe {
            neon_asm!(
                operations!((four i32 15)),
                "2:",
                operations!(
                    (load 3, "{row3}"), (load 4, "{row4}"), (load 1, "{row1}"),
                    (load 2, "{row2}"), (load 0, "{row0}"), (load 5, "{row5}"),
                ),
                "mov {at}, {to}",
                "add {to}, {to}, #16",
                "subs {count}, {count}, #1",
                operations!(
                    (sub i32 9, 3, 4), (add i32 6, 1, 2), (sub i32 7, 1, 2), (add i32 8, 3, 4),
                    (add i32 9, 9, 9), (add i32 0, 0, 6), (add i32 5, 5, 7), (mla i32 6, 8, 15),
                    (add i32 0, 0, 8), (mla i32 5, 9, 15), (add i32 7, 7, 9),
                    (store 0, "{at}", "{pitch}"), (store 7, "{at}", "{pitch}"),
                    (store 6, "{at}", "{pitch}"), (store 5, "{at}", "{pitch}"),
                ),
                "bne 2b",
                row0 = inout(reg) from[0].as_ptr() => _,
                row1 = inout(reg) from[1].as_ptr() => _,
                row2 = inout(reg) from[2].as_ptr() => _,
                row3 = inout(reg) from[3].as_ptr() => _,
                row4 = inout(reg) from[4].as_ptr() => _,
                row5 = inout(reg) from[5].as_ptr() => _,
                to = inout(reg) to.row_ptr(0) => _,
                pitch = in(reg) to.pitch_bytes(),
                count = inout(reg) count => _,
                at = out(reg) _,
            );
        }
    }

    /// 0-8 hold the constants. The outputs grow in 11, 10, 13 and 12. The last three drop a factor of two or
    /// four, and so are shifted less. Rounding leaves each in the low byte of its float.
    #[inline]
    #[rustfmt::skip]
    fn outputs_along(self, from: Matrix<'_, i32>, constants: &OutputConstants, to: MatrixMut<'_, u8>) {
        let tiles = vectors(to.columns(), 4);
        assert!(from.rows() == 6 && to.rows() == 4 && from.columns() + 4 >= tiles * CHANNELS);
        // SAFETY: by the checks, each row of `from` has four sums for each tile, and each of `to` four bytes.
        unsafe {
            neon_asm!(
                operations!(
                    (load 0, "{at}"), (load 1, "{at}"), (load 2, "{at}"), (load 3, "{at}"), (load 4, "{at}"),
                    (load 5, "{at}"), (load 6, "{at}"), (load 7, "{at}"), (load 8, "{at}"),
                ),
                "2:",
                "mov {at}, {from}",
                "add {from}, {from}, #32",
                operations!(
                    (load 9, "{at}", "{from_pitch}"), (load 10, "{at}", "{from_pitch}"), (load 11, "{at}", "{from_pitch}"),
                    (load 12, "{at}", "{from_pitch}"), (load 13, "{at}", "{from_pitch}"), (load 14, "{at}", "{from_pitch}"),
                    (add i32 15, 10, 11), (sub i32 10, 10, 11), (add i32 11, 12, 13), (sub i32 12, 12, 13),
                    (sub i32 13, 11, 15), (mls i32 11, 15, 0), (sub i32 15, 12, 10), (mla i32 11, 9, 1),
                    (add i32 12, 12, 15), (sub i32 10, 15, 10), (mla i32 12, 14, 1),
                    (mul i32 13, 13, 2), (mul i32 11, 11, 2), (mul i32 10, 10, 2), (mul i32 12, 12, 2),
                    (shr 13, 4), (shr 11, 6), (shr 10, 5), (shr 12, 4),
                    (add i32 13, 13, 3), (add i32 11, 11, 3), (add i32 10, 10, 3), (add i32 12, 12, 3),
                    (to_float 13), (to_float 11), (to_float 10), (to_float 12),
                    (mul f32 13, 13, 4), (mul f32 11, 11, 4), (mul f32 10, 10, 4), (mul f32 12, 12, 4),
                    (max f32 13, 13, 5), (max f32 11, 11, 5), (max f32 10, 10, 5), (max f32 12, 12, 5),
                    (min f32 13, 13, 6), (min f32 11, 11, 6), (min f32 10, 10, 6), (min f32 12, 12, 6),
                    (add f32 13, 13, 7), (add f32 11, 11, 7), (add f32 10, 10, 7), (add f32 12, 12, 7),
                    (sli i32 11, 10, 8), (sli i32 13, 12, 8), (sli i32 11, 13, 16), (add i8 11, 11, 8),
                ),
                "mov {at}, {to}",
                "add {to}, {to}, #4",
                "subs {tiles}, {tiles}, #1",
                operations!((store_lanes 11, "{at}", "{pitch}")),
                "bne 2b",
                at = inout(reg) core::ptr::from_ref(constants) => _,
                from = inout(reg) from.row_ptr(0) => _,
                from_pitch = in(reg) from.pitch_bytes(),
                to = inout(reg) to.row_ptr(0) => _,
                pitch = in(reg) to.pitch_bytes(),
                tiles = inout(reg) tiles => _,
            );
        }
    }
}

/// Transforms `ROWS` rows of each filter, from row `top` on. 0-2 hold their `factors`. Each iteration takes two
/// input channels, and prefetches a sixth of the size of theirs from `later` on.
///
/// # Safety
///
/// Those rows exist, there is a filter, and `to` has six rows with room for them all.
#[inline(always)]
#[rustfmt::skip]
unsafe fn weight_points<const ROWS: usize>(
    from: &[FilterPairs],
    top: usize,
    factors: [i8; 3],
    later: *const FilterPairs,
    to: MatrixMut<'_, i16>,
) {
    const ROW_BYTES: usize = size_of::<FilterPairs>() / 3;
    let factors = factors.map(|factor| [factor; 16]);
    // SAFETY: the caller's contract. A prefetch cannot fault.
    unsafe {
        neon_asm!(
            operations!((load 0, "{at}"), (load 1, "{at}"), (load 2, "{at}")),
            "2:",
            add_filter_row!(mull 0),
            ".if {SKIP} == 0",
            add_filter_row!(mlal 1),
            add_filter_row!(mlal 2),
            ".else",
            "add {from}, {from}, #{SKIP}",
            ".endif",
            operations!((prefetch "{later}"), (unzip 12, 6, 7), (unzip 13, 8, 9), (unzip 14, 10, 11)),
            "add {later}, {later}, #{LATER}",
            "subs {pairs}, {pairs}, #1",
            store_weight_points!(12 13 14),
            store_weight_points!(7 9 11),
            "bne 2b",
            SKIP = const (3 - ROWS) * ROW_BYTES,
            LATER = const ROW_BYTES / 2,
            at = inout(reg) factors.as_ptr() => _,
            from = inout(reg) from.as_ptr().byte_add(top * ROW_BYTES) => _,
            later = inout(reg) later => _,
            to = inout(reg) to.row_ptr(0) => _,
            pitch = in(reg) to.pitch_bytes(),
            pairs = inout(reg) from.len() => _,
        );
    }
}
