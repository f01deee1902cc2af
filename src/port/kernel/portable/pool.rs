//! The vector loops of the pooling ports, one output at a time.

use crate::cpu::Portable;
use crate::layer::pool::Reduction;
use crate::numeric::arith::{self, ARMV7, add, mul};
use crate::port::kernel::contract::pool::{Band, Loops, PoolLoops, SideLoops, TileLoops};

impl PoolLoops for Portable {
    fn loops(self, reduction: Reduction) -> &'static Loops {
        match reduction {
            Reduction::Max => &MAX,
            Reduction::Average => &AVERAGE,
        }
    }
}

/// A maximum has the same bits in any order, so only the stride and the window's shape matter.
const MAX: Loops = Loops {
    global: |cells| lanes(cells, f32::NEG_INFINITY, arith::max),
    k2s2: [max::<2, 1, 2>, max::<2, 2, 2>],
    k3s1: [max::<1, 1, 3>, max::<1, 2, 3>, max::<1, 3, 3>],
    k3s2p0: [max::<2, 2, 3>, max::<2, 3, 3>],
    k3s2p1: [max::<2, 1, 3>, max::<2, 2, 3>, max::<2, 3, 3>],
    tiles: [max_tiles::<1>(), max_tiles::<2>()],
    sides: [max_sides::<1>(), max_sides::<2>()],
};

const fn max_tiles<const S: usize>() -> TileLoops {
    TileLoops { single: [max::<S, 1, 3>, max::<S, 2, 3>, max::<S, 3, 3>], tall: max::<S, 3, 3> }
}

const fn max_sides<const S: usize>() -> SideLoops {
    SideLoops { single: [max::<S, 3, 1>, max::<S, 3, 2>], tall: [max::<S, 3, 1>, max::<S, 3, 2>] }
}

const AVERAGE: Loops = Loops {
    global: |cells| lanes(cells, 0.0, add),
    k2s2: [by_columns::<2, 1, 2>, by_columns::<2, 2, 2>],
    k3s1: [by_columns::<1, 1, 3>, by_columns::<1, 2, 3>, by_columns::<1, 3, 3>],
    k3s2p0: [k3s2::<2, false>, k3s2::<3, false>],
    k3s2p1: [k3s2::<1, ARMV7>, k3s2::<2, ARMV7>, k3s2::<3, ARMV7>],
    tiles: [average_tiles::<1>(), average_tiles::<2>()],
    sides: [average_sides::<1>(), average_sides::<2>()],
};

const fn average_tiles<const S: usize>() -> TileLoops {
    TileLoops { single: [tile::<S, 1>, tile::<S, 2>, tile::<S, 3>], tall: tile::<S, 3> }
}

const fn average_sides<const S: usize>() -> SideLoops {
    SideLoops {
        single: [side::<S, 1, false>, side::<S, 2, false>],
        tall: [side::<S, 1, true>, side::<S, 2, true>],
    }
}

fn lanes(cells: &[f32], start: f32, op: impl Fn(f32, f32) -> f32) -> [f32; 2] {
    let step = |lanes: [f32; 4], cells: &[f32; 4]| core::array::from_fn(|i| op(lanes[i], cells[i]));
    let [a, b, c, d] = cells.as_chunks().0.iter().fold([start; 4], step);
    [op(a, c), op(b, d)]
}

/// Sets each output to `value(window, [y, x])`, where windows are `R` by `C` at stride `S`.
#[inline]
fn fill<const S: usize, const R: usize, const C: usize>(
    Band { input, mut output, .. }: Band<'_>,
    value: impl Fn([[f32; C]; R], [usize; 2]) -> f32,
) {
    for y in 0..output.rows() {
        let rows: [_; R] = core::array::from_fn(|row| input.row(y * S + row));
        for (x, output) in output.row(y).iter_mut().enumerate() {
            *output = value(rows.map(|row| core::array::from_fn(|c| row[x * S + c])), [y, x]);
        }
    }
}

#[inline]
fn sum(terms: &[f32]) -> f32 {
    terms[1..].iter().copied().fold(terms[0], add)
}

#[inline]
fn columns<const R: usize, const C: usize>(window: [[f32; C]; R]) -> [f32; C] {
    core::array::from_fn(|column| sum(&window.map(|row| row[column])))
}

fn max<const S: usize, const R: usize, const C: usize>(band: Band<'_>) {
    fill::<S, R, C>(band, |window, _| {
        window.as_flattened().iter().copied().fold(f32::NEG_INFINITY, arith::max)
    });
}

fn by_columns<const S: usize, const R: usize, const C: usize>(band: Band<'_>) {
    let scale = band.divisor.recip();
    fill::<S, R, C>(band, |window, _| mul(sum(&columns(window)), scale));
}

/// `SHIFTED` puts the zero of a single output before its columns.
fn k3s2<const R: usize, const SHIFTED: bool>(band: Band<'_>) {
    let (divisor, scale, tiled) = (band.divisor, band.divisor.recip(), band.output.columns() & !3);
    fill::<2, R, 3>(band, |window, [_, x]| {
        let [a, b, c] = columns(window);
        if x < tiled {
            mul(add(add(a, b), c), scale)
        } else if SHIFTED {
            mul(add(add(0.0, a), add(b, c)), scale)
        } else {
            let sum = add(add(a, b), add(c, 0.0));
            if R == 2 { mul(sum, scale) } else { sum / divisor }
        }
    });
}

fn tile<const S: usize, const R: usize>(band: Band<'_>) {
    let scale = band.divisor.recip();
    fill::<S, R, 3>(band, |window, _| {
        let total = match (R, S) {
            (3, _) => sum(&window.map(|row| sum(&row))),
            (_, 1) => window.as_flattened().iter().copied().fold(0.0, add),
            _ => window.iter().map(|row| sum(row)).fold(0.0, add),
        };
        mul(total, scale)
    });
}

fn side<const S: usize, const C: usize, const TALL: bool>(band: Band<'_>) {
    let scale = band.divisor.recip();
    fill::<S, 3, C>(band, |mut window, [y, _]| {
        if TALL && S == 1 && y % 2 == 0 {
            window.reverse();
        }
        let total = sum(&columns(window));
        mul(if (S, C) == (1, 1) { add(total, 0.0) } else { total }, scale)
    });
}
