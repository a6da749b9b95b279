//! Encoding and decoding cases, whose bytes and checksums are held against each other.

use crate::{Bench, Work};
use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

/// The two workloads of one kind of message, and the encoding that its contenders must agree on.
pub struct Rows<'a> {
    bench: &'a mut Bench,
    encode: String,
    decode: String,
    sum: u64,
    bodies: Option<&'static [&'static [u8]]>,
    /// Encoders share their buffers, because the speed of a copy depends on its address.
    slice: Buffer,
    vec: Buffer,
}

type Buffer = Rc<RefCell<Vec<u8>>>;

/// Larger than any message.
const ROOM: usize = 2 << 20;

impl Bench {
    /// Starts `GROUP/encode/MESSAGE` and `GROUP/decode/MESSAGE`, for messages whose checksums are `sums`.
    pub fn rows(&mut self, group: &str, message: &str, sums: impl Iterator<Item = u64>) -> Rows<'_> {
        let [encode, decode] = ["encode", "decode"].map(|direction| format!("{group}/{direction}/{message}"));
        let [slice, vec] = [(); 2].map(|()| Buffer::new(vec![0; ROOM].into()));
        Rows { bench: self, encode, decode, sum: sums.sum(), bodies: None, slice, vec }
    }
}

impl Rows<'_> {
    /// Moves on to a format with other bytes, which the next encoder sets.
    pub fn new_format(&mut self) {
        self.bodies = None;
    }

    /// The bytes that the contenders agree on.
    pub fn bodies(&self) -> &'static [&'static [u8]] {
        self.bodies.expect("an encoder comes first")
    }

    /// The length of each body in turn, for ever: a gift to encoders that do not tell how much they wrote.
    pub fn lengths(&self) -> impl FnMut() -> usize + use<> {
        let mut lengths = self.bodies().iter().map(|body| body.len()).cycle();
        move || lengths.next().unwrap_or(0)
    }

    /// Adds an encoder that writes at the start of a reused slice and returns the length.
    pub fn encode<T>(
        &mut self,
        contender: &'static str,
        messages: &'static [T],
        mut encode: impl FnMut(&T, &mut [u8]) -> usize + 'static,
    ) {
        self.encode_with(contender, messages, self.slice.clone(), move |message, buffer| encode(message, buffer));
    }

    /// Adds an encoder that appends to a reused, emptied `Vec`.
    pub fn encode_to_vec<T>(
        &mut self,
        contender: &'static str,
        messages: &'static [T],
        mut encode: impl FnMut(&T, &mut Vec<u8>) + 'static,
    ) {
        self.encode_with(contender, messages, self.vec.clone(), move |message, buffer| {
            buffer.clear();
            encode(message, buffer);
            buffer.len()
        });
    }

    /// Adds a decoder, which returns the checksum of the message.
    pub fn decode(&mut self, contender: &'static str, mut decode: impl FnMut(&'static [u8]) -> u64 + 'static) {
        let bodies = self.bodies();
        let work = Work { messages: bodies.len(), sum: self.sum };
        self.bench.time(&self.decode, contender, work, move || bodies.iter().map(|body| decode(body)).sum());
    }

    fn encode_with<T>(
        &mut self,
        contender: &'static str,
        messages: &'static [T],
        buffer: Buffer,
        encode: impl FnMut(&T, &mut Vec<u8>) -> usize + 'static,
    ) {
        let mut pass = pass_of(encode);
        self.expect(messages.chunks(1).map(|one| {
            let len = pass(one, &mut buffer.borrow_mut());
            buffer.borrow()[..len].to_vec()
        }));
        let work = Work { messages: messages.len(), sum: self.bodies().iter().map(|body| body.len() as u64).sum() };
        self.bench.time(&self.encode, contender, work, move || pass(messages, &mut buffer.borrow_mut()) as u64);
    }

    /// Checks an encoder's bytes against the first one's.
    fn expect(&mut self, bodies: impl Iterator<Item = Vec<u8>>) {
        let each = Vec::from_iter(bodies);
        match self.bodies {
            Some(expected) => assert!(expected == each, "the encoders of {} disagree", self.encode),
            None => {
                // Back to back, as in a receive buffer.
                let mut all: &[u8] = each.concat().leak();
                let bodies = each.iter().map(|body| all.split_off(..body.len()).expect("`all` holds every body"));
                self.bodies = Some(Vec::from_iter(bodies).leak());
            }
        }
    }
}

type Pass<T> = Box<dyn FnMut(&[T], &mut Vec<u8>) -> usize>;

/// The one place that calls an encoder, so that the code which is checked is the code which is timed.
fn pass_of<T>(mut encode: impl FnMut(&T, &mut Vec<u8>) -> usize + 'static) -> Pass<T> {
    Box::new(move |messages, buffer| messages.iter().map(|message| encode(message, black_box(&mut *buffer))).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "the encoders of format/encode/Byte disagree"]
    fn other_bytes_are_refused() {
        let mut bench = Bench::default();
        let mut rows = bench.rows("format", "Byte", [7].into_iter());
        rows.encode_to_vec("right", &[7], |&byte, buffer| buffer.push(byte));
        rows.encode_to_vec("wrong", &[7], |&byte, buffer| buffer.push(byte + 1));
    }
}
