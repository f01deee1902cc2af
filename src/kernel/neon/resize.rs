//! The kernels of a resize. Rows shorter than a vector go to the portable ones.

use super::lanes;
use crate::cpu::Portable;
use crate::kernel::api::gather::tiles;
use crate::kernel::api::resize::{
    ResizeKernels, check_gather_columns, check_same_len, source_vector, x2_weights,
};
use crate::kernel::{Matrix, MatrixMut};

/// The byte indices that move each of `$columns` to its lane, from a vector that starts at column `$first`.
/// A product repeats a lane's first index in each of its bytes, and a sum then counts those up.
#[rustfmt::skip]
macro_rules! shuffle_indices {
    (f32, $columns:ident, $first:ident) => {
        [0, 1, 2, 3].map(|lane| ($columns[lane] - $first) * 0x0404_0404 + 0x0302_0100)
    };
    (f16, $columns:ident, $first:ident) => {
        [0, 2, 4, 6].map(|lane| ($columns[lane] - $first + (($columns[lane + 1] - $first) << 16)) * 0x0202 + 0x0100_0100)
    };
}

/// Implements each method by the kernel of its name if the condition holds, and else by the portable one.
macro_rules! kernel_or_portable {
    ($(#[$inline:meta] $name:ident($($argument:ident: $kind:ty),+) if $fits:expr;)+) => {$(
        #[$inline]
        fn $name(self, $($argument: $kind),+) {
            if $fits { $name(self, $($argument),+) } else { Portable.$name($($argument),+) }
        }
    )+};
}

