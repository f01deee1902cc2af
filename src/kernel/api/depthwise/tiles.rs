//! The walk over the tiles of 3x3 and 5x5 kernels, which read the input where it lies.
//!
//! A row of padding is read from zeros. A column of padding is read from the end of the
//! neighbouring row, and masked to zero. The last tile of a row or a column overlaps the one before.

use core::mem::offset_of;
use core::ops::Range;

use crate::cpu::Core;
use crate::kernel::MatrixMut;
use crate::kernel::api::epilogue::{Constants, Epilogue};
use crate::layer::geometry::{Axis, Geometry};
use crate::numeric::element::Real;

/// The output columns of a tile.
pub(crate) const TILE_COLUMNS: usize = 8;

/// The bytes by which prefetches lead the next row of tiles, since a small plane has few tiles.
const LEAD: usize = 512;

/// Some rows of some output channels.
///
/// Where a row is narrower than a tile, the tile also writes rubbish to the floats after it. Rows
/// and channels go in ascending order, so only what follows the last row is left for the caller to
/// write afterwards.
pub(crate) struct Planes<'a, T = f32> {
    pub geometry: &'a Geometry,
    /// The whole image. It must hold the floats that tiles read before and after their rows.
    pub input: &'a [T],
    /// The output channels that read each input channel.
    pub multiplier: usize,
    /// The weights and the bias of every channel.
    pub filters: &'a [T],
    pub bias: &'a [T],
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    /// One matrix row for each channel from the first, which starts at output row `top`.
    pub output: MatrixMut<'a, T>,
    pub epilogue: Epilogue<'a, T>,
    pub top: usize,
    pub core: Core,
    /// The rows of these planes, and of those that are written just before and after them.
    pub all_rows: usize,
    /// Whether [`PlaneTile::ahead`] leads to the output, or only to input that is already there.
    pub prefetches_output: bool,
}

/// What the tiles at one place in the row share.
#[repr(C, align(32))]
pub(crate) struct Edges<T = f32> {
    /// First, so that one address serves the epilogue too.
    constants: Constants,
    /// For each column of taps but the middle one, all ones for the outputs whose tap
    /// lies inside the row. Taps to the left can mask only the first two outputs, and taps to the
    /// right only the last four.
    masks: [[T; TILE_COLUMNS]; 4],
    /// A row of padding.
    pub zeros: [T; 20],
}

impl<T: Real> Edges<T> {
    /// Where asm finds the mask under column `tap` of a kernel of `size` columns: that of the left
    /// four outputs for a tap to the left, and else that of the right four.
    #[allow(dead_code, reason = "only asm reads it")]
    pub const fn mask_offset(size: usize, tap: usize) -> usize {
        let lane = if tap > size / 2 { (tap - 1) * TILE_COLUMNS + 4 } else { tap * TILE_COLUMNS };
        offset_of!(Self, masks) + lane * size_of::<T>()
    }

    /// Those of the tiles that start at output `column`.
    fn new(epilogue: &Epilogue<'_, T>, x: &Axis, column: usize) -> Self {
        let (mut masks, mut ones) = ([[T::default(); TILE_COLUMNS]; 4], T::default());
        bytemuck::bytes_of_mut(&mut ones).fill(!0);
        for (mask, tap) in masks.iter_mut().zip((0..x.kernel).filter(|&tap| tap != x.kernel / 2)) {
            mask[x.inside(column * x.stride + tap, x.stride, TILE_COLUMNS)].fill(ones);
        }
        Self { constants: *epilogue.constants(), masks, zeros: [T::default(); 20] }
    }
}

/// What the tiles of one channel share. armv7 has no registers to spare for it.
#[repr(C)]
pub(crate) struct Channel<T = f32> {
    /// The bias, as a whole vector. First, so that asm needs no offset.
    pub bias: [u32; 4],
    /// The scale and the shift, readable if their flag is set.
    pub pair: *const [T; 2],
    /// Plus the address of an output, it is that output's residual.
    pub residual: *const T,
}

/// One tile of `ROWS` by 8 outputs of a `SIZE` by `SIZE` kernel at strides `DOWN` and `ACROSS`.
pub(crate) struct PlaneTile<'a, T = f32> {
    /// The first tap. Each of the `(ROWS - 1) * DOWN + SIZE` rows from here has
    /// `7 * ACROSS + SIZE` readable floats, unless it is padding.
    pub input: *const T,
    /// The bytes from one input row to the next.
    pub pitch: usize,
    /// `SIZE * SIZE` weights, with nothing readable after them.
    pub filter: *const T,
    pub channel: &'a Channel<T>,
    pub edges: &'a Edges<T>,
    /// Whether to apply the masks. It is a constant at each call of the kernel.
    pub masked: bool,
    /// Those of the [`Epilogue`], and bit `8 + row` for each input row that is padding. Only the first and
    /// the last `SIZE / 2` rows can be.
    pub flags: u32,
    /// `ROWS` rows of 8 writable floats, to be stored from the top down.
    pub output: *mut T,
    /// The bytes from one output row to the next.
    pub out_pitch: usize,
    /// Where to prefetch as many bytes as a tile takes from the input and gives to the output. Tile
    /// by tile these run straight through the next rows, which memory serves best.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub ahead: [*const T; 2],
}

