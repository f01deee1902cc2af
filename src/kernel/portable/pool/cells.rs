//! Pooling of bytes and halves.

use crate::cpu::Portable;
use crate::kernel::api::pool::{CellKernels, Sweep, check_alike};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::quant::rescaling::{Pooled, Rescaling};

/// The kernels of a narrow type, of which `$greater` picks one of two cells.
macro_rules! narrow {
    ($item:ty, |$rescaling:pat_param, $a:ident, $b:ident| $greater:expr) => {
        impl CellKernels<$item> for Portable {
            type Floats = Self;

            fn floats(self) -> Self {
                self
            }

            fn decode(
                self,
                rescaling: &Rescaling,
                to: MatrixMut<'_>,
                from: Matrix<'_, $item>,
                _: usize,
            ) {
                convert(to, from, |cell| cell.decode(rescaling));
            }

            fn encode(
                self,
                rescaling: &Rescaling,
                to: MatrixMut<'_, $item>,
                from: Matrix<'_>,
                factor: f32,
            ) {
                convert(to, from, |value| Pooled::encode(value * factor, rescaling));
            }

            fn sweep_cells(
                self,
                $rescaling: &Rescaling,
                reduction: Reduction,
                sweep: Sweep<'_, $item>,
            ) {
                assert!(reduction == Reduction::Max);
                maxima(sweep, |$a, $b| $greater);
            }
        }
    };
}

narrow!(u8, |&Rescaling { flip, .. }, a, b| ((a ^ flip) as i8).max((b ^ flip) as i8) as u8 ^ flip);
#[cfg(feature = "f16")]
narrow!(half::f16, |_, a, b| crate::numeric::element::Real::greater(a, b));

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
