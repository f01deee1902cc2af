//! Pooling of f16 and int8.

use crate::cpu::Portable;
use crate::kernel::api::pool::{ConvertingKernels, Sweep, check_alike};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{Pooled, Reduction};

impl<T: Pooled> ConvertingKernels<T> for Portable {
    type F32 = Self;

    fn decode(self, rescaling: &T::Rescaling, to: MatrixMut<'_>, from: Matrix<'_, T>) {
        convert(to, from, |cell| cell.decode(rescaling));
    }

    fn encode(self, rescaling: &T::Rescaling, to: MatrixMut<'_, T>, from: Matrix<'_>, factor: f32) {
        convert(to, from, |value| T::encode(value * factor, rescaling));
    }

    fn max_sweep(self, rescaling: &T::Rescaling, sweep: Sweep<'_, T>) {
        maxima(sweep, |a, b| a.maximum(b, rescaling));
    }
}

#[inline]
fn convert<T: Copy, F: Copy>(mut to: MatrixMut<'_, T>, from: Matrix<'_, F>, each: impl Fn(F) -> T) {
    check_alike(&to, &from);
    for row in 0..from.rows() {
        to.row(row).iter_mut().zip(from.row(row)).for_each(|(to, &from)| *to = each(from));
    }
}

fn maxima<T: Copy>(mut sweep: Sweep<'_, T>, greater: impl Fn(T, T) -> T) {
    sweep.check(Reduction::Max, sweep.window);
    let Sweep { window, from, inputs, pitch, padded, bands, outputs, .. } = sweep;
    let left = usize::from(padded[0]);
    for plane in 0..from.rows() {
        let rows = bands.iter().flat_map(|band| (0..band.rows).map(move |row| (band, row)));
        for ((band, row), to) in rows.zip(sweep.to.row(plane).chunks_mut(sweep.to_pitch)) {
            // A cell that counts twice changes no maximum, so it stands in for padding.
            let [top, middle, bottom] = band.starts.map(|start| {
                let start = start.or(band.starts[0]).expect("a window has a row");
                &from.row(plane)[start + row * pitch..][..inputs]
            });
            let column = |padded: usize| {
                let x = padded.saturating_sub(left).min(inputs - 1);
                greater(greater(top[x], middle[x]), bottom[x])
            };
            for (x, to) in (0..).step_by(window.stride).zip(&mut to[..outputs]) {
                *to = (x + 1..x + window.size).map(column).fold(column(x), &greater);
            }
        }
    }
}
