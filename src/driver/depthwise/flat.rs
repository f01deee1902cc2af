//! int8 of any kernel, stride, dilation and padding.
//!
//! A block is staged as signed bytes, and its rows are then one flat run of places. Tiles run straight
//! through it, so that a plane of 7x7 is two tiles, and also compute the few places between the rows.

use alloc::boxed::Box;
use core::ops::Range;

use super::staging::{Staging, addressable};
use crate::cpu::{Core, Schedule};
use crate::driver::cuts::{even_share, pieces};
use crate::driver::phases::Phases;
use crate::driver::{Built, Driver, Grain, Part, scratch};
use crate::kernel::api::depthwise::int8::{
    ByteRows, Filters, FlatKernels, FlatPlanes, Form, READ_AHEAD, STORE, STRIP,
};
use crate::kernel::api::depthwise::{CellOffsets, RUN_TILE};
use crate::layer::ConvLayer;
use crate::layer::geometry::{Axis, Geometry};

/// The staged bytes that a block is sized for. Its output and the next input share L1 with them.
const BUDGET: usize = 8 << 10;

/// The widest block, which leaves room for several rows.
const WIDEST: usize = 768;

struct Flat<K> {
    isa: K,
    filters: Filters,
}

pub(crate) fn driver<K: FlatKernels>(isa: K, layer: &ConvLayer<u8>) -> Built<ConvLayer<u8>, u8> {
    Ok(Box::new(Flat { isa, filters: Filters::new::<K>(layer)? }))
}

/// How a layer is cut and staged.
struct Layout {
    block: Staging,
    /// The columns of the input from one staged byte to the next.
    step: usize,
    /// The places from one row of the run to the next.
    places: usize,
    /// Whether no store straddles two rows, so that each can go straight to the output.
    direct: bool,
    /// The input channels that are staged together.
    group: usize,
}

impl Layout {
    /// `across` is the staged bytes from one output to the next.
    fn new(geometry: &Geometry, across: usize) -> Self {
        let Geometry { y, x, .. } = geometry;
        let step = x.stride / across;
        let sized = |rows, columns: usize| {
            let phases = Phases::best(&Axis { stride: step, ..*x }, columns);
            let width = (columns - 1) * across + 1 + phases.halo(0);
            // One row's padding to the right is the next one's to the left.
            let shared = (0..phases.count).filter(|_| columns == x.output).map(|phase| {
                let inside = x.inside(phase * x.dilation, step, width);
                inside.start.min(width - inside.end)
            });
            let least = (width - shared.min().unwrap_or(0)).div_ceil(across).max(columns);
            let whole = least.next_multiple_of(STORE);
            let places = if whole - least <= least / 4 { whole } else { least };
            // A kernel far wider than its row of outputs would leave most places unused.
            let rows = if places > 2 * columns + RUN_TILE { 1 } else { rows };
            let block = Staging::new([rows, columns], [Phases::best(y, rows), phases], width);
            Staging {
                pitch: places * across,
                gap: STRIP.max(width.saturating_sub(places * across)),
                ..block
            }
        };
        let mut block = Staging::fit::<u8>(geometry, BUDGET, WIDEST, sized);
        if block.rows < y.output {
            block = sized(even_share(y.output, block.rows), block.columns);
        }
        let (places, whole_rows) = (block.pitch / across, block.columns == x.output);
        let direct = block.rows == 1 || whole_rows && places.is_multiple_of(STORE);
        let channels = if whole_rows && block.rows == y.output { geometry.in_channels } else { 1 };
        Self { step, places, direct, group: block.group(channels, BUDGET), block }
    }

    /// The stores of the whole tiles that cover so many rows and columns.
    fn stores(&self, [rows, columns]: [usize; 2]) -> usize {
        ((rows - 1) * self.places + columns).next_multiple_of(RUN_TILE) / STORE
    }

    fn most_stores(&self) -> usize {
        self.stores([self.block.rows, self.block.columns])
    }

