//! Text in and out: files as editors save them, and strings that cannot steer a terminal.

use std::{
    fmt::Arguments,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most text that is held at once: a paste, a list of names or one JSON line.
pub const MAX_TEXT: usize = 256 << 20;

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    ensure!(!path.is_dir(), "{} is a folder, not a file", path.display());
    Ok(Box::new(File::open(path).with_context(|| path.display().to_string())?))
}

/// Drops a byte order mark, and turns the UTF-16 that one announces into UTF-8.
pub fn utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// Reads all of `input`, with `\n` for every kind of line ending.
pub fn read(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    utf8(input).take(MAX_TEXT as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_TEXT, "the text exceeds the limit of {} MiB", MAX_TEXT >> 20);
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines of `text` without their `#` and `//` comments, numbered from 1.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
    (1..).zip(lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code)))
}

/// The first `chars` characters of `text`.
pub fn start(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// Whether a terminal would act on `c`, or reorder or break the line for it.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with escapes for the characters that [steer](steers).
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut clean, c| {
        if steers(c) {
            clean.extend(c.escape_default())
        } else {
            clean.push(c)
        }
        clean
    })
}

/// Appends to output. These are several times as fast as `write!`, which shows on large captures.
pub trait Put {
    fn text(&mut self, text: &str) -> &mut Self;
    fn int(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn hex(&mut self, bytes: &[u8]) -> &mut Self;
    fn format(&mut self, arguments: Arguments) -> &mut Self;
}

impl Put for Vec<u8> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    fn int(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        let start = self.len();
        self.resize(start + 2 * bytes.len(), 0);
        const_hex::encode_to_slice(bytes, &mut self[start..]).expect("there are two digits of room for each byte");
        self
    }

    fn format(&mut self, arguments: Arguments) -> &mut Self {
        self.write_fmt(arguments).expect("a vector takes any bytes");
        self
    }
}

/// A decimal or `0x` number.
pub fn number(text: &str) -> Option<i128> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}
