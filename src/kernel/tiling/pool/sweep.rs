//! The loop over the bands of an f32 sweep.

use crate::kernel::api::pool::{Band, Sweep};

/// Where one band of one plane starts.
pub(in crate::kernel) struct Start {
    pub rows: usize,
    pub from: [*const f32; 3],
    pub scales: *const f32,
    pub to: *mut f32,
}

impl Sweep<'_> {
    /// Where each band of a plane starts.
    #[inline(always)]
    pub(in crate::kernel) fn starts(&self, plane: usize) -> impl Iterator<Item = Start> {
        let (cells, mut next) = (self.from.row_ptr(plane), self.to.row_ptr(plane));
        let padding = self.identities.as_ptr();
        let row = move |start: Option<usize>| start.map_or(padding, |at| cells.wrapping_add(at));
        self.bands.iter().map(move |&Band { rows, starts: [top, middle, bottom], scales }| {
            let to = next;
            next = to.wrapping_add(rows * self.to_pitch);
            Start { rows, from: [row(top), row(middle), row(bottom)], scales: scales.as_ptr(), to }
        })
    }
}
