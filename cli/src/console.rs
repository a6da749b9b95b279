//! Standard output, messages, the progress bar and the exit status.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text;

const FLUSH_AT: usize = 64 << 10;

/// Less input than this is done before anyone looks for a progress bar.
const PROGRESS_FROM: u64 = 4 << 20;

/// All that the command writes. Messages keep their place among the lines of output.
#[derive(Default)]
pub struct Console {
    /// Output that is not yet written.
    pub out: Vec<u8>,
    /// The size of the input, if it is known.
    pub input_len: Option<u64>,
    bar: Option<ProgressBar>,
    failed: bool,
}

impl Console {
    pub fn flush(&mut self) -> Result<()> {
        let write = || io::stdout().write_all(&self.out).and_then(|()| io::stdout().flush());
        let result = match &self.bar {
            Some(bar) if io::stdout().is_terminal() => bar.suspend(write),
            _ => write(),
        };
        self.out.clear();
        result.context("cannot write the output")
    }

    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.out.len() < FLUSH_AT { Ok(()) } else { self.flush() }
    }

    /// Tells the user something that is not a failure.
    pub fn note(&mut self, message: impl Display) -> Result<()> {
        self.flush()?;
        let line = format!("framewire: {}\n", text::printable(&message.to_string()));
        let write = || _ = io::stderr().write_all(line.as_bytes());
        self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
        Ok(())
    }

    /// Reports a failure that the command outlives.
    pub fn fault(&mut self, message: impl Display) -> Result<()> {
        self.failed = true;
        self.note(message)
    }

    /// Call before each read: the input may be live, so what is decoded must show first.
    pub fn pause(&mut self, bytes_read: u64) -> Result<()> {
        if self.bar.is_none() && bytes_read >= PROGRESS_FROM && io::stderr().is_terminal() {
            let (bar, template) = match self.input_len {
                Some(len) => (ProgressBar::new(len), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
                None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
            };
            let bar = bar.with_style(ProgressStyle::with_template(template)?);
            self.bar = Some(bar.with_finish(ProgressFinish::AndClear));
        }
        self.bar.iter().for_each(|bar| bar.set_position(bytes_read));
        self.flush()
    }

    pub fn status(&self) -> ExitCode {
        if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
