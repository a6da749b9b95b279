//! The ways in which schemas give ids to their messages.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use prost_reflect::{EnumDescriptor, Value};

use crate::{
    Builder, Error, Kind, Message, Schema,
    error::{Result, bail},
    schema::{comments_above, pick},
};

#[derive(Debug, Clone)]
pub(crate) enum Scheme {
    Order { file: PathBuf, base: u32 },
    Enum { name: String, values: String, messages: String },
    Option(String),
    Comment(String),
}

/// Ids by index into the schema's messages, before their range is checked.
type Found = Vec<(usize, i128)>;

impl Scheme {
    pub fn apply(&self, schema: &mut Schema) -> Result<()> {
        let (found, rule) = match self {
            Self::Order { file, base } => (by_order(schema, file, *base)?, format!("the order of {}", file.display())),
            Self::Enum { name, values, messages } => (
                from_enum(schema, name, values, messages)?,
                format!("pairing values `{values}` of `{name}` with messages `{messages}`"),
            ),
            Self::Option(name) => (from_option(schema, name)?, format!("the option `{name}`")),
            Self::Comment(marker) => (from_comment(schema, marker)?, format!("comments with `{marker}`")),
        };
        if found.is_empty() {
            bail!("no message gets an id from {rule}");
        }
        for (index, number) in found {
            let message = &schema.messages[index];
            let Some(id) = narrow(number) else {
                let name = message.descriptor.full_name();
                bail!("{}: the id of `{name}`, {number}, does not fit in 32 bits", schema.place(message));
            };
            schema.messages[index].id = Some(id);
        }
        Ok(())
    }

    pub fn id_enum(&self, schema: &Schema) -> Option<EnumDescriptor> {
        if let Self::Enum { name, .. } = self { find_enum(schema, name).ok() } else { None }
    }
}

/// Refuses repeated and over-wide ids, and warns of what the rules left out.
pub(crate) fn check(schema: &mut Schema, settings: &Builder) -> Result<()> {
    let bits = settings.id_bits.unwrap_or(32);
    let mut owners = HashMap::new();
    for message in &schema.messages {
        let (Some(id), name) = (message.id, message.descriptor.full_name()) else { continue };
        if id.checked_shr(bits).is_some_and(|rest| rest != 0) {
            bail!("{}: the id of `{name}`, {id}, does not fit in the layout's {bits} bits", schema.place(message));
        }
        if let Some(first) = owners.insert(id, message) {
            let (other, there) = (first.descriptor.full_name(), schema.place(first));
            bail!("{}: `{name}` and `{other}` ({there}) both have the id {id}", schema.place(message));
        }
    }

    let mut lists = Vec::new();
    let names = |keep: &dyn Fn(&Message) -> bool| -> Vec<String> {
        schema.messages.iter().filter(|it| keep(it)).map(|it| it.descriptor.name().into()).collect()
    };
    let id_enums: Vec<_> = settings.schemes.iter().filter_map(|scheme| scheme.id_enum(schema)).collect();
    for ids in &id_enums {
        let unused = ids.values().filter(|value| value.number() != 0 && !owners.contains_key(&(value.number() as u32)));
        let unused = unused.map(|value| value.name().to_owned()).collect();
        lists.push((format!("values of `{}` without a message", ids.full_name()), unused));
    }
    if !id_enums.is_empty() {
        let unpaired = names(&|it| it.id.is_none() && it.descriptor.parent_message().is_none());
        lists.push(("messages without an id".into(), unpaired));
    }
    let unanswered = names(&|it| {
        let is_request = it.kind == Kind::Request || it.reply.is_some();
        is_request && it.id.is_some() && it.reply.as_ref().and_then(|reply| schema.get(reply)?.id).is_none()
    });
    lists.push((
        "requests that cannot be called until an id file names a reply with an id (`A -> B`)".into(),
        unanswered,
    ));
    for (what, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        schema.warn(format!("{what}: {}", names.join(", ")));
    }
    Ok(())
}

/// A name without its case and underscores.
pub(crate) fn fold(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

/// A decimal or `0x` number.
pub(crate) fn parse_number(text: &str) -> Option<i128> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}

/// The 32 bits of a signed or unsigned id.
pub(crate) fn narrow(number: i128) -> Option<u32> {
    u32::try_from(number).ok().or_else(|| i32::try_from(number).ok().map(i32::cast_unsigned))
}

