//! Generated code, and its file.

use std::{fs, path::Path};

use crate::{
    Error, Schema,
    error::{Result, bail},
    source::read_text,
};

/// What [`Builder::generate`](crate::Builder::generate) made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The text of the Rust file.
    pub code: String,
    /// What it was made from, with the id table and the warnings.
    pub schema: Schema,
}

impl Output {
    /// Writes the code. A file that is up to date is left alone, so that nothing is rebuilt.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.check(path).or_else(|_| fs::write(path, &self.code).map_err(|error| Error::io(path, error)))
    }

    /// Checks that a file holds this code, line endings aside.
    ///
    /// # Errors
    /// The file cannot be read, or differs. The error gives the first line that does.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let found = read_text(path)?;
        if found != self.code {
            let line = 1 + found.lines().zip(self.code.lines()).take_while(|(old, new)| old == new).count();
            bail!("{}:{line}: the file is stale from this line on; generate it again", path.display());
        }
        Ok(())
    }
}
