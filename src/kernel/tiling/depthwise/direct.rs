//! The tiles of 3x3 and 5x5 kernels, which read the input in place.
//!
//! A row of padding is read from zeros. A column of padding is read from the end of the neighbouring
//! row, and masked to zero. The last tile of a row or a column overlaps the one before.

use core::mem::offset_of;

use crate::cpu::blocking::depthwise::PREFETCH_LEAD;
use crate::kernel::api::depthwise::{Direct, TILE_COLUMNS};
use crate::kernel::api::epilogue::{Constants, Epilogue};
use crate::layer::{Axis, Geometry};
use crate::numeric::Real;

/// The bit of [`Tile::flags`] that marks the first input row as padding. Later rows have the higher
/// bits.
pub(crate) const PADDING_ROW: u32 = 1 << 8;

/// `ROWS` by 8 outputs of a `SIZE` by `SIZE` kernel.
pub(crate) struct Tile<'a, T = f32> {
    /// The first tap. Each of the `(ROWS - 1) * STRIDE_Y + SIZE` rows from here has
    /// `7 * STRIDE_X + SIZE` readable elements, unless it is padding.
    pub input: *const T,
    /// The bytes from one input row to the next.
    pub pitch: usize,
    /// `SIZE * SIZE` weights, with nothing readable after them.
    pub filter: *const T,
    pub channel: &'a Channel<T>,
    pub border: &'a Border<T>,
    /// Whether to apply the border's masks. It is a constant wherever the microkernel is inlined.
    pub masked: bool,
    /// The flags of the [`Epilogue`], and `PADDING_ROW << row` for each input row that is padding. Only
    /// the first and the last `SIZE / 2` rows can be.
    pub flags: u32,
    /// `ROWS` rows of 8 writable elements, to be stored from the top down.
    pub output: *mut T,
    /// The bytes from one output row to the next.
    pub out_pitch: usize,
    /// Where to prefetch as many bytes as a tile takes from the input and gives to the output. From
    /// tile to tile these run straight through the next rows, which is the order that memory serves
    /// best.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub prefetch: [*const T; 2],
}

impl<T> Tile<'_, T> {
    /// Laid out as `output`, and readable if its flag is set.
    #[inline]
    pub fn residual(&self) -> *const T {
        self.channel.residual.wrapping_byte_add(self.output.addr())
    }

    /// The mask to apply under column `tap` of a kernel of `size` columns, if any.
    #[inline]
    pub fn mask(&self, size: usize, tap: usize) -> Option<&[T; TILE_COLUMNS]> {
        let index = tap - usize::from(tap > size / 2);
        (self.masked && tap != size / 2).then(|| &self.border.masks[index])
    }
}

/// What the tiles of one channel share. It lies in memory because armv7 has no registers to spare.
#[repr(C)]
pub(crate) struct Channel<T = f32> {
    /// The bias, splat over a vector. It comes first, so that asm needs no offset.
    pub bias: [u32; 4],
    /// Readable if its flag is set.
    pub scale_shift: *const [T; 2],
    /// Added to the address of an output, this gives the address of its residual.
    pub residual: *const T,
}

/// What the tiles at the left end of the rows share, or those at the right end.
#[repr(C, align(32))]
pub(crate) struct Border<T = f32> {
    /// These come first, so that one address serves the epilogue too.
    constants: Constants,
    /// For each column of taps but the middle one, all ones for the outputs whose tap lies inside the
    /// row. Taps to the left can mask only the first two outputs, and taps to the right only the last
    /// four.
    masks: [[T; TILE_COLUMNS]; 4],
    /// A row of padding.
    pub zeros: [T; 20],
}

impl<T: Real> Border<T> {
    /// Where asm finds the mask under column `tap` of a kernel of `size` columns: that of the left
    /// four outputs for a tap to the left, and else that of the right four.
    #[allow(dead_code, reason = "only asm reads it")]
    pub const fn mask_offset(size: usize, tap: usize) -> usize {
        let lane = if tap > size / 2 { (tap - 1) * TILE_COLUMNS + 4 } else { tap * TILE_COLUMNS };
        offset_of!(Self, masks) + lane * size_of::<T>()
    }

    /// The border of the tiles that start at output `column`.
    #[inline(never)]
    fn new(epilogue: &Epilogue<'_, T>, x: &Axis, column: usize) -> Self {
        let (mut masks, mut ones) = ([[T::default(); TILE_COLUMNS]; 4], T::default());
        bytemuck::bytes_of_mut(&mut ones).fill(!0);
        for (mask, tap) in masks.iter_mut().zip((0..x.kernel).filter(|&tap| tap != x.kernel / 2)) {
            mask[x.inside(column * x.stride + tap, x.stride, TILE_COLUMNS)].fill(ones);
        }
        Self { constants: *epilogue.constants(), masks, zeros: [T::default(); 20] }
    }
}

/// Whether a row has a last tile, apart from its first, that touches padding. An inner tile may touch
/// padding too, but only in outputs that the last one rewrites.
fn masks_last_tile(x: &Axis) -> bool {
    let last = x.output.saturating_sub(TILE_COLUMNS);
    last > 0
        && (0..x.kernel)
            .any(|tap| x.position(last, tap).and(x.position(x.output - 1, tap)).is_none())
}

