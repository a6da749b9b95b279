//! The crate's one error.

use std::{fmt, io, path::Path};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a schema was refused, as `file:line: cause` wherever a line is to blame.
///
/// `Debug` prints the same text as `Display`, so `?` in a build script's `main` reads well.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(text: impl AsRef<str>) -> Self {
        Self(printable(text.as_ref()))
    }

    pub(crate) fn io(path: &Path, error: io::Error) -> Self {
        Self::new(format!("{}: {error}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// One line that can neither steer a terminal, nor add a Cargo directive, nor trip rustc's text direction lints.
pub(crate) fn printable(text: &str) -> String {
    let clean = |c: char| match c {
        c if c.is_whitespace() => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(clean).collect()
}

/// Returns early with a formatted [`Error`].
macro_rules! bail {
    ($($format:tt)*) => { return Err($crate::Error::new(format!($($format)*))) };
}
pub(crate) use bail;