    /// Where each store of a block goes. One that lies between two rows goes to the start of the
    /// second, which the next store overwrites.
    fn targets<'a>(&self, table: &'a mut [u32]) -> CellOffsets<'a> {
        let Staging { rows, columns, .. } = self.block;
        let [places, width] =
            if self.direct && rows > 1 { [self.places, columns] } else { [STORE; 2] };
        let (mut row, mut column) = (0, 0);
        let targets = (0..self.most_stores()).map(|_| {
            let target = row + column.min(width);
            column += STORE;
            if column == places {
                (row, column) = (row + width, 0);
            }
            target
        });
        CellOffsets::new(table, targets)
    }

    /// The entries of the two tables, the staged bytes, and those of outputs that wait to be copied.
    fn scratch(&self, filters: &Filters, multiplier: usize) -> [usize; 4] {
        let staged = (self.group * self.block.len()).saturating_add(4 * RUN_TILE + READ_AHEAD);
        let waiting = self.group * multiplier * self.most_stores() * STORE + STRIP;
        [filters.offsets() + 1, self.most_stores() + 1, addressable(staged), waiting]
    }
}

/// What the blocks of a part share.
struct Work<'a, K> {
    flat: &'a Flat<K>,
    layer: &'a ConvLayer<u8>,
    geometry: &'a Geometry,
    layout: &'a Layout,
    taps: CellOffsets<'a>,
    targets: CellOffsets<'a>,
    staged: &'a mut [u8],
    waiting: &'a mut [u8],
}

impl<K: FlatKernels> Work<'_, K> {
    /// Stages a block of some input channels.
    fn stage(&mut self, input: &[u8], sources: Range<usize>, [rows, columns]: [&Range<usize>; 2]) {
        let (Layout { block, step, .. }, quant) = (self.layout, &self.layer.quant);
        let (plane, fill) = (self.geometry.in_plane(), quant.input.zero as u8);
        if block.columns < self.geometry.x.output {
            self.staged.fill(fill);
        }
        let corner = [rows.start, columns.start];
        block.for_each_patch(self.geometry, corner, [rows.len(), *step], |at, patch| {
            let (to, [top, left]) = (&mut self.staged[at..], patch.first);
            if block.rows < self.geometry.y.output {
                // The block before may have had input where this one has rows of padding.
                to[..top * block.pitch].fill(fill);
                to[(top + patch.size[0]) * block.pitch..block.size[0] * block.pitch].fill(fill);
            }
            self.flat.isa.copy(ByteRows {
                from: &input[sources.start * plane + patch.offset..],
                from_pitches: [plane, patch.pitch, *step],
                to: &mut to[top * block.pitch + left..],
                to_pitches: [block.len(), block.pitch],
                size: [sources.len(), patch.size[0], patch.size[1]],
                flip: quant.input.flip,
                fill,
            });
        });
    }

    /// Computes a staged block of some channels. `output` starts at its first output, and all of that
    /// but the block is still to be written. `planes` has the rest of the job.
    fn compute(&mut self, job: Job<'_>, output: &mut [u8]) {
        let Job { channels, source, size: [rows, columns], pitch, next, core } = job;
        let (Layout { block, direct, places, .. }, width) = (self.layout, self.geometry.x.output);
        let targets = self.targets.first(self.layout.stores([rows, columns]));
        let (reach, multiplier) = (targets.reach() + STORE, self.layer.group_outputs());
        let run = |channels: Range<usize>, output: &mut [u8], out_pitch| {
            self.flat.isa.planes(FlatPlanes {
                input: &self.staged[(channels.start / multiplier - source) * block.len()..],
                in_pitch: block.len(),
                multiplier,
                filters: &self.flat.filters,
                channels,
                taps: self.taps,
                targets,
                output,
                out_pitch,
                next,
                core,
            });
        };
        // The last stores of a block pass its end, which the last planes have no room for.
        let roomy = if *direct { (output.len() + pitch).saturating_sub(reach) / pitch } else { 0 };
        let (first, rest) = (roomy.min(channels.len()), channels.start + roomy..channels.end);
        if first > 0 {
            run(channels.start..channels.start + first, output, pitch);
        }
        if rest.is_empty() {
            return;
        }
        let (count, output) = (rest.len(), &mut output[first * pitch..]);
        run(rest, self.waiting, reach);
        let row = if *direct { columns } else { *places };
        let rows = ByteRows {
            from: self.waiting,
            from_pitches: [reach, row, 1],
            to: output,
            to_pitches: [pitch, width],
            size: [count, rows, columns],
            flip: 0,
            fill: 0,
        };
        // After a piece of a row come outputs that are already written.
        if columns < STRIP && columns < width {
            rows.copy_exactly()
        } else {
            self.flat.isa.copy(rows)
        }
    }
}

