//! Moving between interleaved pixels and planes.

use super::floats::{Floats, lanes};
use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::layout::{Channel, LayoutKernels, check_split};
use crate::kernel::api::transpose::TransposeKernel;
use crate::numeric::element::Real;

impl<T: Real, K: Floats<Float = T>> LayoutKernels<T> for K
where
    K: EpilogueKernel<T> + TransposeKernel<T>,
{
    fn split(self, planes: MatrixMut<'_, T>, pixels: &[T]) {
        match planes.rows() {
            _ if planes.columns() < lanes::<T>() => Portable.split(planes, pixels),
            2 => split_2(planes, pixels),
            _ => split_3(planes, pixels),
        }
    }

    fn normalize(self, plane: &mut [T], pixels: &[u8], channel: Channel) {
        let done = normalize(plane, pixels, channel);
        Portable.normalize(&mut plane[done..], &pixels[done * channel.step..], channel);
    }
}

macro_rules! split {
    ($name:ident, $count:tt, $($plane:ident: $row:tt),+) => {
        fn $name<T: Real>(planes: MatrixMut<'_, T>, pixels: &[T]) {
            check_split(&planes, pixels);
            assert!(planes.rows() == $count);
            // SAFETY: by the checks, the run lies within each plane, and its pixels within `pixels`.
            for_runs!(T, planes.columns(), |first, count| unsafe {
                stream_asm!(count, "", [(split $count)],
                    pixels = inout(reg) pixels.as_ptr().add($count * first) => _,
                    $($plane = inout(reg) planes.row_ptr($row).add(first) => _,)+
                )
            });
        }
    };
}

split!(split_2, 2, a: 0, b: 1);
split!(split_3, 3, a: 0, b: 1, c: 2);

/// Returns how many it did. A byte takes the place of the last of 2^23, which is then subtracted.
fn normalize<T: Real>(plane: &mut [T], pixels: &[u8], channel: Channel) -> usize {
    let len = channel.loadable(plane.len(), pixels);
    let [scale, shift, base] = [channel.scale, channel.shift, 8388608.0].map(|x| [x.to_bits(); 4]);
    // SAFETY: the plane has `len` floats, whose fours are loadable. There are four constant vectors.
    unsafe {
        by_float!(
            T as widened,
            stream_asm!(len / 4, concat!(load_constants!(4), "\n", all!(abs r, c3)),
                [
                    (load_bytes x, "{from}", "{step}"),
                    (lookup),
                    (sub t, r, c3),
                    (mul t, t, c1),
                    (add t, t, c2),
                    (narrow t),
                    (store t, "{to}"),
                ],
                from = inout(reg) pixels.as_ptr() => _,
                to = inout(reg) plane.as_mut_ptr() => _,
                step = in(reg) 4 * channel.step,
                constants = in(reg) &[channel.widening(), scale, shift, base],
            )
        );
    }
    len
}
