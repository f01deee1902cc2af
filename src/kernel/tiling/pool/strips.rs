//! A sweep of f16 or int8, as strips one vector wide that run down the rows.
//!
//! For each output row a strip loads one vector of each input row, or two at stride 2, and makes the
//! windows that lie within them. It carries nothing to the next strip, so that a short row costs one
//! iteration. The outputs are stored as two pieces of eight bytes, which overlap.
//!
//! An average of f16 at stride 1 would discard too much of what it widens. Its strips and pieces are twice as wide.

use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::blocking::pool::{STRIP_BYTES, STRIP_PREFETCH, STRIP_ROWS};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::pool::{Band, SPARE_SCALES, Sweep, SweepWindow};
use crate::layer::pool::Reduction;
use crate::numeric::Plain;

/// Some rows of one strip. Distances are in bytes.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Strip<'a> {
    /// At least one.
    pub rows: usize,
    /// The first window's rows. At size 2 there is no middle.
    pub from: [*const u8; 3],
    /// Whether the middle and the bottom row are padding. The top row then stands in for them, since one
    /// that counts twice changes no maximum.
    pub absent: [bool; 2],
    /// For an average, the factor of each output, and of [`SPARE_SCALES`] at least.
    pub scales: *const f32,
    pub pitch: usize,
    /// The first piece of outputs, and the distance to the last.
    pub to: *mut u8,
    pub second: usize,
    pub to_pitch: usize,
    pub lanes: &'a Lanes,
    /// The address to prefetch with the first row, and how far it moves with each row.
    pub prefetch: *const u8,
    pub advance: usize,
}

/// The constant vectors of a strip, which asm loads by their offsets.
#[repr(C)]
pub(in crate::kernel) struct Lanes {
    /// A mask of the loaded bytes that are padding. It is all zero unless `padded`.
    pub padding: [u8; 32],
    /// The places of the last piece's first eight bytes among the outputs.
    pub last: [u8; 8],
    /// A row of what padding stands for.
    pub identities: [u8; 32],
    pub padded: bool,
}

