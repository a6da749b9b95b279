//! `--json`: a line for each frame, which `encode` turns back into its bytes.

use std::io;

use framewire::{
    layout::Part,
    proto::{self, Raw},
    tagged::Value as Arg,
};
use prost_reflect::{DynamicMessage, ReflectMessage, Value as Field};
use serde::Serialize;

use super::{Shown, values::Text};
use crate::{
    body::{Item, Values, as_text},
    protocol::{Direction, Protocol},
    text::{self, Put},
    value::Value,
};

pub fn write(out: &mut Vec<u8>, protocol: &Protocol, shown: &Shown) {
    out.text("{\"frame\":").int(shown.number);
    if let Some(time) = shown.time {
        number(key(out, "time"), time.as_micros() as f64 / 1e6);
    }
    if let Some(connection) = shown.origin.connection {
        key(out, "connection").int(connection);
    }
    if let Some(direction) = shown.origin.direction {
        key(out, "direction").text(if direction == Direction::ToServer { "\"to_server\"" } else { "\"to_client\"" });
    }
    let header = &shown.header;
    for (name, value) in [("id", header.id), ("flag", header.flag.map(i128::from)), ("seq", header.seq)] {
        if let Some(value) = value {
            key(out, name).int(value as i64);
        }
    }
    if header.extra[0].is_some() {
        let fields = protocol.layout.fields().iter().filter(|field| field.part() == Part::Extra);
        list(key(out, "extra"), fields.zip(header.extra.into_iter().flatten()), |out, (field, value)| {
            let quote = if field.width().max_len() > 4 { "\"" } else { "" };
            out.text(quote).int(value).text(quote);
        });
    }
    if let Some(answer) = &shown.answer {
        key(out, "reply_to").int(answer.request);
        if let Some(delay) = answer.delay {
            number(key(out, "delay"), delay.as_micros() as f64 / 1e6);
        }
    }
    if let Some(method) = protocol.methods.get(shown.frame.header.id) {
        string(key(out, "method"), &method.name);
    }
    match &shown.body.error {
        Some((_, cause)) => string(key(out, "error"), cause),
        None => values(out, protocol, shown),
    }
    hex(key(out, "body"), shown.frame.body);
    out.text("}\n");
}

fn values(out: &mut Vec<u8>, protocol: &Protocol, shown: &Shown) {
    let items = |out: &mut Vec<u8>, items: &[Item]| list(out, items.iter(), |out, it| item(out, protocol, it));
    match &shown.body.values {
        Values::None => {}
        Values::Tagged(role, args) => {
            if let Some((role, _)) = role {
                string(key(out, "role"), role);
            }
            items(key(out, "args"), args);
        }
        Values::Plain(fields) => {
            items(key(out, "fields"), fields);
            if !shown.body.rest.is_empty() {
                hex(key(out, "rest"), shown.body.rest);
            }
        }
        Values::Message(message) => {
            string(key(out, "message"), protocol.name_of(&message.descriptor()));
            fields(out, message);
        }
        Values::Numbered(bytes) => list(key(out, "fields"), proto::fields(bytes).flatten(), numbered),
    }
}

fn item(out: &mut Vec<u8>, protocol: &Protocol, item: &Item) {
    out.text("{\"type\":\"").text(item.value.kind().name()).text("\"");
    if let Some(name) = item.name {
        string(key(out, "name"), name);
    }
    if let Some(message) = &item.message {
        string(key(out, "name"), protocol.name_of(&message.descriptor()));
        fields(out, message);
    }
    match item.value {
        Value::Bytes(bytes) | Value::Arg(Arg::Message(bytes)) => hex(key(out, "value"), bytes),
        Value::Arg(Arg::String(text)) => string(key(out, "value"), text),
        Value::Arg(Arg::Char(unit)) => _ = key(out, "value").int(unit.0),
        Value::Arg(Arg::I64(it)) => _ = key(out, "value").text("\"").int(it).text("\""),
        Value::Arg(Arg::U64(it)) => _ = key(out, "value").text("\"").int(it).text("\""),
        Value::Arg(Arg::F32(it)) if !it.is_finite() => hex(key(out, "bits"), &it.to_be_bytes()),
        Value::Arg(Arg::F64(it)) if !it.is_finite() => hex(key(out, "bits"), &it.to_be_bytes()),
        // The rest read the same in both views.
        value => Text::new(key(out, "value"), true).value(value),
    }
    out.text("}");
}

