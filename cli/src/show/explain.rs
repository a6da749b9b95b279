//! `--explain`: every byte of a frame, with its offset in the stream and its meaning.

use framewire::{
    layout::Part,
    proto::{self, Raw},
    tagged::Value as Arg,
};
use prost_reflect::{MessageDescriptor, ReflectMessage};

use super::{
    Shown, line,
    values::{Text, is_nested},
};
use crate::{
    body::{self, Item, Values, before},
    header,
    protocol::Protocol,
    text::Put,
    value::Value,
};

const ROW_BYTES: usize = 12;

pub fn write(out: &mut Vec<u8>, protocol: &Protocol, shown: &Shown, bytes: &[u8], header_len: usize, offset: u64) {
    let mut rows = Rows { out, offset, depth: 0 };
    let (values, body) = (&shown.header, shown.frame.body);
    let mut extras = values.extra.into_iter().flatten();
    for (field, bytes) in header::spans(&protocol.layout, &bytes[..header_len]) {
        let mut label = match field.part() {
            Part::Length => vec![format!("length, for a body of {} bytes", body.len())],
            Part::Id => values
                .id
                .iter()
                .map(|id| format!("id {id}"))
                .chain(line::name(protocol, shown).map(String::from))
                .collect(),
            Part::Seq => values.seq.iter().map(|seq| format!("seq {seq}")).collect(),
            Part::Extra => extras.next().iter().map(|extra| format!("extra {extra}")).collect(),
            Part::Constant => vec!["constant".into()],
            Part::Flags | Part::Reply => Vec::new(),
        };
        label.extend(values.flag.filter(|_| header::has_flags(field)).map(|flag| format!("flag {flag}")));
        label.extend((field.part() == Part::Reply && shown.frame.header.reply).then(|| "a reply".into()));
        rows.row(bytes, |text| text.word(&label.join(", ")));
    }
    match &shown.body.values {
        Values::None => {}
        Values::Tagged(role, args) => {
            if let Some((role, bytes)) = role {
                rows.row(bytes, |text| text.put("role id: string ").string(role));
            }
            args.iter().zip(1..).for_each(|(item, place)| rows.item(&format!("argument {place}"), item));
        }
        Values::Plain(fields) => {
            fields.iter().zip(1..).for_each(|(item, place)| rows.item(&format!("field {place}"), item))
        }
        Values::Message(message) => rows.fields(body, Some(&message.descriptor())),
        Values::Numbered(bytes) => rows.fields(bytes, None),
    }
    let label = if matches!(shown.body.values, Values::None) { "body" } else { "not read" };
    rows.row(shown.body.rest, |text| text.word(label));
    rows.out.text("\n");
}

struct Rows<'a> {
    out: &'a mut Vec<u8>,
    offset: u64,
    depth: usize,
}

impl Rows<'_> {
    /// Shows the next bytes on as many lines as they need, with a label on the first.
    fn row(&mut self, bytes: &[u8], label: impl FnOnce(&mut Text)) {
        let mut label = Some(label);
        for line in bytes.chunks(ROW_BYTES) {
            self.out.format(format_args!("{:>11} ", self.offset));
            line.iter().for_each(|&byte| _ = self.out.text(" ").hex(&[byte]));
            if let Some(label) = label.take() {
                self.out.resize(self.out.len() + 3 * (ROW_BYTES - line.len()) + 2 + 2 * self.depth, b' ');
                label(&mut Text::new(self.out, false));
            }
            self.out.text("\n");
            self.offset += line.len() as u64;
        }
    }

    fn item(&mut self, place: &str, item: &Item) {
        let title = format!("{}: {} ", item.name.unwrap_or(place), item.value.kind().name());
        let Value::Arg(Arg::Message(inner)) = item.value else {
            return self.row(item.bytes, |text| text.put(&title).value(item.value));
        };
        self.nested(&title, item.bytes, inner, item.message.as_ref().map(ReflectMessage::descriptor).as_ref());
    }

    /// Shows `bytes`, which end with the message `inner`.
    fn nested(&mut self, title: &str, bytes: &[u8], inner: &[u8], descriptor: Option<&MessageDescriptor>) {
        let name = descriptor.map_or_else(String::new, |it| format!("{} ", it.name()));
        self.row(before(bytes, inner), |text| text.word(&format!("{title}{name}of {} bytes", inner.len())));
        self.depth += 1;
        self.fields(inner, descriptor);
        self.depth -= 1;
    }

    fn fields(&mut self, mut rest: &[u8], descriptor: Option<&MessageDescriptor>) {
        let mut fields = proto::fields(rest);
        while let Some(Ok((number, raw))) = fields.next() {
            let bytes = before(rest, fields.rest());
            rest = fields.rest();
            let field = descriptor.and_then(|it| it.get_field(number));
            let title = field
                .as_ref()
                .map_or_else(|| format!("field {number}: "), |it| format!("field {number}, {}: ", it.name()));
            match (field, raw) {
                (Some(field), Raw::Bytes(inner)) if field.kind().as_message().is_some() => {
                    self.nested(&title, bytes, inner, field.kind().as_message());
                }
                (None, Raw::Bytes(inner)) if is_nested(inner, self.depth) => {
                    self.nested(&(title + "message "), bytes, inner, None)
                }
                // Alone, a field's bytes are a message with just that field.
                (field, _) => match field.and_then(|it| Some((body::decode(it.parent_message(), bytes).ok()?, it))) {
                    Some((alone, field)) => {
                        self.row(bytes, |text| text.put(&title).field(&alone.get_field(&field), &field.kind()))
                    }
                    None => self.row(bytes, |text| text.put(&title).raw(raw, usize::MAX)),
                },
            }
        }
        self.row(rest, |text| text.word("not protobuf"));
    }
}
