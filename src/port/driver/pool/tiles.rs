//! `Pooling3x3` of `pooling3x3.cpp`, at stride 1 and 2.

use super::GRAIN;
use super::edge::Corner;
use super::strip::{self, Strip};
use crate::cpu::Core;
use crate::driver::{Driver, Grain, Part, scratch};
use crate::kernel::Matrix;
use crate::layer::Geometry;
use crate::layer::pool::PoolLayer;
use crate::port::kernel::contract::pool::{Band, Kernel, Loops, tall_rows};

pub(super) struct Tiles {
    pub isa: &'static str,
    pub loops: &'static Loops,
}

impl Driver<PoolLayer> for Tiles {
    fn name(&self, _: &PoolLayer, geometry: &Geometry) -> [&'static str; 2] {
        [self.isa, if geometry.x.stride == 1 { "tiles_3x3s1" } else { "tiles_3x3s2" }]
    }

    fn grain(&self, _: &PoolLayer, _: &Geometry, _: &Core) -> Grain {
        GRAIN
    }

    fn scratch(&self, _: &PoolLayer, geometry: &Geometry, _: &[Core]) -> usize {
        scratch::bytes::<f32>(strip::scratch(geometry))
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let work = |strip: &mut Strip<'_>| self.strip(geometry, strip, scratch);
        match geometry.x.stride {
            1 => strip::for_each::<{ tall_rows(1) }>(layer, geometry, part, work),
            _ => strip::for_each::<{ tall_rows(2) }>(layer, geometry, part, work),
        }
    }
}

impl Tiles {
    fn strip(&self, geometry: &Geometry, strip: &mut Strip<'_>, scratch: &mut [f32]) {
        let (stride, whole) = (geometry.x.stride, strip.columns.whole.clone());
        let (tiles, sides) = (&self.loops.tiles[stride - 1], &self.loops.sides[stride - 1]);
        let (count, single) = (strip.output.rows(), tiles.single[strip.rows.len - 1]);
        let tall = count >= tall_rows(stride);
        let (kernel, group) = if tall { (tiles.tall, tall_rows(stride)) } else { (single, 1) };
        strip.run_ahead([kernel, single], group, whole.clone(), scratch);

        // The original finds its leftover rows with a mask of 16 bits, so on a taller plane it
        // redoes tall tiles row by row. Only the sides at stride 1 show it.
        let upward_rows =
            (geometry.y.input.saturating_sub(2) & 0xfffc).saturating_sub(strip.rows.start);
        let tall = tall && (stride == 2 || upward_rows >= count);
        for x in (0..whole.start).chain(whole.end..geometry.x.output) {
            if strip.rows.len < 3 {
                strip.edge::<Corner>(x);
                continue;
            }
            let kernels = if tall { &sides.tall } else { &sides.single };
            let kernel = kernels[strip.columns.at(x).len - 1];
            strip.run(kernel, x..x + 1);
            if !tall && stride == 1 && upward_rows > 0 {
                redo_upwards(kernel, strip, upward_rows.min(count), x);
            }
        }
    }
}

/// Redoes those of the first `rows` outputs of column `x` that a tall tile sums upwards: for a strip
/// that could not use that tile, as when a cut between threads has split it.
#[cold]
fn redo_upwards(kernel: Kernel, strip: &mut Strip<'_>, rows: usize, x: usize) {
    let span = strip.columns.at(x);
    for y in (strip.rows.start % 2..rows).step_by(2) {
        let flipped = [2, 1, 0].map(|row| {
            let cells = &strip.cells[(y + row) * strip.columns.axis.input + span.start..];
            [cells[0], cells[span.len - 1]]
        });
        let (input, divisor) = (Matrix::new(flipped.as_flattened(), 3, 2, 2), strip.divisor(span));
        kernel(Band { input, output: strip.output.block(y..y + 1, x..x + 1), divisor });
    }
}
