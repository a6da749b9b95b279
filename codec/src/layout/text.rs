//! Layouts from text, for command lines, configuration files and C.

use super::{Counts, Field, Layout, LayoutError, MAX_FIELDS, Order, Part, Width};
use core::{fmt, str::FromStr};

/// Why text does not describe a layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ParseError {
    /// The word at fault, counted from 1.
    word: Option<usize>,
    cause: LayoutError,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.word {
            Some(word) => write!(f, "word {word} of the layout: {}", self.cause),
            None => self.cause.fmt(f),
        }
    }
}

impl core::error::Error for ParseError {}

impl FromStr for Layout {
    type Err = ParseError;

    /// Takes one of [`Layout::names`] or a description, and then any settings. Spaces or commas part the words.
    ///
    /// | Word | Meaning |
    /// |---|---|
    /// | `be`, `le` | The byte order. It comes first. |
    /// | `len:W`, `id:W`, `seq:W`, `flags:W`, `extra:W` | A [`Field`]. `W` is `u8`, `u16`, `u24`, `u32`, `u64`, `i8` to `i64`, or `var1` to `var10`. |
    /// | `id:u8&0xf0` | A [mask](Field::masked). |
    /// | `reply:u8&1` | Flags with a [reply bit](Field::reply). |
    /// | `flags:u8?0x80` | Flags that [end the header](Field::flags_ending_on). |
    /// | `const:u16=0x94c3` | A [constant](Field::constant). |
    /// | `counts=rest`, `body`, `frame`, or a signed number | What the length [counts](Counts). The default is `rest`. |
    /// | `min=N`, `max=N` | The sizes of body allowed. |
    /// | `error=0x80` | The [error bit](Layout::with_error_bit) of an id. |
    ///
    /// ```
    /// use framewire::Layout;
    ///
    /// assert_eq!("be id:u32 len:u32 counts=body max=4096".parse::<Layout>()?.max_body(), 4096);
    /// assert_eq!("telepathy max=65536".parse::<Layout>()?.max_body(), 65536);
    /// # Ok::<(), framewire::layout::ParseError>(())
    /// ```
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let at = |word, cause| ParseError { word: Some(word), cause: LayoutError(cause) };
        let first = words.next().unwrap_or_default();
        let (preset, order) = match first {
            "be" => (None, Order::Big),
            "le" => (None, Order::Little),
            _ => (Some(Self::named(first).ok_or(at(1, "expected `be`, `le` or a preset such as `et6`"))?), Order::Big),
        };
        let (mut fields, mut counts) = (heapless::Vec::<Field, MAX_FIELDS>::new(), Counts::Rest);
        let (mut min, mut max, mut error) = (None, None, None);
        for (word, place) in words.zip(2..) {
            let done = match (word.split_once(':'), word.split_once('=')) {
                (_, Some(("min", value))) => number(value).map(|value| min = Some(value as usize)),
                (_, Some(("max", value))) => number(value).map(|value| max = Some(value as usize)),
                (_, Some(("error", value))) => number(value).map(|value| error = Some(value)),
                _ if preset.is_some() => Err("a preset takes only `min=`, `max=` and `error=`"),
                (_, Some(("counts", value))) => what_counts(value).map(|value| counts = value),
                (Some((part, rest)), _) => {
                    field(part, rest).and_then(|field| fields.push(field).map_err(|_| "a header has at most 8 fields"))
                }
                _ => Err("expected a field such as `len:u16`, or `counts=`, `min=`, `max=` or `error=`"),
            };
            done.map_err(|cause| at(place, cause))?;
        }
        let whole = |cause| ParseError { word: None, cause };
        let layout = preset.map_or_else(|| Self::try_new(order, counts, &fields), Ok).map_err(whole)?;
        let layout = max.map_or(layout, |len| layout.with_max_body(len));
        let layout = min.map_or(layout, |len| layout.with_min_body(len));
        if layout.min_body > layout.max_body {
            return Err(whole(LayoutError("the smallest body exceeds the largest")));
        }
        Ok(error.map_or(layout, |bit| layout.with_error_bit(bit)))
    }
}

fn number(text: &str) -> Result<u32, &'static str> {
    let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16));
    parsed.map_err(|_| "expected a number of up to 32 bits, such as `4096` or `0x80`")
}

fn what_counts(text: &str) -> Result<Counts, &'static str> {
    match text {
        "rest" => Ok(Counts::Rest),
        "body" => Ok(Counts::Body),
        "frame" => Ok(Counts::Frame),
        _ => text.parse().map(Counts::Adjusted).map_err(|_| "a length counts `rest`, `body`, `frame` or an adjustment"),
    }
}

fn field(part: &str, rest: &str) -> Result<Field, &'static str> {
    let part = Part::ALL.into_iter().find(|known| known.name() == part);
    let part = part.ok_or("a field is `len`, `id`, `seq`, `flags`, `reply`, `extra` or `const`")?;
    let (sign, misuse) = match part {
        Part::Constant => ('=', "a constant is written as `const:u16=0x94c3`"),
        Part::Flags => ('?', "flags are written as `flags:u8` or `flags:u8?0x80`"),
        _ => ('&', "a mask is written as `id:u8&0xf0`"),
    };
    let (name, value) = match rest.split_once(sign) {
        Some((name, value)) => (name, number(value)?),
        None if part == Part::Constant || rest.contains(['=', '?', '&']) => return Err(misuse),
        None => (rest, 0),
    };
    let width = match name {
        "u8" => Width::U8,
        "u16" => Width::U16,
        "u24" => Width::U24,
        "u32" => Width::U32,
        "u64" => Width::U64,
        "i8" => Width::I8,
        "i16" => Width::I16,
        "i32" => Width::I32,
        "i64" => Width::I64,
        _ => Width::Varint(
            name.strip_prefix("var")
                .and_then(|len| len.parse().ok())
                .ok_or("a width is `u8`, `u16`, `u24`, `u32`, `u64`, `i8` to `i64`, or `var1` to `var10`")?,
        ),
    };
    Ok(Field { part, width, value })
}
