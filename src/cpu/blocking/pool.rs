//! Block sizes of pooling. They count cells, which the scratch holds as f32, unless they say bytes.

use crate::cpu::cores::{Core, Schedule};
use crate::numeric::arith::ARMV7;

/// How many bytes ahead global pooling of f32 prefetches, in planes that lie `pitch` bytes apart.
///
/// An in-order core stalls at the start of each plane, so short planes prefetch the next four. In long
/// planes, only the oldest cores' hardware fails to follow four streams.
#[inline]
pub(crate) fn global_prefetch(core: &Core, pitch: usize) -> Option<usize> {
    match pitch {
        ..=1024 => (ARMV7 || core.schedule != Schedule::OutOfOrder).then_some(4 * pitch),
        _ => (ARMV7 || core.schedule == Schedule::A53).then_some(256),
    }
}

/// The same for f16 and int8 on any aarch64 core: the next four planes, or further if they are tiny.
#[allow(dead_code, reason = "only aarch64 asks")]
#[inline]
pub(crate) fn converted_global_prefetch(pitch: usize) -> usize {
    pitch.wrapping_mul(4).max(768)
}

/// The planes that global pooling gives a thread at least. Its kernels take four at a time, but
/// memory bounds a large plane, so one of those repays a thread.
pub(crate) fn global_grain(plane: usize) -> usize {
    if plane < 1 << 16 { 4 } else { 1 }
}

/// The planes of f16 or int8 whose global results are encoded at once.
pub(crate) const GLOBAL_RESULTS: usize = 512;

/// The blocks of large planes whose results are held at once, on the stack.
pub(crate) const GLOBAL_BLOCKS: usize = 16;

/// The most output columns of a sweep, so that the rows which two windows share stay in L1.
pub(crate) const SWEEP_COLUMNS: usize = 512;

/// The bytes of input that one strip runs down before the next strip follows, while they are in L1.
pub(crate) const STRIP_BYTES: usize = 6144;

/// The fewest rows of a strip, which repay the cost of starting it.
pub(crate) const STRIP_ROWS: usize = 8;

/// The least distance in bytes at which a strip prefetches in a large plane.
pub(crate) const STRIP_PREFETCH: usize = 2048;

/// The cells that a block of the flat path is sized for. Its four buffers then fit L1.
pub(crate) const FLAT_CELLS: usize = 1536;

/// The fewest input columns that such a block is sized for, however tall its windows are.
pub(crate) const FLAT_COLUMNS: usize = 64;

/// The most cells in such a block, which a large window makes larger. The scratch is then 1 MiB.
pub(crate) const FLAT_MAX_CELLS: usize = 1 << 16;

/// Beyond this stride too few of the windows that the flat path reduces are outputs.
pub(crate) const FLAT_MAX_STRIDE: usize = 4;

/// The flat path's vectors run on across rows. Rows of fewer than four outputs suit it if the plane has
/// this many.
pub(crate) const FLAT_MIN_PLANE: usize = 32;

/// A lone row suits it whatever the kernel's width, if it has this many outputs.
pub(crate) const FLAT_MIN_ROW: usize = 16;

/// The cells in each of the general path's two buffers, unless four lines need more.
pub(crate) const GENERAL_CELLS: usize = 3072;

/// The most lines in a block of the general path.
pub(crate) const GENERAL_LINES: usize = 32;

/// The input columns from one such block to the next, unless a window is wider.
pub(crate) const GENERAL_ADVANCE: usize = 64;

/// The most columns of one window that a pass over such a block holds. The scratch is then 1.5 MiB.
pub(crate) const GENERAL_MAX_EXTENT: usize = 12288;

/// The input columns whose rows are folded at once, and those rows: in f32, and where they are
/// decoded into L1 first.
pub(crate) const GENERAL_LOAD_COLUMNS: usize = 128;
pub(crate) const GENERAL_LOAD_ROWS: usize = 64;
pub(crate) const GENERAL_DECODED_ROWS: usize = 8;

/// Neighbouring windows share a fold if each then takes no more lanes than this, used or not.
pub(crate) const GENERAL_SPARSE_LANES: usize = 8;

/// From so many taps on, a maximum that cannot share a fold has vectors along its own taps.
pub(crate) const GENERAL_SCAN_TAPS: usize = 64;
