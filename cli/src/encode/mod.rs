//! `framewire encode`: JSON lines in, frames out.

mod values;

use std::{
    io::{self, BufRead, BufReader, IsTerminal, Read},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use framewire::{Frame, Header, layout::Part, simple_rpc};
use framewire_build::Kind;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    console::Console,
    header,
    protocol::{self, Direction, Protocol, Shape},
    text::{self, MAX_TEXT, Put},
    value,
};

#[derive(clap::Args)]
pub struct Args {
    /// JSON lines, as `decode --json` prints them; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write the bytes themselves, not a line of hex for each frame
    #[arg(long)]
    raw: bool,
    /// The direction of lines that give none
    #[arg(short, long)]
    direction: Option<Direction>,
    #[command(flatten)]
    protocol: protocol::Args,
}

/// One frame. Unknown keys are refused, so that a misspelt one cannot drop a value.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"id\": 7, \"body\": \"6869\"}")]
struct Line<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
    message: Option<String>,
    flag: Option<&'a RawValue>,
    seq: Option<&'a RawValue>,
    #[serde(default)]
    extra: Vec<&'a RawValue>,
    direction: Option<Direction>,
    role: Option<String>,
    args: Option<&'a RawValue>,
    fields: Option<&'a RawValue>,
    rest: Option<String>,
    body: Option<String>,
    // These only tell about a frame.
    #[serde(rename = "frame")]
    _frame: Option<IgnoredAny>,
    #[serde(rename = "time")]
    _time: Option<IgnoredAny>,
    #[serde(rename = "connection")]
    _connection: Option<IgnoredAny>,
    #[serde(rename = "reply_to")]
    _reply_to: Option<IgnoredAny>,
    #[serde(rename = "delay")]
    _delay: Option<IgnoredAny>,
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "note")]
    _note: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

pub fn run(args: &Args, console: &mut Console) -> Result<()> {
    ensure!(!(args.raw && io::stdout().is_terminal()), "--raw would write to a terminal: redirect the output");
    let protocol = Protocol::new(&args.protocol)?;
    let mut input = BufReader::with_capacity(256 << 10, text::utf8(text::open(&args.file)?));
    console.input_len = args.file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let (mut line, mut frame, mut total) = (Vec::new(), Vec::new(), 0);
    for number in 1_u64.. {
        if !input.buffer().contains(&b'\n') {
            console.pause(total)?;
        }
        line.clear();
        match input.by_ref().take(MAX_TEXT as u64 + 1).read_until(b'\n', &mut line)? {
            0 => break,
            len @ ..=MAX_TEXT => total += len as u64,
            _ => bail!("line {number} exceeds the limit of {} MiB", MAX_TEXT >> 20),
        }
        let json = str::from_utf8(&line).map_err(|_| anyhow!("line {number} is not UTF-8: save the file as UTF-8"))?;
        // Files that were joined may each have had a byte order mark.
        for parsed in
            serde_json::Deserializer::from_str(json.trim_start_matches('\u{feff}').trim_end()).into_iter::<Line>()
        {
            let mut parsed = parsed.map_err(|error| {
                let hint = if error.is_eof() { " (each object must be on one line, as `jq -c` prints it)" } else { "" };
                anyhow!("line {number}, column {}: {}{hint}", error.column(), cause(&error))
            })?;
            parsed.direction = parsed.direction.or(args.direction);
            frame.clear();
            parsed.encode(&protocol, &mut frame).with_context(|| format!("line {number}"))?;
            if args.raw {
                console.out.extend_from_slice(&frame);
            } else {
                console.out.hex(&frame).text("\n");
            }
        }
    }
    Ok(())
}

impl Line<'_> {
    fn encode(&self, protocol: &Protocol, frame: &mut Vec<u8>) -> Result<()> {
        let header = self.header(protocol)?;
        let body = values::body(self, protocol, header.id)?;
        protocol.layout.encode(&Frame { header, body: &body }, frame)?;
        Ok(())
    }

    fn header(&self, protocol: &Protocol) -> Result<Header> {
        ensure!(self.extra.len() <= 2, "a header has at most two `extra` values");
        let extra = |index: usize| int("extra", self.extra.get(index).copied());
        let (id, flag, seq) = (int("id", self.id)?, int("flag", self.flag)?, int("seq", self.seq)?);
        let mut header = header::Values { id, flag, seq, extra: [extra(0)?, extra(1)?] }.header(&protocol.layout)?;

        let mut id = id.map(|_| header.id);
        let message = self.message.as_deref().map(|name| protocol.message_named(name)).transpose()?;
        let by_message = self.message.as_ref().zip(message.and_then(|it| protocol.id_of(&it.descriptor)));
        for (name, named) in self.method.iter().map(|name| (name, simple_rpc::hash(name))).chain(by_message) {
            let shown = header::Values::of(&protocol.layout, &Header::new(named)).id.unwrap_or(named.into());
            ensure!(*id.get_or_insert(named) == named, "`id` disagrees with `{name}`, whose id is {shown}");
        }
        let needs_id = protocol.layout.field(Part::Id).is_some();
        ensure!(id.is_some() || !needs_id, "it needs an `id`, or a `method` or a `message` that has one");
        header.id = id.unwrap_or(0);
        if let (None, Shape::Message(message)) = (flag, protocol.shape(header.id)) {
            header.reply = message.kind == Kind::Response;
        }
        Ok(header)
    }
}

/// The text of a JSON number or string. Other readers round large numbers, so those are often quoted.
fn word(json: &RawValue) -> &str {
    json.get().trim_matches('"')
}

fn int<T: TryFrom<i128>>(key: &str, json: Option<&RawValue>) -> Result<Option<T>> {
    json.map(|it| value::int(word(it)).with_context(|| format!("`{key}` cannot be {}", text::start(it.get(), 40))))
        .transpose()
}

/// An error without its position, which counts from the wrong place.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text::start(text.rsplit_once(" at line ").map_or(&text, |(cause, _)| cause), 400).into()
}
