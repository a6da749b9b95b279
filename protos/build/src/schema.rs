//! Compiled schemas, with each message's id and its part in a call.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind as Type, MessageDescriptor};

use crate::{
    Builder,
    error::{Result, printable},
    id_file, ids, rust,
    source::{Place, Sources, place},
};

/// What a message is for. ET's comment says so (`message C2R_Login // IRequest`). Without one, a message with a reply
/// type is a request, and one that is a reply type or has both `RpcId` and `Error` is a response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing is known about it.
    Data,
    /// It gets no reply: `IMessage`, `IActorMessage` and the like.
    OneWay,
    /// It awaits a reply: `IRequest`, `IActorRequest` and the like.
    Request,
    /// It is a reply: `IResponse`, `IActorResponse` and the like.
    Response,
}

/// One message of the input files.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Message {
    /// Its name and fields.
    pub descriptor: MessageDescriptor,
    /// The id of its frames. A negative id is held as its two's complement.
    pub id: Option<u32>,
    /// What it is for.
    pub kind: Kind,
    /// The type that answers it, from a service, `//ResponseType` or an id file.
    pub reply: Option<MessageDescriptor>,
    /// The number of its `RpcId` field.
    pub call_id: Option<u32>,
    /// In a response, the number of its `Error` field.
    pub error: Option<u32>,
    /// In a response, the number of its `string Message` field.
    pub error_text: Option<u32>,
}

/// What [`Builder::load`] read.
#[derive(Debug)]
pub struct Schema {
    pub(crate) sources: Sources,
    pub(crate) messages: Vec<Message>,
    /// Indices into `messages`, by the last part of the name and by the whole after a dot.
    by_name: HashMap<String, Vec<usize>>,
    warnings: Vec<String>,
}

impl Schema {
    pub(crate) fn load(settings: &Builder) -> Result<Self> {
        let sources = Sources::compile(&settings.inputs, &settings.includes)?;
        let mut schema = Self { sources, messages: Vec::new(), by_name: HashMap::new(), warnings: Vec::new() };
        for (file, _) in schema.sources.inputs.clone() {
            file.messages().for_each(|message| schema.add(message));
        }
        schema.read_services();
        schema.read_response_types();
        for scheme in &settings.schemes {
            scheme.apply(&mut schema)?;
        }
        for path in &settings.id_files {
            id_file::apply(path, &settings.schemes, &mut schema)?;
        }
        ids::check(&mut schema, settings)?;
        schema.find_call_fields();
        Ok(schema)
    }

    /// The descriptors of the inputs and all that they import, custom options included.
    pub fn pool(&self) -> &DescriptorPool {
        &self.sources.pool
    }

    /// The messages of the input files, nested ones too, in the order of their declarations.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Finds a message by its full name, or by the last parts of it.
    ///
    /// # Errors
    /// No message has the name, or several do.
    pub fn message(&self, name: &str) -> Result<&Message> {
        self.find(name).map(|index| &self.messages[index]).map_err(crate::Error::new)
    }

    /// What was skipped or left unmatched, a line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A line for each message with an id, in the order of the ids. Check it in and a renumbering shows in review;
    /// give it to [`Builder::ids_from_file`] and the ids stay put.
    pub fn id_table(&self) -> String {
        let mut rows: Vec<_> = self.messages.iter().filter_map(|message| Some((message.id?, message))).collect();
        rows.sort_by_key(|&(id, _)| id);
        rows.into_iter().fold(String::new(), |mut table, (id, message)| {
            let reply = message.reply.as_ref().map_or_else(String::new, |reply| format!(" -> {}", reply.full_name()));
            let _ = writeln!(table, "{} = {id}{reply}", message.descriptor.full_name());
            table
        })
    }

    /// The arguments for `prost_build::Config::message_attribute` that make prost's types framewire messages, with
    /// their ids and reply types.
    pub fn prost_attributes(&self) -> Vec<(String, String)> {
        self.messages.iter().map(|message| rust::prost_attribute(self, message)).collect()
    }

    pub(crate) fn warn(&mut self, text: String) {
        self.warnings.push(printable(&text));
    }