impl<T: Plain> Sweep<'_, T> {
    /// Checks the sweep and has `kernel` make it. Each row of a strip has `2 * stride` pieces to load
    /// at each of `from`, and one to store at both places.
    #[inline(always)]
    pub(in crate::kernel) fn strips(
        &self,
        (reduction, window): (Reduction, SweepWindow),
        identity: T,
        kernel: impl Fn(Strip<'_>),
    ) {
        self.check(reduction, window);
        let has_spare = |band: &Band<'_>| band.scales.len() >= self.outputs + SPARE_SCALES;
        assert!(reduction == Reduction::Max || self.bands.iter().all(has_spare));
        let (item, SweepWindow { size, stride }) = (size_of::<T>(), window);
        let piece = if (reduction, item, stride) == (Reduction::Average, 2, 1) { 16 } else { 8 };
        let (plane, loaded) = (self.from.pitch_bytes(), 2 * stride * piece);
        // Loads run on into the next row or plane.
        assert!(plane == self.from.columns() * item);
        let input = self.from.row_ptr(0).cast::<u8>();
        let len = (self.from.rows() * plane) as isize;

        let strips = self.outputs.div_ceil((loaded / item - size) / stride + 1);
        let width = self.outputs.div_ceil(strips);
        let (last, second) = (self.outputs - width, (width * item).saturating_sub(piece));
        let lanes = |left: bool, right: bool| {
            let (mut padding, end) = ([0; 32], ((width - 1) * stride + size) * item);
            padding[..item].fill(u8::from(left).wrapping_neg());
            padding[end - item..end].fill(u8::from(right).wrapping_neg());
            let last = core::array::from_fn(|index| (second + index) as u8);
            let identities =
                core::array::from_fn(|index| bytemuck::bytes_of(&identity)[index % item]);
            Lanes { padding, last, identities, padded: left || right }
        };
        let [left, right] = self.padded;
        let lanes = [lanes(left, right && last == 0), lanes(false, false), lanes(false, right)];

        let (pitch, to_pitch) = (self.pitch * item, self.to_pitch * item);
        let (block, advance) =
            ((STRIP_BYTES / pitch.max(1)).max(STRIP_ROWS), (pitch / strips).min(CACHE_LINE));
        // Small planes go several at a time, which shares the cost of setting up a strip. An average is slow
        // enough for its prefetches to keep up with more of them.
        let together =
            (STRIP_BYTES / if reduction == Reduction::Max { 2 } else { 1 } / plane).max(1);
        let (least_distance, to_plane) =
            (if together > 1 { together * plane } else { STRIP_PREFETCH }, self.to.pitch_bytes());
        for index in (0..self.from.rows()).step_by(together) {
            let planes = together.min(self.from.rows() - index);
            let mut to = self.to.row_ptr(index).cast::<u8>();
            for &Band { rows: mut remaining, starts, scales } in self.bands {
                let absent = [starts[1].is_none(), starts[2].is_none()];
                let top = starts[0].expect("a window has a row");
                let first =
                    (index * plane + top * item) as isize - (usize::from(left) * item) as isize;
                // `reach` bounds the loads only if the top row comes first.
                let below = |start: usize| start.checked_sub(top).expect("rows in order") * item;
                let [middle, bottom] = [1, 2].map(|row| starts[row].map_or(0, below));
                let (mut corner, reach) = (first, (middle.max(bottom) + loaded) as isize);
                while remaining > 0 {
                    let rows = remaining.min(block);
                    // The strips share the prefetching of the next block between them.
                    let mut prefetch = (rows * pitch).max(least_distance);
                    // The last start from which every row loads only bytes of the input.
                    let latest = len - reach - ((rows - 1) * pitch) as isize;
                    // Rows of less than a piece of outputs go through `run_at_edge` too.
                    let latest = if width * item < piece { -1 } else { latest };
                    for column in tiles(self.outputs, width) {
                        let along = column * stride * item;
                        let lanes =
                            &lanes[if column == 0 { 0 } else { 1 + usize::from(column == last) }];
                        let (mut start, mut to) =
                            (corner + along as isize, to.wrapping_add(column * item));
                        for _ in 0..planes {
                            let top = input.wrapping_offset(start);
                            let from = [top, top.wrapping_add(middle), top.wrapping_add(bottom)];
                            let prefetch = top.wrapping_add(prefetch).wrapping_sub(along);
                            let strip = || Strip {
                                rows,
                                from,
                                absent,
                                scales: scales.as_ptr().wrapping_add(column),
                                pitch,
                                to,
                                second,
                                to_pitch,
                                lanes,
                                prefetch,
                                advance,
                            };
                            if (0..=latest).contains(&start) {
                                kernel(strip());
                            } else {
                                // SAFETY: the planes adjoin, so these are the bytes of `from`.
                                let input =
                                    unsafe { core::slice::from_raw_parts(input, len as usize) };
                                strip().run_at_edge(
                                    input,
                                    start,
                                    reach,
                                    [width * item, piece],
                                    &kernel,
                                );
                            }
                            (start, to) =
                                (start.wrapping_add_unsigned(plane), to.wrapping_add(to_plane));
                        }
                        prefetch += rows * advance;
                    }
                    corner = corner.wrapping_add_unsigned(rows * pitch);
                    to = to.wrapping_add(rows * to_pitch);
                    remaining -= rows;
                }
            }
        }
    }
}

