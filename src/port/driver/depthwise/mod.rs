//! The ports of the depthwise 3x3 convolutions.

mod c4;
mod rows;
mod window;

pub(crate) use c4::driver as c4;
pub(crate) use rows::driver as rows;
pub(crate) use window::driver as window;

use crate::layer::Geometry;

/// The nine inputs under output `[y, x]`, row by row, with `None` in the padding.
#[inline]
fn cells(geometry: &Geometry, plane: &[f32], [y, x]: [usize; 2]) -> [Option<f32>; 9] {
    let columns = [0, 1, 2].map(|tap| geometry.x.position(x, tap));
    let mut cells = [None; 9];
    for (tap, cells) in cells.as_chunks_mut::<3>().0.iter_mut().enumerate() {
        if let Some(row) = geometry.y.position(y, tap) {
            *cells = columns.map(|column| Some(plane[row * geometry.x.input + column?]));
        }
    }
    cells
}
