//! Cutting a problem into parts for threads.

use core::ops::Range;

use super::Part;
use crate::cpu::cores_are_alike;
use crate::kernel::MatrixMut;
use crate::layer::{Geometry, common_divisor};
use crate::numeric::{Item, Plain};

/// The multiply-adds that repay handing a part to a thread, which is mostly awake from the layer before.
const WORK_PER_PART: usize = 1 << 16;

/// Spare parts let a fast core take over from a slow one, but each packs its own input. So cores that are
/// alike have none, and nor have two threads, which usually get two cores of one kind.
const PARTS_PER_THREAD: usize = 2;

/// Where a driver lets its output be cut: every part starts at a multiple of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grain {
    pub channels: usize,
    pub rows: usize,
    /// Cut rows before channels, because parts that share rows would each pack the same input.
    pub rows_first: bool,
}

/// `total` items in `pieces` runs of whole grains, as even as they can be.
#[derive(Clone, Copy, Debug)]
struct Cut {
    total: usize,
    grain: usize,
    pieces: usize,
}

impl Cut {
    fn new(total: usize, grain: usize, wanted: usize) -> Self {
        let pieces = if wanted > 1 { wanted.min(total.div_ceil(grain)) } else { 1 };
        Self { total, grain, pieces }
    }

    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        (1..=self.pieces).rev().map(move |pieces_left| {
            let mut len = self.total - start;
            if pieces_left > 1 {
                len = len.div_ceil(self.grain) / pieces_left * self.grain;
            }
            start += len;
            start - len..start
        })
    }
}

/// Some rows of some channels of one image of an output.
pub(crate) struct Piece<'a, T = f32> {
    pub image: usize,
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    /// One matrix row for each of `channels`, holding its `rows` back to back.
    pub output: MatrixMut<'a, T>,
}

/// How each image of a problem is cut, and how many threads take the parts.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub workers: usize,
    channels: Cut,
    rows: Cut,
}

impl Split {
    /// `work` is the cost of the whole batch of `images`, in multiply-adds.
    pub fn new(
        geometry: &Geometry,
        images: usize,
        grain: Grain,
        work: usize,
        threads: usize,
    ) -> Self {
        Self::of([images, geometry.out_channels, geometry.y.output], grain, work, threads)
    }

    /// The same for any output of so many images, channels and rows.
    pub fn of(
        [images, planes, height]: [usize; 3],
        grain: Grain,
        work: usize,
        threads: usize,
    ) -> Self {
        let threads = Self::workers_for(work, threads);
        let wanted = match threads {
            3.. if !cores_are_alike() => {
                (threads * PARTS_PER_THREAD.min(work / WORK_PER_PART / threads)).div_ceil(images)
            }
            _ => threads / common_divisor(threads, images),
        };
        let channels = |wanted| Cut::new(planes, grain.channels, wanted);
        let rows = |wanted| Cut::new(height, grain.rows, wanted);
        let (channels, rows) = if grain.rows_first {
            (channels(wanted.div_ceil(rows(wanted).pieces)), rows(wanted))
        } else {
            (channels(wanted), rows(wanted.div_ceil(channels(wanted).pieces)))
        };
        let workers = threads.min(images * channels.pieces * rows.pieces);
        Self { workers, channels, rows }
    }

    /// The threads that so many multiply-adds repay.
    pub fn workers_for(work: usize, threads: usize) -> usize {
        threads.min(work / WORK_PER_PART).max(1)
    }

    /// The most channels and the most rows of a part.
    pub fn most(&self) -> [usize; 2] {
        [self.channels, self.rows]
            .map(|cut| cut.ranges().map(|range| range.len()).fold(0, usize::max))
    }

    /// The same with parts of so many rows, but for the last.
    pub fn in_rows_of(self, rows: usize) -> Self {
        Self { rows: Cut::new(self.rows.total, rows, usize::MAX), ..self }
    }

    /// Cuts the planes of one image, which have so many rows of `width`, into its channels and rows.
    fn cut<'a, T: Plain>(
        self,
        mut planes: MatrixMut<'a, T>,
        [height, width]: [usize; 2],
    ) -> impl Iterator<Item = ([Range<usize>; 2], MatrixMut<'a, T>)> + Send {
        let rows = Cut { total: height, ..self.rows };
        self.channels.ranges().flat_map(move |channels| {
            let mut planes = planes.split_off_rows(channels.len());
            rows.ranges().map(move |rows| {
                let output = planes.split_off_columns(rows.len() * width);
                ([channels.clone(), rows], output)
            })
        })
    }

    /// Cuts a part that has all the channels of the split, and any rows of `width`.
    pub fn parts_of<'a, T: Plain>(
        &self,
        whole: Part<'a, T>,
        width: usize,
    ) -> impl Iterator<Item = Part<'a, T>> + Send + use<'a, T> {
        let Part { input, packed, first_input, residual, bare, core, .. } = whole;
        let (top, height) = (whole.rows.start, whole.rows.len());
        self.cut(whole.output, [height, width]).map(move |([channels, rows], output)| Part {
            input,
            packed,
            first_input,
            residual: residual
                .map(|all| all.block(channels.clone(), rows.start * width..rows.end * width)),
            output,
            channels,
            rows: top + rows.start..top + rows.end,
            bare,
            core,
        })
    }

    /// The parts of a whole batch. Together they hold each output once.
    pub fn parts<'a, T: Item>(
        &self,
        geometry: &Geometry,
        input: &'a [T],
        residual: Option<&'a [T]>,
        output: &'a mut [T],
    ) -> impl Iterator<Item = Part<'a, T>> + Send + use<'a, T> {
        let (split, width) = (*self, geometry.x.output);
        Part::images(geometry, input, residual, output)
            .flat_map(move |image| split.parts_of(image, width))
    }

    /// The pieces of an output whose rows are `width` long. Together they hold each item once.
    pub fn pieces<'a, T: Plain>(
        &self,
        width: usize,
        output: &'a mut [T],
    ) -> impl Iterator<Item = Piece<'a, T>> + Send + use<'a, T> {
        let (split, channels, height) = (*self, self.channels.total, self.rows.total);
        let plane = height * width;
        output.chunks_mut(channels * plane).enumerate().flat_map(move |(image, output)| {
            let pieces = split.cut(MatrixMut::new(output, channels, plane, plane), [height, width]);
            pieces.map(move |([channels, rows], output)| Piece { image, channels, rows, output })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layer::Window;

    fn split(out_channels: usize, size: usize, cost: usize, threads: usize) -> Split {
        let [y, x] = Window::new([1, 1]).over([size; 2], false).unwrap();
        let geometry = Geometry { in_channels: 1, out_channels, y, x };
        let grain = Grain { channels: 4, rows: 2, rows_first: false };
        Split::new(&geometry, 1, grain, out_channels * size * size * cost, threads)
    }

    #[test]
    fn a_small_layer_stays_on_one_thread() {
        let split = split(16, 8, 100, 8);
        assert_eq!([split.workers, split.channels.pieces, split.rows.pieces], [1; 3]);
    }

    #[test]
    fn one_channel_of_one_image_is_cut_by_rows() {
        let split = split(1, 1001, 25, 3);
        assert_eq!((split.workers, split.channels.pieces), (3, 1));
        let starts: Vec<_> = split.rows.ranges().map(|rows| rows.start).collect();
        let spare = [0, 166, 332, 498, 666, 834];
        assert_eq!(starts, if cores_are_alike() { &[0, 334, 668][..] } else { &spare });
    }
}
