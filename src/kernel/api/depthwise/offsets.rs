//! Tables of places in staged input.

/// For each tap or each pixel, its distance in items from the first in the staged input.
#[derive(Clone, Copy)]
pub(crate) struct CellOffsets<'a> {
    /// The offsets, and a spare one.
    table: &'a [u32],
    /// No offset is larger.
    reach: usize,
}

impl<'a> CellOffsets<'a> {
    /// Fills `table` with each offset in turn. It needs room for one more.
    pub fn new(table: &'a mut [u32], offsets: impl IntoIterator<Item = usize>) -> Self {
        let (count, reach) = offsets.into_iter().fold((0, 0), |(count, reach), offset| {
            table[count] = offset as u32;
            (count + 1, offset.max(reach))
        });
        assert!(count > 0 && u32::try_from(reach).is_ok());
        Self { table: &table[..=count], reach }
    }

    /// Only the first `count`.
    #[inline]
    pub fn first(self, count: usize) -> Self {
        assert!(count > 0);
        Self { table: &self.table[..=count], ..self }
    }

    /// The offsets, then a spare one to load ahead. There is at least one offset.
    #[inline]
    pub(in crate::kernel) fn table(&self) -> &'a [u32] {
        self.table
    }

    #[inline]
    pub(in crate::kernel) fn count(&self) -> usize {
        self.table.len() - 1
    }

    #[inline]
    pub fn reach(&self) -> usize {
        self.reach
    }
}
