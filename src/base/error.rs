//! The error of every fallible call.

use alloc::string::String;
use core::fmt;

/// The result of a call that can be refused.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a call was refused. The message names the cause and the numbers.
///
/// A call that returns an `Error` has not touched its output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`], for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting that no input can make valid, such as a stride of zero.
    InvalidSetting,
    /// A slice of the wrong length.
    WrongLength,
    /// An input shape that is invalid, or that the operator cannot take.
    WrongShape,
    /// A size beyond what this target can address.
    Overflow,
    /// The named algorithm has no code for these settings, which `Auto` would take; or threads
    /// are asked of a build without them.
    Unsupported,
    /// The system did not provide the memory or the threads.
    Resources,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        let message = alloc::fmt::format(message);
        Self { kind, message }
    }

    /// The class of this error.
    ///
    /// ```
    /// use neonconv::{ErrorKind, Pool2d};
    ///
    /// let error = Pool2d::max([2, 2]).stride([0, 1]).build().unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::InvalidSetting);
    /// assert_eq!(error.to_string(), "stride [0, 1] must be at least 1 on both axes");
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}

/// An [`Error`] of the given kind with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::Error::new($crate::base::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::base::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};