/// The [`PADDING_ROW`] bits of a tile whose first input is row `top` of the padded plane.
#[inline]
fn padding_rows(y: &Axis, top: usize) -> u32 {
    let shift = PADDING_ROW.ilog2();
    let above = y.before.saturating_sub(top);
    let below = (y.before + y.input - top).min((u32::BITS - shift) as usize);
    (((1 << above) - 1) | (!0 << below)) << shift
}

#[inline(always)]
pub(crate) fn for_each_tile<
    T: Real,
    const SIZE: usize,
    const STRIDE_Y: usize,
    const STRIDE_X: usize,
    const ROWS: usize,
>(
    problem: Direct<'_, T>,
    microkernel: impl Fn(Tile<'_, T>),
) {
    problem.check((SIZE, STRIDE_Y, STRIDE_X), ROWS);
    let Direct { geometry, multiplier, ref channels, ref rows, ref epilogue, .. } = problem;
    let Geometry { y, x, .. } = *geometry;
    let (last_row, last_column) = (rows.end - ROWS, x.output.saturating_sub(TILE_COLUMNS));
    let left = Border::new(epilogue, &geometry.x, 0);
    let right = Border::new(epilogue, &geometry.x, last_column);
    let masks_last = masks_last_tile(&geometry.x);
    let unmasked_end = if masks_last { last_column } else { x.output };
    let flags_at = |row: usize| epilogue.flags() | padding_rows(&y, row * STRIDE_Y);
    let (first_flags, last_flags) = (flags_at(rows.start), flags_at(last_row));

    // The output channels that have yet to read this input plane.
    let mut readers = multiplier - channels.start % multiplier;
    let mut in_plane = (problem.input.as_ptr())
        .wrapping_add((problem.first_plane * y.input + rows.start * STRIDE_Y) * x.input)
        .wrapping_sub(y.before * x.input + x.before);
    let mut out_plane =
        problem.output.row_ptr(0).wrapping_add((rows.start - problem.top) * x.output);
    let mut filter = problem.filters.as_ptr().wrapping_add(channels.start * SIZE * SIZE);
    let mut channel = Channel {
        bias: [0; 4],
        scale_shift: epilogue.scale_shift_ptr(0),
        residual: epilogue.residual_ptr(0).wrapping_byte_sub(problem.output.row_ptr(0).addr()),
    };
    let scale_pitch = epilogue.scale_shift_ptr(1).addr().wrapping_sub(channel.scale_shift.addr());
    let (pitch, out_pitch) = (size_of::<T>() * x.input, size_of::<T>() * x.output);
    let lead = PREFETCH_LEAD / size_of::<T>();
    let leads = [((ROWS - 1) * STRIDE_Y + SIZE) * x.input + lead, ROWS * x.output + lead / 2];
    for &bias in &problem.bias[channels.clone()] {
        channel.bias = bias.splat();
        let (mut input, mut output, mut flags) = (in_plane, out_plane, first_flags);
        let mut rows_left = last_row - rows.start;
        loop {
            // An output that streams has its prefetches aimed at input that is in the cache already.
            let output_prefetch = match problem.prefetch_output {
                true => output.wrapping_add(leads[1]),
                false => input.wrapping_add(x.input),
            };
            let tile = |column: usize, border, masked| Tile {
                input: input.wrapping_add(column * STRIDE_X),
                pitch,
                filter,
                channel: &channel,
                border,
                masked,
                flags,
                output: output.wrapping_add(column),
                out_pitch,
                prefetch: [
                    input.wrapping_add(leads[0] + column * ROWS * STRIDE_Y * STRIDE_X),
                    output_prefetch.wrapping_add(column * ROWS),
                ],
            };
            microkernel(tile(0, &left, true));
            if last_column > 0 {
                let mut column = TILE_COLUMNS;
                while column < unmasked_end {
                    microkernel(tile(column.min(last_column), &left, false));
                    column += TILE_COLUMNS;
                }
                if masks_last {
                    microkernel(tile(last_column, &right, true));
                }
            }
            if rows_left == 0 {
                break;
            }
            let step = rows_left.min(ROWS);
            input = input.wrapping_byte_add(step * STRIDE_Y * pitch);
            output = output.wrapping_byte_add(step * out_pitch);
            rows_left -= step;
            flags = match rows_left {
                0 => last_flags,
                // Only padding deeper than the stride reaches the tiles above the last.
                _ if SIZE / 2 > STRIDE_Y => flags_at(last_row - rows_left),
                _ => epilogue.flags(),
            };
        }
        filter = filter.wrapping_add(SIZE * SIZE);
        channel.scale_shift = channel.scale_shift.wrapping_byte_add(scale_pitch);
        out_plane = out_plane.wrapping_byte_add(problem.output.pitch_bytes());
        readers -= 1;
        if readers == 0 {
            (in_plane, readers) = (in_plane.wrapping_add(y.input * x.input), multiplier);
        }
    }
}
