//! Indirection tables: where the taps or the pixels of a packed block lie.

/// The outputs of a tile on packed input, in every element type. A shorter row is read as a whole tile.
pub(crate) const PACKED_TILE: usize = 32;

/// For each tap or each pixel, its offset in elements. There is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Indirection<'a> {
    table: &'a [u32],
    max_offset: usize,
}

impl<'a> Indirection<'a> {
    /// Writes the offsets to `table`, which needs room for one more.
    pub fn new(table: &'a mut [u32], offsets: impl IntoIterator<Item = usize>) -> Self {
        let (count, max_offset) = offsets.into_iter().fold((0, 0), |(count, max), offset| {
            table[count] = offset as u32;
            (count + 1, offset.max(max))
        });
        assert!(count > 0 && u32::try_from(max_offset).is_ok());
        Self { table: &table[..=count], max_offset }
    }

    /// The first `count` offsets.
    #[inline]
    pub fn first(self, count: usize) -> Self {
        assert!(count > 0);
        Self { table: &self.table[..=count], ..self }
    }

    /// The offsets and a spare entry, since kernels load each offset one iteration early.
    #[inline]
    pub(in crate::kernel) fn table(&self) -> &'a [u32] {
        self.table
    }

    #[inline]
    pub(in crate::kernel) fn count(&self) -> usize {
        self.table.len() - 1
    }

    /// An upper bound of the offsets.
    #[inline]
    pub fn max_offset(&self) -> usize {
        self.max_offset
    }
}
