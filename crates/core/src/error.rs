//! The one error type: a sentence for the user, and a kind for Godot's error codes.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Argument,
    FileNotFound,
    FileUnreadable,
    FileUnrecognized,
    FileCorrupt,
    FileUnwritable,
    Busy,
    /// The cause has been logged already, as when an invalid tensor is passed on.
    Reported,
}

/// Boxed, so that a `Result` is no larger than its value.
#[derive(Clone, Debug)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    pub fn reported() -> Self {
        Self::new(ErrorKind::Reported, "")
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.0 = kind;
        self
    }

    /// Puts the place where it happened before the message.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind(), format!("{place}: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// Makes an error about an argument or, given `Kind:` first, of that kind.
#[macro_export]
macro_rules! error {
    ($kind:ident: $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
    ($($message:tt)+) => { $crate::error!(Argument: $($message)+) };
}

#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::error!($($message)+)) };
}

#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($message)+);
        }
    }};
}
