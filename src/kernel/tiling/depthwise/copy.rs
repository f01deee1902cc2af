//! A copy of short rows of bytes, in strips one vector wide that run down the rows of several planes.

use crate::kernel::api::depthwise::int8::{RowCopy, STRIP};

/// One strip, with at least one plane and one row.
pub(crate) struct Strip {
    /// Each row has `STRIP * step` readable bytes. The pitches lead to the next plane and row.
    pub from: *const u8,
    pub from_pitches: [usize; 2],
    pub step: usize,
    /// Each row has `STRIP` writable bytes.
    pub to: *mut u8,
    pub to_pitches: [usize; 2],
    pub planes: usize,
    pub rows: usize,
    /// How many columns are copied. The mask has all ones for those, and the others get `fill`.
    pub columns: usize,
    pub mask: &'static [u8; STRIP],
    pub flip: u8,
    pub fill: u8,
}

/// Calls `microkernel` on each strip. Scalar code copies the last planes if whole strips would leave
/// the slices, and all planes unless the columns are from 1 to `max_step` apart.
#[inline(always)]
pub(crate) fn for_each_strip(copy: RowCopy<'_>, max_step: usize, microkernel: impl Fn(&Strip)) {
    const MASKS: &[u8] = [[!0; STRIP], [0; STRIP]].as_flattened();
    let ([planes, rows, columns], [from_plane, from_row, step]) = (copy.size, copy.from_pitches);
    if rows == 0 || columns == 0 {
        return;
    }
    let (width, to_row) = (columns.max(STRIP), copy.to_pitches[1]);
    let planes_inside = |len: usize, [plane, row]: [usize; 2], width: usize| {
        let span = (rows - 1).saturating_mul(row).saturating_add(width);
        len.checked_sub(span).map_or(0, |room| room / plane + 1)
    };
    let planes = if step == 0 || step > max_step {
        0
    } else {
        planes
            .min(planes_inside(copy.from.len(), [from_plane, from_row], width.saturating_mul(step)))
            .min(planes_inside(copy.to.len(), copy.to_pitches, width))
    };
    if planes > 0 {
        let (from, to, columns) = (copy.from.as_ptr(), copy.to.as_mut_ptr(), columns.min(STRIP));
        let mut strip = Strip {
            from,
            from_pitches: [from_plane, from_row],
            step,
            to,
            to_pitches: copy.to_pitches,
            planes,
            rows,
            columns,
            mask: MASKS[STRIP - columns..].first_chunk().expect("a whole mask"),
            flip: copy.flip,
            fill: copy.fill,
        };
        // The rightmost strip goes first, and overlaps its neighbour. If the rows are few and long, the
        // other strips run along them instead of down.
        let others = (width - 1) / STRIP;
        let along = others > 2 * rows;
        let (count, [from_next, to_next]) =
            if along { (rows, [from_row, to_row]) } else { (others, [STRIP * step, STRIP]) };
        for index in (0..=count).rev() {
            let [source, target] = if index == count {
                [(width - STRIP) * step, width - STRIP]
            } else {
                [index * from_next, index * to_next]
            };
            (strip.from, strip.to) = (from.wrapping_add(source), to.wrapping_add(target));
            microkernel(&strip);
            if along {
                (strip.rows, strip.from_pitches[1], strip.to_pitches[1]) =
                    (others, STRIP * step, STRIP);
            }
        }
    }
    if planes < copy.size[0] {
        copy.copy_exactly(planes);
    }
}