fn by_order(schema: &Schema, file: &Path, base: u32) -> Result<Found> {
    let (inputs, real) = (&schema.sources.inputs, file.canonicalize().ok());
    let mut files: Vec<_> = inputs.iter().filter(|(_, path)| Some(path) == real.as_ref()).collect();
    if files.is_empty() {
        files.extend(inputs.iter().filter(|(input, path)| path.ends_with(file) || Path::new(input.name()) == file));
    }
    let [(input, _)] = files[..] else {
        bail!("ids by order need one input file named {}, and there are {}", file.display(), files.len());
    };
    let top_level = |it: &Message| it.descriptor.parent_file() == *input && it.descriptor.parent_message().is_none();
    let indices = (0..schema.messages.len()).filter(|&index| top_level(&schema.messages[index]));
    Ok(indices.zip(i128::from(base) + 1..).collect())
}

fn find_enum(schema: &Schema, name: &str) -> Result<EnumDescriptor> {
    pick("enum", name, schema.pool().all_enums().map(|it| (it.full_name().to_owned(), it))).map_err(Error::new)
}

fn from_enum(schema: &Schema, name: &str, values: &str, messages: &str) -> Result<Found> {
    let (value_stem, message_stem) = (stem(values)?, stem(messages)?);
    let mut numbers: HashMap<String, HashSet<i32>> = HashMap::new();
    for value in find_enum(schema, name)?.values() {
        if let Some(stem) = value_stem(value.name()) {
            numbers.entry(stem).or_default().insert(value.number());
        }
    }
    // A name that fits two different values stays unpaired, and so is listed.
    let number = |message: &Message| {
        let numbers = numbers.get(&message_stem(message.descriptor.name())?).filter(|numbers| numbers.len() == 1)?;
        numbers.iter().next().filter(|_| message.descriptor.parent_message().is_none()).copied()
    };
    Ok(schema.messages.iter().enumerate().filter_map(|(index, it)| Some((index, number(it)?.into()))).collect())
}

/// A function from a name to the folded part of it that the pattern's `*` stands for.
fn stem(pattern: &str) -> Result<impl Fn(&str) -> Option<String>> {
    let Some((prefix, suffix)) = pattern.split_once('*').map(|(prefix, suffix)| (fold(prefix), fold(suffix))) else {
        bail!("the pattern `{pattern}` needs a `*`, as in `MSG_*`");
    };
    Ok(move |name: &str| Some(fold(name).strip_prefix(&prefix)?.strip_suffix(&suffix)?.to_owned()))
}

fn from_option(schema: &Schema, name: &str) -> Result<Found> {
    let options = schema.pool().all_extensions();
    let options = options.filter(|option| option.containing_message().full_name() == "google.protobuf.MessageOptions");
    let options = options.map(|option| (option.full_name().to_owned(), option));
    let option = pick("message option", name.trim_matches(['(', ')']), options).map_err(Error::new)?;
    let mut found = Vec::new();
    for (index, message) in schema.messages.iter().enumerate() {
        let options = message.descriptor.options();
        if options.has_extension(&option) {
            let number = match *options.get_extension(&option) {
                Value::I32(number) | Value::EnumNumber(number) => number.into(),
                Value::U32(number) => number.into(),
                Value::I64(number) => number.into(),
                Value::U64(number) => number.into(),
                _ => bail!("{}: the option `{name}` is not an integer or an enum", schema.place(message)),
            };
            found.push((index, number));
        }
    }
    Ok(found)
}

fn from_comment(schema: &Schema, marker: &str) -> Result<Found> {
    let mut found = Vec::new();
    for (index, message) in schema.messages.iter().enumerate() {
        let place = schema.place(message);
        let mut lines = place.lines.iter().skip(place.line).map(|line| line.split_once("//").unwrap_or((line, "")));
        let first = lines.next();
        let is_open = first.is_some_and(|(code, _)| !code.contains('}'));
        let body = lines.take_while(|(code, _)| is_open && matches!(code.trim(), "" | "{"));
        let mut comments = first.into_iter().chain(body).map(|(_, comment)| comment).chain(comments_above(&place));
        let Some((_, rest)) = comments.find_map(|comment| comment.split_once(marker)) else { continue };
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":：=".contains(c));
        let word = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
        let Some(number) = parse_number(word) else {
            bail!("{place}: `{marker}` is followed by `{rest}`, not by a number");
        };
        found.push((index, number));
    }
    Ok(found)
}
