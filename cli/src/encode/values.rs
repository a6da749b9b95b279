//! A line's values as a body, checked against any `body` that the line also gives.

use anyhow::{Context, Result, anyhow, bail, ensure};
use framewire::{
    Buffer, Encode, Reader,
    proto::{self, Raw},
    tagged::{self, Value as Arg},
};
use prost_reflect::{
    DynamicMessage, MessageDescriptor,
    prost::{
        Message,
        encoding::{WireType, encode_key, encode_varint},
    },
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Line, cause, word};
use crate::{
    body,
    protocol::{Direction, Protocol, Shape},
    value::{self, Type, Value},
};

/// An entry of `args` or of a list of `fields`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a value such as {\"type\": \"i32\", \"value\": 7}")]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    bits: Option<String>,
    /// A message's type, or a plain field's name.
    name: Option<String>,
    fields: Option<&'a RawValue>,
    /// A protobuf field's number.
    number: Option<u32>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

pub fn body(line: &Line, protocol: &Protocol, id: u32) -> Result<Vec<u8>> {
    let given = line.body.as_deref().map(hex).transpose().context("`body`")?;
    let is_call = line.args.is_some() || line.role.is_some();
    ensure!(!(is_call && line.fields.is_some()), "`fields` cannot go with `args` or `role`");
    ensure!(line.rest.is_none() || line.fields.is_some_and(is_list), "`rest` goes only with a list of `fields`");
    let shape = protocol.shape(id);
    match line.fields {
        Some(fields) if is_list(fields) => {
            ensure!(!matches!(shape, Shape::Tagged), "a SimpleRPC call has `args`, not `fields`");
            let entries: Vec<Entry> = parse(fields).context("`fields`")?;
            let is_numbered = entries.iter().any(|entry| entry.number.is_some());
            let is_proto = matches!(shape, Shape::Message(_) | Shape::Numbered) && !entries.is_empty();
            let rest = hex(line.rest.as_deref().unwrap_or_default()).context("`rest`")?;
            if is_numbered || is_proto {
                numbered(&entries, &rest, given)
            } else {
                plain(&entries, &rest, given, protocol, id)
            }
        }
        Some(fields) => {
            let message = match (&line.message, shape) {
                (Some(name), _) => protocol.message_named(name)?,
                (None, Shape::Message(message)) => message,
                (None, Shape::Plain(_)) => {
                    bail!(r#"plain `fields` are a list, such as [{{"type": "i32", "value": 7}}]"#)
                }
                (None, _) => bail!("`fields` by name need a message type for this id: add --proto, or a `message`"),
            };
            by_schema(&message.descriptor, fields, given, "body")
        }
        None if given.is_none() && line.error.is_some() => bail!("the frame could not be read, so it needs its `body`"),
        None if is_call || given.is_none() && matches!(shape, Shape::Tagged) => call(line, given, protocol, id),
        None => Ok(given.unwrap_or_default()),
    }
}

/// The body to send: the one given if `rewrite` turns it into `made`, or else `made`. Rewriting forgives what values
/// cannot tell, such as a `true` that is not 1 or a varint that is longer than it need be.
fn agree(made: Vec<u8>, given: Option<Vec<u8>>, rewrite: impl Fn(&[u8]) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let Some(given) = given else { return Ok(made) };
    if given != made && rewrite(&given).ok().as_ref() != Some(&made) {
        let at = given.iter().zip(&made).take_while(|(given, made)| given == made).count();
        bail!("`body` and the values disagree from byte {at} on: remove the one that is stale");
    }
    Ok(given)
}

fn call(line: &Line, given: Option<Vec<u8>>, protocol: &Protocol, id: u32) -> Result<Vec<u8>> {
    let mut made = Vec::new();
    match (&line.role, line.direction) {
        (None, Some(Direction::ToServer)) => bail!("a call to the server needs a `role`, which may be \"\""),
        (Some(_), Some(Direction::ToClient)) => bail!("a call to a client has no `role`"),
        (Some(role), _) => _ = Arg::String(role).encode_into(&mut made)?,
        (None, _) => {}
    }
    if let Some(given) = given.as_ref().filter(|given| line.args.is_none() && given.starts_with(&made)) {
        return Ok(given.clone());
    }
    let entries: Vec<Entry> = line.args.map(parse).transpose().context("`args`")?.unwrap_or_default();
    let mut messages = 0;
    for (entry, place) in entries.iter().zip(1..) {
        let write = entry.with_value(protocol, protocol.argument(id, messages), |value| {
            let Value::Arg(arg) = value else { bail!("SimpleRPC has no tag for bytes: put them in a message") };
            messages += usize::from(value.kind() == Type::Message);
            Ok(arg.encode_into(&mut made)?)
        });
        write.with_context(|| format!("argument {place}"))?;
    }
    agree(made, given, |given| {
        let mut again = Vec::new();
        tagged::values(given).try_for_each(|value| value?.encode_into(&mut again).map(drop))?;
        Ok(again)
    })
}

fn plain(entries: &[Entry], rest: &[u8], given: Option<Vec<u8>>, protocol: &Protocol, id: u32) -> Result<Vec<u8>> {
    let (mut made, mut kinds) = (Vec::new(), Vec::new());
    let write = |body: &mut Vec<u8>, value: Value| Buffer::append(body, |w| (protocol.plain.write)(w, value));
    for (entry, place) in entries.iter().zip(1..) {
        let kind = entry.with_value(protocol, None, |value| Ok(write(&mut made, value).map(|_| value.kind())?));
        kinds.push(kind.with_context(|| format!("field {place}"))?);
    }
    if let Shape::Plain(due) = protocol.shape(id) {
        ensure!(due.iter().map(|(_, kind)| kind).eq(&kinds), "the types of `fields` are not those of --fields");
    }
    made.extend_from_slice(rest);
    agree(made, given, |given| {
        let (mut again, mut r) = (Vec::new(), Reader::new(given));
        kinds.iter().try_for_each(|&kind| write(&mut again, (protocol.plain.read)(&mut r, kind)?).map(drop))?;
        Ok([&again, r.rest()].concat())
    })
}

fn numbered(entries: &[Entry], rest: &[u8], given: Option<Vec<u8>>) -> Result<Vec<u8>> {
    let mut made = Vec::new();
    for (entry, place) in entries.iter().zip(1..) {
        entry.write_numbered(&mut made).with_context(|| format!("entry {place} of `fields`"))?;
    }
    made.extend_from_slice(rest);
    agree(made, given, |given| {
        let mut again = Vec::new();
        proto::fields(given).try_for_each(|field| field.map(|(number, value)| write_raw(&mut again, number, value)))?;
        Ok(again)
    })
}

fn write_raw(out: &mut Vec<u8>, number: u32, value: Raw) {
    use prost_reflect::prost::encoding::{fixed32, fixed64, uint64};
    match value {
        Raw::Varint(value) => uint64::encode(number, &value, out),
        Raw::Fixed32(value) => fixed32::encode(number, &value, out),
        Raw::Fixed64(value) => fixed64::encode(number, &value, out),
        Raw::Bytes(bytes) => {
            encode_key(number, WireType::LengthDelimited, out);
            encode_varint(bytes.len() as u64, out);
            out.extend_from_slice(bytes);
        }
        Raw::Group(bytes) => {
            encode_key(number, WireType::StartGroup, out);
            out.extend_from_slice(bytes);
            encode_key(number, WireType::EndGroup, out);
        }
    }
}

/// A message from protobuf's JSON. Bytes given under `key` agree if their own JSON is the same, since that drops
/// field order, unknown fields and the bits of a NaN.
fn by_schema(descriptor: &MessageDescriptor, fields: &RawValue, given: Option<Vec<u8>>, key: &str) -> Result<Vec<u8>> {
    let made = DynamicMessage::deserialize(descriptor.clone(), &mut serde_json::Deserializer::from_str(fields.get()));
    let made = made.map_err(|error| {
        let names = Vec::from_iter(descriptor.fields().map(|field| field.name().to_owned())).join(", ");
        anyhow!("`fields` are not a `{}`: {} (its fields are: {names})", descriptor.name(), cause(&error))
    })?;
    let bytes = made.encode_to_vec();
    let Some(given) = given.filter(|given| *given != bytes) else { return Ok(bytes) };
    let theirs =
        body::decode(descriptor, &given).map_err(|cause| anyhow!("`{key}` and `fields` disagree: it is {cause}"))?;
    let is_same = serde_json::to_value(theirs)? == serde_json::to_value(made)?;
    ensure!(is_same, "`{key}` and `fields` disagree: remove the one that is stale");
    Ok(given)
}

impl Entry<'_> {
    /// Lends the value to `write`. A message without a `name` has the type `usual`.
    fn with_value<T>(
        &self,
        protocol: &Protocol,
        usual: Option<&MessageDescriptor>,
        write: impl FnOnce(Value) -> Result<T>,
    ) -> Result<T> {
        let kind = self.kind.parse()?;
        ensure!(self.fields.is_none() || kind == Type::Message, "only a message has `fields`");
        if let Some(bits) = &self.bits {
            ensure!(self.value.is_none(), "give `value` or `bits`, not both");
            return write(Value::from_bits(kind, bits)?);
        }
        match (kind, self.fields) {
            (_, Some(fields)) => {
                let named = self.name.as_deref().map(|name| protocol.message_named(name)).transpose()?;
                let descriptor =
                    named.map(|it| &it.descriptor).or(usual).context("`fields` need the `name` of a type")?;
                let given = self.value.map(|_| self.bytes()).transpose()?;
                write(Value::Arg(Arg::Message(&by_schema(descriptor, fields, given, "value")?)))
            }
            (Type::Message, _) => write(Value::Arg(Arg::Message(&self.bytes()?))),
            (Type::Bytes, _) => write(Value::Bytes(&self.bytes()?)),
            (Type::String, _) => write(Value::Arg(Arg::String(&self.string()?))),
            _ => write(Value::parse(kind, word(self.json()?))?),
        }
    }

    fn write_numbered(&self, out: &mut Vec<u8>) -> Result<()> {
        let number = self.number.filter(|number| (1..1 << 29).contains(number));
        let number = number.context("a protobuf field needs a `number` from 1 to 536870911")?;
        let word = word(self.json()?);
        let unfit = || format!("the type {} cannot hold `{}`", self.kind, crate::text::start(word, 40));
        let wide = || value::int(word).or_else(|| value::int(word).map(i64::cast_unsigned)).with_context(unfit);
        let narrow = || value::int(word).or_else(|| value::int(word).map(i32::cast_unsigned)).with_context(unfit);
        match &*self.kind {
            "varint" => write_raw(out, number, Raw::Varint(wide()?)),
            "fixed64" => write_raw(out, number, Raw::Fixed64(wide()?)),
            "fixed32" => write_raw(out, number, Raw::Fixed32(narrow()?)),
            "string" => write_raw(out, number, Raw::Bytes(self.string()?.as_bytes())),
            "bytes" => write_raw(out, number, Raw::Bytes(&self.bytes()?)),
            "group" => write_raw(out, number, Raw::Group(&self.bytes()?)),
            _ => bail!("a numbered field's type is varint, fixed32, fixed64, string, bytes or group"),
        }
        Ok(())
    }

    fn json(&self) -> Result<&RawValue> {
        self.value.context("it has no `value`")
    }

    fn string(&self) -> Result<String> {
        parse(self.json()?)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        hex(&self.string()?)
    }
}

fn is_list(json: &RawValue) -> bool {
    json.get().starts_with('[')
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|error| anyhow!(cause(&error)))
}

fn hex(text: &str) -> Result<Vec<u8>> {
    const_hex::decode(text).or_else(|_| const_hex::decode(text.replace(' ', ""))).context("expected hex")
}
