//! All that the options say about a protocol: its layout, and what its ids and bodies mean.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, ensure};
use framewire::{Layout, layout::Part};
use framewire_build::{Message, Schema};
use prost_reflect::MessageDescriptor;

use crate::{header, ids, methods::Methods, plain, value::Type};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Protocol")]
pub struct Args {
    /// A preset such as simplerpc, qframework, et4, et5 or et6, or a description such as 'be len:u16 id:u16'
    #[arg(short, long, value_parser = layout, long_help = layout_help())]
    layout: (String, Layout),
    /// What bodies hold [default: what the preset's do, or else protobuf where it fits]
    #[arg(long, value_name = "FORMAT")]
    body: Option<Format>,
    /// A .proto file or a folder of them, for names and values
    #[arg(long, value_name = "PATH")]
    proto: Vec<PathBuf>,
    /// The message type of every body that no id names one for
    #[arg(long, value_name = "NAME", requires = "proto")]
    message: Option<String>,
    /// The fields of a plain body, as in 'string,i32' or, for one id, '10001=user:string,server:i32'
    #[arg(long, value_name = "[ID=]TYPES", allow_hyphen_values = true)]
    fields: Vec<plain::Fields>,
    /// The count before a plain string or bytes
    #[arg(long, value_name = "TYPE", default_value = "i32")]
    prefix: plain::Prefix,
    /// SimpleRPC methods, in a file or in place, as in 'ReqMove,OnMove' or 'ReqMove(Move) -> OnMove(Move)'
    #[arg(long, value_name = "FILE|LIST")]
    names: Vec<String>,
    #[command(flatten)]
    ids: ids::Args,
}

fn presets() -> String {
    Layout::names().collect::<Vec<_>>().join(", ")
}

fn layout_help() -> String {
    format!(
        "A preset: {}.\n\nOr a description: `be` or `le`, then the header's fields (len, id, seq, flags, reply, extra, \
         const) with their widths (u8 to u64, i8 to i64, var1 to var10), then counts=rest|body|frame, min= and max=. \
         For example 'be id:u32 len:u32 counts=body max=4096'.",
        presets()
    )
}

/// The layout, and its first word, which names any preset.
fn layout(text: &str) -> Result<(String, Layout)> {
    let layout = text.parse().map_err(|error| anyhow!("{error}\n\nThe presets are {}.", presets()))?;
    let mut words = text.split(|c: char| c.is_whitespace() || c == ',');
    Ok((words.find(|word| !word.is_empty()).unwrap_or_default().to_lowercase(), layout))
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// SimpleRPC's arguments
    Tagged,
    /// Protobuf
    Proto,
    /// Anything: show hex, or what --fields describes
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[value(alias = "to_server")]
    #[serde(alias = "to-server")]
    ToServer,
    #[value(alias = "to_client")]
    #[serde(alias = "to-client")]
    ToClient,
}

impl Direction {
    pub fn back(self) -> Self {
        if self == Self::ToServer { Self::ToClient } else { Self::ToServer }
    }
}

