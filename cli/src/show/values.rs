//! Values as people read them.

use framewire::{
    proto::{self, Raw},
    tagged::Value as Arg,
};
use prost_reflect::{DynamicMessage, Kind, ReflectMessage, Value as Field};

use crate::{
    body::{Item, as_text, looks_like_protobuf},
    text::{self, Put},
    value::Value,
};

/// What is shown of a long string, of long bytes and of a long list.
const CHARS: usize = 120;
const BYTES: usize = 48;
const ITEMS: usize = 4;

/// Past this much text for one frame, the remaining fields are only counted.
const LINE: usize = 1000;

/// How deep bytes without a schema are tried as messages. Each level reads them once more.
const GUESS_DEPTH: usize = 16;

pub struct Text<'a> {
    pub out: &'a mut Vec<u8>,
    /// Whether nothing is shortened.
    full: bool,
    start: usize,
}

impl<'a> Text<'a> {
    pub fn new(out: &'a mut Vec<u8>, full: bool) -> Self {
        Self { start: out.len(), out, full }
    }

    pub fn put(&mut self, text: &str) -> &mut Self {
        self.out.text(text);
        self
    }

    pub fn word(&mut self, word: &str) {
        self.put(word);
    }

    fn int(&mut self, number: impl itoa::Integer) {
        self.out.int(number);
    }

