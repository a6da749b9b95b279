//! Reads a frame's body as far as it goes.

use framewire::{Frame, Reader, proto, simple_rpc, tagged};
use prost_reflect::{DynamicMessage, MessageDescriptor};

use crate::{
    protocol::{Direction, Protocol, Shape},
    value::{Type, Value},
};

pub struct Body<'a> {
    pub values: Values<'a>,
    /// The bytes after the values.
    pub rest: &'a [u8],
    /// What is wrong, and where in the body.
    pub error: Option<(usize, String)>,
}

pub enum Values<'a> {
    None,
    /// The role id, with its bytes, and the arguments.
    Tagged(Option<(&'a str, &'a [u8])>, Vec<Item<'a>>),
    Plain(Vec<Item<'a>>),
    Message(DynamicMessage),
    /// Well-formed protobuf fields.
    Numbered(&'a [u8]),
}

/// A value of a tagged or plain body.
pub struct Item<'a> {
    pub value: Value<'a>,
    /// All its bytes, with any tag and count.
    pub bytes: &'a [u8],
    pub name: Option<&'a str>,
    /// Its fields, if it is a message of a known type.
    pub message: Option<DynamicMessage>,
}

impl<'a> Body<'a> {
    pub fn read(protocol: &'a Protocol, frame: &Frame<'a>, direction: Option<Direction>) -> Self {
        let (bytes, unread) = (frame.body, Self { values: Values::None, rest: frame.body, error: None });
        match protocol.shape(frame.header.id) {
            Shape::Tagged => Self::tagged(protocol, frame, direction),
            Shape::Plain(fields) => Self::plain(protocol, bytes, fields),
            Shape::Message(message) => match decode(&message.descriptor, bytes) {
                Ok(message) => Self { values: Values::Message(message), rest: &[], error: None },
                Err(cause) => {
                    let numbered = Self::numbered(bytes);
                    Self { error: Some((numbered.error.as_ref().map_or(0, |error| error.0), cause)), ..numbered }
                }
            },
            Shape::Numbered => Self::numbered(bytes),
            Shape::Unknown if looks_like_protobuf(bytes) => {
                Self { values: Values::Numbered(bytes), rest: &[], error: None }
            }
            Shape::Unknown | Shape::Bytes => unread,
        }
    }

    fn tagged(protocol: &Protocol, frame: &Frame<'a>, direction: Option<Direction>) -> Self {
        let (body, mut role, mut args, mut error) = (frame.body, None, Vec::new(), None);
        let mut values = tagged::values(body);
        if direction == Some(Direction::ToServer) {
            match simple_rpc::split_role(body) {
                Ok((id, after)) => (role, values) = (Some((id, before(body, after.rest()))), after),
                Err(cause) => error = Some((0, format!("a call to the server must start with its role id: {cause}"))),
            }
        }
        let (mut rest, mut messages) = (values.rest(), 0);
        while let Some(value) = values.next() {
            let (at, place) = (body.len() - rest.len(), args.len() + 1);
            let mut fail = |cause: String| _ = error.get_or_insert((at, format!("argument {place}: {cause}")));
            let Ok(value) = value.map_err(|cause| fail(cause.to_string())) else { break };
            let mut message = None;
            if let tagged::Value::Message(bytes) = value {
                let descriptor = protocol.argument(frame.header.id, messages);
                message = descriptor.and_then(|descriptor| decode(descriptor, bytes).map_err(fail).ok());
                messages += 1;
            }
            args.push(Item { value: Value::Arg(value), bytes: before(rest, values.rest()), name: None, message });
            rest = values.rest();
        }
        Self { values: Values::Tagged(role, args), rest, error }
    }

    fn plain(protocol: &Protocol, body: &'a [u8], fields: &'a [(Option<String>, Type)]) -> Self {
        let (mut rest, mut items, mut error) = (body, Vec::new(), None);
        for (name, kind) in fields {
            let mut r = Reader::new(rest);
            match (protocol.plain.read)(&mut r, *kind) {
                Ok(value) => {
                    items.push(Item { value, bytes: before(rest, r.rest()), name: name.as_deref(), message: None })
                }
                Err(cause) => {
                    let cause = format!("field {} ({}): {cause}", items.len() + 1, kind.name());
                    error = Some((body.len() - rest.len(), cause));
                    break;
                }
            }
            rest = r.rest();
        }
        Self { values: Values::Plain(items), rest, error }
    }

    fn numbered(body: &'a [u8]) -> Self {
        let (mut fields, mut rest, mut error) = (proto::fields(body), body, None);
        while let Some(field) = fields.next() {
            match field {
                Ok(_) => rest = fields.rest(),
                Err(cause) => error = Some((body.len() - rest.len(), format!("the body is not protobuf: {cause}"))),
            }
        }
        Self { values: Values::Numbered(before(body, rest)), rest, error }
    }
}

pub fn decode(descriptor: &MessageDescriptor, bytes: &[u8]) -> Result<DynamicMessage, String> {
    DynamicMessage::decode(descriptor.clone(), bytes).map_err(|cause| format!("not a `{}`: {cause}", descriptor.name()))
}

/// The part of `whole` before its tail `rest`.
pub fn before<'a>(whole: &'a [u8], rest: &[u8]) -> &'a [u8] {
    &whole[..whole.len() - rest.len()]
}

/// Whether bytes of no known type are best shown as protobuf. Groups are rare, and other bytes often parse as them.
pub fn looks_like_protobuf(bytes: &[u8]) -> bool {
    !bytes.is_empty() && proto::fields(bytes).all(|field| !matches!(field, Err(_) | Ok((_, proto::Raw::Group(_)))))
}

/// Bytes of no known type as text, if they are best shown so. Nested messages nearly always hold control characters,
/// and often start with the one for a new line.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_control = |byte: &u8| byte.is_ascii_control() && !b"\t\r\n".contains(byte);
    if bytes.first().is_some_and(u8::is_ascii_control) || bytes.iter().any(is_control) {
        return None;
    }
    str::from_utf8(bytes).ok()
}