impl Strip<'_> {
    /// The first window's rows, with identities for those that are padding. Such a strip has one row.
    #[inline(always)]
    pub fn rows_or_padding(&self) -> [*const u8; 3] {
        let row = |row: usize| {
            if self.absent[row - 1] { self.lanes.identities.as_ptr() } else { self.from[row] }
        };
        [self.from[0], row(1), row(2)]
    }

    /// Runs a strip whose rows have `bytes` of outputs, which are half a piece at least but no whole one.
    /// The kernel stores a piece, so it gets a buffer.
    fn run_short(self, bytes: usize, kernel: &dyn Fn(Strip<'_>)) {
        assert!((4..16).contains(&bytes));
        let mut buffer = [[0u8; 16]; 16];
        for first in (0..self.rows).step_by(buffer.len()) {
            let rows = buffer.len().min(self.rows - first);
            let from = self.from.map(|from| from.wrapping_add(first * self.pitch));
            kernel(Self { rows, from, to: buffer.as_mut_ptr().cast(), to_pitch: 16, ..self });
            for (row, outputs) in (first..).zip(&buffer[..rows]) {
                let to = self.to.wrapping_add(row * self.to_pitch);
                // SAFETY: the strip's row has `bytes` of outputs.
                let copy = |at: usize, len| unsafe {
                    to.add(at).copy_from_nonoverlapping(outputs[at..].as_ptr(), len)
                };
                match bytes {
                    ..8 => [0, bytes - 4].into_iter().for_each(|at| copy(at, 4)),
                    _ => [0, bytes - 8].into_iter().for_each(|at| copy(at, 8)),
                }
            }
        }
    }

    /// Runs a strip whose first row loads `reach` bytes from `start` on, where some rows may leave
    /// `input`. Those read a copy. Each row has `bytes` of outputs.
    #[cold]
    fn run_at_edge(
        self,
        input: &[u8],
        start: isize,
        reach: isize,
        [bytes, piece]: [usize; 2],
        kernel: &dyn Fn(Strip<'_>),
    ) {
        let (mut row, len) = (0, input.len() as isize);
        while row < self.rows {
            let (down, to) = (row * self.pitch, self.to.wrapping_add(row * self.to_pitch));
            let start = start + down as isize;
            let mut strip =
                Self { rows: 1, from: self.from.map(|from| from.wrapping_add(down)), to, ..self };
            let mut copies = [[0; 32]; 3];
            if start >= 0 && start <= len - reach {
                strip.rows =
                    (self.rows - row).min(((len - reach - start) as usize / self.pitch.max(1)) + 1);
            } else {
                for (copy, from) in copies.iter_mut().zip(&mut strip.from) {
                    let start = from.addr().wrapping_sub(input.as_ptr().addr()) as isize;
                    let cells =
                        &input[start.max(0) as usize..start.saturating_add(32).min(len) as usize];
                    copy[(-start).max(0) as usize..][..cells.len()].copy_from_slice(cells);
                    *from = copy.as_ptr();
                }
            }
            if bytes < piece {
                strip.run_short(bytes, kernel)
            } else {
                kernel(strip)
            }
            row += strip.rows;
        }
    }
}

/// Calls `Sweep::strips` with the instance of an unsafe `$kernel::<SIZE, STRIDE>(strip, ..)` that the
/// sweep's window needs.
macro_rules! sweep_strips {
    ($sweep:ident, $reduction:expr, $identity:expr, $kernel:ident $(, $more:expr)*) => {
        match ($sweep.window.size, $sweep.window.stride) {
            (2, 1) => sweep_strips!(@$sweep, $reduction, $identity, $kernel::<2, 1> $(, $more)*),
            (2, _) => sweep_strips!(@$sweep, $reduction, $identity, $kernel::<2, 2> $(, $more)*),
            (_, 1) => sweep_strips!(@$sweep, $reduction, $identity, $kernel::<3, 1> $(, $more)*),
            (_, _) => sweep_strips!(@$sweep, $reduction, $identity, $kernel::<3, 2> $(, $more)*),
        }
    };
    (@$sweep:ident, $reduction:expr, $identity:expr, $kernel:ident::<$size:literal, $stride:literal> $(, $more:expr)*) => {{
        let window = $crate::kernel::api::pool::SweepWindow { size: $size, stride: $stride };
        // SAFETY: the strips are those of this window, and the caller holds the kernel's token.
        $sweep.strips(($reduction, window), $identity, |strip| unsafe { $kernel::<$size, $stride>(strip $(, $more)*) })
    }};
}

pub(in crate::kernel) use sweep_strips;

#[test]
#[should_panic = "rows in order"]
fn a_band_whose_top_row_comes_last_is_refused() {
    use crate::kernel::{Matrix, MatrixMut};

    let (window, mut output) = (SweepWindow { size: 2, stride: 1 }, [0u8; 8]);
    let sweep = Sweep {
        window,
        from: Matrix::new(&[0; 18], 1, 18, 18),
        inputs: 9,
        pitch: 9,
        padded: [false; 2],
        identities: &[0.0; 9],
        bands: &[Band { rows: 1, starts: [Some(9), Some(0), Some(0)], scales: &[] }],
        to: MatrixMut::new(&mut output, 1, 8, 8),
        outputs: 8,
        to_pitch: 8,
    };
    sweep.strips((Reduction::Max, window), 0, |_| {});
}
