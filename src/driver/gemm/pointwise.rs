//! Staging for 1x1 convolutions, whose planes are one run of pixels.
//!
//! Planes lie at distances that can put all of a tile's inputs in a few cache sets, so a block is
//! packed as `[tile][channel][pixel]`. Where it can, the first panel's product does that on the way.
//! An ISA that makes cells of several channels only along whole rows has them as `[cell][pixel]`.

use core::ops::Range;

use super::feed::{Feed, pass_share, stage_planes};
use super::sums::{Pass, Room, Staged, Sums};
use crate::cpu::{Core, Schedule};
use crate::driver::cuts::{even_share, pieces};
use crate::kernel::api::gemm::{Offsets, Source, Summand, span_tiles};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::geometry::Geometry;
use crate::layer::weights::PANEL;

/// The fewest bytes of each plane that a block takes, where it is packed [`apart`](Pointwise::apart).
const LONG_RUN: usize = 384;

pub(super) struct Pointwise {
    /// The cells of a pass.
    depth: usize,
    /// The most whole tiles in a block. The last block also takes the pixels left over.
    tiles: usize,
    /// Whether the output channels are too few to repay packing.
    in_place: bool,
    /// Whether a block is packed before any product, even if tiles could do that.
    apart: bool,
    /// The staged cells of one tap.
    pitch: usize,
    pub room: Room,
}

/// The taps where they lie in the planes, and in a packed block.
struct Tables<C> {
    planes: Option<Offsets<C>>,
    packed: Offsets<C>,
}

impl Pointwise {
    pub fn new<T: Summand, K: Feed<T>>(
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        core: &Core,
    ) -> Self {
        let (taps, outputs, plane) = (
            layer.weights.taps().div_ceil(K::CHANNELS),
            layer.group_outputs(),
            geometry.in_plane(),
        );
        // Planes that fall in the same few cache sets are packed, if they are read again.
        let crowded = plane.is_multiple_of(2048 / size_of::<T>());
        let once = outputs <= core.in_place.min(PANEL / 2) && (!crowded || core.l1 >= 64 << 10);
        if once && !T::NARROW && taps * plane > core.l2 / size_of::<K::Cell>() {
            // Short tiles leave memory to the core's prefetcher, which follows a few long runs. A
            // large L1 has the ways for four crowded ones.
            let tiles =
                (core.l1 / 2 / size_of::<K::Cell>() / K::TILE / outputs).min(plane / K::TILE);
            let depth = even_share(taps, if crowded { 4 } else { 8 });
            let room = Room::new(layer, 0, false);
            return Self {
                depth,
                tiles: tiles.max(1),
                in_place: true,
                apart: false,
                pitch: 0,
                room,
            };
        }
        let in_place = K::CHANNELS == 1 && outputs <= core.in_place && !crowded;
        // In the planes a tap takes up to two cache lines.
        let depth = pass_share::<T>(
            taps,
            1,
            if in_place { core.depth.min(core.l1 / 340) } else { core.depth },
        );
        // The A55 evicts at random. After a deep tile, little is left of the lines that the next one shares.
        let apart = T::NARROW && core.schedule == Schedule::A55 && depth * K::CHANNELS >= 64;
        let mut tiles = core.l2 / 4 / size_of::<K::Cell>() / K::TILE / depth;
        if K::COPIES || K::CHANNELS > 1 {
            // Each block reads all the weights, so it is as large as they are, and in L1 if they are
            // few. Many channels take short runs, which spreads their stores' traffic to memory.
            let least = if outputs > 4 * PANEL { core.l1 / 5120 } else { 16 };
            // Narrow outputs take longer runs to fill their cache lines.
            let least = match (T::NARROW, K::CHANNELS) {
                (false, _) => least,
                (true, 1) => 3 * least,
                _ => 64,
            };
            let least = least.min(span_tiles::<K::Cell>(core, K::TILE, depth));
            let least = least.max(if apart { LONG_RUN / size_of::<T>() / K::TILE } else { 0 });
            tiles = tiles.min((taps * outputs / K::TILE / depth).max(least));
        }
        let tiles = tiles.min(plane / K::TILE).max(1);
        let (pixels, line) = ((tiles + 1) * K::TILE, 64 / size_of::<K::Cell>());
        // An odd number of cache lines spreads the rows over all cache sets.
        let pitch = if K::TILED { pixels } else { (pixels.div_ceil(line) | 1) * line };
        Self { depth, tiles, in_place, apart, pitch, room: Room::new(layer, pixels, depth < taps) }
    }

    /// The staged cells.
    pub fn len(&self) -> usize {
        if self.in_place { 0 } else { self.depth * self.pitch }
    }

