//! The `framewire` command: reads captures, watches live traffic and crafts frames.
//!
//! ```text
//! input (capture -> tcp, paste, raw) or tap -> stream -> protocol, body -> show -> console
//! ```

mod body;
mod console;
mod encode;
mod generate;
mod header;
mod ids;
mod input;
mod methods;
mod plain;
mod protocol;
mod show;
mod stream;
mod tap;
mod text;
mod value;

use std::{io, process::ExitCode};

use clap::Parser;

use console::Console;

/// Reads captures, watches live traffic and crafts frames of length-prefixed protocols.
#[derive(Parser)]
#[command(name = "framewire", version)]
enum Command {
    /// Show the frames in a capture, in raw bytes or in pasted text
    Decode(input::Args),
    /// Turn JSON lines into frames
    Encode(encode::Args),
    /// Relay live connections unchanged, and show their frames
    Tap(tap::Args),
    /// Print the signed SimpleRPC id of each name, and report collisions
    Hash(methods::Args),
    /// Generate Rust types from .proto files
    Gen(generate::Args),
}

fn main() -> ExitCode {
    let mut console = Console::default();
    let result = match Command::parse() {
        Command::Decode(args) => input::run(&args, &mut console),
        Command::Encode(args) => encode::run(&args, &mut console),
        Command::Tap(args) => tap::run(&args, &mut console),
        Command::Hash(args) => methods::run(&args, &mut console),
        Command::Gen(args) => generate::run(&args, &mut console),
    };
    if let Err(error) = result.and_then(|()| console.flush()) {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        // Output that cannot be written must not keep the cause from being told.
        _ = console.flush();
        _ = console.fault(format_args!("{error:#}"));
    }
    console.status()
}
