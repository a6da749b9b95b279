//! The options that give ids to a schema's messages, and the `// opcode` comments that serve without any.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use anyhow::{Context, Result, bail, ensure};
use framewire_build::{Builder, Message, Schema};

use crate::text;

const OPTIONS: &str = "add --ids-by-order FILE=BASE (as ET numbers them), --ids-from-enum, --ids-from-option, \
                       --ids-from-comment or --ids-from-file";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Schema")]
pub struct Args {
    /// A folder in which to look for imports
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Number a file's messages from BASE + 1, as ET does
    #[arg(long, value_name = "FILE=BASE", value_parser = order)]
    ids_by_order: Vec<(PathBuf, u32)>,
    /// Pair an enum's values with messages by name, as in 'MsgId,MSG_*,*'
    #[arg(long, value_name = "ENUM[,VALUES[,MESSAGES]]")]
    ids_from_enum: Vec<String>,
    /// Read ids from a custom message option
    #[arg(long, value_name = "NAME")]
    ids_from_option: Vec<String>,
    /// Read the number after this text in each message's comment
    #[arg(long, value_name = "MARKER")]
    ids_from_comment: Vec<String>,
    /// Read lines of `Name = id -> Reply`
    #[arg(long, value_name = "FILE")]
    ids_from_file: Vec<PathBuf>,
}

impl Args {
    pub fn builder(&self, inputs: &[PathBuf]) -> Builder {
        let it = inputs.iter().fold(Builder::new(), Builder::input);
        let it = self.include.iter().fold(it, Builder::include);
        let it = self.ids_by_order.iter().fold(it, |it, (file, base)| it.ids_by_order(file, *base));
        let it = self.ids_from_enum.iter().fold(it, |it, rule| {
            let (name, patterns) = rule.split_once(',').unwrap_or((rule, "*"));
            let (values, messages) = patterns.split_once(',').unwrap_or((patterns, "*"));
            it.ids_from_enum(name.trim(), values.trim(), messages.trim())
        });
        let it = self.ids_from_option.iter().fold(it, |it, name| it.ids_from_option(name));
        let it = self.ids_from_comment.iter().fold(it, |it, marker| it.ids_from_comment(marker));
        self.ids_from_file.iter().fold(it, Builder::ids_from_file)
    }

    /// Whether any rule for ids is given.
    pub fn any(&self) -> bool {
        let named = [&self.ids_from_enum, &self.ids_from_option, &self.ids_from_comment];
        !(self.ids_by_order.is_empty() && self.ids_from_file.is_empty() && named.iter().all(|it| it.is_empty()))
    }
}

fn order(rule: &str) -> Result<(PathBuf, u32)> {
    let parts =
        rule.rsplit_once('=').and_then(|(file, base)| Some((file.into(), text::number(base)?.try_into().ok()?)));
    parts.context("expected a file and a number, as in `OuterMessage.proto=10001`")
}

/// The messages by id: those that the options gave, or else those of the `// opcode` comments.
pub fn messages(schema: &Schema, preset: &str) -> Result<BTreeMap<u32, Message>> {
    let mut by_id: BTreeMap<_, _> = schema.messages().iter().filter_map(|it| Some((it.id?, it.clone()))).collect();
    if !by_id.is_empty() {
        return Ok(by_id);
    }
    let mut comments = HashMap::new();
    for file in schema.pool().file_descriptor_protos() {
        let locations = file.source_code_info.iter().flat_map(|info| &info.location);
        comments.extend(locations.filter_map(|at| Some(((file.name(), &at.path[..]), at.leading_comments.as_ref()?))));
    }
    for message in schema.messages() {
        let (file, name) = (message.descriptor.parent_file(), message.descriptor.name());
        let comment = comments.get(&(file.name(), message.descriptor.path())).map_or("", |it| it).to_lowercase();
        let Some(choices) = comment.lines().find_map(opcodes) else { continue };
        let Some(choice) = choices.iter().find(|(_, layout)| layout.is_none_or(|layout| layout == preset)) else {
            bail!("the comment on `{name}` gives its opcode only for other layouts: {OPTIONS}");
        };
        if let Some(id) = choice.0
            && let Some(other) = by_id.insert(id, message.clone())
        {
            bail!("the comments on `{}` and `{name}` both give the opcode {id}: {OPTIONS}", other.descriptor.name());
        }
    }
    ensure!(!by_id.is_empty(), "the schema does not say which id each message has: {OPTIONS}");
    Ok(by_id)
}

/// Reads `opcode 7` or `opcode 7 in et4, absent in et5`, as ids with the layout that each is for. Prose is `None`.
fn opcodes(line: &str) -> Option<Vec<(Option<u32>, Option<&str>)>> {
    let id = |word| if word == "absent" { Some(None) } else { text::number(word)?.try_into().ok().map(Some) };
    let clauses = line.trim().strip_prefix("opcode")?.trim_start_matches([' ', ':', '=']).split(',');
    let choices = clauses.map(|clause| match clause.split_whitespace().collect::<Vec<_>>()[..] {
        [word] => Some((id(word)?, None)),
        [word, "in", layout] => Some((id(word)?, Some(layout))),
        _ => None,
    });
    choices.collect()
}