    pub fn run<T: Summand, K: Feed<T>>(
        &self,
        sums: &mut Sums<'_, T, K>,
        geometry: &Geometry,
        staged: &mut [K::Cell],
    ) {
        let (plane, channels) = (geometry.in_plane(), sums.layer.weights.taps());
        let (image, total) = (sums.part.input, sums.part.output.columns());
        let image = &image[sums.part.rows.start * geometry.x.input..];
        let block = even_share((total / K::TILE).max(1), self.tiles) * K::TILE;
        let tables = &mut Tables { planes: None, packed: Offsets::EMPTY };
        for group in sums.groups() {
            let mut pixels = 0..0;
            while pixels.end < total {
                let last = total - pixels.end < block + K::TILE;
                pixels = pixels.end..if last { total } else { pixels.end + block };
                for taps in pieces(0..sums.taps, self.depth) {
                    let first = group * channels + taps.start * K::CHANNELS;
                    let planes = (&image[first * plane + pixels.start..], plane);
                    self.add(sums, (group, taps), pixels.clone(), planes, staged, tables);
                }
            }
        }
    }

    /// Adds one pass to one block, whose inputs start `planes` and are `plane` items apart.
    #[inline]
    fn add<T: Summand, K: Feed<T>>(
        &self,
        sums: &mut Sums<'_, T, K>,
        (group, taps): (usize, Range<usize>),
        pixels: Range<usize>,
        (items, plane): (&[T], usize),
        staged: &mut [K::Cell],
        tables: &mut Tables<K::Cell>,
    ) {
        let count =
            (sums.layer.weights.taps() - taps.start * K::CHANNELS).min(taps.len() * K::CHANNELS);
        let (mut channels, depth) = (sums.channels(group), taps.len());
        let (whole, tiled) = (K::covered(pixels.len()), pixels.len() / K::TILE * K::TILE);
        if !K::TILED {
            let to = MatrixMut::new(staged, depth, pixels.len(), self.pitch);
            stage_planes::<T, K>(sums.isa, sums.layer, to, items, [count, plane]);
            tables.packed.set_strided(depth, [self.pitch, K::TILE]);
            let (pass, input) = (
                Pass { group, taps, offsets: &tables.packed },
                Staged::row(staged, whole, K::LANES, Source::Scratch),
            );
            return sums.add(&pass, channels, pixels, input);
        }
        let whole_panel = channels.start.is_multiple_of(PANEL) && channels.len() >= PANEL;
        if self.in_place || K::COPIES && whole_panel && !self.apart {
            let (end, source) = match self.in_place {
                true => (channels.end, Source::Planes),
                false => (channels.start + PANEL, Source::PlanesTo(&mut *staged)),
            };
            let planes = bytemuck::cast_slice::<T, K::Cell>(items);
            #[allow(clippy::unnecessary_lazy_evaluations, reason = "it is kilobytes to fill")]
            let offsets = tables.planes.get_or_insert_with(|| Offsets::EMPTY);
            offsets.set_strided(depth, [plane, K::TILE]);
            let pass = Pass { group, taps: taps.clone(), offsets };
            let input = Staged::row(planes, whole, K::LANES, source);
            sums.add(&pass, channels.start..end, pixels.clone(), input);
            channels.start = end;
            if channels.is_empty() {
                return;
            }
        } else if tiled > 0 {
            let to = MatrixMut::new(staged, tiled / K::TILE, depth * K::TILE, depth * K::TILE);
            sums.isa.stage_tiles(sums.layer, to, items, [count, plane]);
        }
        if tiled < pixels.len() {
            let to =
                MatrixMut::new(&mut staged[tiled * depth..], depth, pixels.len() - tiled, K::TILE);
            stage_planes::<T, K>(sums.isa, sums.layer, to, &items[tiled..], [count, plane]);
        }
        // The planes of the next pass follow these, and a block of small ones takes most of each.
        let after = items.get(depth * plane..).filter(|_| K::COPIES && 2 * pixels.len() >= plane);
        let after = after.map(|after| &after[..after.len().min(depth * plane)]);
        let next = after
            .filter(|after| !after.is_empty())
            .map(|after| Matrix::new(after, 1, after.len(), 0));
        let pitch = depth * K::TILE;
        tables.packed.set_strided(depth, [K::TILE, pitch]);
        let input = Staged {
            vectors: Matrix::new(staged, pixels.len().div_ceil(K::TILE), pitch, pitch),
            run: K::TILE,
            tail: &staged[tiled * depth + whole - tiled..],
            source: next.map_or(Source::Scratch, Source::ScratchBefore),
            earlier: 0,
        };
        sums.add(&Pass { group, taps, offsets: &tables.packed }, channels, pixels, input);
    }
}
