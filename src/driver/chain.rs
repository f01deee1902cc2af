//! Several layers that run together, so that what lies between them stays in one core's cache.
//!
//! A fusion is a first layer, then perhaps a planewise one, such as a depthwise convolution or a pooling, and
//! then perhaps a pointwise one. A part takes some rows through all of them:
//!
//! ```text
//!          first             planewise             pointwise
//! input ----------> block -------------> rows -------------> output
//!                   a few channels,      every channel
//!                   with their halo
//! ```
//!
//! Each driver sees a buffer as an image of its own, which has padding only where the whole has it. Neighbouring
//! parts both compute the halo of rows between them, so no part waits for another.
//!
//! A thread has rows of its own if they fit its share of the cache. If not, or if the plane is small, the
//! threads take the same rows in a round, and have channels of their own up to the pointwise layer.

use core::ops::Range;

use super::{Grain, Part, Split, pieces, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::blocking::chain::{self as blocking, Sizes, Window};
use crate::kernel::MatrixMut;
use crate::layer::{Axis, Geometry};
use crate::numeric::Plain;

/// What one output of a layer reads. In all but the last, its bits do not depend on the rest of the image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The same pixel of every channel.
    Pixel,
    /// A window of the same channel.
    Plane,
    /// A window of several channels.
    Window,
    /// Anything else, and a driver that must have the whole layer.
    Image,
}

/// A layer with its driver, on an input of one shape.
pub(crate) trait Stage: Copy + Sync {
    type Item: Plain;

    fn reach(&self) -> Reach;

    fn geometry(&self) -> &Geometry;

    /// The multiply-adds of one output.
    fn cost(&self) -> usize;

    /// Those of one image.
    fn work(&self) -> usize {
        self.cost().saturating_mul(self.geometry().out_channels * self.geometry().out_plane())
    }

    fn grain(&self, geometry: &Geometry, core: &Core) -> Grain;

    /// As in [`Driver`](super::Driver), for a `geometry` that may have only some of the rows.
    fn scratch(&self, geometry: &Geometry) -> usize;

