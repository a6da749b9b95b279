//! One direction of a connection: bytes in, frames and faults out.

use std::{collections::VecDeque, mem, time::Duration};

use anyhow::Result;
use framewire::{Error, Layout, layout::Part};

use crate::{
    body::Body,
    header,
    protocol::{Direction, Protocol},
    show::Printer,
};

/// How many of the latest segments are tried as the start of a frame, once the place is lost.
const SEARCHED_SEGMENTS: usize = 16;

/// So many good frames in a row are no accident, even if the last segment ends inside another.
const CONVINCING_FRAMES: usize = 8;

/// Where bytes come from.
#[derive(Clone, Copy)]
pub struct Origin {
    pub connection: Option<u64>,
    pub direction: Option<Direction>,
}

enum State {
    /// The buffer starts a frame.
    InStep,
    /// So many bytes remain of a frame that a gap has spoilt.
    Skipping(u64),
    /// It is not known where frames start. The buffer holds segments of these lengths.
    Lost { since: u64, segments: VecDeque<usize> },
    /// Nothing more can be read.
    Ended,
}

pub struct Stream {
    origin: Origin,
    state: State,
    buffer: Vec<u8>,
    /// The offset in the stream of the buffer's start.
    offset: u64,
    /// Whether the place was found by search, and so may be wrong.
    searched: bool,
}

impl Stream {
    pub fn new(origin: Origin) -> Self {
        Self { origin, state: State::InStep, buffer: Vec::new(), offset: 0, searched: false }
    }

    /// The memory that it holds.
    pub fn held(&self) -> usize {
        self.buffer.capacity()
    }

    /// Drops what is buffered, and looks for the next frame at the start of each segment.
    pub fn lose_place(&mut self) {
        self.offset += mem::take(&mut self.buffer).len() as u64;
        (self.state, self.searched) = (State::Lost { since: self.offset, segments: VecDeque::new() }, true);
    }

    /// Takes the next bytes, which arrived at `time`.
    pub fn push(&mut self, mut bytes: &[u8], time: Option<Duration>, printer: &mut Printer) -> Result<()> {
        if let State::Skipping(left) = self.state {
            let skipped = left.min(bytes.len() as u64);
            (bytes, self.offset) = (&bytes[skipped as usize..], self.offset + skipped);
            self.state = if skipped == left { State::InStep } else { State::Skipping(left - skipped) };
        }
        if bytes.is_empty() || matches!(self.state, State::Ended) {
            return Ok(());
        }
        self.buffer.extend_from_slice(bytes);
        if matches!(self.state, State::Lost { .. }) {
            if !self.search(bytes.len(), printer.protocol) {
                return Ok(());
            }
            self.report_skipped(printer)?;
            self.state = State::InStep;
        }

        let mut done = 0;
        loop {
            let (rest, offset) = (&self.buffer[done..], self.offset + done as u64);
            match printer.protocol.layout.split(rest) {
                Ok(Some((frame, after))) => {
                    let len = rest.len() - after.len();
                    printer.frame(self.origin, time, offset, &frame, &rest[..len])?;
                    done += len;
                }
                Ok(None) => break,
                Err(cause) => {
                    let start = const_hex::encode(&rest[..rest.len().min(12)]);
                    let hint =
                        if matches!(cause, Error::TooLarge { .. }) { " (`max=N` after it sets the limit)" } else { "" };
                    let message = format!("no frame starts with {start}: {cause}. Is --layout right{hint}?");
                    self.consume(self.buffer.len());
                    let lost = State::Lost { since: offset, segments: VecDeque::new() };
                    self.state = if self.searched { lost } else { State::Ended };
                    return printer.fault(self.origin, offset, message);
                }
            }
        }
        self.consume(done);
        Ok(())
    }