    pub(crate) fn place(&self, message: &Message) -> Place<'_> {
        place!(self.sources, message.descriptor)
    }

    pub(crate) fn get(&self, descriptor: &MessageDescriptor) -> Option<&Message> {
        let index = self.by_name.get(&format!(".{}", descriptor.full_name()))?.first()?;
        self.messages.get(*index)
    }

    pub(crate) fn find(&self, name: &str) -> std::result::Result<usize, String> {
        let last = name.rsplit('.').next().unwrap_or(name);
        let candidates = self.by_name.get(last).into_iter().flatten();
        let named = candidates.map(|&index| (self.messages[index].descriptor.full_name(), index));
        pick("message in the input files", name, named)
    }

    fn add(&mut self, descriptor: MessageDescriptor) {
        let is_group = |parent: MessageDescriptor| {
            parent.fields().any(|field| field.is_group() && field.kind().as_message() == Some(&descriptor))
        };
        if descriptor.is_map_entry() || descriptor.parent_message().is_some_and(is_group) {
            return;
        }
        let kind = kind_comment(&place!(self.sources, descriptor));
        for name in [descriptor.name().into(), format!(".{}", descriptor.full_name())] {
            self.by_name.entry(name).or_default().push(self.messages.len());
        }
        let (id, reply, call_id, error, error_text) = (None, None, None, None, None);
        self.messages.push(Message { descriptor: descriptor.clone(), id, kind, reply, call_id, error, error_text });
        descriptor.child_messages().for_each(|child| self.add(child));
    }

    /// Takes `rpc Name(X) returns (Y)` to mean that `Y` answers `X`, unless a method streams or gives `X` another reply.
    fn read_services(&mut self) {
        let mut replies = HashMap::new();
        for service in self.sources.inputs.iter().flat_map(|(file, _)| file.services()) {
            for method in service.methods() {
                let reply =
                    Some(method.output()).filter(|_| !method.is_client_streaming() && !method.is_server_streaming());
                let held = replies.entry(method.input().full_name().to_owned()).or_insert_with(|| reply.clone());
                held.take_if(|held| reply.as_ref() != Some(held));
            }
        }
        for message in &mut self.messages {
            message.reply = replies.remove(message.descriptor.full_name()).flatten();
        }
    }

    fn read_response_types(&mut self) {
        for index in 0..self.messages.len() {
            let (place, descriptor) = (self.place(&self.messages[index]), &self.messages[index].descriptor);
            let Some(name) = comments_above(&place).find_map(response_type) else { continue };
            match self.find(&format!(".{}.{name}", descriptor.package_name())).or_else(|_| self.find(name)) {
                Ok(reply) => self.messages[index].reply = Some(self.messages[reply].descriptor.clone()),
                Err(cause) => self.warn(format!("{place}: ResponseType is ignored: {cause}")),
            }
        }
    }

    fn find_call_fields(&mut self) {
        let replies = self.messages.iter().filter_map(|message| message.reply.as_ref());
        let replies: HashSet<_> = replies.map(|reply| reply.full_name().to_owned()).collect();
        for index in 0..self.messages.len() {
            let message = &mut self.messages[index];
            let [call_id, error, text] = ["rpcid", "error", "message"]
                .map(|name| message.descriptor.fields().find(|field| ids::fold(field.name()) == name));
            let number = |field: &Option<FieldDescriptor>, fits: fn(Type) -> bool| {
                let is_single = |field: &&FieldDescriptor| !field.is_list() && rust::oneof_of(field).is_none();
                field.as_ref().filter(is_single).filter(|field| fits(field.kind())).map(FieldDescriptor::number)
            };
            let is_varint =
                |kind| matches!(kind, Type::Int32 | Type::Uint32 | Type::Int64 | Type::Uint64 | Type::Enum(_));
            let (id_number, error_number) = (number(&call_id, is_varint), number(&error, is_varint));
            if message.reply.is_some() {
                message.kind = Kind::Request;
            } else if message.kind == Kind::Data
                && (replies.contains(message.descriptor.full_name()) || id_number.and(error_number).is_some())
            {
                message.kind = Kind::Response;
            }
            message.call_id = id_number;
            let is_response = message.kind == Kind::Response;
            if is_response {
                (message.error, message.error_text) = (error_number, number(&text, |kind| kind == Type::String));
            }
            let unused_id = call_id.filter(|_| id_number.is_none() && (is_response || message.kind == Kind::Request));
            for field in unused_id.into_iter().chain(error.filter(|_| error_number.is_none() && is_response)) {
                let (place, name) = (place!(self.sources, field), field.full_name());
                self.warn(format!("{place}: calls ignore `{name}`: it is not a single int, uint or enum"));
            }
        }
    }
}

/// Whether `name` is `full_name` or its last parts. A leading dot asks for the whole.
pub(crate) fn is_named(full_name: &str, name: &str) -> bool {
    match name.strip_prefix('.') {
        Some(whole) => whole == full_name,
        None => full_name.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
    }
}

/// The one item that `name` stands for, among items with their full names.
pub(crate) fn pick<T>(
    what: &str,
    name: &str,
    items: impl Iterator<Item = (impl AsRef<str>, T)>,
) -> std::result::Result<T, String> {
    let mut found: Vec<_> = items.filter(|(full_name, _)| is_named(full_name.as_ref(), name)).collect();
    let exact = found.iter().position(|(full_name, _)| full_name.as_ref() == name);
    match (exact, &found[..]) {
        (None, []) => Err(format!("no {what} is named `{name}`")),
        (None, [(a, _), (b, _), ..]) => Err(format!("`{name}` could be `{}` or `{}`", a.as_ref(), b.as_ref())),
        _ => Ok(found.swap_remove(exact.unwrap_or(0)).1),
    }
}

/// The `//` comments between a declaration and the code before it, nearest first.
pub(crate) fn comments_above<'a>(place: &Place<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines = place.lines.iter().take(place.line).rev().map(|line| line.trim());
    lines.filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("//"))
}

/// The `Y` of ET's `//ResponseType Y`.
pub(crate) fn response_type(comment: &str) -> Option<&str> {
    let mut words = comment.trim_start_matches('/').split_whitespace();
    words.next().filter(|&word| word == "ResponseType").and(words.next())
}

/// Descriptors drop a comment that stands between a message's name and its brace, so it is read from the text.
fn kind_comment(place: &Place) -> Kind {
    let comment = place.lines.get(place.line).and_then(|line| line.split_once("//")).map_or("", |(_, text)| text);
    let word = comment.trim_start_matches('/').trim().split(|c: char| !c.is_ascii_alphanumeric()).next();
    match word.and_then(|word| word.strip_prefix('I')).filter(|rest| rest.starts_with(char::is_uppercase)) {
        Some(word) if word.ends_with("Request") => Kind::Request,
        Some(word) if word.ends_with("Response") => Kind::Response,
        Some(word) if word.ends_with("Message") => Kind::OneWay,
        _ => Kind::Data,
    }
}
