//! When a dilated layer runs in bands, which leave out the taps that read only padding.

/// The largest kernel that may. In f16 it must be no longer than a run.
pub(crate) const MAX_AREA: usize = 64;

/// Picking a band's weights costs as much as so many pixels.
pub(crate) const OVERHEAD_PIXELS: usize = 16;

/// Bands must keep less than this fraction of the multiply-adds. A depthwise layer has few beside its checks
/// and copies.
pub(crate) const GEMM_SHARE: [usize; 2] = [15, 16];
pub(crate) const DEPTHWISE_SHARE: [usize; 2] = [2, 3];
/// Bands run along the rows, which leaves lanes empty where a layer would otherwise go channels-last.
pub(crate) const CHANNELS_LAST_SHARE: [usize; 2] = [1, 4];
