//! `framewire gen`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use framewire_build::Storage;

use crate::{console::Console, ids, text::Put};

#[derive(clap::Args)]
pub struct Args {
    /// The .proto files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The Rust file to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "print_ids")]
    out: Option<PathBuf>,
    /// Write nothing, and fail if the file is stale
    #[arg(long, requires = "out")]
    check: bool,
    /// Print each message's id, in the form of an id file
    #[arg(long)]
    print_ids: bool,
    /// Refuse ids that need more bits than this
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..=32))]
    id_bits: u32,
    /// Where strings and lists live: borrowed, owned or heapless:BYTES:ITEMS. NAME= limits it to a package, message or
    /// field
    #[arg(long, value_name = "[NAME=]KIND", value_parser = storage)]
    storage: Vec<(Option<String>, Storage)>,
    /// The name of the enum of all messages with ids
    #[arg(long, value_name = "NAME")]
    enum_name: Option<String>,
    #[command(flatten)]
    ids: ids::Args,
}

pub fn run(args: &Args, console: &mut Console) -> Result<()> {
    let mut builder = args.ids.builder(&args.paths).id_bits(args.id_bits);
    for (name, storage) in &args.storage {
        builder = match name {
            Some(name) => builder.storage_for(name, *storage),
            None => builder.storage(*storage),
        };
    }
    if let Some(name) = &args.enum_name {
        builder = builder.enum_name(name);
    }
    let output = builder.generate()?;
    for warning in output.schema.warnings() {
        console.note(format_args!("warning: {warning}"))?;
    }
    if args.print_ids {
        console.out.text(&output.schema.id_table());
    }
    let Some(out) = &args.out else { return Ok(()) };
    Ok(if args.check { output.check(out) } else { output.write(out) }?)
}

fn storage(text: &str) -> Result<(Option<String>, Storage)> {
    let (name, kind) = text.split_once('=').map_or((None, text), |(name, kind)| (Some(name.into()), kind));
    let storage = match kind {
        "borrowed" => Storage::Borrowed,
        "owned" => Storage::Owned,
        _ => {
            let sizes = kind.strip_prefix("heapless:").and_then(|sizes| sizes.split_once(':'));
            let (bytes, items) = sizes.context("expected `borrowed`, `owned`, or capacities as in `heapless:32:8`")?;
            Storage::Heapless { bytes: bytes.parse()?, items: items.parse()? }
        }
    };
    Ok((name, storage))
}
