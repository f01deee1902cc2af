//! Staging for every other convolution: a block of padded rows, dealt into phases.
//!
//! Where a narrow output's width is no multiple of the vector, each column of taps gets a phase of
//! just that width: the rows then join up, and vectors run across their ends with no lane wasted.

use core::ops::Range;

use super::feed::{Channels, Feed, pass_share};
use super::sums::{Pass, Room, Staged, Sums};
use crate::cpu::{Core, Schedule};
use crate::driver::cuts::{even_share, pieces, whole_vector_rows};
use crate::driver::pack::{Lattice, Patch};
use crate::driver::phases::Phases;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{Offsets, Source, Summand};
use crate::layer::ConvLayer;
use crate::layer::geometry::{Axis, Geometry};

/// The fewest pixels that a block aims for, to repay fetching the weights.
const LEAST_PIXELS: usize = 192;

/// The widest output and kernel whose rows are joined. Beyond them the copies cost more than
/// ending each row with single pixels.
const JOINED: [usize; 2] = [128, 16];

/// The most columns of a block whose totals wait in the scratch.
const WAITING_COLUMNS: usize = 768;

/// The layout of a block: `[channel][row phase][column phase][row][column]`. In int8, what is called
/// a channel here is the several that share a cell.
pub(super) struct Rows {
    y: Phases,
    x: Phases,
    /// Input channels, output rows and output columns in a block.
    channels: usize,
    rows: usize,
    columns: usize,
    row_pitch: usize,
    phase_pitch: usize,
    channel_pitch: usize,
    pub room: Room,
}

impl Rows {
    pub fn new<T: Summand, K: Feed<T>>(
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        core: &Core,
    ) -> Self {
        // Staged inputs that take more than half of L2 are cut to a quarter.
        let budget = core.l2 / 4 / size_of::<K::Cell>();
        let mut block = Self::of_width::<T, K>(layer, geometry, core, geometry.x.output);
        if T::NARROW && block.room.waits() && block.columns > WAITING_COLUMNS {
            let columns = even_share(block.columns, WAITING_COLUMNS).next_multiple_of(K::TILE);
            block = Self::of_width::<T, K>(layer, geometry, core, columns);
        }
        while block.len() > 2 * budget && block.columns > 2 * K::TILE {
            let parts = (block.len() / budget).min(block.columns / K::TILE);
            let columns = block.columns.div_ceil(parts).next_multiple_of(K::TILE);
            block = Self::of_width::<T, K>(layer, geometry, core, columns);
        }
        block
    }

    fn of_width<T: Summand, K: Feed<T>>(
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        core: &Core,
        columns: usize,
    ) -> Self {
        let (Geometry { y, x, .. }, budget) = (geometry, core.l2 / size_of::<K::Cell>());
        let (height, outputs) = (y.output, layer.group_outputs());
        let joined = !columns.is_multiple_of(K::LANES)
            && height > 1
            && columns <= JOINED[0]
            && x.kernel <= JOINED[1];
        // A load across eight bytes breaks the A53's schedule, so many panels repay an aligned copy.
        let aligns = !T::NARROW && core.schedule == Schedule::A53 && outputs >= 64;
        let align =
            |phases: Phases, needed: bool| if aligns && needed { phases.even() } else { phases };
        let x = if joined { Phases::separate(x) } else { align(Phases::best(x, columns), true) };
        let row_pitch = if joined { columns } else { (columns + x.halo(0)).next_multiple_of(2) };
        let y = align(Phases::best(y, height.min(8)), row_pitch % 2 == 1);

        // Taps that share no row of a phase touch more cache lines, so a pass takes fewer of them.
        let sparse = x.count == x.kernel && (columns > 4 * K::LANES || y.kernel == 1);
        let depth = if sparse { core.depth.min(core.l1 / 224) } else { core.depth };
        // So many phases of a span would not stay in the A55's L1, which evicts at random.
        let halved = K::CHANNELS == 4 && core.schedule == Schedule::A55 && y.count * x.count > 3;
        let depth = if halved { core.depth / 2 } else { depth };
        let (all, area) = (layer.depth().div_ceil(K::CHANNELS), y.kernel * x.kernel);
        let channels = pass_share::<T>(all, area, depth);
        let several = channels < all || T::NARROW && pass_share::<T>(area, 1, core.depth) < area;

        let phases = y.count * x.count;
        // A core that runs in order has a TLB of few pages, which the phases of a small block share.
        // Tall kernels would stage too many rows twice.
        let small = core.schedule != Schedule::OutOfOrder && phases > 1 && y.halo(0) <= 2;
        let budget = match (K::COPIES, small) {
            // A block whose successor is fetched meanwhile leaves room for that.
            (true, _) => budget / 16,
            (false, true) => budget / 64,
            (false, false) => budget / 4,
        };
        let waiting_sums = if several {
            outputs.saturating_mul(columns).saturating_mul(4 / size_of::<K::Cell>())
        } else {
            0
        };
        let per_row = (channels * phases).saturating_mul(row_pitch).max(waiting_sums);
        // Rows that share no input can be staged in small blocks at no cost.
        let least = if K::COPIES && y.kernel == 1 { LEAST_PIXELS / 2 } else { LEAST_PIXELS };
        let wanted =
            (budget / per_row).saturating_sub(y.halo(0)).max(least.div_ceil(columns)).max(2);
        let grain = if joined { whole_vector_rows(columns, K::LANES) } else { 1 };
        let rows = even_share(height, wanted).next_multiple_of(grain).min(height);

        let phase_pitch = (rows + y.halo(0)).saturating_mul(row_pitch).saturating_add(1) & !1;
        // An odd number of cache lines spreads the channels over all cache sets.
        let line = 64 / size_of::<K::Cell>();
        let channel_pitch =
            (phase_pitch.saturating_mul(phases).div_ceil(line) | 1).saturating_mul(line);
        let room = Room::new(layer, rows * columns, several);
        Self { y, x, channels, rows, columns, row_pitch, phase_pitch, channel_pitch, room }
    }