    pub fn string(&mut self, string: &str) {
        let shown = if self.full || string.len() <= CHARS { string } else { text::start(string, CHARS) };
        self.out.format(format_args!("{shown:?}"));
        if shown.len() < string.len() {
            self.out.text("... (").int(string.len()).text(" bytes)");
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let shown = if self.full { bytes } else { &bytes[..bytes.len().min(BYTES)] };
        self.out.text("<").hex(shown).text(">");
        if shown.len() < bytes.len() {
            self.out.text("... (").int(bytes.len()).text(" bytes)");
        }
    }

    /// Bytes that are no message: text, or else hex.
    pub fn unknown(&mut self, bytes: &[u8]) {
        match as_text(bytes) {
            Some(text) => self.string(text),
            None => self.bytes(bytes),
        }
    }

    pub fn items(&mut self, items: &[Item]) {
        self.list(["(", ")"], items.iter(), usize::MAX, |this, item| {
            if let Some(name) = item.name {
                this.put(name).put(": ");
            }
            match &item.message {
                Some(message) => this.put(message.descriptor().name()).put(" ").message(message),
                None => this.value(item.value),
            }
        });
    }

    pub fn value(&mut self, value: Value) {
        match value {
            Value::Bytes(bytes) => self.bytes(bytes),
            Value::Arg(Arg::String(text)) => self.string(text),
            Value::Arg(Arg::Message(bytes)) if proto::fields(bytes).all(|it| it.is_ok()) => self.numbered(bytes, 0),
            Value::Arg(Arg::Message(bytes)) => self.bytes(bytes),
            Value::Arg(Arg::Char(unit)) => match char::from_u32(unit.0.into()) {
                Some(c) => self.word(&format!("{c:?}")),
                None => self.word(&format!("'\\u{{{:x}}}'", unit.0)),
            },
            Value::Arg(Arg::Bool(it)) => self.word(if it { "true" } else { "false" }),
            Value::Arg(Arg::I8(it)) => self.int(it),
            Value::Arg(Arg::U8(it)) => self.int(it),
            Value::Arg(Arg::I16(it)) => self.int(it),
            Value::Arg(Arg::U16(it)) => self.int(it),
            Value::Arg(Arg::I32(it)) => self.int(it),
            Value::Arg(Arg::U32(it)) => self.int(it),
            Value::Arg(Arg::I64(it)) => self.int(it),
            Value::Arg(Arg::U64(it)) => self.int(it),
            Value::Arg(Arg::F32(it)) => self.word(zmij::Buffer::new().format(it)),
            Value::Arg(Arg::F64(it)) => self.word(zmij::Buffer::new().format(it)),
        }
    }

    /// A message by its schema, with any fields that the schema lacks by their numbers.
    pub fn message(&mut self, message: &DynamicMessage) {
        self.put("{");
        let start = self.out.len();
        let comma = |this: &mut Self| this.word(if this.out.len() > start { ", " } else { "" });
        for (field, value) in message.fields() {
            comma(self);
            self.put(field.name()).put(": ").field(value, &field.kind());
        }
        for (extension, value) in message.extensions() {
            comma(self);
            self.put(extension.json_name()).put(": ").field(value, &extension.kind());
        }
        let mut unknown = Vec::new();
        message.unknown_fields().for_each(|field| field.encode(&mut unknown));
        if !unknown.is_empty() {
            comma(self);
            self.fields(["", ""], &unknown, 0);
        }
        self.put("}");
    }

    pub fn field(&mut self, value: &Field, kind: &Kind) {
        let arg = match value {
            Field::Bool(it) => Arg::Bool(*it),
            Field::I32(it) => Arg::I32(*it),
            Field::I64(it) => Arg::I64(*it),
            Field::U32(it) => Arg::U32(*it),
            Field::U64(it) => Arg::U64(*it),
            Field::F32(it) => Arg::F32(*it),
            Field::F64(it) => Arg::F64(*it),
            Field::String(it) => Arg::String(it),
            Field::EnumNumber(number) => match kind.as_enum().and_then(|it| it.get_value(*number)) {
                Some(value) => return self.word(value.name()),
                None => Arg::I32(*number),
            },
            Field::Bytes(bytes) => return self.bytes(bytes),
            Field::Message(message) => return self.message(message),
            Field::List(items) => {
                let most = if kind.as_message().is_some() { ITEMS } else { 4 * ITEMS };
                return self.list(["[", "]"], items.iter(), most, |this, item| this.field(item, kind));
            }
            Field::Map(map) => {
                let values = kind.as_message().map_or(Kind::Bytes, |entry| entry.map_entry_value_field().kind());
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_unstable_by_key(|(key, _)| *key);
                return self.list(["{", "}"], entries.into_iter(), 4 * ITEMS, |this, (key, value)| {
                    this.field(&key.clone().into(), kind);
                    this.put(": ").field(value, &values);
                });
            }
        };
        self.value(Value::Arg(arg));
    }

    /// Well-formed protobuf by its field numbers.
    pub fn numbered(&mut self, bytes: &[u8], depth: usize) {
        self.fields(["{", "}"], bytes, depth);
    }

    /// A field's value without a schema, as the type that such bytes most often are.
    pub fn raw(&mut self, value: Raw, depth: usize) {
        // Integers of any usual size make floats that are tiny or not numbers.
        let is_float = |it: f64| it == 0.0 || (1e-9..1e15).contains(&it.abs());
        let arg = match value {
            Raw::Varint(it) => Arg::I64(it.cast_signed()),
            Raw::Fixed32(it) if is_float(f32::from_bits(it).into()) => Arg::F32(f32::from_bits(it)),
            Raw::Fixed64(it) if is_float(f64::from_bits(it)) => Arg::F64(f64::from_bits(it)),
            Raw::Fixed32(it) => return self.word(&format!("{it:#010x}")),
            Raw::Fixed64(it) => return self.word(&format!("{it:#018x}")),
            Raw::Bytes(bytes) | Raw::Group(bytes) if is_nested(bytes, depth) => return self.numbered(bytes, depth + 1),
            Raw::Bytes(bytes) | Raw::Group(bytes) => return self.unknown(bytes),
        };
        self.value(Value::Arg(arg));
    }

    /// Fields by number. A run of one number is a list.
    fn fields(&mut self, brackets: [&str; 2], bytes: &[u8], depth: usize) {
        let mut fields = proto::fields(bytes).flatten().peekable();
        let mut comma = "";
        self.put(brackets[0]);
        while let Some((number, value)) = fields.next() {
            if self.is_long() {
                self.out.text(comma).text("... ").int(1 + fields.count()).text(" more");
                break;
            }
            self.out.text(comma).int(number).text(": ");
            if fields.peek().is_some_and(|next| next.0 == number) {
                let most = if matches!(value, Raw::Bytes(_)) { ITEMS } else { 4 * ITEMS };
                let later = std::iter::from_fn(|| fields.next_if(|next| next.0 == number).map(|next| next.1));
                self.list(["[", "]"], [value].into_iter().chain(later), most, |this, value| this.raw(value, depth));
            } else {
                self.raw(value, depth);
            }
            comma = ", ";
        }
        self.put(brackets[1]);
    }

    fn list<T>(
        &mut self,
        brackets: [&str; 2],
        mut items: impl Iterator<Item = T>,
        most: usize,
        show: impl Fn(&mut Self, T),
    ) {
        self.put(brackets[0]);
        let mut count = 0;
        while let Some(item) = items.next() {
            self.put(if count > 0 { ", " } else { "" });
            if self.is_long() || count == most && !self.full {
                self.out.text("... ").int(1 + items.count()).text(" more");
                break;
            }
            show(self, item);
            count += 1;
        }
        self.put(brackets[1]);
    }

    fn is_long(&self) -> bool {
        !self.full && self.out.len() - self.start > LINE
    }
}

/// Whether a field without a schema, at this depth, is shown as a message.
pub fn is_nested(bytes: &[u8], depth: usize) -> bool {
    depth < GUESS_DEPTH && as_text(bytes).is_none() && looks_like_protobuf(bytes)
}
