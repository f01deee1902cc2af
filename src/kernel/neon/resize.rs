//! The kernels of a resize. Rows shorter than a vector go to the portable ones.

use super::floats::{Floats, lanes};
use crate::cpu::Portable;
use crate::kernel::api::gather::{GatherKernel, tiles};
use crate::kernel::api::resize::{ResizeKernels, check_alike, check_pick, quarters, window};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Real;

impl<T: Real, K: Floats<Float = T>> ResizeKernels<T> for K
where
    K: GatherKernel<T>,
{
    #[inline(always)]
    fn copy(self, to: &mut [T], from: &[T]) {
        if to.len() < lanes::<T>() { Portable.copy(to, from) } else { copy(to, from) }
    }

    #[inline(always)]
    fn double(self, to: &mut [T], from: &[T]) {
        if from.len() < lanes::<T>() { Portable.double(to, from) } else { double(to, from) }
    }

    #[inline]
    fn double_plane(self, to: &mut [T], from: &[T], width: usize) {
        if width < lanes::<T>() {
            Portable.double_plane(to, from, width)
        } else {
            double_plane(to, from, width)
        }
    }

    #[inline]
    fn stretch_down(self, to: &mut [T], from: &[T], width: usize) {
        if width < lanes::<T>() {
            Portable.stretch_down(to, from, width)
        } else {
            stretch_down(to, from, width)
        }
    }

    #[inline(always)]
    fn stretch(self, to: &mut [T], from: &[T]) {
        if from.len() <= lanes::<T>() { Portable.stretch(to, from) } else { stretch(to, from) }
    }

    #[inline(always)]
    fn blend_rows(self, to: &mut [T], from: [&[T]; 2], weights: &[T; 2]) {
        match to.len() >= lanes::<T>() {
            true => blend_rows(to, from, weights),
            false => Portable.blend_rows(to, from, weights),
        }
    }

    #[inline(always)]
    fn blend_columns(self, to: &mut [T], from: [&[T]; 2], weights: [&[T]; 2]) {
        match to.len() >= lanes::<T>() {
            true => blend_columns(to, from, weights),
            false => Portable.blend_columns(to, from, weights),
        }
    }

    #[inline]
    fn pick(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>, columns: &[u32]) {
        if columns.len() < lanes::<T>() {
            Portable.pick(to, from, columns)
        } else {
            pick(to, from, columns)
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[inline]
    fn pick_blends(
        self,
        to: MatrixMut<'_, T>,
        from: Matrix<'_, T>,
        columns: [&[u32]; 2],
        weights: [&[T]; 2],
    ) -> bool {
        to.columns() >= lanes::<T>() && pick_blends(to, from, columns, weights)
    }
}

#[inline(always)]
fn copy<T: Real>(to: &mut [T], from: &[T]) {
    check_alike(to, [from]);
    // SAFETY: the run lies within both rows.
    for_runs!(T, to.len(), |first, count| unsafe {
        stream_asm!(count, "", [(load x, "{from}"), (store x, "{to}")],
            from = inout(reg) from.as_ptr().add(first) => _,
            to = inout(reg) to.as_mut_ptr().add(first) => _,
        )
    });
}

#[inline(always)]
fn double<T: Real>(to: &mut [T], from: &[T]) {
    assert!(to.len() == 2 * from.len());
    // SAFETY: the run lies within `from`, and twice it within `to`.
    for_runs!(T, from.len(), |first, count| unsafe {
        stream_asm!(count, "", [(load t, "{from}"), (store_zipped t, t, "{to}")],
            from = inout(reg) from.as_ptr().add(first) => _,
            to = inout(reg) to.as_mut_ptr().add(2 * first) => _,
        )
    });
}

#[inline]
fn double_plane<T: Real>(to: &mut [T], from: &[T], width: usize) {
    assert!(width >= lanes::<T>() && from.len() >= width && to.len() == 4 * from.len());
    // SAFETY: `from` has the rows, and `to` two of twice the width for each.
    unsafe {
        row_pairs_asm!(T, [from.len() / width, width], (to.as_mut_ptr(), 2 * width * size_of::<T>()), "",
            [
                (load t, "{from}"),
                (store_zipped t, t, "{upper}", "{lower}"),
            ],
            back: ["sub {from}, {from}, {back}", "sub {upper}, {upper}, {back}, lsl #1", "sub {lower}, {lower}, {back}, lsl #1"],
            from = inout(reg) from.as_ptr() => _,
        );
    }
}

#[inline]
fn stretch_down<T: Real>(to: &mut [T], from: &[T], width: usize) {
    assert!(
        width >= lanes::<T>() && from.len() / 2 >= width && to.len() == 2 * (from.len() - width)
    );
    // SAFETY: `from` has the rows and one more, and `to` two for each.
    unsafe {
        row_pairs_asm!(T, [from.len() / width - 1, width], (to.as_mut_ptr(), width * size_of::<T>()), load_constants!(2 floats),
            [
                (load x, "{a}"),
                (mul m, x, [0]),
                (mul t, x, [1]),
                (load r, "{b}"),
                (mla m, r, [1]),
                (mla t, r, [0]),
                (store m, "{upper}"),
                (store t, "{lower}"),
            ],
            back: ["sub {a}, {a}, {back}", "sub {b}, {b}, {back}", "sub {upper}, {upper}, {back}", "sub {lower}, {lower}, {back}"],
            a = inout(reg) from.as_ptr() => _,
            b = inout(reg) from.as_ptr().add(width) => _,
            constants = in(reg) &quarters::<T>()[0],
        );
    }
}

#[inline(always)]
fn stretch<T: Real>(to: &mut [T], from: &[T]) {
    assert!(to.len() + 2 == 2 * from.len());
    // SAFETY: the run and the float after it lie within `from`, and twice the run within `to`.
    for_runs!(T, from.len() - 1, |first, count| unsafe {
        stream_asm!(count, load_constants!(2 floats),
            [
                (load x, "{left}"),
                (load r, "{right}"),
                (mul m, x, [0]),
                (mul t, x, [1]),
                (mla m, r, [1]),
                (mla t, r, [0]),
                (store_zipped m, t, "{to}"),
            ],
            left = inout(reg) from.as_ptr().add(first) => _,
            right = inout(reg) from.as_ptr().add(first + 1) => _,
            to = inout(reg) to.as_mut_ptr().add(2 * first) => _,
            constants = in(reg) &quarters::<T>()[0],
        )
    });
}

#[inline(always)]
fn blend_rows<T: Real>(to: &mut [T], [a, b]: [&[T]; 2], weights: &[T; 2]) {
    check_alike(to, [a, b]);
    // SAFETY: the run lies within all three rows.
    for_runs!(T, to.len(), |first, count| unsafe {
        stream_asm!(count, load_constants!(2 floats),
            [(load x, "{a}"), (mul t, x, [0]), (load r, "{b}"), (mla t, r, [1]), (store t, "{to}")],
            a = inout(reg) a.as_ptr().add(first) => _,
            b = inout(reg) b.as_ptr().add(first) => _,
            to = inout(reg) to.as_mut_ptr().add(first) => _,
            constants = in(reg) weights,
        )
    });
}

#[inline(always)]
fn blend_columns<T: Real>(to: &mut [T], [a, b]: [&[T]; 2], [of_a, of_b]: [&[T]; 2]) {
    check_alike(to, [a, b, of_a, of_b]);
    // SAFETY: the run lies within all five rows.
    for_runs!(T, to.len(), |first, count| unsafe {
        stream_asm!(count, "",
            [
                (load x, "{a}"),
                (load t, "{of_a}"),
                (mul t, x, t),
                (load r, "{b}"),
                (load m, "{of_b}"),
                (mla t, r, m),
                (is_zero m, m),
                (insert t, x, m),
                (store t, "{to}"),
            ],
            a = inout(reg) a.as_ptr().add(first) => _,
            b = inout(reg) b.as_ptr().add(first) => _,
            of_a = inout(reg) of_a.as_ptr().add(first) => _,
            of_b = inout(reg) of_b.as_ptr().add(first) => _,
            to = inout(reg) to.as_mut_ptr().add(first) => _,
        )
    });
}

/// The bytes that take each lane's one of `columns` from a vector that starts at column `first`.
#[inline(always)]
fn shuffle<T>(columns: &[u32], first: u32) -> [u32; 4] {
    let at = |lane: usize| columns[lane] - first;
    core::array::from_fn(|word| match size_of::<T>() {
        4 => at(word) * 0x0404_0404 + 0x0302_0100,
        _ => (at(2 * word) + (at(2 * word + 1) << 16)) * 0x0202 + 0x0100_0100,
    })
}

/// Goes down the rows with a vector of columns at a time. If one vector holds their sources, as it
/// does in any enlargement, it is shuffled. If not, they are loaded one by one, in fours.
#[inline(never)]
fn pick<T: Real>(to: MatrixMut<'_, T>, from: Matrix<'_, T>, columns: &[u32]) {
    check_pick(&to, &from, columns);
    let at = |column: u32| from.row_ptr(0).wrapping_add(column as usize);
    for x in tiles(columns.len(), lanes::<T>()) {
        let (own, target) = (&columns[x..][..lanes::<T>()], to.row_ptr(0).wrapping_add(x));
        if let Some(first) = window(own, from.columns()) {
            let bytes = shuffle::<T>(own, first);
            // SAFETY: the tile lies within each row of `to`, and the window within each of `from`.
            unsafe {
                by_float!(
                    T,
                    stream_asm!(to.rows(), load_constants!(1),
                        [(load x, "{from}", "{from_pitch}"), (lookup), (store r, "{to}", "{to_pitch}")],
                        from = inout(reg) at(first) => _,
                        to = inout(reg) target => _,
                        from_pitch = in(reg) from.pitch_bytes(),
                        to_pitch = in(reg) to.pitch_bytes(),
                        constants = in(reg) &bytes,
                    )
                );
            }
            continue;
        }
        for (index, four) in own.as_chunks::<4>().0.iter().enumerate() {
            // SAFETY: the tile lies within each row of `to`, and `window` has checked the columns.
            unsafe {
                by_float!(
                    T,
                    stream_asm!(to.rows(), "",
                        [
                            (load_lane 0, "{a}", "{from_pitch}"),
                            (load_lane 1, "{b}", "{from_pitch}"),
                            (load_lane 2, "{c}", "{from_pitch}"),
                            (load_lane 3, "{d}", "{from_pitch}"),
                            (store_lanes "{to}", "{to_pitch}"),
                        ],
                        a = inout(reg) at(four[0]) => _,
                        b = inout(reg) at(four[1]) => _,
                        c = inout(reg) at(four[2]) => _,
                        d = inout(reg) at(four[3]) => _,
                        to = inout(reg) target.add(4 * index) => _,
                        from_pitch = in(reg) from.pitch_bytes(),
                        to_pitch = in(reg) to.pitch_bytes(),
                    )
                );
            }
        }
    }
}

/// Goes down the rows as `pick` does, while one vector holds both sources of each column.
#[cfg(target_arch = "aarch64")]
#[inline(never)]
fn pick_blends<T: Real>(
    to: MatrixMut<'_, T>,
    from: Matrix<'_, T>,
    columns: [&[u32]; 2],
    weights: [&[T]; 2],
) -> bool {
    check_pick(&to, &from, columns[0]);
    let lanes = lanes::<T>();
    for x in tiles(to.columns(), lanes) {
        let [left, right] = columns.map(|columns| &columns[x..][..lanes]);
        let holds = |&first: &u32| right.iter().all(|at| at.wrapping_sub(first) < lanes as u32);
        let Some(first) = window(left, from.columns()).filter(holds) else { return false };
        let [of_left, of_right] = weights.map(|weights| {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&weights[x..][..lanes]))
        });
        // SAFETY: the tile lies within each row of `to`, and the window within each of `from`.
        unsafe {
            by_float!(
                T,
                stream_asm!(to.rows(), concat!(load_constants!(4), "\n", step!(0 (is_zero c4, c3))),
                    [
                        (load x, "{from}", "{from_pitch}"),
                        (shuffle m, x, c0),
                        (shuffle r, x, c1),
                        (mul t, m, c2),
                        (mla t, r, c3),
                        (insert t, m, c4),
                        (store t, "{to}", "{to_pitch}"),
                    ],
                    from = inout(reg) from.row_ptr(0).add(first as usize) => _,
                    to = inout(reg) to.row_ptr(0).add(x) => _,
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                    constants = in(reg) &[shuffle::<T>(left, first), shuffle::<T>(right, first), of_left, of_right],
                )
            );
        }
    }
    true
}
