//! SimpleRPC's method names: `framewire hash`, and the list that `--names` gives.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use framewire::simple_rpc::hash;
use framewire_build::Schema;
use prost_reflect::MessageDescriptor;

use crate::{
    console::Console,
    text::{self, Put},
    value::Type,
};

#[derive(clap::Args)]
pub struct Args {
    /// Method names; case matters
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(args: &Args, console: &mut Console) -> Result<()> {
    let mut methods = Methods::default();
    for name in &args.names {
        console.out.int(hash(name).cast_signed()).text("\n");
        if let Err(collision) = methods.add(name) {
            console.fault(collision)?;
        }
    }
    Ok(())
}

pub struct Method {
    pub name: String,
    /// The types of its message arguments in order, which the wire does not name.
    pub messages: Vec<MessageDescriptor>,
    /// The id of the call that answers it.
    pub reply: Option<u32>,
}

/// Methods by id.
#[derive(Default)]
pub struct Methods(BTreeMap<u32, Method>);

impl Methods {
    pub fn get(&self, id: u32) -> Option<&Method> {
        self.0.get(&id)
    }

    pub fn name_messages(&self) -> bool {
        self.0.values().any(|method| !method.messages.is_empty())
    }

    /// Adds the methods of a file, or of `source` itself if it cannot be meant as a path.
    pub fn load(&mut self, source: &str, schema: Option<&Schema>) -> Result<()> {
        let is_path = Path::new(source).exists() || source.contains(['/', '\\', '.']) && !source.contains('(');
        let list = if is_path { text::read(text::open(source.as_ref())?)? } else { source.into() };
        let mut is_empty = true;
        for (number, mut line) in text::lines(&list) {
            while let Some(start) = line.find(|c: char| !c.is_whitespace() && !",;\"'".contains(c)) {
                line = self.entry(&line[start..], schema).with_context(|| format!("{source}:{number}"))?;
                is_empty = false;
            }
        }
        ensure!(!is_empty, "{source}: there are no method names in it");
        Ok(())
    }

    /// Adds the `Name(Type, ..) -> Reply` at the start of `line`, and returns what follows it.
    fn entry<'a>(&mut self, line: &'a str, schema: Option<&Schema>) -> Result<&'a str> {
        let (name, mut rest) = split_name(line)?;
        let method = self.add(name)?;
        if let Some(list) = rest.strip_prefix('(') {
            let types;
            (types, rest) = list.split_once(')').context("a `(` is not closed on its line")?;
            let types =
                types.split(',').map(str::trim).filter(|it| !it.is_empty() && Type::from_str(it, false).is_err());
            if let Some(schema) = schema {
                method.messages = types.map(|it| Ok(schema.message(it)?.descriptor.clone())).collect::<Result<_>>()?;
            }
        }
        if let Some(after) = rest.trim_start().strip_prefix("->") {
            let (reply, _) = split_name(after.trim_start())?;
            method.reply = Some(hash(reply));
            // The reply is an entry of its own, and may have types too.
            return Ok(after);
        }
        Ok(rest)
    }

    fn add(&mut self, name: &str) -> Result<&mut Method> {
        let id = hash(name);
        let method =
            self.0.entry(id).or_insert_with(|| Method { name: name.into(), messages: Vec::new(), reply: None });
        if method.name != name {
            bail!("collision: `{}` and `{name}` both have the id {}", method.name, id.cast_signed());
        }
        Ok(method)
    }
}

fn split_name(text: &str) -> Result<(&str, &str)> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).unwrap_or(text.len());
    ensure!(
        end > 0,
        "expected a method such as `ReqMove` or `ReqMove(Move) -> OnMove`, found {:?}",
        text::start(text, 40)
    );
    Ok((&text[..end], text[end..].trim_start()))
}
