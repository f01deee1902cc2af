//! The loop of a gather, for any element. A kernel is named after its stride and the columns of its chunk.

/// Implements the gather by the first kernel that suits its step and its columns. A kernel takes `$width`
/// columns at a time: `$chunk` moves them from `source` to `target` and advances both. The last chunk of a
/// row overlaps the one before.
macro_rules! gather_kernels {
    ($Token:ty, $T:ty, $($name:ident(step: $step:pat, width: $width:literal): [$($chunk:literal,)+],)+) => {
        impl GatherKernel<$T> for $Token {
            #[inline]
            fn gather(self, to: MatrixMut<'_, $T>, from: Matrix<'_, $T>, step: usize) {
                self.gather_prefetching(to, from, step, 0);
            }

            #[inline]
            fn gather_prefetching(self, to: MatrixMut<'_, $T>, from: Matrix<'_, $T>, step: usize, next: usize) {
                use $crate::cpu::blocking::streaming::gather_prefetch_bytes;
                let prefetch = gather_prefetch_bytes::<$T>(from.rows(), from.columns(), from.pitch_bytes(), next);
                match (step, to.columns()) {
                    $(($step, $width..) => $name(to, from, step, prefetch),)+
                    _ => Portable.gather(to, from, step),
                }
            }
        }

        $(#[inline]
        fn $name(to: MatrixMut<'_, $T>, from: Matrix<'_, $T>, step: usize, prefetch: usize) {
            $crate::kernel::api::gather::check_gather(&to, &from, step);
            assert!(to.columns() >= $width && matches!(step, $step));
            // SAFETY: each chunk starts at or before column `last`, so by the checks it and its
            // sources lie within their rows.
            unsafe {
                neon_asm!(
                    "/* Only the strided kernels use {stride}. */",
                    "2:",
                    "mov {source}, {from}",
                    "mov {target}, {to}",
                    "mov {left}, {last}",
                    "3:",
                    "prfm pldl1keep, [{source}, {prefetch}]",
                    "prfm pstl1keep, [{target}, #{OUTPUT_PREFETCH}]",
                    $($chunk,)+
                    "subs {left}, {left}, #{CHUNK}",
                    "b.hi 3b",
                    "add {source}, {from}, {last_source}",
                    "add {target}, {to}, {last}",
                    "prfm pldl1keep, [{source}, {prefetch}]",
                    $($chunk,)+
                    "add {from}, {from}, {from_pitch}",
                    "add {to}, {to}, {to_pitch}",
                    "subs {rows}, {rows}, #1",
                    "b.ne 2b",
                    from = inout(reg) from.row_ptr(0) => _,
                    to = inout(reg) to.row_ptr(0) => _,
                    prefetch = in(reg) prefetch,
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                    rows = inout(reg) to.rows() => _,
                    last = in(reg) (to.columns() - $width) * size_of::<$T>(),
                    last_source = in(reg) (to.columns() - $width) * size_of::<$T>() * step,
                    stride = in(reg) step.wrapping_mul(size_of::<$T>()),
                    source = out(reg) _,
                    target = out(reg) _,
                    left = out(reg) _,
                    OUTPUT_PREFETCH = const $crate::cpu::blocking::streaming::GATHER_OUTPUT_PREFETCH_BYTES,
                    CHUNK = const $width * size_of::<$T>(),
                );
            }
        })+
    };
}

#[cfg(feature = "f16")]
mod f16;
mod f32;
