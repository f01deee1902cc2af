//! The error of every fallible call.

use std::fmt;

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model or an input was refused. The message names the cause. Names from the model are quoted in it,
/// with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`], for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model or its external weights could not be read.
    Io,
    /// The model is damaged, or breaks a rule of ONNX.
    InvalidModel,
    /// The model needs operators, attributes or types that this crate lacks.
    Unsupported,
    /// A tensor has the wrong name, type or length, or an index in it is out of range.
    WrongTensor,
    /// An input's shape is not the model's, or an operator cannot take the shapes that follow from it.
    WrongShape,
    /// A size is beyond a limit, or the system did not provide the memory or the threads.
    Resources,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Says where the error arose.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<neonconv::Error> for Error {
    fn from(error: neonconv::Error) -> Self {
        use neonconv::ErrorKind as Kernel;
        let kind = match error.kind() {
            Kernel::InvalidSetting => ErrorKind::InvalidModel,
            Kernel::WrongLength => ErrorKind::WrongTensor,
            Kernel::WrongShape => ErrorKind::WrongShape,
            Kernel::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Resources,
        };
        Self::new(kind, error.to_string())
    }
}

/// An [`Error`] of the given kind with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`].
macro_rules! bail {
    ($($error:tt)+) => { return Err(error!($($error)+)) };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            bail!($($error)+);
        }
    };
}
