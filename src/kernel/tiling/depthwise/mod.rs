//! The loops over the tiles of depthwise convolutions. Each checks its problem first, and its type of
//! tile says what a microkernel may then touch.

pub(crate) mod channels_last;
#[allow(dead_code, reason = "only vector code copies in strips")]
pub(crate) mod copy;
pub(crate) mod direct;
pub(crate) mod int8;
pub(crate) mod packed;