/// Adds a message's `fields`, and a `note` if they do not tell all.
fn fields(out: &mut Vec<u8>, message: &DynamicMessage) {
    let start = out.len();
    let written = has_unknown(message, framewire::MAX_DEPTH)
        .and_then(|unknown| serialize(key(out, "fields"), message).map(|()| unknown));
    match written {
        Ok(false) => {}
        Ok(true) => string(key(out, "note"), "the bytes also hold fields that the schema lacks"),
        Err(cause) => {
            out.truncate(start);
            string(key(out, "note"), &format!("protobuf's JSON cannot hold the fields: {cause}"));
        }
    }
}

/// Whether a message holds unknown fields. It fails past `depth` levels: the JSON mapping unpacks each `Any`, and sets no
/// limit to that.
fn has_unknown(message: &DynamicMessage, depth: u8) -> serde_json::Result<bool> {
    fn within<'a>(values: impl IntoIterator<Item = &'a Field>, depth: u8) -> serde_json::Result<bool> {
        values.into_iter().try_fold(false, |found, value| {
            Ok(found
                | match value {
                    Field::Message(message) => has_unknown(message, depth)?,
                    Field::List(items) => within(items, depth)?,
                    Field::Map(map) => within(map.values(), depth)?,
                    _ => false,
                })
        })
    }
    let depth = depth.checked_sub(1).ok_or_else(|| serde::ser::Error::custom(framewire::Error::TooDeep))?;
    let packed = unpack(message).map(Field::Message);
    Ok(within(message.fields().map(|(_, value)| value).chain(&packed), depth)?
        || message.unknown_fields().next().is_some())
}

/// The message in a `google.protobuf.Any`.
fn unpack(any: &DynamicMessage) -> Option<DynamicMessage> {
    let descriptor = Some(any.descriptor()).filter(|it| it.full_name() == "google.protobuf.Any")?;
    let (url, value) = (any.get_field_by_number(1)?, any.get_field_by_number(2)?);
    let name = url.as_str()?.rsplit('/').next()?;
    DynamicMessage::decode(descriptor.parent_pool().get_message_by_name(name)?, value.as_bytes()?.clone()).ok()
}

fn numbered(out: &mut Vec<u8>, (number, value): (u32, Raw)) {
    out.text("{\"number\":").int(number).text(",\"type\":\"");
    match value {
        Raw::Varint(it) => _ = out.text("varint\",\"value\":\"").int(it.cast_signed()).text("\""),
        Raw::Fixed32(it) => _ = out.text("fixed32\",\"value\":").int(it),
        Raw::Fixed64(it) => _ = out.text("fixed64\",\"value\":\"").int(it).text("\""),
        Raw::Group(bytes) => hex(out.text("group\",\"value\":"), bytes),
        Raw::Bytes(bytes) => match as_text(bytes) {
            Some(text) => string(out.text("string\",\"value\":"), text),
            None => hex(out.text("bytes\",\"value\":"), bytes),
        },
    }
    out.text("}");
}

fn key<'a>(out: &'a mut Vec<u8>, name: &str) -> &'a mut Vec<u8> {
    out.text(",\"").text(name).text("\":")
}

fn list<T>(out: &mut Vec<u8>, items: impl Iterator<Item = T>, write: impl Fn(&mut Vec<u8>, T)) {
    out.text("[");
    for (index, item) in items.enumerate() {
        write(out.text(if index > 0 { "," } else { "" }), item);
    }
    out.text("]");
}

fn hex(out: &mut Vec<u8>, bytes: &[u8]) {
    out.text("\"").hex(bytes).text("\"");
}

fn number(out: &mut Vec<u8>, number: f64) {
    out.text(zmij::Buffer::new().format(number));
}

fn string(out: &mut Vec<u8>, text: &str) {
    serialize(out, text).expect("JSON holds any string");
}

fn serialize(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) -> serde_json::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(out, Careful))
}

struct Careful;

impl serde_json::ser::Formatter for Careful {
    /// Readers go through `f64`, where the shortest text of the largest `f32` is out of range and one other rounds wrong.
    fn write_f32<W: io::Write + ?Sized>(&mut self, out: &mut W, value: f32) -> io::Result<()> {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(value);
        let survives = text.parse().is_ok_and(|wide: f64| wide.abs() <= f32::MAX.into() && wide as f32 == value);
        if survives { out.write_all(text.as_bytes()) } else { self.write_f64(out, value.into()) }
    }

    /// JSON itself lets DEL, the C1 controls and the marks of text direction through.
    fn write_string_fragment<W: io::Write + ?Sized>(&mut self, out: &mut W, mut rest: &str) -> io::Result<()> {
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| c > '~' && text::steers(c)) {
            write!(out, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        out.write_all(rest.as_bytes())
    }
}
