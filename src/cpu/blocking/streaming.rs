//! Block sizes of the operators that only stream through memory: elementwise, resize, layout and gather.
//!
//! They are the same on every core, since these calls are too short to ask which core they are on.

/// The most outputs that are taken to stay in L2. A larger output is written in whole cache lines and in
/// order, so that the core can stream it to memory without reading it first. A smaller one must not be:
/// a Cortex-A72 would stream that past its caches too, which takes a transpose over twice as long.
pub(crate) const CACHED_OUTPUTS: usize = 96 * 1024;

/// The side of a block that is transposed. In f32 it fills half of a 32 KiB L1.
pub(crate) const TRANSPOSE_SIDE: usize = 64;

/// The values of narrow blocks that a function along an axis transposes at a time. Twice that fills a
/// quarter of a 32 KiB L1.
pub(crate) const NARROW_BLOCK_VALUES: usize = 1024;

/// How far along each row a walk down a strip prefetches, for a later strip.
#[allow(dead_code, reason = "only NEON prefetches")]
pub(crate) const STRIP_PREFETCH_BYTES: usize = 2 * super::CACHE_LINE;

/// The 8-bit pixels of a block that is read once for each plane. It fills up to half of a 32 KiB L1.
pub(crate) const NORMALIZE_PIXELS: usize = 4096;

/// The bytes of a broadcast int8 operand that are written out at a time, on the stack.
pub(crate) const BROADCAST_BYTES: usize = 2048;

/// The same for floats, whose operand is written out only for short rows.
pub(crate) const BROADCAST_FLOATS: usize = 512;

/// A repeated row is short below this length, where starting a row costs as much as its vectors.
pub(crate) const SHORT_ROW: usize = 32;

/// The fewest short rows that repay writing out their operand.
pub(crate) const MIN_JOINED_ROWS: usize = 16;

/// The input rows that a resize brings to the output's `width` at a time. In f32 they fill a quarter of a
/// 32 KiB L1. Neighbouring blocks may both need one row, so a block has several even if they are long.
#[inline]
pub(crate) fn resize_rows(width: usize) -> usize {
    const ELEMENTS: usize = 2048;
    const MIN_ROWS: usize = 8;
    (ELEMENTS / width).max(MIN_ROWS)
}

/// The output rows of bytes that a nearest resize goes down at a time. They fill a quarter of a 32 KiB L1.
#[inline]
pub(crate) fn shuffled_rows(width: usize) -> usize {
    (8192 / width).max(4)
}

/// How far ahead of its stores a gather prefetches its output.
#[allow(dead_code, reason = "only aarch64 prefetches")]
pub(crate) const GATHER_OUTPUT_PREFETCH_BYTES: usize = 3 * super::CACHE_LINE;

/// How far ahead of its loads a gather of `T` prefetches, from rows that are `pitch_bytes` apart. The
/// caller's next gather reads `next` elements further on, unless that is zero.
#[inline]
#[allow(dead_code, reason = "only aarch64 prefetches")]
pub(crate) fn gather_prefetch_bytes<T>(
    rows: usize,
    columns: usize,
    pitch_bytes: usize,
    next: usize,
) -> usize {
    match (rows * columns, columns) {
        // A short gather ends before a prefetch arrives, so it prefetches for a later one.
        (..128, _) if next > 0 => next.wrapping_mul(3 * size_of::<T>()),
        (..1024, _) if next > 0 => next.wrapping_mul(size_of::<T>()),
        (_, ..256) => pitch_bytes.wrapping_mul(2),
        _ => 8 * super::CACHE_LINE,
    }
}

/// The bytes of a layer's output that get their table or their int8 residual at a time. With that residual,
/// and the inputs that made them, they stay in L2.
#[inline]
pub(crate) fn finished_bytes(core: &crate::cpu::cores::Core) -> usize {
    core.l2 / 4
}
