//! Plain loops over outputs that define the bits of every algorithm. They share no loop with the
//! drivers and read each weight through a plain index.

pub(crate) mod conv;
pub(crate) mod deconv;
pub(crate) mod matmul;
pub(crate) mod pool;
pub(crate) mod resize;
pub(crate) mod winograd;

use crate::layer::Geometry;

/// Computes one output plane: the layer, its geometry, an input image, the output channel and the
/// plane to fill.
pub(crate) type Reference<L, T = f32> = fn(&L, &Geometry, &[T], usize, &mut [T]);

/// Fills `plane` with `value(y, x)`.
pub(crate) fn fill<T>(geometry: &Geometry, plane: &mut [T], value: impl Fn(usize, usize) -> T) {
    for (y, row) in plane.chunks_mut(geometry.x.output).enumerate() {
        for (x, output) in row.iter_mut().enumerate() {
            *output = value(y, x);
        }
    }
}

/// The input under tap `[row, column]` of output `[y, x]`, or `None` in the padding.
#[inline]
pub(crate) fn cell<T: Copy>(
    geometry: &Geometry,
    plane: &[T],
    [y, x]: [usize; 2],
    [row, column]: [usize; 2],
) -> Option<T> {
    Some(plane[geometry.y.position(y, row)? * geometry.x.input + geometry.x.position(x, column)?])
}
