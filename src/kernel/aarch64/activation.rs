//! Sigmoid and SiLU in f16, by the cubics of [`crate::numeric::cubic`].

/// Looks up in all slots the coefficient whose low and high bytes are in the two registers of `$table`.
macro_rules! cubic_coefficient {
    ($to:tt, $table:literal) => {
        cubic_coefficient!($to, $table, 0 1 2 3)
    };
    ($to:tt, $table:literal, $($slot:tt)+) => {
        concat!($("tbl ", slot_operand!(u8 $to $slot), ", {{", $table, "}}, ", slot_operand!(u8 m $slot), "\n",)+)
    };
}

/// Defines an activation. `$asymptote` leaves that in `t`, with the help of `$level` in `c11`, and `$after`
/// follows the subtraction.
///
/// `r` the magnitude, then its distance from a whole number; `m` that number, then the indices of its two
/// bytes in a table; `t` and `next` Horner's sums; `c0` to `c7` the tables; `c8` the limit; `c9` the rounder;
/// `c10` the scale. The rounded last number has no register of its own, and visits v8.
macro_rules! cubic_kernel {
    ($name:ident, $cubics:ident, $level:literal, $asymptote:expr, $after:expr) => {
        #[inline(never)]
        fn $name(_: crate::cpu::NeonF16, outputs: MatrixMut<'_, f16>) {
            use crate::numeric::cubic::{$cubics, LAST, LIMIT, PIECES, ROUNDER, SCALE};
            const fn splat(value: f32) -> [u8; 16] {
                (u128::MAX / 0xffff * f16::from_f32_const(value).to_bits() as u128).to_le_bytes()
            }
            static CONSTANTS: [[u8; PIECES]; 13] = {
                let (mut all, mut at) = ([[0; PIECES]; 13], 0);
                while at < 8 * PIECES {
                    let (table, piece) = (at / PIECES, at % PIECES);
                    all[table][piece] = $cubics.0[piece][table / 2].to_le_bytes()[table % 2];
                    at += 1;
                }
                [all[8], all[9], all[10]] = [splat(LIMIT), splat(ROUNDER), splat(SCALE)];
                [all[11], all[12]] = [splat($level), splat(ROUNDER + LAST)];
                all
            };
            for run in tile_runs(outputs, lanes::<f16>()) {
                // SAFETY: the run lies within the outputs, and there are thirteen vectors of constants.
                unsafe {
                    map_asm!(f16, run,
                        concat!(
                            load_vector_constants!(8),
                            "ldp q12, q13, [{constants}, #128]\n",
                            "ldp q14, q15, [{constants}, #160]\n",
                        ),
                        concat!(
                            "ldr q8, [{constants}, #192]\n",
                            unrolled!(f16, (abs r, x), (min r, r, c8), (add m, r, c9)),
                            ".irp m, v16, v17, v18, v19\n fmin \\m\\().8h, \\m\\().8h, v8.8h\n .endr\n",
                            unrolled!(f16, (sub t, m, c9)),
                            ".irp m, v16, v17, v18, v19\n trn1 \\m\\().16b, \\m\\().16b, \\m\\().16b\n .endr\n",
                            ".irp m, v16, v17, v18, v19\n orr \\m\\().8h, #16, lsl #8\n .endr\n",
                            unrolled!(f16, (sub r, r, t)),
                            cubic_coefficient!(t, "v30.16b, v31.16b"),
                            cubic_coefficient!(next, "v28.16b, v29.16b"),
                            unrolled!(f16, (mla next, t, r)),
                            cubic_coefficient!(t, "v26.16b, v27.16b"),
                            unrolled!(f16, (mla t, next, r)),
                            cubic_coefficient!(next, "v24.16b, v25.16b"),
                            unrolled!(f16, (mla next, t, r)),
                            $asymptote,
                            unrolled!(f16, (mla t, next, c10)),
                            $after,
                        ),
                        constants = in(reg) &CONSTANTS,
                    );
                }
            }
        }
    };
}

macro_rules! cubic_kernels {
    () => {
        cubic_kernel!(
            sigmoid,
            SIGMOID,
            1.0,
            ".irp slot, 0, 1, 2, 3\n fcmgt v2\\slot\\().8h, v\\slot\\().8h, #0.0\n .endr
             .irp t, v20, v21, v22, v23\n and \\t\\().16b, \\t\\().16b, v15.16b\n .endr\n",
            unrolled!(f16, (abs t, t))
        );
        cubic_kernel!(silu, SILU, 0.0, unrolled!(f16, (max t, x, c11)), "");
    };
}
