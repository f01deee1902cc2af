//! 3x3 and 5x5 kernels on the input in place.
//!
//! Direct tiles read a little before and after their input rows, and may write past a narrow output
//! row. The few rows where that would leave the caller's slices take the packed path.

use core::ops::Range;

use super::{Job, packed};
use crate::cpu::blocking::depthwise::{TILE_ROWS, second_pass_rows};
use crate::driver::{Part, pieces};
use crate::kernel::api::depthwise::{DepthwiseKernels, Direct, TILE_COLUMNS};
use crate::layer::Geometry;
use crate::numeric::Real;

pub(super) fn run<K: DepthwiseKernels<T>, T: Real>(
    job: &Job<'_, K, T>,
    part: &mut Part<'_, T>,
    scratch: &mut [u8],
) {
    let (all_rows, min_rows) = (part.rows.clone(), K::min_direct_rows(job.geometry.y.kernel));
    let Range { mut start, end } = part.channels;
    // The output channels that have a plane of the input before their own, and one after it.
    let planes = part.first_input + (part.input.len() / job.geometry.in_plane()) as isize;
    let edges = [part.first_input + 1, planes - 1].map(|plane| plane as usize * job.multiplier);
    while start < end {
        let [channels, mut rows] = direct_block(job.geometry, edges, start..end, &all_rows);
        if rows.len() >= min_rows {
            run_bands(job, part, [channels.clone(), rows.clone()], min_rows);
        } else {
            rows = all_rows.end..all_rows.end;
        }
        for rest in [all_rows.start..rows.start, rows.end..all_rows.end] {
            if !rest.is_empty() {
                packed::run(job, part, [channels.clone(), rest], None, scratch);
            }
        }
        start = channels.end;
    }
}

/// The next channels and rows for direct tiles, given the remaining `channels` and all the `rows` of a
/// part. The channels are the leading ones whose tiles stay in bounds on the same rows.
fn direct_block(
    geometry: &Geometry,
    [after_first, last]: [usize; 2],
    channels: Range<usize>,
    rows: &Range<usize>,
) -> [Range<usize>; 2] {
    let Geometry { y, x, .. } = *geometry;
    let (channel, Range { mut start, mut end }) = (channels.start, rows.clone());
    // The input has nothing before its first input row, or after its last.
    if channel < after_first {
        start = start.max(y.before / y.stride + 1);
    }
    if channel >= last {
        end = end.min((y.before + y.input).saturating_sub(y.kernel).div_ceil(y.stride));
    }
    // A tile that is wider than its row writes into the next one, which this part must own.
    let owns_next_row = rows.len() == y.output && channels.len() > 1;
    if x.output < TILE_COLUMNS && !owns_next_row {
        end = end.min(rows.end - 1);
    }
    let cuts = [after_first, last, channels.end - usize::from(x.output < TILE_COLUMNS)];
    let cut = cuts.into_iter().filter(|&cut| cut > channel).fold(channels.end, usize::min);
    [channel..cut, start..end]
}

/// Computes a [`direct_block`]. With a second pass it goes in groups of planes or bands of rows, which
/// that pass still finds in L1.
fn run_bands<K: DepthwiseKernels<T>, T: Real>(
    &Job { isa, layer, geometry, multiplier, epilogue }: &Job<'_, K, T>,
    part: &mut Part<'_, T>,
    [channels, rows]: [Range<usize>; 2],
    min_rows: usize,
) {
    let (width, top, total_rows) =
        (geometry.x.output, part.rows.start, channels.len() * rows.len());
    let (mut group, mut band) = (channels.len(), rows.len());
    if epilogue.has_second_pass() {
        let most = second_pass_rows(&part.core, size_of::<T>() * width);
        group = (most / rows.len()).max(1);
        band = rows.len().div_ceil(rows.len().div_ceil(most)).next_multiple_of(TILE_ROWS);
    }
    for channels in pieces(channels, group) {
        let (first, pixels) = (channels.start - part.channels.start, 0..part.output.columns());
        for rows in pieces(rows.clone(), band) {
            // A short last band computes some rows again.
            let rows = rows.start.min(rows.end - min_rows)..rows.end;
            isa.direct(Direct {
                geometry,
                input: part.input,
                first_plane: part.plane_of(channels.start / multiplier),
                multiplier,
                filters: layer.weights.all(),
                bias: &layer.bias,
                channels: channels.clone(),
                rows: rows.clone(),
                output: part.output.block(first..part.channels.len(), pixels.clone()),
                epilogue: epilogue.block(first..part.channels.len(), pixels.clone()),
                top,
                core: part.core,
                total_rows,
                prefetch_output: true,
            });
            let written = (rows.start - top) * width..(rows.end - top) * width;
            let planes = first..first + channels.len();
            epilogue.second_pass_over(isa, &mut part.output, planes, written);
        }
    }
}
