//! The walk over a copy of short rows of bytes, in strips down the rows of several planes.

/// The columns of a strip.
pub(crate) const STRIP: usize = 16;

/// Rows to copy. Where they are narrower than a strip, `fill` may also be written to the rest of the
/// strip, as far as `to` goes. Rows and planes go in ascending order.
pub(crate) struct ByteRows<'a> {
    pub from: &'a [u8],
    /// The bytes to the next plane, row and column.
    pub from_pitches: [usize; 3],
    pub to: &'a mut [u8],
    pub to_pitches: [usize; 2],
    /// The planes, rows and columns, of which there may be none.
    pub size: [usize; 3],
    /// The bits to invert in each byte that is copied.
    pub flip: u8,
    pub fill: u8,
}

/// One strip of [`ByteRows`], with a plane and a row at least.
#[allow(dead_code, reason = "only vector code reads it")]
pub(crate) struct Strip {
    /// Each row has `STRIP * step` readable bytes.
    pub from: *const u8,
    pub from_pitches: [usize; 2],
    pub step: usize,
    /// Each row has `STRIP` writable bytes.
    pub to: *mut u8,
    pub to_pitches: [usize; 2],
    pub planes: usize,
    pub rows: usize,
    /// How many are copied, and all ones for each of those.
    pub columns: usize,
    pub mask: &'static [u8; STRIP],
    pub flip: u8,
    pub fill: u8,
}

impl ByteRows<'_> {
    /// Writes nothing but the rows.
    #[inline]
    pub fn copy_exactly(self) {
        self.copy_from_plane(0);
    }

    fn copy_from_plane(self, first: usize) {
        let Self {
            from,
            from_pitches: [from_plane, from_row, step],
            to,
            to_pitches,
            size,
            flip,
            ..
        } = self;
        for plane in first..size[0] {
            for row in 0..size[1] {
                let from = &from[plane * from_plane + row * from_row..];
                let to = &mut to[plane * to_pitches[0] + row * to_pitches[1]..][..size[2]];
                match step {
                    1 => to.iter_mut().zip(from).for_each(|(to, from)| *to = from ^ flip),
                    _ => to
                        .iter_mut()
                        .zip(from.chunks(step))
                        .for_each(|(to, from)| *to = from[0] ^ flip),
                }
            }
        }
    }

    /// Calls `kernel` on the strips of the planes that have room for them, if the columns are at most
    /// `furthest` apart, and copies the other planes itself.
    #[allow(dead_code, reason = "only vector code has strips")]
    #[inline(always)]
    pub(in crate::kernel) fn for_each(self, furthest: usize, kernel: impl Fn(&Strip)) {
        const MASKS: &[u8] = [[!0; STRIP], [0; STRIP]].as_flattened();
        let ([planes, rows, columns], [from_plane, from_row, step]) =
            (self.size, self.from_pitches);
        if rows == 0 || columns == 0 {
            return;
        }
        let (width, to_row) = (columns.max(STRIP), self.to_pitches[1]);
        let roomy = |len: usize, [plane, row]: [usize; 2], width: usize| {
            let reach = (rows - 1).saturating_mul(row).saturating_add(width);
            len.checked_sub(reach).map_or(0, |room| room / plane + 1)
        };
        let planes = if step > furthest {
            0
        } else {
            planes
                .min(roomy(self.from.len(), [from_plane, from_row], width.saturating_mul(step)))
                .min(roomy(self.to.len(), self.to_pitches, width))
        };
        if planes > 0 {
            let (from, to, kept) = (self.from.as_ptr(), self.to.as_mut_ptr(), columns.min(STRIP));
            let mut strip = Strip {
                from,
                from_pitches: [from_plane, from_row],
                step,
                to,
                to_pitches: self.to_pitches,
                planes,
                rows,
                columns: kept,
                mask: MASKS[STRIP - kept..].first_chunk().expect("a whole mask"),
                flip: self.flip,
                fill: self.fill,
            };
            // The last strip overlaps the one before. The others lie along the rows if those are few.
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
                kernel(&strip);
                if along {
                    (strip.rows, strip.from_pitches[1], strip.to_pitches[1]) =
                        (others, STRIP * step, STRIP);
                }
            }
        }
        if planes < self.size[0] {
            self.copy_from_plane(planes);
        }
    }
}
