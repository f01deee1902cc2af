//! Staging for every other convolution: a block of padded rows, dealt into phases.
//!
//! Where the output's width is no multiple of the vector, each column of taps gets a phase of just
//! that width: the rows then join up, and vectors run across their ends with no lane wasted.

use super::block::{Block, Pass};
use super::{BLOCK, Dense};
use crate::driver::cuts::{even_share, pieces, whole_vector_rows};
use crate::driver::phases::Phases;
use crate::driver::stage::{Lattice, Patch};
use crate::geometry::Geometry;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{DenseKernels, Offsets};
use crate::layer::ConvLayer;

/// The fewest pixels that a block aims for, to repay fetching the weights.
const LEAST_PIXELS: usize = 192;

/// The layout of a block: `[channel][row phase][column phase][row][column]`.
pub(super) struct Rows {
    y: Phases,
    x: Phases,
    /// Input channels in a slab of the weights.
    slab: usize,
    /// Input channels and output rows in a block.
    channels: usize,
    rows: usize,
    row_pitch: usize,
    phase_pitch: usize,
    channel_pitch: usize,
}

impl Rows {
    pub fn new<K: DenseKernels>(dense: &Dense<K>, layer: &ConvLayer, geometry: &Geometry) -> Self {
        let (width, height) = (geometry.x.output, geometry.y.output);
        let y = Phases::best(&geometry.y, height.min(8));
        let x = if width.is_multiple_of(K::LANES) {
            Phases::best(&geometry.x, width)
        } else {
            Phases::separate(&geometry.x)
        };
        // Taps that share no row of a phase touch more cache lines, so a pass takes fewer of them.
        let slab = dense.weights.depth() / (y.kernel * x.kernel);
        let sparse = x.count == x.kernel && width > 4 * K::LANES;
        let halve = sparse && dense.weights.depth() > K::DEPTH / 2;
        let channels = if halve { slab.div_ceil(2) } else { slab };

        let (phases, row_pitch) = (y.count * x.count, width + x.halo(0));
        let waiting_sums = if channels < layer.depth() { layer.group_outputs() * width } else { 0 };
        let per_row = (channels * phases).saturating_mul(row_pitch).max(waiting_sums);
        let wanted =
            (BLOCK / per_row).saturating_sub(y.halo(0)).max(LEAST_PIXELS.div_ceil(width)).max(2);
        let rows = even_share(height, wanted)
            .next_multiple_of(whole_vector_rows(width, K::LANES))
            .min(height);

        let phase_pitch = (rows + y.halo(0)).saturating_mul(row_pitch);
        // An odd number of cache lines spreads the channels over all cache sets.
        let channel_pitch =
            (phase_pitch.saturating_mul(phases).div_ceil(16) | 1).saturating_mul(16);
        Self { y, x, slab, channels, rows, row_pitch, phase_pitch, channel_pitch }
    }

    pub fn staged_len(&self) -> usize {
        self.channel_pitch.saturating_mul(self.channels)
    }

    /// Stages `planes` for `rows` output rows from row `top`.
    fn stage(
        &self,
        isa: impl DenseKernels,
        geometry: &Geometry,
        planes: &[f32],
        [top, rows]: [usize; 2],
        staged: &mut [f32],
    ) {
        let Geometry { y, x, .. } = geometry;
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin = [top * y.stride + row * y.dilation, column * x.dilation];
                let size = [rows + self.y.halo(row), x.output + self.x.halo(column)];
                let patch =
                    Patch::new(geometry, Lattice { origin, step: [y.stride, x.stride] }, size);
                let phase = (row * self.x.count + column) * self.phase_pitch;
                for (channel, plane) in planes.chunks(geometry.in_plane()).enumerate() {
                    patch.copy(
                        isa,
                        plane,
                        &mut staged[channel * self.channel_pitch + phase..],
                        self.row_pitch,
                    );
                }
            }
        }
    }

    /// The offset of each tap of one channel, in the order of the weights.
    fn offsets(&self) -> impl Iterator<Item = usize> {
        let rows = self.y.offsets(self.x.count * self.phase_pitch, self.row_pitch);
        let columns = self.x.offsets(self.phase_pitch, 1);
        rows.flat_map(move |row| columns.clone().map(move |column| row + column))
    }

    pub fn run<K: DenseKernels>(&self, mut block: Block<'_, '_, K>, staged: &mut [f32]) {
        let (geometry, image, first_row) =
            (block.geometry, block.part.input, block.part.rows.start);
        let (width, plane, depth) = (geometry.x.output, geometry.in_plane(), block.layer.depth());
        let area = self.y.kernel * self.x.kernel;
        let (mut offsets, mut tabled) = (Offsets::EMPTY, 0..0);
        for rows in pieces(block.part.rows.clone(), self.rows) {
            // Staging leaves the padding's zeros alone, and only the bottom's moves onto old data.
            if rows.start == first_row
                || geometry.y.position(rows.end - 1, self.y.kernel - 1).is_none()
            {
                staged.fill(0.0);
            }
            let pixels = (rows.start - first_row) * width..(rows.end - first_row) * width;
            let vectors = pixels.len() / K::LANES * K::LANES;
            let (runs, run) =
                if self.row_pitch == width { (1, vectors) } else { (rows.len(), width) };
            for group in block.groups() {
                let slabs = pieces(0..depth, self.slab);
                for channels in slabs.flat_map(|slab| pieces(slab, self.channels)) {
                    let planes = &image[(group * depth + channels.start) * plane..]
                        [..channels.len() * plane];
                    self.stage(block.dense.isa, geometry, planes, [rows.start, rows.len()], staged);
                    let columns = staged.len() - (runs - 1) * self.row_pitch;
                    let input = Matrix::new(staged, runs, columns, self.row_pitch);
                    // Only a kernel of more than a pass's taps needs several, and it has one channel.
                    for taps in pieces(0..channels.len() * area, K::DEPTH) {
                        if taps != tabled {
                            let own = self.offsets().skip(taps.start).take(taps.len());
                            offsets.set(own, channels.len(), self.channel_pitch);
                            tabled = taps.clone();
                        }
                        let first = channels.start * area;
                        let taps = first + taps.start..first + taps.end;
                        let pass = Pass { group, taps, offsets: &offsets };
                        block.multiply(&pass, pixels.clone(), (input, run), &staged[vectors..]);
                    }
                }
            }
        }
    }
}
