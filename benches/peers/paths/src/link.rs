//! The fixed-buffer driver with no socket under it, against the same work done with tokio-util's codec.

use bytes::{BufMut, BytesMut};
use framewire::link::Event;
use framewire::{Buffered, Frame, Framed, Layout, Link, Millis, Slot, Wire};
use harness::{Bench, OURS, Work};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::hint::black_box;
use std::time::Duration;
use tokio_util::codec::{Decoder, Encoder, LengthDelimitedCodec};

const BUFFER: usize = 4096;

pub fn add(bench: &mut Bench) {
    echo(bench, "link/echo-32B", 32);
    echo(bench, "link/echo-1KiB", 1024);
    calls(bench, "link/call-0-pending", 0);
    calls(bench, "link/call-100000-pending", 100_000);
}

/// Takes in a stream in TCP segments and sends each frame back.
fn echo(bench: &mut Bench, workload: &str, size: usize) {
    let (frames, mut stream) = ((512 << 10) / size, Vec::new());
    for id in 0..frames as u32 {
        Layout::QFRAMEWORK.encode(&Frame::new(id, &vec![id as u8; size - 4]), &mut stream).unwrap();
    }
    let stream: &[u8] = stream.leak();
    let work = Work { messages: frames, sum: stream.len() as u64 };

    let mut link = Link::new(Framed::new(Layout::QFRAMEWORK, [0; BUFFER], [0; BUFFER]));
    let ours = move |mut segment: &[u8], write: &mut dyn FnMut(&[u8])| {
        while !segment.is_empty() {
            segment = &segment[link.feed(segment)..];
            while let Some((Event::Frame(frame), mut out)) = link.next_event(Millis(0)) {
                out.send(&frame).unwrap();
            }
            write(link.unsent());
            link.sent(link.unsent().len());
        }
    };
    bench.time(workload, OURS, work, echoed(stream, ours));

    let mut codec = LengthDelimitedCodec::new();
    let (mut input, mut output) = (BytesMut::with_capacity(BUFFER), BytesMut::with_capacity(BUFFER));
    let theirs = move |segment: &[u8], write: &mut dyn FnMut(&[u8])| {
        input.put_slice(segment);
        while let Some(frame) = codec.decode(&mut input).unwrap() {
            codec.encode(frame.freeze(), &mut output).unwrap();
        }
        write(&output);
        output.clear();
    };
    bench.time(workload, "tokio-util", work, echoed(stream, theirs));
}

/// Checks once that `echo` gives back `stream`, and returns a pass that only counts the bytes.
fn echoed(stream: &'static [u8], mut echo: impl FnMut(&[u8], &mut dyn FnMut(&[u8]))) -> impl FnMut() -> u64 {
    let mut run = move |write: &mut dyn FnMut(&[u8])| stream.chunks(1460).for_each(|segment| echo(segment, write));
    let mut copy = Vec::new();
    run(&mut |bytes| copy.extend_from_slice(bytes));
    assert!(copy == stream, "the echo differs from the stream");
    move || {
        let mut len = 0;
        run(&mut |bytes| len += black_box(bytes).len() as u64);
        len
    }
}

/// A message that is its own reply, so that a link can be fed what it sent.
#[derive(Debug, Default, Wire)]
#[wire(proto, id = 1, call_id = 90, error = 91, reply = Echo)]
struct Echo {
    #[wire(1)]
    value: u32,
    #[wire(90)]
    call_id: i32,
    #[wire(91)]
    error: i32,
}

/// One call from start to end, while `pending` others wait. The peer is what one would write without a session: a map
/// of calls and an ordered set of deadlines. It uses framewire's codec, so the two differ only in keeping the books.
fn calls(bench: &mut Bench, workload: &str, pending: u32) {
    const CALLS: u32 = 65_536;
    const TIMEOUT: u64 = 600_000;
    let work = Work { messages: CALLS as usize, sum: (0..CALLS).map(u64::from).sum() };
    let framed = || Framed::new(Layout::ET6, [0; BUFFER], [0; BUFFER]);
    fn loop_back(stream: &mut impl Buffered, wire: &mut Vec<u8>, answered: bool) {
        stream.unsent().clone_into(wire);
        stream.sent(wire.len());
        if answered {
            assert_eq!(stream.feed(wire), wire.len());
        }
    }

    let (mut link, mut wire) = (Link::with_calls(framed(), Vec::<Slot>::new()), Vec::new());
    let ours = move |value, answered| {
        let request = Echo { value, ..Echo::default() };
        let call = link.sender(Millis(0)).call(&request, Duration::from_millis(TIMEOUT)).unwrap();
        loop_back(&mut link, &mut wire, answered);
        let Some((Event::Reply(reply), _)) = link.next_event(Millis(0)) else { return 0 };
        reply.of(call).unwrap().unwrap().value
    };
    bench.time(workload, OURS, work, after(pending, CALLS, ours));

    let (mut framed, mut wire, mut call_id) = (framed(), Vec::new(), 0);
    let (mut calls, mut deadlines) = (FxHashMap::default(), BTreeSet::new());
    let theirs = move |value, answered| {
        call_id += 1;
        calls.insert(call_id, TIMEOUT);
        deadlines.insert((TIMEOUT, call_id));
        framed.send(&Echo { value, call_id, error: 0 }).unwrap();
        loop_back(&mut framed, &mut wire, answered);
        let Some((frame, _)) = framed.next_frame().unwrap() else { return 0 };
        let reply: Echo = frame.decode().unwrap();
        deadlines.remove(&(calls.remove(&reply.call_id).unwrap(), reply.call_id));
        reply.value
    };
    bench.time(workload, "FxHashMap, BTreeSet", work, after(pending, CALLS, theirs));
}

/// Leaves `pending` calls unanswered, and returns a pass of `count` answered ones.
fn after(pending: u32, count: u32, mut call: impl FnMut(u32, bool) -> u32) -> impl FnMut() -> u64 {
    (0..pending).for_each(|value| _ = call(value, false));
    move || (0..count).map(|value| u64::from(call(value, true))).sum()
}
