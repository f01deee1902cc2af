//! The safe code of the originals: packing, blocking, borders and tail columns.

pub(super) mod depthwise;
mod lanes;
pub(super) mod packed;
pub(super) mod pool;
pub(super) mod sliding;
