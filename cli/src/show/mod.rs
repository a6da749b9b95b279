//! Shows frames, in the view that the options choose.

mod calls;
mod explain;
mod json;
mod line;
mod values;

use std::{fmt::Display, net::SocketAddr, time::Duration};

use anyhow::Result;
use framewire::Frame;

use crate::{
    body::Body,
    console::Console,
    header,
    protocol::{Direction, Protocol},
    stream::Origin,
    text::Put,
};
use calls::{Answer, Calls};

/// A wrong schema may fail every frame. Past so many messages, the frames' own lines tell enough.
const MAX_BODY_MESSAGES: u64 = 20;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "View")]
pub struct Args {
    /// Print a JSON line for each frame, which `encode` reads
    #[arg(long, conflicts_with_all = ["explain", "full"])]
    json: bool,
    /// Label every byte
    #[arg(long)]
    explain: bool,
    /// Do not shorten long strings and lists
    #[arg(long)]
    full: bool,
}

/// All that is known of a frame.
struct Shown<'a> {
    /// Its place in the output, from 1.
    number: u64,
    origin: Origin,
    time: Option<Duration>,
    frame: &'a Frame<'a>,
    header: header::Values,
    body: Body<'a>,
    answer: Option<Answer>,
}

pub struct Printer<'a> {
    pub protocol: &'a Protocol,
    pub console: &'a mut Console,
    view: &'a Args,
    calls: Calls,
    /// The time that the default view counts from.
    start: Option<Duration>,
    frames: u64,
    bad_bodies: u64,
}

impl<'a> Printer<'a> {
    pub fn new(view: &'a Args, protocol: &'a Protocol, console: &'a mut Console) -> Result<Self> {
        if protocol.lacks_argument_types() {
            console.note("SimpleRPC's frames do not name message types: add them, as in --names 'ReqMove(Move)'")?;
        }
        Ok(Self { protocol, console, view, calls: Calls::default(), start: None, frames: 0, bad_bodies: 0 })
    }

    /// Times count from the first that is seen, as Wireshark's do.
    pub fn saw_time(&mut self, time: Option<Duration>) {
        self.start = self.start.or(time);
    }

    pub fn connection(&mut self, number: u64, client: SocketAddr, server: SocketAddr) {
        if !self.view.json {
            self.console.out.format(format_args!("connection {number}: client {client}, server {server}\n"));
        }
    }

    /// Shows a frame, whose `bytes` start at `offset` in their stream.
    pub fn frame(
        &mut self,
        origin: Origin,
        time: Option<Duration>,
        offset: u64,
        frame: &Frame,
        bytes: &[u8],
    ) -> Result<()> {
        self.frames += 1;
        let (protocol, out) = (self.protocol, &mut self.console.out);
        let header = header::Values::of(&protocol.layout, &frame.header);
        let body = Body::read(protocol, frame, origin.direction);
        let mut shown = Shown { number: self.frames, origin, time, frame, header, body, answer: None };
        shown.answer = self.calls.pair(protocol, &shown);
        if self.view.json {
            json::write(out, protocol, &shown);
        } else {
            line::write(out, protocol, &shown, self.start, self.view.full);
        }
        let header_len = || protocol.layout.peek(bytes).ok().flatten().map_or(0, |head| head.header_len);
        if self.view.explain {
            explain::write(out, protocol, &shown, bytes, header_len(), offset);
        }
        if let Some((at, cause)) = &shown.body.error {
            self.bad_bodies += 1;
            if self.bad_bodies <= MAX_BODY_MESSAGES {
                self.fault(
                    origin,
                    offset + (header_len() + at) as u64,
                    format_args!("frame {}: {cause}", shown.number),
                )?;
            }
        }
        self.console.flush_if_full()
    }

    /// Reports what is wrong at an offset of a stream.
    pub fn fault(&mut self, origin: Origin, offset: u64, cause: impl Display) -> Result<()> {
        let way = if origin.direction == Some(Direction::ToServer) { "server" } else { "client" };
        let place = origin.connection.map_or_else(String::new, |number| format!("connection {number} to the {way}, "));
        self.console.fault(format_args!("{place}offset {offset}: {cause}"))
    }

    pub fn finish(self) -> Result<()> {
        if self.bad_bodies == 0 {
            return Ok(());
        }
        let (bad, all) = (self.bad_bodies, self.frames);
        let hint = "check --layout and the options that describe bodies, or add --body bytes";
        self.console.fault(format_args!("{bad} of {all} bodies could not be read: {hint}"))
    }
}
