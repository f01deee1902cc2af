//! The operands of the transforms of one line.

/// Six rows, one for each point.
#[derive(Clone, Copy)]
pub(crate) struct Rows<T = f32> {
    pub first: *mut T,
    /// The bytes from one row to the next.
    pub pitch: usize,
}

impl<T> Rows<T> {
    /// The address of a column in each row.
    #[inline(always)]
    pub fn column(self, x: usize) -> [*mut T; 6] {
        let at = |row: usize| self.first.wrapping_add(x).wrapping_byte_add(row * self.pitch);
        [at(0), at(1), at(2), at(3), at(4), at(5)]
    }
}

/// Four rows of outputs of one channel, and the six rows that they come from.
#[repr(C)]
pub(crate) struct OutputLine<T = f32> {
    /// Rows that do not exist repeat the last that does, so the stores go from row 3 up.
    pub to: [*mut T; 4],
    /// Valid only if the epilogue has a residual.
    pub residual: [*const T; 4],
    /// The bias, the scale, the shift, and nothing.
    pub values: [T; 4],
    pub from: Rows<T>,
    pub len: usize,
    /// The bytes before the last whole vector.
    pub last: usize,
    /// The bytes to the outputs to prefetch.
    pub prefetch: usize,
}
