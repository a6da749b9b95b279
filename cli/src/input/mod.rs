//! `framewire decode`: tells the forms of input apart, and feeds each to the printer.

mod capture;
mod paste;
mod reorder;
mod tcp;

use std::{
    io::{self, Cursor, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::{
    console::Console,
    protocol::{self, Direction, Protocol},
    show::{self, Printer},
    stream::{Origin, Stream},
    text,
};

const CHUNK: usize = 64 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// A capture, raw bytes or pasted text; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The form of the input [default: told from its start]
    #[arg(short, long, value_name = "FORM")]
    input: Option<Form>,
    /// In a capture, the server's port; other connections are left out
    #[arg(short, long, value_name = "N", value_delimiter = ',')]
    port: Vec<u16>,
    /// Which way the bytes went, where there is no capture to tell
    #[arg(short, long)]
    direction: Option<Direction>,
    #[command(flatten)]
    view: show::Args,
    #[command(flatten)]
    protocol: protocol::Args,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// A pcap or pcapng capture
    #[value(alias = "pcapng")]
    Pcap,
    /// The bytes of one direction
    Raw,
    /// Text such as `0f 00 00 11 27`
    Hex,
    /// Text such as `15,0,0,17,39`
    #[value(alias = "dec")]
    Decimal,
}

pub fn run(args: &Args, console: &mut Console) -> Result<()> {
    let protocol = Protocol::new(&args.protocol)?;
    if args.file != Path::new("-") {
        console.input_len = args.file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    } else if io::stdin().is_terminal() {
        console.note("paste the bytes, then press Ctrl-D on a new line (Ctrl-Z and Enter on Windows)")?;
    }
    let mut input = text::open(&args.file)?;
    let mut start = Vec::new();
    while start.len() < 4 && read_more(&mut input, &mut start)? {}
    ensure!(!start.is_empty(), "the input is empty");
    let form = args.input.or_else(|| binary_form(&start));
    let mut printer = Printer::new(&args.view, &protocol, console)?;

    if form == Some(Form::Pcap) {
        if args.direction.is_some() {
            printer.console.note("--direction is not used: a capture tells the direction")?;
        }
        capture::read(start, input, tcp::Connections::new(&args.port), &mut printer)?;
        return printer.finish();
    }
    let mut input: Box<dyn Read> = Box::new(Cursor::new(start).chain(input));
    if form != Some(Form::Raw) {
        let bytes = paste::parse(&text::read(input)?, form)?;
        printer.console.input_len = Some(bytes.len() as u64);
        input = Box::new(Cursor::new(bytes));
    }
    if protocol.is_tagged() && args.direction.is_none() {
        printer.console.note("without --direction, the role id of a call to the server shows as its first argument")?;
    }
    let (mut stream, mut chunk, mut total) =
        (Stream::new(Origin { connection: None, direction: args.direction }), Vec::new(), 0);
    while read_more(&mut input, &mut chunk)? {
        stream.push(&chunk, None, &mut printer)?;
        total += chunk.len() as u64;
        printer.console.pause(total)?;
        chunk.clear();
    }
    stream.end(&mut printer)?;
    printer.finish()
}

/// Appends what one read gives, so that live input is not held up. It is false at the end.
fn read_more(input: &mut impl Read, bytes: &mut Vec<u8>) -> Result<bool> {
    let start = bytes.len();
    bytes.resize(start + CHUNK, 0);
    let len = input.read(&mut bytes[start..])?;
    bytes.truncate(start + len);
    Ok(len > 0)
}

/// The form of input that begins with `start`, unless it is text. Nearly every header holds a control character.
fn binary_form(start: &[u8]) -> Option<Form> {
    if capture::has_magic(start) {
        return Some(Form::Pcap);
    }
    let is_binary = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace();
    text::read(start).is_ok_and(|text| text.contains(is_binary)).then_some(Form::Raw)
}
