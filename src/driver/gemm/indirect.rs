//! Every convolution but 1x1. A block of padded rows is packed, split into the [`Phases`] of the stride
//! so that each tap reads consecutive cells, and an indirection table leads to the taps.
//!
//! Where a narrow output's width is no multiple of the vector, each column of taps gets a phase of just
//! that width. The rows are then joined: vectors run across their ends, with no lane wasted.
//!
//! Blocks are cut along the width too, so the scratch does not grow with the image.

use core::ops::Range;

use super::element::ConvKernel;
use super::partials::PartialRoom;
use super::passes::{Inputs, Pass, Passes};
use crate::cpu::Core;
use crate::cpu::blocking::gemm::{self, TileShape, indirect as blocking};
use crate::cpu::blocking::{even_share, odd_lines, whole_vector_rows};
use crate::driver::bands::Band;
use crate::driver::pack::{Lattice, Patch};
use crate::driver::phases::Phases;
use crate::driver::pieces;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{GemmElement, Indirection, Planes, Source};
use crate::layer::{Axis, Geometry};

/// The layout of a block: `[channel][row phase][column phase][row][column]`. A channel here is the `KR`
/// input channels that share a cell.
pub(super) struct Indirect {
    y: Phases,
    x: Phases,
    /// The first row and column of the kernel that the band keeps. The phases count from there.
    first_tap: [usize; 2],
    /// The channels, the output rows and the output columns of a block.
    channels: usize,
    rows: usize,
    columns: usize,
    /// The taps of a pass. Only a kernel that is larger than `kc` takes several for one channel.
    kc: usize,
    two_passes: bool,
    row_pitch: usize,
    phase_pitch: usize,
    channel_pitch: usize,
    pub room: PartialRoom,
}

impl Indirect {
    /// For a band of filters that have `taps` cells in all, and `outputs` channels in a group.
    pub fn new(
        core: &Core,
        shape: &TileShape,
        (geometry, band): (&Geometry, &Band),
        filters: [usize; 2],
    ) -> Self {
        let of_width =
            |columns: usize| Self::of_width(core, shape, (geometry, band), filters, columns);
        let (mut block, cut) = (of_width(geometry.x.output), blocking::cut_cells(core, shape));
        if block.room.bytes > 0 && block.columns > blocking::MAX_PARTIAL_COLUMNS {
            let columns = even_share(block.columns, blocking::MAX_PARTIAL_COLUMNS);
            block = of_width(columns.next_multiple_of(shape.nr));
        }
        while block.packed_cells() > 2 * cut && block.columns > 2 * shape.nr {
            let parts = (block.packed_cells() / cut).min(block.columns / shape.nr);
            block = of_width(block.columns.div_ceil(parts).next_multiple_of(shape.nr));
        }
        block
    }

    fn of_width(
        core: &Core,
        shape: &TileShape,
        (geometry, band): (&Geometry, &Band),
        [taps, outputs]: [usize; 2],
        columns: usize,
    ) -> Self {
        let Geometry { y, x, out_channels, .. } = geometry;
        let (height, area, whole_area) = (band.rows.len(), band.area(), y.kernel * x.kernel);
        let y = &Axis { kernel: band.taps[0].len(), ..*y };
        let x = &Axis { kernel: band.taps[1].len(), ..*x };
        let joined = !columns.is_multiple_of(shape.lanes)
            && height > 1
            && columns
                <= blocking::max_joined_columns(core, shape, x.kernel * y.stride.min(y.kernel))
            && x.kernel <= blocking::MAX_JOINED_KERNEL;
        let aligns = blocking::aligns_phases(core, shape, outputs);
        let align =
            |phases: Phases, needed: bool| if aligns && needed { phases.even() } else { phases };
        let x = if joined { Phases::separate(x) } else { align(Phases::best(x, columns), true) };
        let row_pitch = if joined { columns } else { (columns + x.halo(0)).next_multiple_of(2) };
        let y = align(Phases::best(y, height.min(blocking::TYPICAL_ROWS)), row_pitch % 2 == 1);

        let (phases, all_channels) = (y.count * x.count, taps / whole_area);
        // The runs of f16 count the taps that a band leaves out.
        let counted = if shape.fixed_kc.is_some() { whole_area } else { area };
        let channels = shape.per_pass(all_channels, counted, blocking::kc(core, shape, phases));
        let kc = shape.per_pass(channels * area, 1, gemm::kc(core));
        let passes = all_channels.div_ceil(channels) * (channels * area).div_ceil(kc);

        // Between passes, a row's partial sums must stay in the cache as well as its inputs.
        let partials = if passes > 1 { outputs.saturating_mul(columns) } else { 0 };
        let partial_cells = partials.saturating_mul(size_of::<f32>()) / shape.cell_bytes();
        let row_cells = (channels * phases).saturating_mul(row_pitch).max(partial_cells);
        let fitting = (blocking::target_cells(core, shape, phases, y.halo(0)) / row_cells)
            .saturating_sub(y.halo(0));
        let wanted = fitting.max(blocking::min_rows(core, shape, phases, columns));
        let grain = if joined { whole_vector_rows(columns, shape.lanes) } else { 1 };
        let rows = even_share(height, wanted).next_multiple_of(grain).min(height);

        let phase_pitch = (rows + y.halo(0)).saturating_mul(row_pitch).saturating_add(1) & !1;
        let channel_pitch = odd_lines(phase_pitch.saturating_mul(phases), shape.cell_bytes());
        let (room, two_passes) =
            (PartialRoom::new(shape, *out_channels, rows * columns, passes > 1), passes == 2);
        Self {
            y,
            x,
            first_tap: [band.taps[0].start, band.taps[1].start],
            channels,
            rows,
            columns,
            kc,
            two_passes,
            row_pitch,
            phase_pitch,
            channel_pitch,
            room,
        }
    }

