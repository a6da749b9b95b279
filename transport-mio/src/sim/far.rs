//! The protocol of the simulation, and the far end of a wire, which frames it without the code under test.
//!
//! ```text
//! | length: u32 | id: u16 | seq: u16 | serial: u32 | filler that depends on the serial |
//! ```

use super::world::{Status, Wire};
use framewire::layout::{Counts, Field, Order, Width};
use framewire::{Frame, Header, Layout, Request, Result, ToFrame, Wire, Writer};
use std::collections::VecDeque;
use std::sync::LazyLock;

pub const HEADER: usize = 8;
pub const MAX_BODY: usize = 300_000;
pub const LAYOUT: Layout =
    Layout::new(Order::Big, Counts::Body, &[Field::length(Width::U32), Field::id(Width::U16), Field::seq(Width::U16)])
        .with_max_body(MAX_BODY);

pub const DATA: u32 = 1;
pub const ASK: u32 = 2;
pub const ANSWER: u32 = 3;

/// Its length is odd, so that few other errors in a count of bytes look like some number of pings.
pub const PING: Note = Note { id: 4, serial: 0, len: 29 };

static FILLER: LazyLock<Vec<u8>> = LazyLock::new(|| (0..2 * MAX_BODY).map(|at| (at % 251) as u8).collect());

/// All there is to know of a frame. `len` counts its filler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Note {
    pub id: u32,
    pub serial: u32,
    pub len: usize,
}

#[derive(Wire)]
#[wire(id = ANSWER)]
pub struct Answer {
    pub serial: u32,
}

impl Note {
    pub fn of(frame: &Frame<'_>) -> Self {
        let (serial, filler) = frame.body.split_first_chunk().expect("each body has a serial");
        let note = Self { id: frame.header.id, serial: u32::from_be_bytes(*serial), len: filler.len() };
        assert!(filler == note.filler(), "the body of {note:?} is damaged");
        note
    }

    pub fn size(&self) -> usize {
        HEADER + 4 + self.len
    }

    pub fn bytes(&self, seq: u16) -> Vec<u8> {
        let (length, id) = ((4 + self.len as u32).to_be_bytes(), (self.id as u16).to_be_bytes());
        [&length[..], &id, &seq.to_be_bytes(), &self.serial.to_be_bytes(), self.filler()].concat()
    }

    fn filler(&self) -> &'static [u8] {
        &FILLER[self.serial as usize % 251..][..self.len]
    }
}

impl ToFrame for Note {
    fn header(&self) -> Header {
        Header::new(self.id)
    }

    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        w.bytes(&self.serial.to_be_bytes());
        w.bytes(self.filler());
        Ok(())
    }
}

impl Request for Note {
    type Reply = Answer;
    const CALL_ID: u32 = 0;
}

/// The first frame of `bytes` and its `seq`, if it is whole.
pub fn parse(bytes: &[u8]) -> Option<(Note, u16)> {
    let (&[a, b, c, d, e, f, g, h], rest) = bytes.split_first_chunk()?;
    let body = rest.get(..u32::from_be_bytes([a, b, c, d]) as usize)?;
    Some((Note::of(&Frame::new(u16::from_be_bytes([e, f]).into(), body)), u16::from_be_bytes([g, h])))
}

#[derive(Default)]
pub struct Far {
    /// The frames that it has sent and the loop has yet to deliver.
    pub owed: VecDeque<Note>,
    /// Bytes that it has yet to put on the wire.
    pub held: VecDeque<u8>,
    pub sent_garbage: bool,
    /// Whether it has stopped reading.
    pub stalled: bool,
    parsed: usize,
}

impl Far {
    pub fn queue(&mut self, wire: &Wire, note: Note, seq: u16) {
        if !self.sent_garbage && !wire.is_ending() {
            self.owed.push_back(note);
            self.held.extend(&note.bytes(seq));
        }
    }

    pub fn queue_garbage(&mut self) {
        self.held.extend([0xff; HEADER]);
        self.sent_garbage = true;
    }

    /// Puts up to `len` held bytes on the wire.
    pub fn transmit(&mut self, wire: &mut Wire, len: usize) {
        let len = len.min(self.held.len());
        if len > 0 && wire.status == Status::Up && !wire.far_shut {
            wire.send(&self.held.make_contiguous()[..len]);
            self.held.drain(..len);
        }
    }

    /// Reads up to `len` bytes, and answers seven requests in eight.
    pub fn receive(&mut self, wire: &mut Wire, len: usize) {
        wire.take(if self.stalled { 0 } else { len });
        while let Some((note, seq)) = parse(&wire.written[self.parsed..wire.taken]) {
            self.parsed += note.size();
            if note.id == ASK && note.serial % 8 != 0 {
                self.queue(wire, Note { id: ANSWER, len: 0, ..note }, seq);
            }
        }
    }
}
