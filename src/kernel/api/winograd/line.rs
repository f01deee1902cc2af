//! The operands of the last transform.

/// Four rows of outputs of one channel, and the six rows that they come from.
#[repr(C)]
pub(crate) struct OutputLine<T = f32> {
    /// Rows that do not exist repeat the last that does, so the stores go from row 3 up.
    pub to: [*mut T; 4],
    /// Valid only if the epilogue has a residual.
    pub residual: [*const T; 4],
    /// The bias, the scale, the shift, and nothing.
    pub values: [T; 4],
    pub from: *const T,
    pub from_pitch: usize,
    pub len: usize,
    /// The bytes before the last whole vector.
    pub last: usize,
    /// The bytes to the outputs to prefetch.
    pub prefetch: usize,
}