    /// The staged cells.
    pub fn len(&self) -> usize {
        self.channel_pitch.saturating_mul(self.channels)
    }

    /// Stages `count` planes for some rows and columns of the output.
    fn stage<T: Summand, K: Feed<T>>(
        &self,
        (isa, layer): (K, &ConvLayer<T>),
        geometry: &Geometry,
        (planes, count): (&[T], usize),
        [rows, columns]: [&Range<usize>; 2],
        staged: &mut [K::Cell],
    ) {
        let (Geometry { y, x, .. }, plane) = (geometry, geometry.in_plane());
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin = [
                    rows.start * y.stride + row * y.dilation,
                    columns.start * x.stride + column * x.dilation,
                ];
                let size = [rows.len() + self.y.halo(row), columns.len() + self.x.halo(column)];
                let patch =
                    Patch::new(geometry, Lattice { origin, step: [y.stride, x.stride] }, size);
                let phase = (row * self.x.count + column) * self.phase_pitch;
                let Some((offset, [pitch, step])) = patch.source() else { continue };
                for (index, first) in (0..count).step_by(K::CHANNELS).enumerate() {
                    let to = patch
                        .target(&mut staged[index * self.channel_pitch + phase..], self.row_pitch);
                    let items = &planes[first * plane + offset..];
                    isa.stage(
                        layer,
                        to,
                        Channels { items, count: count - first, plane, pitch, step },
                    );
                }
            }
        }
    }

    /// The cells of each of `planes` under the block that starts at `[row, column]`, if they adjoin.
    fn under<'a, T: Copy>(
        &self,
        geometry: &Geometry,
        planes: &'a [T],
        [row, column]: [usize; 2],
    ) -> Option<Matrix<'a, T>> {
        let (Geometry { y, x, .. }, plane) = (geometry, geometry.in_plane());
        let cells = |axis: &Axis, first: usize, count: usize| {
            let last = (first + count).min(axis.output) - 1;
            let end = last * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
            let [start, end] = [first * axis.stride, end]
                .map(|cell| cell.saturating_sub(axis.before).min(axis.input));
            Some(start..end).filter(|cells| !cells.is_empty())
        };
        (column < x.output).then_some(())?;
        let (rows, columns) = (cells(y, row, self.rows)?, cells(x, column, self.columns)?);
        let (first, end) =
            (rows.start * x.input + columns.start, (rows.end - 1) * x.input + columns.end);
        let adjoin = rows.len() == 1 || 2 * columns.len() > x.input;
        adjoin.then(|| Matrix::new(&planes[first..], planes.len() / plane, end - first, plane))
    }

    /// The offsets of some taps of one channel, in the order of the weights.
    fn offsets(&self, taps: Range<usize>) -> impl Iterator<Item = usize> {
        let (width, row_phase) = (self.x.kernel, self.x.count * self.phase_pitch);
        let (mut row, mut column) = (taps.start / width, taps.start % width);
        taps.map(move |_| {
            let offset = self.y.offset(row, row_phase, self.row_pitch)
                + self.x.offset(column, self.phase_pitch, 1);
            (row, column) = if column + 1 < width { (row, column + 1) } else { (row + 1, 0) };
            offset
        })
    }

    /// Adds a pass to some rows and columns of the output, whose inputs are `staged`.
    fn add<T: Summand, K: Feed<T>>(
        &self,
        sums: &mut Sums<'_, T, K>,
        pass: &Pass<'_, K::Cell>,
        width: usize,
        [rows, columns]: [&Range<usize>; 2],
        staged: &[K::Cell],
        mut next: Option<Matrix<'_, T>>,
    ) {
        // One product takes all the rows if their outputs adjoin and no vector spans a gap.
        let joined = self.row_pitch == width;
        let together = columns.len() == width && (joined || width.is_multiple_of(K::LANES));
        for lines in pieces(0..rows.len(), if together { rows.len() } else { 1 }) {
            let first = (rows.start - sums.part.rows.start + lines.start) * width + columns.start;
            let (staged, pixels) =
                (&staged[lines.start * self.row_pitch..], lines.len() * columns.len());
            let whole = K::covered(pixels);
            let (runs, run) = if together && !joined {
                (lines.len(), width)
            } else {
                (1, whole.next_multiple_of(K::LANES))
            };
            let vectors = Matrix::new(
                staged,
                runs,
                staged.len() - (runs - 1) * self.row_pitch,
                self.row_pitch,
            );
            sums.add(
                pass,
                sums.channels(pass.group),
                first..first + pixels,
                Staged {
                    vectors,
                    run,
                    tail: &staged[whole..],
                    source: next.take().map_or(Source::Scratch, Source::ScratchBefore),
                    earlier: lines.start * columns.len(),
                },
            );
        }
    }

    pub fn run<T: Summand, K: Feed<T>>(
        &self,
        sums: &mut Sums<'_, T, K>,
        geometry: &Geometry,
        staged: &mut [K::Cell],
    ) {
        let (Geometry { y, x, .. }, image) = (geometry, sums.part.input);
        let (plane, depth, area) = (geometry.in_plane(), sums.layer.depth(), y.kernel * x.kernel);
        let (staged, all_rows) = (&mut staged[..self.len()], sums.part.rows.clone());
        let padded = |axis: &Axis, outputs: &Range<usize>| {
            [(outputs.start, 0), (outputs.end - 1, axis.kernel - 1)]
                .map(|(output, tap)| axis.position(output, tap).is_none())
        };
        let (mut offsets, mut tabled) = (Offsets::EMPTY, 0..0);
        offsets.sharing = area / (self.y.count * self.x.count);
        for columns in pieces(0..x.output, self.columns) {
            for rows in pieces(all_rows.clone(), self.rows) {
                // Staging leaves the padding's cells alone. Down a strip, only the bottom's moves
                // onto old data.
                let ([top, bottom], sides) = (padded(y, &rows), padded(x, &columns));
                if bottom || rows.start == all_rows.start && (top || sides.contains(&true)) {
                    staged.fill(K::padding(sums.layer));
                }
                for group in sums.groups() {
                    for channels in pieces(0..depth, self.channels * K::CHANNELS) {
                        let planes = &image[(group * depth + channels.start) * plane..]
                            [..channels.len() * plane];
                        let (kernels, planes) = ((sums.isa, sums.layer), (planes, channels.len()));
                        self.stage(kernels, geometry, planes, [&rows, &columns], staged);
                        // The next channels of this block, or else the first of the block below or beside it.
                        let (first, rows_next, columns_next) =
                            match (channels.end < depth, rows.end < all_rows.end) {
                                (true, _) => (channels.end, rows.start, columns.start),
                                (_, true) => (0, rows.end, columns.start),
                                _ => (0, all_rows.start, columns.end),
                            };
                        let planes = &image[(group * depth + first) * plane..]
                            [..(self.channels * K::CHANNELS).min(depth - first) * plane];
                        let mut next = if K::COPIES {
                            self.under(geometry, planes, [rows_next, columns_next])
                        } else {
                            None
                        };
                        // Only a kernel of more than a pass's taps needs several, and it has one channel.
                        let cells = channels.len().div_ceil(K::CHANNELS);
                        let count = cells * area;
                        for taps in
                            pieces(0..count, pass_share::<T>(count, 1, sums.part.core.depth))
                        {
                            if taps != tabled {
                                let own = self.offsets(taps.start..taps.end.min(area));
                                offsets.set(own, cells, [self.channel_pitch, K::TILE]);
                                tabled = taps.clone();
                            }
                            let first = channels.start / K::CHANNELS * area;
                            let pass = Pass {
                                group,
                                taps: first + taps.start..first + taps.end,
                                offsets: &offsets,
                            };
                            self.add(sums, &pass, x.output, [&rows, &columns], staged, next.take());
                        }
                    }
                }
            }
        }
    }
}
