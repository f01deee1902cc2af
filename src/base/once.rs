//! A value that is built when it is first needed, and whose building can fail.

use core::panic::RefUnwindSafe;

use super::Result;

/// Without `std` no thread can fill it later, so [`new`](Self::new) always does.
pub(crate) struct Once<T>(
    #[cfg(feature = "std")] std::sync::OnceLock<T>,
    #[cfg(not(feature = "std"))] T,
);

// Only a finished value is ever put in.
impl<T: RefUnwindSafe> RefUnwindSafe for Once<T> {}

impl<T> Once<T> {
    /// Builds the value at once if it is `likely` to be needed.
    pub fn new(_likely: bool, build: impl FnOnce() -> Result<T>) -> Result<Self> {
        Ok(Self(cfg_select! {
            feature = "std" => if _likely { build()?.into() } else { Default::default() },
            _ => build()?,
        }))
    }

    /// Threads that come at the same time may each build it, and one value is kept.
    pub fn get_or_build(&self, _build: impl FnOnce() -> Result<T>) -> Result<&T> {
        cfg_select! {
            feature = "std" => match self.0.get() {
                Some(value) => Ok(value),
                None => _build().map(|value| self.0.get_or_init(|| value)),
            },
            _ => Ok(&self.0),
        }
    }
}
