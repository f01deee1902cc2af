//! Threads that pack a band of the input together, and then each compute some of its output channels.
//!
//! The two stages are separate calls of the context, so no thread waits for work that none has begun.

use core::ops::Range;

use super::{Grain, Split, pieces, rectangles};
use crate::cpu::Core;
use crate::kernel::MatrixMut;
use crate::layer::Geometry;

/// Shares start at multiples of this channel, which keeps the cells of any GEMM whole.
const CHANNEL_GRAIN: usize = 8;

/// How a driver's bands are cut, and how their packed inputs lie.
pub(crate) struct Sharing {
    /// The most output rows and columns of a band.
    pub rows: usize,
    pub columns: usize,
    /// The inputs are packed into so many matrices, `pitch` bytes apart, with a row for each channel.
    pub matrices: usize,
    pub pitch: usize,
    pub channel_bytes: usize,
    /// The bytes that the threads share, and those that each needs for itself.
    pub bytes: usize,
    pub scratch: usize,
}

/// Some input channels of a band, for one thread to pack.
pub(crate) struct Share<'a, T> {
    /// The whole input image.
    pub input: &'a [T],
    pub channels: Range<usize>,
    /// The band's outputs.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// A row for each of the matrices, with its bytes for `channels`.
    pub packed: MatrixMut<'a, u8>,
    pub core: Core,
}

/// The first stage. The second is [`Driver::run`](super::Driver::run), on parts that have
/// [`packed`](super::Part::packed) inputs.
pub(crate) trait Packer<L, T>: Sync {
    fn pack(&self, layer: &L, geometry: &Geometry, share: Share<'_, T>, scratch: &mut [u8]);
}

impl Sharing {
    /// How so many `workers` cut the channels of a band, whose outputs each take `cost` multiply-adds. There
    /// is no such cut if it leaves one thread alone, or if more of them can each have a band to itself.
    pub fn cut(
        &self,
        geometry: &Geometry,
        grain: Grain,
        cost: usize,
        workers: usize,
    ) -> Option<Split> {
        let Geometry { out_channels, y, x, .. } = *geometry;
        let work = cost
            .saturating_mul(out_channels * self.rows.min(y.output) * self.columns.min(x.output));
        let cut = Split::of([1, out_channels, 1], grain, work, workers);
        (cut.workers >= workers.min(y.output.div_ceil(self.rows)).max(2)).then_some(cut)
    }

    /// The rows and the columns of each band of an image.
    pub fn bands(
        &self,
        Geometry { y, x, .. }: &Geometry,
    ) -> impl Iterator<Item = [Range<usize>; 2]> {
        rectangles([0..y.output, 0..x.output], [self.rows, self.columns])
    }

    /// Cuts the packing of a band into a share for each of `workers`.
    pub fn shares<'a, T: Sync>(
        &self,
        geometry: &Geometry,
        workers: usize,
        input: &'a [T],
        [rows, columns]: &'a [Range<usize>; 2],
        shared: &'a mut [u8],
    ) -> impl Iterator<Item = Share<'a, T>> + Send {
        let mut rest = MatrixMut::new(shared, self.matrices, self.pitch, self.pitch);
        let each = geometry.in_channels.div_ceil(workers).next_multiple_of(CHANNEL_GRAIN);
        pieces(0..geometry.in_channels, each).map(move |channels| Share {
            input,
            channels,
            rows: rows.clone(),
            columns: columns.clone(),
            packed: rest.split_off_columns(rest.columns().min(each * self.channel_bytes)),
            core: Core::DEFAULT,
        })
    }
}
