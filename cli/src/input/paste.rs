//! Bytes as people paste them: hex or decimal, with whatever separators their tools print.

use anyhow::{Result, anyhow, bail, ensure};

use super::Form;
use crate::text;

/// Reads `text` in the given form, or else in the only one that fits.
pub fn parse(text: &str, form: Option<Form>) -> Result<Vec<u8>> {
    let bytes = match form {
        Some(Form::Decimal) => read(text, decimal).map_err(|bad| bad.explain("a decimal byte"))?,
        Some(_) => read(text, |word, bytes| hex(word, true, bytes)).map_err(|bad| bad.explain("whole bytes of hex"))?,
        None => either(text)?,
    };
    ensure!(!bytes.is_empty(), "the text holds no bytes");
    Ok(bytes)
}

fn either(text: &str) -> Result<Vec<u8>> {
    if let [(line, first), (_, second)] = words(text).take(2).collect::<Vec<_>>()[..] {
        let is_offset = first.len() >= 4 && first.bytes().all(|digit| digit == b'0') && second.len() < first.len();
        ensure!(
            !is_offset,
            "line {line}: `{first}` looks like a dump's offset: remove the offsets and any text column, or if it is data, add --input hex"
        );
    }
    match (read(text, |word, bytes| hex(word, false, bytes)), read(text, decimal)) {
        (Ok(hex), Ok(decimal)) if hex != decimal => {
            bail!("the text could be either hex or decimal: add --input hex or --input decimal")
        }
        (Ok(bytes), _) | (_, Ok(bytes)) => Ok(bytes),
        (Err(hex), Err(decimal)) => {
            let (bad, due) = match hex.index.cmp(&decimal.index) {
                std::cmp::Ordering::Less => (decimal, "a decimal byte, as the words before it are"),
                std::cmp::Ordering::Equal => (hex, "hex or a decimal byte"),
                std::cmp::Ordering::Greater => (hex, "whole bytes of hex, as the words before it are"),
            };
            bail!("{}; --input names the form", bad.explain(due))
        }
    }
}

/// The first word that a form cannot read.
struct Bad<'a> {
    index: usize,
    line: usize,
    word: &'a str,
}

impl Bad<'_> {
    fn explain(&self, due: &str) -> anyhow::Error {
        let shown = text::start(self.word, 40);
        let detail = match self.word.chars().enumerate().find(|(_, c)| !c.is_ascii_hexdigit() && !"xX-".contains(*c)) {
            Some((place, c)) => format!(" (character {} is {c:?})", place + 1),
            None if self.word.len() > 4 && self.word.len() % 2 == 1 => " (it has an odd number of digits)".into(),
            None => String::new(),
        };
        let more = if shown.len() < self.word.len() { "..." } else { "" };
        anyhow!("line {}: `{shown}{more}` is not {due}{detail}", self.line)
    }
}

fn read(text: &str, form: impl Fn(&str, &mut Vec<u8>) -> Option<()>) -> Result<Vec<u8>, Bad<'_>> {
    let mut bytes = Vec::new();
    for (index, (line, word)) in words(text).enumerate() {
        form(word, &mut bytes).ok_or(Bad { index, line, word })?;
    }
    Ok(bytes)
}

/// The words with their line numbers. A dash parts words, unless it starts one: Java prints bytes with a sign.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let parts = |c: char| {
        !c.is_ascii_alphanumeric() && (c.is_whitespace() || ",;:[]{}()\"'\\，；–—“”‘’\u{feff}\u{200b}".contains(c))
    };
    text::lines(text).flat_map(move |(number, line)| {
        let words = line.split(parts).flat_map(|word| {
            let is_signed = word.strip_prefix('-').is_some_and(|rest| !rest.is_empty() && !rest.contains('-'));
            word.splitn(if is_signed { 1 } else { usize::MAX }, '-')
        });
        words.filter(|word| !word.is_empty()).map(move |word| (number, word))
    })
}

/// The digits after `0x`, or after the `x` of `\x`.
fn prefixed(word: &str) -> Option<&str> {
    ["0x", "0X", "x"].iter().find_map(|prefix| word.strip_prefix(prefix))
}

/// A bare lone digit is a byte only if `lone_digits`, for hex is printed in pairs and decimal is not.
fn hex(word: &str, lone_digits: bool, bytes: &mut Vec<u8>) -> Option<()> {
    match prefixed(word).unwrap_or(word).as_bytes() {
        [] | [b'0', b'x', ..] => return None,
        &[digit] if lone_digits || word.len() > 1 => bytes.push(char::from(digit).to_digit(16)? as u8),
        digits => {
            let start = bytes.len();
            bytes.resize(start + digits.len() / 2, 0);
            const_hex::decode_to_slice(digits, &mut bytes[start..]).ok()?;
        }
    }
    Some(())
}

fn decimal(word: &str, bytes: &mut Vec<u8>) -> Option<()> {
    if prefixed(word).is_some() {
        return hex(word, true, bytes);
    }
    let byte = word
        .parse()
        .ok()
        .filter(|_| word.len() <= 3)
        .or_else(|| word.parse().ok().filter(|&it| it < 0).map(i8::cast_unsigned));
    byte.map(|byte| bytes.push(byte))
}