#[rustfmt::skip]
macro_rules! resize_kernels {
    ($Token:ty, $T:ident) => {
        const LANES: usize = lanes::<$T>();

        impl ResizeKernels<$T> for $Token {
            kernel_or_portable! {
                #[inline(always)] copy(to: &mut [$T], from: &[$T]) if to.len() >= LANES;
                #[inline(always)] nearest_x2(to: &mut [$T], from: &[$T]) if from.len() >= LANES;
                #[inline] nearest_2x2(to: &mut [$T], from: &[$T], width: usize) if width >= LANES;
                #[inline(always)] bilinear_x2(to: &mut [$T], from: &[$T]) if from.len() > LANES;
                #[inline] bilinear_y2(to: &mut [$T], from: &[$T], width: usize) if width >= LANES;
                #[inline(always)] blend_rows(to: &mut [$T], from: [&[$T]; 2], weights: &[$T; 2]) if to.len() >= LANES;
                #[inline(always)] blend_columns(to: &mut [$T], from: [&[$T]; 2], weights: [&[$T]; 2]) if to.len() >= LANES;
                #[inline] gather_columns(to: MatrixMut<'_, $T>, from: Matrix<'_, $T>, columns: &[u32]) if columns.len() >= LANES;
            }

            #[cfg(target_arch = "aarch64")]
            #[inline]
            fn gather_and_blend(
                self,
                to: MatrixMut<'_, $T>,
                from: Matrix<'_, $T>,
                columns: [&[u32]; 2],
                weights: [&[$T]; 2],
            ) -> bool {
                to.columns() >= LANES && gather_and_blend(self, to, from, columns, weights)
            }
        }

        #[inline(always)]
        fn copy(_: $Token, to: &mut [$T], from: &[$T]) {
            check_same_len(to, [from]);
            // SAFETY: the run lies within both rows.
            for_vector_runs!($T, to.len(), |first, count| unsafe {
                stream_asm!($T, count, "", [(load x, "{from}"), (store x, "{to}")],
                    from = inout(reg) from.as_ptr().add(first) => _,
                    to = inout(reg) to.as_mut_ptr().add(first) => _,
                )
            });
        }

        #[inline(always)]
        fn nearest_x2(_: $Token, to: &mut [$T], from: &[$T]) {
            assert!(to.len() == 2 * from.len());
            // SAFETY: the run lies within `from`, and twice the run within `to`.
            for_vector_runs!($T, from.len(), |first, count| unsafe {
                stream_asm!($T, count, "", [(load t, "{from}"), (store_zipped t, t, "{to}")],
                    from = inout(reg) from.as_ptr().add(first) => _,
                    to = inout(reg) to.as_mut_ptr().add(2 * first) => _,
                )
            });
        }

        #[inline]
        fn nearest_2x2(_: $Token, to: &mut [$T], from: &[$T], width: usize) {
            assert!(width >= LANES && from.len() >= width && to.len() == 4 * from.len());
            let (rows, pitch) = (from.len() / width, 2 * width * size_of::<$T>());
            // SAFETY: `from` has the rows, and `to` two rows of twice the width for each.
            unsafe {
                stream_row_pairs_asm!($T, [rows, width], (to.as_mut_ptr(), pitch), "",
                    [(load t, "{from}"), (store_zipped t, t, "{upper}", "{lower}")],
                    back: [
                        "sub {from}, {from}, {back}",
                        "sub {upper}, {upper}, {back}, lsl #1",
                        "sub {lower}, {lower}, {back}, lsl #1",
                    ],
                    from = inout(reg) from.as_ptr() => _,
                );
            }
        }

        #[inline(always)]
        fn bilinear_x2(_: $Token, to: &mut [$T], from: &[$T]) {
            assert!(to.len() + 2 == 2 * from.len());
            // SAFETY: the run and the element after it lie within `from`, and twice the run within `to`.
            for_vector_runs!($T, from.len() - 1, |first, count| unsafe {
                stream_asm!($T, count, load_scalar_constants!($T, 2),
                    [
                        (load x, "{left}"), (load r, "{right}"),
                        (mul m, x, [0]), (mul t, x, [1]),
                        (mla m, r, [1]), (mla t, r, [0]),
                        (store_zipped m, t, "{to}"),
                    ],
                    left = inout(reg) from.as_ptr().add(first) => _,
                    right = inout(reg) from.as_ptr().add(first + 1) => _,
                    to = inout(reg) to.as_mut_ptr().add(2 * first) => _,
                    constants = in(reg) &x2_weights::<$T>()[0],
                )
            });
        }

        #[inline]
        fn bilinear_y2(_: $Token, to: &mut [$T], from: &[$T], width: usize) {
            assert!(width >= LANES && from.len() / 2 >= width && to.len() == 2 * (from.len() - width));
            let (rows, pitch) = (from.len() / width - 1, width * size_of::<$T>());
            // SAFETY: `from` has the rows and one more, and `to` two rows for each.
            unsafe {
                stream_row_pairs_asm!($T, [rows, width], (to.as_mut_ptr(), pitch), load_scalar_constants!($T, 2),
                    [
                        (load x, "{a}"), (mul m, x, [0]), (mul t, x, [1]),
                        (load r, "{b}"), (mla m, r, [1]), (mla t, r, [0]),
                        (store m, "{upper}"), (store t, "{lower}"),
                    ],
                    back: [
                        "sub {a}, {a}, {back}",
                        "sub {b}, {b}, {back}",
                        "sub {upper}, {upper}, {back}",
                        "sub {lower}, {lower}, {back}",
                    ],
                    a = inout(reg) from.as_ptr() => _,
                    b = inout(reg) from.as_ptr().add(width) => _,
                    constants = in(reg) &x2_weights::<$T>()[0],
                );
            }
        }

        #[inline(always)]
        fn blend_rows(_: $Token, to: &mut [$T], [a, b]: [&[$T]; 2], weights: &[$T; 2]) {
            check_same_len(to, [a, b]);
            // SAFETY: the run lies within all three rows.
            for_vector_runs!($T, to.len(), |first, count| unsafe {
                stream_asm!($T, count, load_scalar_constants!($T, 2),
                    [(load x, "{a}"), (mul t, x, [0]), (load r, "{b}"), (mla t, r, [1]), (store t, "{to}")],
                    a = inout(reg) a.as_ptr().add(first) => _,
                    b = inout(reg) b.as_ptr().add(first) => _,
                    to = inout(reg) to.as_mut_ptr().add(first) => _,
                    constants = in(reg) weights,
                )
            });
        }

        #[inline(always)]
        fn blend_columns(_: $Token, to: &mut [$T], [a, b]: [&[$T]; 2], [of_a, of_b]: [&[$T]; 2]) {
            check_same_len(to, [a, b, of_a, of_b]);
            // SAFETY: the run lies within all five rows.
            for_vector_runs!($T, to.len(), |first, count| unsafe {
                stream_asm!($T, count, "",
                    [
                        (load x, "{a}"), (load t, "{of_a}"), (mul t, x, t),
                        (load r, "{b}"), (load m, "{of_b}"), (mla t, r, m),
                        (is_zero m, m), (insert t, x, m),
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

        /// Goes down the rows with one vector of columns at a time. If one input vector holds all their
        /// sources, as in any enlargement, it is shuffled. Otherwise they are loaded lane by lane.
        #[inline(never)]
        fn gather_columns(_: $Token, to: MatrixMut<'_, $T>, from: Matrix<'_, $T>, columns: &[u32]) {
            check_gather_columns(&to, &from, columns);
            let at = |column: u32| from.row_ptr(0).wrapping_add(column as usize);
            for x in tiles(columns.len(), LANES) {
                let (sources, target) = (&columns[x..][..LANES], to.row_ptr(0).wrapping_add(x));
                if let Some(first) = source_vector(sources, from.columns()) {
                    // SAFETY: the tile lies within each row of `to`, and the vector within each of `from`.
                    unsafe {
                        stream_asm!($T, to.rows(), load_vector_constants!(1),
                            [(load x, "{from}", "{from_pitch}"), (lookup), (store r, "{to}", "{to_pitch}")],
                            from = inout(reg) at(first) => _,
                            to = inout(reg) target => _,
                            from_pitch = in(reg) from.pitch_bytes(),
                            to_pitch = in(reg) to.pitch_bytes(),
                            constants = in(reg) &shuffle_indices!($T, sources, first),
                        );
                    }
                    continue;
                }
                for (index, four) in sources.as_chunks::<4>().0.iter().enumerate() {
                    // SAFETY: the tile lies within each row of `to`. `source_vector` checked the columns.
                    unsafe {
                        stream_asm!($T, to.rows(), "",
                            [
                                (load_lane 0, "{a}", "{from_pitch}"),
                                (load_lane 1, "{b}", "{from_pitch}"),
                                (load_lane 2, "{c}", "{from_pitch}"),
                                (load_lane 3, "{d}", "{from_pitch}"),
                                (store_4_lanes "{to}", "{to_pitch}"),
                            ],
                            a = inout(reg) at(four[0]) => _,
                            b = inout(reg) at(four[1]) => _,
                            c = inout(reg) at(four[2]) => _,
                            d = inout(reg) at(four[3]) => _,
                            to = inout(reg) target.add(4 * index) => _,
                            from_pitch = in(reg) from.pitch_bytes(),
                            to_pitch = in(reg) to.pitch_bytes(),
                        );
                    }
                }
            }
        }

        /// Goes down the rows as `gather_columns` does. It gives up at a tile whose left and right sources
        /// do not fit one vector.
        #[cfg(target_arch = "aarch64")]
        #[inline(never)]
        fn gather_and_blend(
            _: $Token,
            to: MatrixMut<'_, $T>,
            from: Matrix<'_, $T>,
            columns: [&[u32]; 2],
            weights: [&[$T]; 2],
        ) -> bool {
            check_gather_columns(&to, &from, columns[0]);
            for x in tiles(to.columns(), LANES) {
                let [left, right] = columns.map(|columns| &columns[x..][..LANES]);
                let holds = |&first: &u32| right.iter().all(|at| at.wrapping_sub(first) < LANES as u32);
                let Some(first) = source_vector(left, from.columns()).filter(holds) else { return false };
                let [of_left, of_right] = weights.map(|weights| {
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&weights[x..][..LANES]))
                });
                let (left, right) = (shuffle_indices!($T, left, first), shuffle_indices!($T, right, first));
                // SAFETY: the tile lies within each row of `to`, and the vector within each of `from`.
                unsafe {
                    stream_asm!($T, to.rows(), concat!(load_vector_constants!(4), vector_op!($T 0 (is_zero c4, c3))),
                        [
                            (load x, "{from}", "{from_pitch}"),
                            (shuffle m, x, c0), (shuffle r, x, c1),
                            (mul t, m, c2), (mla t, r, c3), (insert t, m, c4),
                            (store t, "{to}", "{to_pitch}"),
                        ],
                        from = inout(reg) from.row_ptr(0).add(first as usize) => _,
                        to = inout(reg) to.row_ptr(0).add(x) => _,
                        from_pitch = in(reg) from.pitch_bytes(),
                        to_pitch = in(reg) to.pitch_bytes(),
                        constants = in(reg) &[left, right, of_left, of_right],
                    );
                }
            }
            true
        }
    };
}

impl_for_floats!(resize_kernels);