/// How to read the bodies of one id.
pub enum Shape<'a> {
    Tagged,
    Plain(&'a [(Option<String>, Type)]),
    Message(&'a Message),
    /// Protobuf without a schema.
    Numbered,
    /// Protobuf if it parses as such.
    Unknown,
    Bytes,
}

pub struct Protocol {
    pub layout: Layout,
    pub plain: plain::Format,
    pub methods: Methods,
    /// Whether ET's conventions hold.
    pub is_et: bool,
    format: Option<Format>,
    /// Bodies from this id on are not in `format`.
    foreign_from: Option<u32>,
    schema: Option<Schema>,
    messages: BTreeMap<u32, Message>,
    ids: HashMap<String, u32>,
    any_message: Option<Message>,
    fields: BTreeMap<Option<u32>, plain::Fields>,
}

impl Protocol {
    pub fn new(args: &Args) -> Result<Self> {
        let (preset, layout) = (args.layout.0.as_str(), args.layout.1);
        let is_et = matches!(preset, "et4" | "et5" | "et6" | "et6-server");
        let format = args.body.or(match preset {
            "simplerpc" => Some(Format::Tagged),
            "qframework" => Some(Format::Bytes),
            _ => is_et.then_some(Format::Proto),
        });

        ensure!(!args.proto.is_empty() || !args.ids.any(), "the --ids options need a schema: add --proto");
        let id_bits = layout.field(Part::Id).map(|field| field.mask().count_ones().min(32));
        let builder = args.ids.builder(&args.proto).id_bits(id_bits.unwrap_or(32));
        let schema = (!args.proto.is_empty()).then(|| builder.load()).transpose()?;
        let mut methods = Methods::default();
        for source in &args.names {
            methods.load(source, schema.as_ref())?;
        }

        let (mut messages, mut any_message) = (BTreeMap::new(), None);
        if let Some(schema) = &schema {
            any_message = args.message.as_ref().map(|name| schema.message(name).cloned()).transpose()?;
            if args.ids.any() || any_message.is_none() && format != Some(Format::Tagged) {
                ensure!(id_bits.is_some(), "the layout has no id to tell messages by: add --message NAME");
                messages = ids::messages(schema, preset)?;
            }
        }

        let mut fields = BTreeMap::new();
        for list in &args.fields {
            let header = header::Values { id: list.id, ..Default::default() }.header(&layout).context("--fields")?;
            ensure!(fields.insert(list.id.map(|_| header.id), list.clone()).is_none(), "two --fields are for one id");
        }
        Ok(Self {
            layout,
            plain: plain::Format::new(layout.order(), args.prefix),
            methods,
            is_et,
            format,
            // ET6 sends BSON and JSON under the higher opcodes.
            foreign_from: (preset.starts_with("et6") && args.body.is_none()).then_some(30_000),
            schema,
            ids: messages.iter().map(|(id, message)| (message.descriptor.full_name().into(), *id)).collect(),
            messages,
            any_message,
            fields,
        })
    }

    pub fn shape(&self, id: u32) -> Shape<'_> {
        let plain = |id| self.fields.get(&id).map(|fields| Shape::Plain(&fields.list));
        let message = || self.messages.get(&id).or(self.any_message.as_ref()).filter(|_| !self.is_tagged());
        plain(Some(id)).or_else(|| message().map(Shape::Message)).or_else(|| plain(None)).unwrap_or(match self.format {
            _ if self.foreign_from.is_some_and(|from| id >= from) => Shape::Bytes,
            Some(Format::Tagged) => Shape::Tagged,
            Some(Format::Proto) => Shape::Numbered,
            Some(Format::Bytes) => Shape::Bytes,
            None => Shape::Unknown,
        })
    }

    pub fn is_tagged(&self) -> bool {
        self.format == Some(Format::Tagged)
    }

    /// Whether there is a schema, but nothing to say which of its types an argument has.
    pub fn lacks_argument_types(&self) -> bool {
        self.is_tagged() && self.schema.is_some() && self.any_message.is_none() && !self.methods.name_messages()
    }

    /// The type of a call's `index`th message argument.
    pub fn argument(&self, id: u32, index: usize) -> Option<&MessageDescriptor> {
        let named = self.methods.get(id).and_then(|method| method.messages.get(index));
        named.or(self.any_message.as_ref().map(|message| &message.descriptor))
    }

    pub fn message_named(&self, name: &str) -> Result<&Message> {
        let schema =
            self.schema.as_ref().with_context(|| format!("the message `{name}` needs a schema: add --proto"))?;
        Ok(schema.message(name)?)
    }

    /// The shortest name that [`message_named`](Self::message_named) takes for a type.
    pub fn name_of<'a>(&self, message: &'a MessageDescriptor) -> &'a str {
        let is_unique = self.message_named(message.name()).is_ok_and(|found| found.descriptor == *message);
        if is_unique { message.name() } else { message.full_name() }
    }

    pub fn id_of(&self, message: &MessageDescriptor) -> Option<u32> {
        self.ids.get(message.full_name()).copied()
    }
}
