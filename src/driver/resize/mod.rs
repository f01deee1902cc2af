//! Resizing planes.
//!
//! A block of input rows is brought to the output's width in L1. Each output row is then a copy of
//! one of them or a blend of two, so the output is written once, from its start to its end.

mod horizontal;
pub(crate) mod int8;
mod samples;
mod vertical;

use alloc::boxed::Box;
use core::ops::Range;

use self::horizontal::{Horizontal, Method};
use self::samples::samples;
use self::vertical::{Row, Vertical, writes_row_pairs};
use super::{Built, Driver, Grain, Part, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::streaming::resize_rows;
use crate::kernel::api::resize::ResizeKernels;
use crate::layer::{Geometry, ResizeLayer, Sampling};
use crate::numeric::Real;

struct Resize<K>(K);

pub(crate) fn driver<T: Real, K: ResizeKernels<T>>(
    isa: K,
    _: &ResizeLayer,
) -> Built<ResizeLayer, T> {
    Ok(Box::new(Resize(isa)))
}

/// The most input rows in a block.
fn block_rows(geometry: &Geometry) -> usize {
    resize_rows(geometry.x.output).min(geometry.y.input).min(2 * geometry.y.output)
}

/// Takes the table of some output `rows` off the scratch.
#[inline]
fn row_table<'a, T: Real>(
    layer: &ResizeLayer,
    geometry: &Geometry,
    rows: &Range<usize>,
    round: impl Fn(f64) -> f32,
    scratch: &mut &'a mut [u8],
) -> &'a [Row] {
    let table = scratch::take::<Row>(scratch, rows.len());
    for (row, sample) in
        table.iter_mut().zip(samples(layer.sampling, &geometry.y, round).skip(rows.start))
    {
        row[0] = [sample.first, sample.last()];
        bytemuck::cast_slice_mut(&mut row[1])[..2].copy_from_slice(&sample.weights::<T>());
    }
    table
}

/// The bytes of scratch for both passes over floats.
fn float_scratch(layer: &ResizeLayer, geometry: &Geometry) -> usize {
    let (Geometry { y, x, .. }, rows) = (geometry, block_rows(geometry));
    // The tables hold 32-bit indices. For a longer side, this makes the call fail.
    if u32::try_from(y.input.max(x.input)).is_err() {
        return usize::MAX;
    }
    let method = Method::new(layer.sampling, x);
    let words = x.output.saturating_mul(method.words_per_column(rows));
    scratch::bytes::<f32>(words).saturating_add(scratch::bytes::<Row>(y.output))
}

/// How many of the output `rows` one block serves. A block has up to `max_rows` consecutive input rows, all
/// of which are used.
fn block_len(rows: &[Row], max_rows: usize) -> usize {
    let [top, mut bottom] = rows[0][0];
    let fits = |[[first, last], _]: &&Row| {
        *first <= core::mem::replace(&mut bottom, *last) + 1 && ((last - top) as usize) < max_rows
    };
    rows.iter().take_while(fits).count()
}

impl<T: Real, K: ResizeKernels<T>> Driver<ResizeLayer, T> for Resize<K> {
    fn name(&self, layer: &ResizeLayer, geometry: &Geometry) -> [&'static str; 2] {
        let name = match (layer.sampling, Method::new(layer.sampling, &geometry.x)) {
            (_, Method::NearestX2) => "resize_nearest_x2",
            (_, Method::BilinearX2) => "resize_bilinear_x2",
            (Sampling::Nearest, _) => "resize_nearest",
            _ => "resize_bilinear",
        };
        [K::NAME, name]
    }

    fn grain(&self, _: &ResizeLayer, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, layer: &ResizeLayer, geometry: &Geometry, _: &[Core]) -> usize {
        float_scratch(layer, geometry)
    }

    fn run(
        &self,
        layer: &ResizeLayer,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (Geometry { y, x, .. }, isa, max_rows) = (geometry, self.0, block_rows(geometry));
        let (method, width) = (Method::new(layer.sampling, x), x.output);
        if method == Method::NearestX2 && writes_row_pairs(geometry) && part.rows.len() == y.output
        {
            // Whole planes are one tall plane, which saves small ones a quarter of their time.
            let input = &part.input[part.channels.start * geometry.in_plane()..];
            let input = &input[..part.channels.len() * geometry.in_plane()];
            return isa.nearest_2x2(part.output.joined().row(0), input, x.input);
        }
        let horizontal =
            &mut Horizontal::new(layer.sampling, x, max_rows, T::resize_fraction, &mut scratch);
        let table = row_table::<T>(layer, geometry, &part.rows, T::resize_fraction, &mut scratch);

        let mut done = 0;
        while done < table.len() {
            let len =
                if method.is_direct() { table.len() } else { block_len(&table[done..], max_rows) };
            let rows = &table[done..][..len];
            let vertical =
                Vertical::new(layer.sampling, geometry, method, part.rows.start + done, rows);
            let inputs = vertical.inputs();
            for (index, channel) in part.channels.clone().enumerate() {
                let plane = geometry.plane(part.input, channel);
                let input = &plane[inputs.start * x.input..inputs.end * x.input];
                let block = horizontal.run(isa, input, inputs.len());
                let output = &mut part.output.row(index)[done * width..][..len * width];
                vertical.run(isa, block, output);
            }
            done += len;
        }
    }
}
