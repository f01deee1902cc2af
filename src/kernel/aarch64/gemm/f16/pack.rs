//! Packing planes as tiles of 24 pixels.

use half::f16;

use crate::kernel::MatrixMut;
use crate::kernel::api::gemm::{Planes, copy_tiles};

/// Takes four channels at a time, which are three cache lines of each tile, and prefetches the next
/// four. The last four overlap those before.
pub(super) fn pack_tiles(to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
    if from.count < 4 {
        return copy_tiles(to, from, 24);
    }
    let [from] = Planes { step: 1, ..from }.channels(from.count, 24 * to.rows());
    assert!(to.columns() == 24 * from.rows());
    // SAFETY: each four start at or before row `last`, and by the check `to` has each tile of each row.
    unsafe {
        neon_asm!(
            "2:",
            "cmp {row}, {last}",
            "csel {row}, {row}, {last}, lo",
            "madd {a}, {row}, {pitch}, {from}",
            "add {target}, {row}, {row}, lsl #1",
            "add {target}, {to}, {target}, lsl #4",
            "add {b}, {a}, {pitch}",
            "add {c}, {b}, {pitch}",
            "add {d}, {c}, {pitch}",
            "mov {left}, {tiles}",
            "3:",
            "ld1 {{v0.8h-v2.8h}}, [{a}], #48", "prfm pldl1keep, [{a}, {lead}]",
            "ld1 {{v3.8h-v5.8h}}, [{b}], #48", "prfm pldl1keep, [{b}, {lead}]",
            "ld1 {{v6.8h-v8.8h}}, [{c}], #48", "prfm pldl1keep, [{c}, {lead}]",
            "ld1 {{v9.8h-v11.8h}}, [{d}], #48", "prfm pldl1keep, [{d}, {lead}]",
            "st1 {{v0.8h-v3.8h}}, [{target}], #64", "sub {left}, {left}, #1",
            "st1 {{v4.8h-v7.8h}}, [{target}], #64",
            "st1 {{v8.8h-v11.8h}}, [{target}], {step}",
            "cbnz {left}, 3b",
            "add {row}, {row}, #4",
            "b.lo 2b",
            from = in(reg) from.row_ptr(0),
            to = in(reg) to.row_ptr(0),
            pitch = in(reg) from.pitch_bytes(),
            lead = in(reg) from.pitch_bytes().wrapping_mul(4).wrapping_sub(24),
            step = in(reg) to.pitch_bytes().wrapping_sub(128),
            tiles = in(reg) to.rows(),
            last = in(reg) from.rows() - 4,
            row = inout(reg) 0usize => _,
            left = out(reg) _,
            target = out(reg) _,
            a = out(reg) _,
            b = out(reg) _,
            c = out(reg) _,
            d = out(reg) _,
        );
    }
}