    pub fn packed_cells(&self) -> usize {
        self.channel_pitch.saturating_mul(self.channels)
    }

    pub fn run<T: GemmElement, K: ConvKernel<T>>(
        &self,
        passes: &mut Passes<'_, T, K>,
        geometry: &Geometry,
        packed: &mut [K::Cell],
    ) {
        let (Geometry { y, x, .. }, layer, image) = (geometry, passes.layer, passes.part.input);
        let (plane, depth, area) =
            (geometry.in_plane(), layer.depth(), self.y.kernel * self.x.kernel);
        let (packed, all_rows) = (&mut packed[..self.packed_cells()], passes.part.rows.clone());
        // Whether the first and the last of some outputs read padding.
        let padded = |axis: &Axis, tap: usize, kept: &Phases, outputs: &Range<usize>| {
            let first = axis.position(outputs.start, tap);
            [first.is_none(), axis.position(outputs.end - 1, tap + kept.kernel - 1).is_none()]
        };
        let taps_per_phase = (area / (self.y.count * self.x.count)).max(1);
        // `tabled` holds the taps that the table was last set for.
        let (mut table, mut tabled) = (Indirection::new(), 0..0);
        for columns in pieces(0..x.output, self.columns) {
            for rows in pieces(all_rows.clone(), self.rows) {
                // Packing leaves the padding's cells alone. Down a strip of blocks, only the bottom's
                // padding moves onto old data.
                let [top, bottom] = padded(y, self.first_tap[0], &self.y, &rows);
                let sides = padded(x, self.first_tap[1], &self.x, &columns);
                let block = [&rows, &columns];
                if bottom || rows.start == all_rows.start && (top || sides.contains(&true)) {
                    packed.fill(K::padding(layer));
                }
                for group in passes.groups() {
                    for channels in pieces(0..depth, self.channels * K::KR) {
                        let items = &image[(group * depth + channels.start) * plane..]
                            [..channels.len() * plane];
                        let planes = Planes::flat(items, channels.len(), plane, &layer.quant);
                        self.pack::<T, K>(passes.filters.isa, geometry, planes, block, packed);
                        let (first, cells) =
                            (channels.start / K::KR * area, channels.len().div_ceil(K::KR));
                        for taps in pieces(0..cells * area, self.kc) {
                            if taps != tabled {
                                let offsets = self.offsets(taps.start..taps.end.min(area));
                                table.set(offsets, cells, [self.channel_pitch, K::NR]);
                                tabled = taps.clone();
                            }
                            let pass = Pass {
                                group,
                                taps: first + taps.start..first + taps.end,
                                table: &table,
                                distinct: taps.len().div_ceil(taps_per_phase),
                                two_passes: self.two_passes,
                            };
                            self.add::<T, K>(passes, &pass, x.output, block, packed);
                        }
                    }
                }
            }
        }
    }

    /// Packs the inputs of some rows and columns of the output.
    fn pack<T: GemmElement, K: ConvKernel<T>>(
        &self,
        isa: K,
        geometry: &Geometry,
        planes: Planes<'_, T>,
        [rows, columns]: [&Range<usize>; 2],
        packed: &mut [K::Cell],
    ) {
        let Geometry { y, x, .. } = geometry;
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin = [
                    rows.start * y.stride + (self.first_tap[0] + row) * y.dilation,
                    columns.start * x.stride + (self.first_tap[1] + column) * x.dilation,
                ];
                let size = [rows.len() + self.y.halo(row), columns.len() + self.x.halo(column)];
                let patch =
                    Patch::new(geometry, Lattice { origin, step: [y.stride, x.stride] }, size);
                let phase = (row * self.x.count + column) * self.phase_pitch;
                let Some((offset, [pitch, step])) = patch.source() else { continue };
                for (index, first) in (0..planes.count).step_by(K::KR).enumerate() {
                    let to = patch
                        .target(&mut packed[index * self.channel_pitch + phase..], self.row_pitch);
                    let items = &planes.items[first * planes.plane + offset..];
                    let count = planes.count - first;
                    isa.pack(to, Planes { items, count, pitch, step, ..planes });
                }
            }
        }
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

    /// Adds a pass to some rows and columns of an output of `width`, whose inputs are `packed`.
    fn add<T: GemmElement, K: ConvKernel<T>>(
        &self,
        passes: &mut Passes<'_, T, K>,
        pass: &Pass<'_, K::Cell>,
        width: usize,
        [rows, columns]: [&Range<usize>; 2],
        packed: &[K::Cell],
    ) {
        // One GEMM takes all the rows if their outputs are consecutive, and no vector spans a gap.
        let joined = self.row_pitch == width;
        let together = columns.len() == width && (joined || width.is_multiple_of(K::LANES));
        for lines in pieces(0..rows.len(), if together { rows.len() } else { 1 }) {
            let first = (rows.start - passes.part.rows.start + lines.start) * width + columns.start;
            let (cells, pixels) =
                (&packed[lines.start * self.row_pitch..], lines.len() * columns.len());
            let mut inputs =
                Inputs::one_row(cells, K::SHAPE.covered(pixels), K::LANES, Source::Packed);
            if together && !joined {
                let len = cells.len() - (lines.len() - 1) * self.row_pitch;
                (inputs.vectors, inputs.row_pixels) =
                    (Matrix::new(cells, lines.len(), len, self.row_pitch), width);
            }
            inputs.earlier = lines.start * columns.len();
            passes.add(pass, passes.channels(pass.group), first..first + pixels, inputs);
        }
    }
}