    fn run(&self, geometry: &Geometry, part: Part<'_, Self::Item>, scratch: &mut [u8]);
}

pub(crate) struct Fusion<S> {
    first: S,
    planewise: Option<S>,
    pointwise: Option<S>,
    pub cut: Cut,
    /// The multiply-adds of the whole batch.
    pub work: usize,
    /// The output rows and the channels of a block, and the items of one of its planes.
    pub rows: usize,
    block_channels: usize,
    block_plane: usize,
}

/// How the threads share the work.
pub(crate) enum Cut {
    /// Each part of the output goes through all the layers on one thread.
    Parts(Split),
    /// The threads take some rows at a time. They compute the `front` of those by channels, into memory that
    /// they share, and then the pointwise layer.
    Rounds { front: Split },
}

/// Whether every window along the axis meets the input, so that a cut of it is never empty.
fn always_meets_input(axis: &Axis) -> bool {
    axis.before.max(axis.after) < axis.extent()
}

impl<S: Stage> Fusion<S> {
    /// As many of the leading `stages` as gain from running together on so many `images`, if that is several.
    pub fn new(
        mut stages: impl Iterator<Item = S>,
        images: usize,
        (core, threads): (Core, usize),
    ) -> Option<Self> {
        if !blocking::pays(&core, threads) {
            return None;
        }
        let first = stages.next().filter(|first| first.reach() != Reach::Image)?;
        let mut stages = stages.peekable();
        // Pooling sums in another order if one window holds its whole plane, as it might in a buffer.
        let planewise = stages.next_if(|stage| {
            let Geometry { y, x, .. } = stage.geometry();
            stage.reach() == Reach::Plane && always_meets_input(y) && x.output > 1
        });
        let pointwise = stages.next().filter(|stage| stage.reach() == Reach::Pixel);
        let (made, last) = (first.geometry(), pointwise.or(planewise)?);
        let &Geometry { out_channels, y, x, .. } = last.geometry();
        let all = [Some(first), planewise, pointwise];
        let image_work = all.iter().flatten().map(S::work).fold(0, usize::saturating_add);
        let work = image_work.saturating_mul(images);
        let workers =
            Some(Split::workers_for(work, threads)).filter(|&n| blocking::pays(&core, n))?;
        let sizes = Sizes {
            core: core.among(workers),
            workers,
            item_bytes: size_of::<S::Item>(),
            channels: made.out_channels,
            channel_grain: blocking::channel_grain(first.grain(made, &core).channels),
            window_cost: if first.reach() == Reach::Window { first.cost() } else { 0 },
            window: planewise.map(|stage| {
                let Geometry { y, x, .. } = stage.geometry();
                Window { stride: y.stride, extent: y.extent(), height: y.input, width: x.input }
            }),
            keeps_rows: pointwise.is_some(),
            width: x.output,
        };

        let by_rows = Grain { channels: usize::MAX, rows: 1, rows_first: true };
        let by_rows = Split::of([images, out_channels, y.output], by_rows, work, threads);
        let by_channels = |images, work| {
            let grain =
                Grain { channels: sizes.channel_grain, rows: usize::MAX, rows_first: false };
            Split::of([images, made.out_channels, y.output], grain, work, threads)
        };
        let (rows, cut) = match sizes.private_rows(by_rows.most()[1], images >= workers) {
            Some(rows) => (rows, Cut::Parts(by_rows.in_rows_of(rows))),
            None => match (sizes.shared_rows(y.output)?, pointwise) {
                (rows, None) => (rows, Cut::Parts(by_channels(images, work).in_rows_of(rows))),
                (rows, _) => {
                    (rows, Cut::Rounds { front: by_channels(1, image_work / y.output * rows) })
                }
            },
        };
        let own_channels = match &cut {
            Cut::Parts(_) if pointwise.is_some() => made.out_channels,
            Cut::Parts(split) | Cut::Rounds { front: split } => split.most()[0],
        };
        let (block_channels, block_plane) =
            (sizes.block_channels(rows, own_channels)?, sizes.block_plane(rows));
        Some(Self { first, planewise, pointwise, cut, work, rows, block_channels, block_plane })
    }

    /// The number of layers.
    pub fn len(&self) -> usize {
        1 + usize::from(self.planewise.is_some()) + usize::from(self.pointwise.is_some())
    }

    /// The sizes of the first layer's input and of the last one's output.
    pub fn geometry(&self) -> Geometry {
        let input = self.first.geometry();
        let output = self.pointwise.as_ref().or(self.planewise.as_ref()).map_or(input, S::geometry);
        let (y, x) = (output.y.output, output.x.output);
        let (y, x) = (Axis::plain(input.y.input, y), Axis::plain(input.x.input, x));
        Geometry { in_channels: input.in_channels, out_channels: output.out_channels, y, x }
    }

    /// The bytes of a block, and of the rows that a pointwise layer reads.
    pub fn buffer_bytes(&self) -> [usize; 2] {
        // A spare plane at each end lets depthwise tiles read past their rows.
        let block = self.block_plane.saturating_mul(self.block_channels + 2);
        let kept = self
            .pointwise
            .map_or(0, |stage| stage.geometry().in_channels * self.rows * stage.geometry().x.input);
        let bytes = |len| scratch::bytes::<S::Item>(len).checked_next_multiple_of(CACHE_LINE);
        [block, kept].map(|len| bytes(len).unwrap_or(usize::MAX))
    }

    /// The bytes of scratch that suffice for any part.
    pub fn scratch(&self) -> usize {
        let mut most = self.first.scratch(self.first.geometry());
        let (mut planewise, mut pointwise) = (None, None);
        for rows in pieces(0..self.geometry().y.output, self.rows) {
            // Only the rows at the top and the bottom differ from those before.
            let mut include = |stage: &S, before: &mut Option<Axis>, geometry: Geometry| {
                if before.replace(geometry.y) != Some(geometry.y) {
                    most = most.max(stage.scratch(&geometry));
                }
            };
            if let Some(stage) = &self.planewise {
                include(stage, &mut planewise, cut(stage.geometry(), rows.clone()).1);
            }
            if let Some(stage) = &self.pointwise {
                include(stage, &mut pointwise, pixels_of(stage, &rows));
            }
        }
        let [block, kept] = self.buffer_bytes();
        let own = if matches!(self.cut, Cut::Parts(_)) { kept } else { 0 };
        most.saturating_add(block).saturating_add(own)
    }