    /// Steps over `len` bytes that are missing for the given reason.
    pub fn gap(&mut self, len: u64, reason: &str, printer: &mut Printer) -> Result<()> {
        let at = self.offset + self.buffer.len() as u64;
        let left = match self.state {
            State::Ended => return Ok(()),
            State::Skipping(left) => Some(left),
            State::InStep => {
                let head = printer.protocol.layout.peek(&self.buffer).ok().flatten();
                head.map(|head| (head.frame_len - self.buffer.len()) as u64)
            }
            State::Lost { .. } => None,
        };
        let spoilt = match self.state {
            State::InStep if !self.buffer.is_empty() => format!(", inside the frame at offset {}", self.offset),
            _ => String::new(),
        };
        self.consume(self.buffer.len());
        self.report_skipped(printer)?;
        self.offset += len;
        match left.and_then(|left| left.checked_sub(len)) {
            Some(left) => self.state = State::Skipping(left),
            None => self.lose_place(),
        }
        printer.fault(self.origin, at, format_args!("gap: {len} bytes {reason}{spoilt}"))
    }

    /// Reports what is left unread.
    pub fn end(&mut self, printer: &mut Printer) -> Result<()> {
        if matches!(self.state, State::InStep) && !self.buffer.is_empty() {
            printer.fault(self.origin, self.offset, cut_off(&printer.protocol.layout, &self.buffer))?;
        }
        self.consume(self.buffer.len());
        self.report_skipped(printer)?;
        (self.state, self.buffer) = (State::Ended, Vec::new());
        Ok(())
    }

    /// Gives up the frame that is being collected, to free its memory.
    pub fn shed(&mut self, printer: &mut Printer) -> Result<()> {
        if matches!(self.state, State::InStep) && !self.buffer.is_empty() {
            printer.fault(self.origin, self.offset, "a frame is dropped: too many are unfinished at once")?;
            self.lose_place();
        } else if let State::Lost { segments, .. } = &mut self.state {
            segments.clear();
            self.consume(self.buffer.len());
        }
        self.buffer.shrink_to_fit();
        Ok(())
    }

    fn consume(&mut self, len: usize) {
        self.offset += len as u64;
        self.buffer.drain(..len);
        if self.buffer.is_empty() {
            // A capture may hold many idle connections.
            self.buffer.shrink_to(256);
        }
    }

    /// Notes a new segment of `len` bytes, and drops all before the first segment that frames start at, if any.
    fn search(&mut self, len: usize, protocol: &Protocol) -> bool {
        let State::Lost { segments, .. } = &mut self.state else { return true };
        segments.push_back(len);
        let mut starts = segments.iter().scan(0, |end, len| Some(mem::replace(end, *end + len)));
        let found = starts.find(|&start| are_frames(&self.buffer[start..], protocol, self.origin.direction));
        let stale = if segments.len() == SEARCHED_SEGMENTS { segments.pop_front() } else { None };
        self.consume(found.or(stale).unwrap_or(0));
        found.is_some()
    }

    fn report_skipped(&self, printer: &mut Printer) -> Result<()> {
        match self.state {
            State::Lost { since, .. } if since < self.offset => {
                let len = self.offset - since;
                printer.fault(
                    self.origin,
                    since,
                    format_args!("{len} bytes are skipped: no frame is seen to start there"),
                )
            }
            _ => Ok(()),
        }
    }
}

/// Whether `bytes` are whole frames with good bodies. Headers are tried first, as they cost far less.
fn are_frames(mut bytes: &[u8], protocol: &Protocol, direction: Option<Direction>) -> bool {
    let mut frames = Vec::new();
    while !bytes.is_empty() && frames.len() < CONVINCING_FRAMES {
        let Ok(Some((frame, rest))) = protocol.layout.split(bytes) else { return false };
        frames.push(frame);
        bytes = rest;
    }
    frames.iter().all(|frame| Body::read(protocol, frame, direction).error.is_none())
}

fn cut_off(layout: &Layout, bytes: &[u8]) -> String {
    let have = bytes.len();
    let Ok(Some(head)) = layout.peek(bytes) else {
        return format!("the bytes end inside a header, after {}", const_hex::encode(bytes));
    };
    let spans: Vec<_> = header::spans(layout, &bytes[..head.header_len]).collect();
    let later = spans.iter().rev().take_while(|(field, _)| field.part() != Part::Length);
    let length_end = head.header_len - later.map(|(_, bytes)| bytes.len()).sum::<usize>();
    format!(
        "the frame is cut off: its length announces {} more bytes, but {} are there ({have} of {} in all)",
        head.frame_len - length_end,
        have - length_end,
        head.frame_len
    )
}
