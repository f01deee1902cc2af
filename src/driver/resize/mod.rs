//! Resizing planes.
//!
//! A block of input rows is brought to the output's width in L1. Each output row is then a copy of
//! one of them or a blend of two, so the output is written once, from its start to its end.

mod along;
mod doubling;
mod down;
mod samples;

use alloc::boxed::Box;

use self::along::{Along, take_floats};
use self::down::{Down, Row};
use self::samples::samples;
use super::{Built, Driver, Grain, Part, scratch};
use crate::kernel::api::resize::ResizeKernels;
use crate::layer::geometry::Geometry;
use crate::layer::{ResizeLayer, Sampling};
use crate::numeric::element::Real;

/// The floats in a block of rows: a quarter of a 32 KiB L1 cache.
const BLOCK: usize = 2048;

struct Resize<K>(K);

pub(crate) fn driver<T: Real, K: ResizeKernels<T>>(
    isa: K,
    _: &ResizeLayer,
) -> Built<ResizeLayer, T> {
    Ok(Box::new(Resize(isa)))
}

/// The most input rows in a block. Two blocks may share a row, so a block has several.
fn block_rows(geometry: &Geometry) -> usize {
    (BLOCK / geometry.x.output).max(8).min(geometry.y.input).min(2 * geometry.y.output)
}

/// How many of `rows` make a block: it skips no input row, and has at most `most` of them.
fn block_len(rows: &[Row], most: usize) -> usize {
    let [top, mut bottom] = rows[0][0];
    let fits = |[[first, last], _]: &&Row| {
        *first <= core::mem::replace(&mut bottom, *last) + 1 && ((last - top) as usize) < most
    };
    rows.iter().take_while(fits).count()
}

impl<T: Real, K: ResizeKernels<T>> Driver<ResizeLayer, T> for Resize<K> {
    fn name(&self, layer: &ResizeLayer, geometry: &Geometry) -> [&'static str; 2] {
        let name = match (layer.sampling, Along::new(layer.sampling, &geometry.x)) {
            (_, Along::Double) => "resize_nearest_x2",
            (_, Along::Stretch) => "resize_bilinear_x2",
            (Sampling::Nearest, _) => "resize_nearest",
            _ => "resize_bilinear",
        };
        [K::NAME, name]
    }

    fn grain(&self, _: &ResizeLayer, _: &Geometry) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, layer: &ResizeLayer, geometry: &Geometry) -> usize {
        let (Geometry { y, x, .. }, rows) = (geometry, block_rows(geometry));
        // The tables have 32 bits, so a longer side must end in an error.
        if u32::try_from(y.input.max(x.input)).is_err() {
            return usize::MAX;
        }
        let along = Along::new(layer.sampling, x);
        let floats = x.output.saturating_mul(along.floats(rows));
        scratch::bytes::<f32>(floats).saturating_add(scratch::bytes::<Row>(y.output))
    }

    fn run(
        &self,
        layer: &ResizeLayer,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (Geometry { y, x, .. }, isa, most) = (geometry, self.0, block_rows(geometry));
        let (along, width) = (Along::new(layer.sampling, x), x.output);
        let direct = along.is_direct();
        let block = take_floats::<T>(&mut scratch, if direct { 0 } else { most * width });
        let columns = &mut along.columns(layer.sampling, x, most, &mut scratch);
        let table = scratch::take::<Row>(&mut scratch, part.rows.len());
        for (row, sample) in
            table.iter_mut().zip(samples::<T>(layer.sampling, y).skip(part.rows.start))
        {
            row[0] = [sample.first, sample.last()];
            bytemuck::cast_slice_mut(&mut row[1])[..2].copy_from_slice(&sample.weights::<T>());
        }

        let mut done = 0;
        while done < table.len() {
            let len = if direct { table.len() } else { block_len(&table[done..], most) };
            let rows = &table[done..][..len];
            let down = Down::new(layer.sampling, geometry, along, part.rows.start + done, rows);
            let inputs = down.inputs();
            for (index, channel) in part.channels.clone().enumerate() {
                let plane = geometry.plane(part.input, channel);
                let input = &plane[inputs.start * x.input..inputs.end * x.input];
                if !direct {
                    along.run(isa, x, columns, (input, inputs.len()), block);
                }
                let output = &mut part.output.row(index)[done * width..][..len * width];
                down.run(isa, if direct { input } else { block }, output);
            }
            done += len;
        }
    }
}