    /// Computes a part of [`geometry`](Self::geometry).
    pub fn run(&self, part: Part<'_, S::Item>, mut scratch: &mut [u8]) {
        let Some(pointwise) = &self.pointwise else { return self.run_front(part, scratch) };
        let kept = scratch::all(scratch::take(&mut scratch, self.buffer_bytes()[1]));
        self.run_front(self.front(&part, kept), scratch);
        let (geometry, part) = self.back(part, kept);
        pointwise.run(&geometry, part, scratch);
    }

    /// What must be computed into `kept` before the pointwise layer can compute `part`.
    pub fn front<'a>(
        &self,
        part: &Part<'a, S::Item>,
        kept: &'a mut [S::Item],
    ) -> Part<'a, S::Item> {
        let (channels, plane) = (self.first.geometry().out_channels, part.output.columns());
        let output = MatrixMut::new(kept, channels, plane, plane);
        Part { channels: 0..channels, rows: part.rows.clone(), output, residual: None, ..*part }
    }

    /// The same `part` as the pointwise layer sees it then, with a row for each pixel.
    pub fn back<'a>(
        &self,
        part: Part<'a, S::Item>,
        kept: &'a [S::Item],
    ) -> (Geometry, Part<'a, S::Item>) {
        let geometry = pixels_of(self.pointwise(), &part.rows);
        let input = &kept[..geometry.in_channels * geometry.in_plane()];
        (geometry, Part { input, rows: 0..geometry.y.output, ..part })
    }

    pub fn pointwise(&self) -> &S {
        self.pointwise.as_ref().expect("only a pointwise layer has rows kept for it")
    }

    /// Computes a part of what comes before the pointwise layer.
    pub fn run_front(&self, mut part: Part<'_, S::Item>, mut scratch: &mut [u8]) {
        let first = &self.first;
        let Some(planewise) = &self.planewise else {
            return first.run(first.geometry(), part, scratch);
        };
        let block = scratch::all(scratch::take(&mut scratch, self.buffer_bytes()[0]));
        let (inputs, geometry) = &cut(planewise.geometry(), part.rows.clone());
        let (plane, pixels) = (geometry.in_plane(), 0..geometry.out_plane());
        for channels in pieces(part.channels.clone(), self.block_channels) {
            let block = &mut block[..(channels.len() + 2) * plane];
            let made = Part {
                channels: channels.clone(),
                rows: inputs.clone(),
                output: MatrixMut::new(&mut block[plane..], channels.len(), plane, plane),
                residual: None,
                ..part
            };
            first.run(first.geometry(), made, scratch);
            let own = channels.start - part.channels.start..channels.end - part.channels.start;
            let read = Part {
                input: block,
                first_input: channels.start as isize - 1,
                channels,
                rows: 0..part.rows.len(),
                residual: part.residual.map(|all| all.block(own.clone(), pixels.clone())),
                output: part.output.block(own, pixels.clone()),
                ..part
            };
            planewise.run(geometry, read, scratch);
        }
    }
}

/// The input rows that some output `rows` read, and the layer on an image of just those.
fn cut(geometry: &Geometry, rows: Range<usize>) -> (Range<usize>, Geometry) {
    let (inputs, y) = geometry.y.cut(rows);
    (inputs, Geometry { y, ..*geometry })
}

/// A pointwise layer on an image of just some `rows`.
fn pixels_of(stage: &impl Stage, rows: &Range<usize>) -> Geometry {
    stage.geometry().of_pixels(rows.len() * stage.geometry().x.output)
}
