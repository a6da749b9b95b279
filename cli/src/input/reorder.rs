//! Puts the segments of one direction of a TCP connection in order, each byte once.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;

use super::tcp::Segment;
use crate::{
    show::Printer,
    stream::{Origin, Stream},
};

/// How much may wait for a missing segment before that counts as lost. It exceeds TCP's usual windows.
const MAX_WAITING: usize = 16 << 20;

/// What a waiting segment costs beside its bytes.
const OVERHEAD: usize = 96;

pub struct Reorder {
    origin: Origin,
    stream: Stream,
    /// The sequence number of offset 0.
    base: Option<u32>,
    /// Whether offset 0 is only where the capture starts.
    mid_stream: bool,
    /// The offset of the next byte due.
    next: u64,
    /// How far sequence and acknowledgement numbers show that the sender got.
    sent: u64,
    fin: Option<u64>,
    waiting: BTreeMap<u64, (Vec<u8>, Option<Duration>)>,
    waiting_cost: usize,
}

impl Reorder {
    pub fn new(origin: Origin) -> Self {
        let (stream, waiting) = (Stream::new(origin), BTreeMap::new());
        Self { origin, stream, base: None, mid_stream: false, next: 0, sent: 0, fin: None, waiting, waiting_cost: 0 }
    }

    /// The memory that it holds.
    pub fn held(&self) -> usize {
        self.waiting_cost + self.stream.held()
    }

    pub fn is_closed(&self) -> bool {
        self.fin.is_some_and(|fin| self.next >= fin)
    }

    /// Takes the sequence number of the stream's first byte from a handshake. False if it is of another connection.
    pub fn start(&mut self, first: u32) -> bool {
        let is_ours = *self.base.get_or_insert(first) == first;
        self.mid_stream &= !is_ours;
        is_ours
    }

    /// Notes that the other side has all before `number`.
    pub fn acknowledged(&mut self, number: u32) {
        if let Some(offset) = self.offset(number).filter(|&offset| offset < (self.next + MAX_WAITING as u64) as i64) {
            self.sent = self.sent.max(offset.max(0) as u64);
        }
    }

    pub fn push(&mut self, segment: &Segment, printer: &mut Printer) -> Result<()> {
        let (tcp, bytes) = (segment.tcp, segment.tcp.payload());
        let number = tcp.sequence_number().wrapping_add(tcp.syn().into());
        if self.base.is_none() && !bytes.is_empty() {
            (self.base, self.mid_stream) = (Some(number), true);
            self.stream.lose_place();
        }
        // A reset's sequence number may be anything, and its bytes are no part of the stream.
        let Some(start) = self.offset(number).filter(|_| !tcp.rst() && !self.is_closed()) else { return Ok(()) };
        let Ok(end) = u64::try_from(start + bytes.len() as i64 + i64::from(segment.cut)) else { return Ok(()) };
        self.sent = self.sent.max(end);
        self.fin = self.fin.or(tcp.fin().then_some(end));

        if start <= self.next as i64 {
            self.deliver(start, bytes, segment.time, printer)?;
            self.drain(segment.time, printer)?;
        } else if self.waiting.get(&(start as u64)).map_or(0, |(old, _)| old.len()) < bytes.len() {
            let old = self.waiting.insert(start as u64, (bytes.into(), segment.time));
            self.waiting_cost += bytes.len() + OVERHEAD - old.map_or(0, |(old, _)| old.len() + OVERHEAD);
        }
        while self.waiting_cost > MAX_WAITING {
            self.skip_gap(printer)?;
        }
        if self.is_closed() { self.stream.end(printer) } else { Ok(()) }
    }

    /// Stops waiting for missing segments, and frees what memory it can.
    pub fn shed(&mut self, printer: &mut Printer) -> Result<()> {
        if self.waiting.is_empty() {
            return self.stream.shed(printer);
        }
        self.skip_gaps(printer)
    }

    /// Reads what is left, and reports all that is missing. `hint` is added to the report of a missed start.
    pub fn finish(&mut self, hint: &str, printer: &mut Printer) -> Result<()> {
        self.skip_gaps(printer)?;
        // One more than was seen may be a FIN that the capture missed.
        let end = self.fin.unwrap_or(if self.sent == self.next + 1 { 0 } else { self.sent });
        self.gap_to(end, printer)?;
        self.stream.end(printer)?;
        if self.mid_stream {
            let message = format!("the capture starts mid-stream, so earlier frames may be missing{hint}");
            printer.fault(self.origin, 0, message)?;
        }
        Ok(())
    }

    /// The offset for a sequence number. Those wrap, so it is the one nearest to the next byte.
    fn offset(&self, number: u32) -> Option<i64> {
        let ahead = number.wrapping_sub(self.base?).wrapping_sub(self.next as u32).cast_signed();
        Some(self.next as i64 + i64::from(ahead))
    }

    /// Passes on what is new in `bytes`, which start at or before the next byte.
    fn deliver(&mut self, start: i64, bytes: &[u8], time: Option<Duration>, printer: &mut Printer) -> Result<()> {
        let new = bytes.get((self.next as i64 - start) as usize..).unwrap_or_default();
        self.next += new.len() as u64;
        self.stream.push(new, time, printer)
    }

    /// Passes on the segments that no longer wait for anything, as of `now` or else of their own times.
    fn drain(&mut self, now: Option<Duration>, printer: &mut Printer) -> Result<()> {
        while let Some(first) = self.waiting.first_entry().filter(|first| *first.key() <= self.next) {
            let (start, (bytes, time)) = first.remove_entry();
            self.waiting_cost -= bytes.len() + OVERHEAD;
            self.deliver(start as i64, &bytes, now.or(time), printer)?;
        }
        Ok(())
    }

    fn skip_gaps(&mut self, printer: &mut Printer) -> Result<()> {
        while !self.waiting.is_empty() {
            self.skip_gap(printer)?;
        }
        Ok(())
    }

    fn skip_gap(&mut self, printer: &mut Printer) -> Result<()> {
        self.gap_to(self.waiting.first_key_value().map_or(0, |(&start, _)| start), printer)?;
        self.drain(None, printer)
    }

    fn gap_to(&mut self, end: u64, printer: &mut Printer) -> Result<()> {
        if end > self.next {
            self.stream.gap(end - self.next, "are missing from the capture", printer)?;
            self.next = end;
        }
        Ok(())
    }
}
