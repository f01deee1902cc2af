//! The input of a block, as an image for a subconvolution.

use core::ops::Range;

use super::block::Block;
use super::element::DeconvKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::deconv::PhaseSet;
use crate::layer::{Axis, ConvLayer, Geometry};
use crate::numeric::Item;

/// The geometry of a packed image from which `subconv` computes `size` outputs. Taps that lie further
/// apart than that have their inputs packed side by side, without the unread ones between.
pub(super) fn packed_geometry(subconv: &ConvLayer<impl Item>, size: [usize; 2]) -> Geometry {
    let [y, x] = [0, 1].map(|axis| {
        let (output, kernel) = (size[axis], subconv.window.kernel[axis]);
        let dilation = subconv.window.dilation[axis].min(output);
        let input = output + (kernel - 1) * dilation;
        Axis { input, output, kernel, stride: 1, dilation, before: 0, after: 0 }
    });
    Geometry { in_channels: subconv.in_channels, out_channels: subconv.out_channels, y, x }
}

/// The geometry of the caller's own image, for a layout that reads it in place.
pub(super) fn in_place_geometry(
    subconv: &ConvLayer<impl Item>,
    sets: [&PhaseSet; 2],
    geometry: &Geometry,
) -> Geometry {
    let [y, x] = [(0, &geometry.y), (1, &geometry.x)].map(|(index, axis)| {
        let window = sets[index].over(axis, subconv.window.dilation[index]);
        window.expect("the layout has checked it")
    });
    Geometry { in_channels: subconv.in_channels, out_channels: subconv.out_channels, y, x }
}

/// The runs of a packed axis that lie inside an input of `len`, each with the input that it starts
/// at. `first` is the input under the first packed item, and `dilation` the taps' true distance.
fn runs(
    packed: &Axis,
    first: isize,
    dilation: usize,
    len: usize,
) -> impl Iterator<Item = (Range<usize>, usize)> + Clone {
    let apart = dilation > packed.dilation;
    let (count, run) = if apart { (packed.kernel, packed.output) } else { (1, packed.input) };
    (0..count).filter_map(move |tap| {
        let wanted = first + (tap * dilation) as isize;
        let (start, end) = (wanted.max(0), (wanted + run as isize).min(len as isize));
        let index = |input: isize| tap * run + (input - wanted) as usize;
        (start < end).then(|| (index(start)..index(end), start as usize))
    })
}

/// Fills the planes of `packed` that the block's channels read, from its slab's `image`. `shape`
/// is the [`packed_geometry`].
pub(super) fn pack<T: Item, K: DeconvKernels<T>>(
    isa: K,
    layer: &ConvLayer<T>,
    block: &Block<'_>,
    sets: [&PhaseSet; 2],
    image: &[T],
    shape: &Geometry,
    packed: &mut [T],
) {
    let (geometry, channels) = (block.geometry, block.slab_channels());
    let (outputs, depth) = (layer.group_outputs(), layer.depth());
    let planes = channels.start / outputs * depth..channels.end.div_ceil(outputs) * depth;
    let (from_plane, to_plane) = (geometry.in_plane(), shape.in_plane());
    let image = &image[planes.start * from_plane..];
    let packed = &mut packed[planes.start * to_plane..planes.end * to_plane];

    let (from_pitch, to_pitch) = (geometry.x.input, shape.x.input);
    let [y, x] = &block.window.axes;
    let top = block.rows.start as isize + sets[0].origin;
    let left = block.columns.start as isize + sets[1].origin;
    let rows = runs(&shape.y, top, y.dilation, geometry.y.input);
    let columns = runs(&shape.x, left, x.dilation, from_pitch);
    let inside: [usize; 2] =
        [rows.clone(), columns.clone()].map(|runs| runs.map(|run| run.0.len()).sum());
    if inside != [shape.y.input, to_pitch] {
        packed.fill(K::padding(layer));
    }
    for (rows, top) in rows {
        for (columns, left) in columns.clone() {
            for plane in 0..planes.len() {
                let to = &mut packed[plane * to_plane + rows.start * to_pitch + columns.start..];
                let from = &image[plane * from_plane + top * from_pitch + left..];
                isa.copy(
                    MatrixMut::new(to, rows.len(), columns.len(), to_pitch),
                    Matrix::new(from, rows.len(), columns.len(), from_pitch),
                );
            }
        }
    }
}