impl PlaneTile<'_> {
    /// The bit of the first input row.
    pub const PADDING: u32 = 1 << 8;
}

impl<T> PlaneTile<'_, T> {
    /// As `output`, and readable if its flag is set.
    #[inline]
    pub fn residual(&self) -> *const T {
        self.channel.residual.wrapping_byte_add(self.output.addr())
    }

    /// The mask to apply under column `tap` of a kernel of `size` columns, if any.
    #[inline]
    pub fn mask(&self, size: usize, tap: usize) -> Option<&[T; TILE_COLUMNS]> {
        let index = tap - usize::from(tap > size / 2);
        (self.masked && tap != size / 2).then(|| &self.edges.masks[index])
    }
}

impl<T: Real> Planes<'_, T> {
    /// Whether there are tiles for this geometry: they need at most half a kernel of padding, and
    /// none to the right of the first four outputs.
    pub fn fit(Geometry { y, x, .. }: &Geometry) -> bool {
        let (size, stride) = (x.kernel, x.stride);
        let fits = |axis: &Axis| {
            (axis.kernel, axis.dilation) == (size, 1) && axis.before.max(axis.after) <= size / 2
        };
        matches!((size, y.stride, stride), (3, 1 | 2, 1 | 2) | (5, 1, 1) | (5, 2, 2))
            && fits(y)
            && fits(x)
            && 3 * stride + size <= x.before + x.input
    }

    /// The kernel's size, and its strides down and across.
    #[inline]
    pub(in crate::kernel) fn window(&self) -> (usize, usize, usize) {
        let Geometry { y, x, .. } = self.geometry;
        (x.kernel, y.stride, x.stride)
    }

    /// Whether tiles of so many rows cost no more than those of four. A tile costs about a row more
    /// than it has, and two rows of tiles, in and out, must fit the L1 cache.
    #[allow(dead_code, reason = "some targets have one height of tile")]
    #[inline]
    pub(in crate::kernel) fn suits_rows(&self, tall: usize) -> bool {
        let (rows, Geometry { y, x, .. }) = (self.rows.len(), self.geometry);
        let cost = |tile: usize| rows.div_ceil(tile) * (tile + 1);
        let floats = y.stride * x.input + x.output;
        rows >= tall
            && cost(tall) <= cost(4)
            && floats <= self.core.l1 / (2 * tall * size_of::<T>())
    }

    /// Whether the output outgrows the L2 cache, and each of its rows is whole cache lines.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    #[inline]
    pub(in crate::kernel) fn writes_lines_past_cache(&self) -> bool {
        let row = self.geometry.x.output * size_of::<T>();
        (row | self.output.row_ptr(0).addr()).is_multiple_of(64)
            && self.all_rows * row > self.core.l2
    }

    /// Panics unless every tile of `tile_rows` rows keeps the promises of [`PlaneTile`].
    fn check(&self, (size, down, across): (usize, usize, usize), tile_rows: usize) {
        let Self { geometry, channels, rows, output, .. } = self;
        let Geometry { y, x, .. } = geometry;
        assert!(Self::fit(geometry) && self.window() == (size, down, across));
        assert!(
            !channels.is_empty()
                && channels.end <= self.bias.len().min(self.filters.len() / (size * size))
        );
        assert!(self.top <= rows.start && rows.len() >= tile_rows && rows.end <= y.output);

        let row_start = |channel: usize, padded_row: usize| {
            let row = padded_row.saturating_sub(y.before).min(y.input - 1);
            (channel / self.multiplier)
                .saturating_mul(geometry.in_plane())
                .saturating_add(row * x.input)
        };
        let width = x.output.max(TILE_COLUMNS);
        let last = row_start(channels.end - 1, (rows.end - 1) * down + size - 1);
        assert!(row_start(channels.start, rows.start * down) >= x.before);
        assert!(last.saturating_add((width - 1) * across + size - x.before) <= self.input.len());

        // Past its columns a matrix owns only its next row, and only if there is no gap.
        let (pixels, spill) = ((rows.end - self.top) * x.output, width - x.output);
        let gapless = output.rows() > channels.len()
            && output.pitch_bytes() == size_of::<T>() * output.columns();
        assert!(output.rows() >= channels.len());
        assert!(output.columns() >= pixels + if gapless { 0 } else { spill });
        self.epilogue.check(output);
    }

    /// Checks the planes, then calls `kernel` on each tile.
    #[inline(always)]
    pub(in crate::kernel) fn for_each<
        const SIZE: usize,
        const DOWN: usize,
        const ACROSS: usize,
        const ROWS: usize,
    >(
        self,
        kernel: impl Fn(PlaneTile<'_, T>),
    ) {
        self.check((SIZE, DOWN, ACROSS), ROWS);
        let Geometry { y, x, .. } = *self.geometry;
        let epilogue = &self.epilogue;
        let (last_row, last_column) = (self.rows.end - ROWS, x.output.saturating_sub(TILE_COLUMNS));
        let first = Edges::new(epilogue, &x, 0);
        let last = Edges::new(epilogue, &x, last_column);
        // An inner tile may reach the padding too, but only in outputs that the last one rewrites.
        let padded = (0..SIZE)
            .any(|tap| x.position(last_column, tap).and(x.position(x.output - 1, tap)).is_none());
        let mask_last = padded && last_column > 0;
        let plain_end = if mask_last { last_column } else { x.output };

        let flags_at = |row: usize| {
            let above = y.before.saturating_sub(row * DOWN);
            let below = (y.before + y.input - row * DOWN).min(24);
            epilogue.flags() | ((((1 << above) - 1) | (!0 << below)) << PlaneTile::PADDING.ilog2())
        };
        let (first_flags, last_flags) = (flags_at(self.rows.start), flags_at(last_row));

        let (source, mut readers) = (
            self.channels.start / self.multiplier,
            self.multiplier - self.channels.start % self.multiplier,
        );
        let mut corner = (self.input.as_ptr())
            .wrapping_add((source * y.input + self.rows.start * DOWN) * x.input)
            .wrapping_sub(y.before * x.input + x.before);
        let mut plane =
            self.output.row_ptr(0).wrapping_add((self.rows.start - self.top) * x.output);
        let mut filter = self.filters.as_ptr().wrapping_add(self.channels.start * SIZE * SIZE);
        let mut channel = Channel {
            bias: [0; 4],
            pair: epilogue.pair_ptr(0),
            residual: epilogue.residual_ptr(0).wrapping_byte_sub(self.output.row_ptr(0).addr()),
        };
        let pair_pitch = epilogue.pair_ptr(1).addr().wrapping_sub(channel.pair.addr());
        let (pitch, out_pitch) = (size_of::<T>() * x.input, size_of::<T>() * x.output);
        let lead = LEAD / size_of::<T>();
        let leads = [((ROWS - 1) * DOWN + SIZE) * x.input + lead, ROWS * x.output + lead / 2];
        for &bias in &self.bias[self.channels.clone()] {
            channel.bias = bias.splat();
            let (mut input, mut output, mut flags) = (corner, plane, first_flags);
            let mut rows_left = last_row - self.rows.start;
            loop {
                let outputs_ahead = match self.prefetches_output {
                    true => output.wrapping_add(leads[1]),
                    false => input.wrapping_add(x.input),
                };
                let tile = |column: usize, edges, masked| PlaneTile {
                    input: input.wrapping_add(column * ACROSS),
                    pitch,
                    filter,
                    channel: &channel,
                    edges,
                    masked,
                    flags,
                    output: output.wrapping_add(column),
                    out_pitch,
                    ahead: [
                        input.wrapping_add(leads[0] + column * ROWS * DOWN * ACROSS),
                        outputs_ahead.wrapping_add(column * ROWS),
                    ],
                };
                kernel(tile(0, &first, true));
                if last_column > 0 {
                    let mut column = TILE_COLUMNS;
                    while column < plain_end {
                        kernel(tile(column.min(last_column), &first, false));
                        column += TILE_COLUMNS;
                    }
                    if mask_last {
                        kernel(tile(last_column, &last, true));
                    }
                }
                if rows_left == 0 {
                    break;
                }
                let rows = rows_left.min(ROWS);
                input = input.wrapping_byte_add(rows * DOWN * pitch);
                output = output.wrapping_byte_add(rows * out_pitch);
                rows_left -= rows;
                flags = match rows_left {
                    0 => last_flags,
                    // Only padding deeper than the stride reaches the tiles above the last.
                    _ if SIZE / 2 > DOWN => flags_at(last_row - rows_left),
                    _ => epilogue.flags(),
                };
            }
            filter = filter.wrapping_add(SIZE * SIZE);
            channel.pair = channel.pair.wrapping_byte_add(pair_pitch);
            plane = plane.wrapping_byte_add(self.output.pitch_bytes());
            readers -= 1;
            if readers == 0 {
                (corner, readers) = (corner.wrapping_add(y.input * x.input), self.multiplier);
            }
        }
    }
}
