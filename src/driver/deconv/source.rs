//! The input of a block, as an image for an ordinary convolution.

use core::ops::Range;

use super::block::Block;
use super::items::Items;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::deconv::Bundle;
use crate::layer::geometry::{Axis, Geometry};
use crate::numeric::element::Item;

/// The geometry of a staged image that gives `size` sums of `inner`. Taps that lie further apart
/// than that have their inputs staged side by side, without the cells between.
pub(super) fn staged(inner: &ConvLayer<impl Item>, size: [usize; 2]) -> Geometry {
    let [y, x] = [0, 1].map(|axis| {
        let (output, kernel) = (size[axis], inner.window.kernel[axis]);
        let dilation = inner.window.dilation[axis].min(output);
        let input = output + (kernel - 1) * dilation;
        Axis { input, output, kernel, stride: 1, dilation, before: 0, after: 0 }
    });
    Geometry { in_channels: inner.in_channels, out_channels: inner.out_channels, y, x }
}

/// The geometry of the caller's own image, for a tiling that reads it in place.
pub(super) fn in_place(
    inner: &ConvLayer<impl Item>,
    bundles: [&Bundle; 2],
    geometry: &Geometry,
) -> Geometry {
    let [y, x] = [(0, &geometry.y), (1, &geometry.x)].map(|(index, axis)| {
        let window = bundles[index].over(axis, inner.window.dilation[index]);
        window.expect("the tiling has checked it")
    });
    Geometry { in_channels: inner.in_channels, out_channels: inner.out_channels, y, x }
}

/// The runs of a staged axis that lie inside an input of `len`, each with the input that it starts
/// at. `first` is the input under the first staged cell, and `dilation` the taps' true distance.
fn runs(
    staged: &Axis,
    first: isize,
    dilation: usize,
    len: usize,
) -> impl Iterator<Item = (Range<usize>, usize)> + Clone {
    let apart = dilation > staged.dilation;
    let (count, run) = if apart { (staged.kernel, staged.output) } else { (1, staged.input) };
    (0..count).filter_map(move |tap| {
        let wanted = first + (tap * dilation) as isize;
        let (start, end) = (wanted.max(0), (wanted + run as isize).min(len as isize));
        let cell = |input: isize| tap * run + (input - wanted) as usize;
        (start < end).then(|| (cell(start)..cell(end), start as usize))
    })
}

/// Fills the planes of `staged`, of `layout`, that the block's channels read.
pub(super) fn stage<T: Item, K: Items<T>>(
    isa: K,
    block: &Block<'_, T>,
    bundles: [&Bundle; 2],
    image: &[T],
    layout: &Geometry,
    staged: &mut [T],
) {
    let Block { layer, geometry, channels, .. } = block;
    let (outputs, depth) = (layer.group_outputs(), layer.depth());
    let planes = channels.start / outputs * depth..channels.end.div_ceil(outputs) * depth;
    let (from_plane, to_plane) = (geometry.in_plane(), layout.in_plane());
    let image = &image[planes.start * from_plane..];
    let staged = &mut staged[planes.start * to_plane..planes.end * to_plane];

    let (from_pitch, to_pitch) = (geometry.x.input, layout.x.input);
    let [y, x] = &block.transposition.axes;
    let top = block.rows.start as isize + bundles[0].origin;
    let left = block.columns.start as isize + bundles[1].origin;
    let rows = runs(&layout.y, top, y.dilation, geometry.y.input);
    let columns = runs(&layout.x, left, x.dilation, from_pitch);
    let inside: [usize; 2] =
        [rows.clone(), columns.clone()].map(|runs| runs.map(|run| run.0.len()).sum());
    if inside != [layout.y.input, to_pitch] {
        staged.fill(K::zero(layer));
    }
    for (rows, top) in rows {
        for (columns, left) in columns.clone() {
            let mut copy = |plane: usize, count, [to_step, from_step]: [usize; 2]| {
                let to = &mut staged[plane * to_plane + rows.start * to_pitch + columns.start..];
                let from = &image[plane * from_plane + top * from_pitch + left..];
                isa.copy(
                    MatrixMut::new(to, count, columns.len(), to_step),
                    Matrix::new(from, count, columns.len(), from_step),
                );
            };
            match rows.len() {
                1 => copy(0, planes.len(), [to_plane, from_plane]),
                count => (0..planes.len()).for_each(|at| copy(at, count, [to_pitch, from_pitch])),
            }
        }
    }
}
