//! `pooling_global` and the row kernels of `pooling.cc`.

use super::GRAIN;
use super::basic::{each_plane, max_from, sum_from};
use super::edge::{ByColumns, ByRows, RowMajor, UpperFirst};
use super::strip::{self, Strip};
use crate::cpu::Core;
use crate::driver::{Driver, Grain, Part, scratch};
use crate::layer::Geometry;
use crate::layer::pool::{PoolLayer, Reduction, Windows};
use crate::numeric::arith::ARMV7;
use crate::port::kernel::contract::pool::Loops;

pub(super) struct Rows {
    pub isa: &'static str,
    pub loops: &'static Loops,
}

/// The original's function for a layer.
enum Kind {
    Global,
    K2S2,
    K3S1P1,
    K3S2P0,
    K3S2P1,
}

impl Kind {
    fn of(layer: &PoolLayer, Geometry { x, .. }: &Geometry) -> Self {
        match (layer.windows, x.kernel, x.stride, x.before) {
            (Windows::Global, ..) => Self::Global,
            (_, 2, ..) => Self::K2S2,
            (_, _, 1, _) => Self::K3S1P1,
            (.., 0) => Self::K3S2P0,
            _ => Self::K3S2P1,
        }
    }
}

impl Driver<PoolLayer> for Rows {
    fn name(&self, layer: &PoolLayer, geometry: &Geometry) -> [&'static str; 2] {
        let kernel = match Kind::of(layer, geometry) {
            Kind::Global => "rows_global",
            Kind::K2S2 => "rows_2x2s2",
            Kind::K3S1P1 => "rows_3x3s1p1",
            Kind::K3S2P0 => "rows_3x3s2p0",
            Kind::K3S2P1 => "rows_3x3s2p1",
        };
        [self.isa, kernel]
    }

    fn grain(&self, _: &PoolLayer, _: &Geometry, _: &Core) -> Grain {
        GRAIN
    }

    fn scratch(&self, layer: &PoolLayer, geometry: &Geometry, _: &[Core]) -> usize {
        scratch::bytes::<f32>(match Kind::of(layer, geometry) {
            Kind::Global | Kind::K2S2 => 0,
            _ => strip::scratch(geometry),
        })
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        use strip::for_each;
        match Kind::of(layer, geometry) {
            Kind::Global => each_plane(geometry, part, |plane| self.global(layer.reduction, plane)),
            Kind::K2S2 => for_each::<1>(layer, geometry, part, |strip| self.k2s2(strip)),
            Kind::K3S1P1 => {
                for_each::<1>(layer, geometry, part, |strip| self.k3s1p1(strip, scratch))
            }
            Kind::K3S2P0 => {
                for_each::<1>(layer, geometry, part, |strip| self.k3s2p0(strip, scratch))
            }
            Kind::K3S2P1 => {
                for_each::<1>(layer, geometry, part, |strip| self.k3s2p1(strip, scratch))
            }
        }
    }
}

impl Rows {
    fn global(&self, reduction: Reduction, plane: &[f32]) -> f32 {
        let halves = |head: &[f32], identity| {
            if head.is_empty() { [identity; 2] } else { (self.loops.global)(head) }
        };
        // Both loops make one trip for every eight floats, though the sum takes only four a trip.
        let trips = plane.len() / 8;
        match reduction {
            Reduction::Max => {
                let (head, tail) = plane.split_at(8 * trips);
                let [low, high] = halves(head, f32::NEG_INFINITY);
                max_from(max_from(low, &[high]), tail)
            }
            Reduction::Average => {
                let (head, tail) = plane.split_at(4 * trips);
                let [low, high] = halves(head, 0.0);
                sum_from(low + high, tail) / plane.len() as f32
            }
        }
    }

    fn k2s2(&self, strip: &mut Strip<'_>) {
        let tiled = strip.columns.whole.len() / 4 * 4;
        strip.run(self.loops.k2s2[strip.rows.len - 1], 0..tiled);
        (tiled..strip.output.columns()).for_each(|x| strip.edge::<RowMajor>(x));
    }

    fn k3s1p1(&self, strip: &mut Strip<'_>, scratch: &mut [f32]) {
        let end = 1 + strip.columns.whole.len() / 4 * 4;
        strip.run_ahead([self.loops.k3s1[strip.rows.len - 1]; 2], 1, 1..end, scratch);
        if strip.at_top {
            strip.edge::<RowMajor>(0)
        } else {
            strip.edge::<ByRows>(0)
        }
        (end..strip.output.columns()).for_each(|x| strip.edge::<UpperFirst>(x));
    }

    fn k3s2p0(&self, strip: &mut Strip<'_>, scratch: &mut [f32]) {
        let end = strip.columns.whole.end;
        strip.run_ahead([self.loops.k3s2p0[strip.rows.len - 2]; 2], 1, 0..end, scratch);
        (end..strip.output.columns()).for_each(|x| strip.edge::<ByColumns>(x));
    }

    fn k3s2p1(&self, strip: &mut Strip<'_>, scratch: &mut [f32]) {
        let end = strip.columns.whole.end;
        // At an odd width the armv7 loops also run over the clipped last window, which can complete
        // a tile and so change its neighbours' order. The edge then overwrites it.
        let looped = if ARMV7 { strip.columns.axis.input.div_ceil(2) } else { end };
        strip.run_ahead([self.loops.k3s2p1[strip.rows.len - 1]; 2], 1, 1..looped, scratch);
        if strip.rows.len == 3 {
            strip.edge::<ByRows>(0)
        } else {
            strip.edge::<RowMajor>(0)
        }
        (end..strip.output.columns()).for_each(|x| strip.edge::<ByColumns>(x));
    }
}