/// A staged block.
#[derive(Clone)]
struct Job<'a> {
    channels: Range<usize>,
    /// The first input channel that is staged.
    source: usize,
    size: [usize; 2],
    /// The outputs from one channel to the next.
    pitch: usize,
    /// The input that is staged next.
    next: &'a [u8],
    core: Core,
}

impl<K: FlatKernels> Driver<ConvLayer<u8>, u8> for Flat<K> {
    fn name(&self, _: &ConvLayer<u8>, _: &Geometry) -> [&'static str; 2] {
        let name = match self.filters.form() {
            Form::Quads => "depthwise_flat_quads",
            Form::Pairs => "depthwise_flat_pairs",
            Form::Square => "depthwise_flat_square",
        };
        [K::NAME, name]
    }

    fn grain(&self, _: &ConvLayer<u8>, _: &Geometry) -> Grain {
        Grain { channels: 1, rows: 4, rows_first: false }
    }

    fn scratch(&self, layer: &ConvLayer<u8>, geometry: &Geometry) -> usize {
        let layout = Layout::new(geometry, self.filters.across());
        let [taps, targets, staged, waiting] = layout.scratch(&self.filters, layer.group_outputs());
        staged
            .saturating_add(waiting)
            .saturating_add(scratch::bytes::<u32>(taps + targets).saturating_add(STRIP))
    }

    fn run(
        &self,
        layer: &ConvLayer<u8>,
        geometry: &Geometry,
        mut part: Part<'_, u8>,
        mut scratch: &mut [u8],
    ) {
        let (layout, multiplier) =
            (&Layout::new(geometry, self.filters.across()), layer.group_outputs());
        let (Geometry { y, x, .. }, block) = (geometry, &layout.block);
        let [taps, targets, staged, _] = layout.scratch(&self.filters, multiplier);
        let tables = scratch::take::<u32>(&mut scratch, taps + targets);
        // In-order cores pay for loads of staged rows that are not aligned, and the others for stores.
        let lead = if part.core.schedule == Schedule::OutOfOrder { x.before % STRIP } else { 0 };
        let skew = (scratch.as_ptr().addr() + lead).wrapping_neg() % STRIP;
        let scratch = &mut scratch[skew..];
        let ((taps, targets), (staged, waiting)) =
            (tables.split_at_mut(taps), scratch.split_at_mut(staged));
        let taps = CellOffsets::new(taps, self.filters.taps(|tap| block.offset(tap)));
        let sources = part.channels.start / multiplier..part.channels.end.div_ceil(multiplier);
        // The padding lies at the same places in every channel.
        staged[..layout.group.min(sources.len()) * block.len()].fill(layer.quant.input.zero as u8);
        let targets = layout.targets(targets);
        let mut work = Work { flat: self, layer, geometry, layout, taps, targets, staged, waiting };

        let (pitch, whole) =
            (part.output.columns(), block.rows == y.output && block.columns == x.output);
        // Planes make one slice if they have no gaps, and are written one after another.
        let mut output = part.output.block(0..part.channels.len(), 0..pitch);
        if whole || multiplier == 1 {
            output = output.joined();
        }
        let together = if output.rows() == 1 { part.channels.len() } else { 1 };
        for sources in pieces(sources, layout.group) {
            let readers = part.channels.start.max(sources.start * multiplier)
                ..part.channels.end.min(sources.end * multiplier);
            for rows in pieces(part.rows.clone(), block.rows) {
                let below = (rows.end * y.stride).min(y.input);
                let next = &part.input[(sources.end - 1) * geometry.in_plane() + below * x.input..];
                let next = &next[..next.len().min(
                    sources.len() * rows.len().saturating_mul(y.stride).min(y.input) * x.input,
                )];
                for columns in pieces(0..x.output, block.columns) {
                    work.stage(part.input, sources.clone(), [&rows, &columns]);
                    let (size, next) = (
                        [rows.len(), columns.len()],
                        if columns.end == x.output { next } else { &[] },
                    );
                    let pixel = (rows.start - part.rows.start) * x.output + columns.start;
                    for channels in pieces(readers.clone(), together) {
                        let index = channels.start - part.channels.start;
                        let output =
                            &mut output.row(index / together)[index % together * pitch + pixel..];
                        work.compute(
                            Job {
                                channels,
                                source: sources.start,
                                size,
                                pitch,
                                next,
                                core: part.core,
                            },
                            output,
                        );
                    }
                }
            }
        }
    }
}
