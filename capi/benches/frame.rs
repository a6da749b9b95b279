//! Times a frame through the C API beside the same work on a `framewire::Link`, and fails past 1.5 times.
//!
//! The C side goes through function pointers that the compiler cannot see through, as with a shared library. The Rust
//! side is free to inline. The two take turns, and each keeps its fastest turn.
#![allow(unsafe_code, reason = "it calls the C API")]

use framewire::{Buffered, CallFields, Expect, Frame, Framed, Layout, Link, Millis, Slot, link::Event};
use framewire_c::{fw_event_kind::*, fw_status::*, *};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const LIMIT: f64 = 1.5;
const BUFFER: usize = 1 << 17;
const TURNS: usize = 400;
const ID: u32 = 7;
const REPLY_ID: u32 = 8;

/// What both sides can do. Each method returns a sum of what it saw, on which the two must agree.
trait Side {
    fn feed(&mut self, bytes: &[u8]) -> usize;
    /// Takes all events, and with `ECHO` sends each frame back.
    fn drain<const ECHO: bool>(&mut self, now: u64) -> usize;
    fn send(&mut self, now: u64, body: &[u8]);
    fn call(&mut self, now: u64, body: &[u8]);
    fn flush(&mut self) -> usize;
}

type RustLink = Link<'static, &'static mut [u8], &'static mut [u8], &'static mut [Slot]>;

impl Side for RustLink {
    #[inline(always)]
    fn feed(&mut self, bytes: &[u8]) -> usize {
        Buffered::feed(self, bytes)
    }

    #[inline(always)]
    fn drain<const ECHO: bool>(&mut self, now: u64) -> usize {
        let mut sum = 0;
        while let Some((event, mut out)) = self.next_event(Millis(now)) {
            let frame = match event {
                Event::Frame(frame) => frame,
                Event::Reply(reply) => reply.outcome.unwrap(),
                _ => panic!("the link stays open"),
            };
            sum += digest(frame.header.id, frame.body);
            if ECHO {
                out.send(&frame).unwrap();
            }
        }
        sum
    }

    #[inline(always)]
    fn send(&mut self, now: u64, body: &[u8]) {
        self.sender(Millis(now)).send(&Frame::new(ID, body)).unwrap();
    }

    #[inline(always)]
    fn call(&mut self, now: u64, body: &[u8]) {
        let expect = Expect { request_field: 0, reply_id: REPLY_ID, reply_fields: CallFields::NONE };
        self.sender(Millis(now)).call_expecting::<()>(&Frame::new(ID, body), expect, Duration::from_secs(5)).unwrap();
    }

    #[inline(always)]
    fn flush(&mut self) -> usize {
        let len = black_box(self.unsent()).len();
        self.sent(len);
        len
    }
}

/// Calls a function of the C API through a pointer. The pointer is read from memory, as from a table of imports.
macro_rules! c {
    ($name:ident($($arg:expr),*)) => {{
        let function: unsafe extern "C" fn($(c!(@any $arg)),*) -> _ = $name;
        // SAFETY: every pointer below comes from a live reference or slice.
        unsafe { black_box(function)($($arg),*) }
    }};
    (@any $arg:expr) => { _ };
}

struct CLink(&'static mut fw_link);

impl Side for CLink {
    #[inline(always)]
    fn feed(&mut self, bytes: &[u8]) -> usize {
        let mut taken = MaybeUninit::uninit();
        assert!(c!(fw_link_feed(Some(self.0), bytes.as_ptr().cast(), bytes.len(), Some(&mut taken))) == FW_OK);
        // SAFETY: `FW_OK` says that it was written.
        unsafe { taken.assume_init() }
    }

    #[inline(always)]
    fn drain<const ECHO: bool>(&mut self, now: u64) -> usize {
        let (mut sum, mut event) = (0, MaybeUninit::uninit());
        while c!(fw_link_next(Some(self.0), now, Some(&mut event))) == FW_OK {
            // SAFETY: `FW_OK` says that it was written.
            let fw_event { kind, status, frame, .. } = unsafe { event.assume_init_ref() };
            assert!(*kind == FW_EVENT_FRAME || *kind == FW_EVENT_REPLY && *status == FW_OK);
            // SAFETY: the body lasts until the next feed.
            sum += digest(frame.id, unsafe { std::slice::from_raw_parts(frame.body.data, frame.body.len) });
            if ECHO {
                assert!(c!(fw_link_send(Some(self.0), now, Some(frame))) == FW_OK);
            }
        }
        sum
    }

    #[inline(always)]
    fn send(&mut self, now: u64, body: &[u8]) {
        let frame = Frame::new(ID, body).into();
        assert!(c!(fw_link_send(Some(self.0), now, Some(&frame))) == FW_OK);
    }

    #[inline(always)]
    fn call(&mut self, now: u64, body: &[u8]) {
        let (frame, mut call) = (Frame::new(ID, body).into(), MaybeUninit::uninit());
        let expect = fw_expect { reply_id: REPLY_ID, ..fw_expect::default() };
        assert!(c!(fw_link_call(Some(self.0), now, Some(&frame), Some(&expect), 5000, Some(&mut call))) == FW_OK);
    }

    #[inline(always)]
    fn flush(&mut self) -> usize {
        let mut bytes = MaybeUninit::uninit();
        assert!(c!(fw_link_unsent(Some(self.0), Some(&mut bytes))) == FW_OK);
        // SAFETY: `FW_OK` says that it was written.
        let len = unsafe { bytes.assume_init() }.len;
        assert!(c!(fw_link_sent(Some(self.0), len)) == FW_OK);
        len
    }
}

#[inline(always)]
fn digest(id: u32, body: &[u8]) -> usize {
    id as usize + body.len() + body.last().map_or(0, |&byte| byte.into())
}

#[derive(Debug, Clone, Copy)]
enum Work {
    /// Feeds a batch and takes its frames.
    Receive,
    /// Queues a batch and hands it to the socket.
    Send,
    /// Both, a batch at a time.
    Echo,
    /// Both, a frame at a time: six calls for each frame.
    EchoOne,
    /// Makes a call and takes its reply, one at a time.
    Call,
}

/// Does `work` on `count` frames, whose bytes are `wire`.
#[inline(never)]
fn run(side: &mut impl Side, work: Work, body: &[u8], wire: &[u8], count: usize, now: u64) -> usize {
    let frames = wire.chunks_exact(wire.len() / count);
    let mut sum = 0;
    match work {
        Work::Receive => sum = side.feed(wire) + side.drain::<false>(now),
        Work::Send => {
            (0..count).for_each(|_| side.send(now, black_box(body)));
            sum = side.flush();
        }
        Work::Echo => sum = side.feed(wire) + side.drain::<true>(now) + side.flush(),
        Work::EchoOne => frames.for_each(|frame| sum += side.feed(frame) + side.drain::<true>(now) + side.flush()),
        Work::Call => frames.for_each(|reply| {
            side.call(now, body);
            sum += side.flush() + side.feed(reply) + side.drain::<false>(now);
        }),
    }
    sum
}

fn main() -> ExitCode {
    let buffer = || vec![0; BUFFER].leak();
    let mut rust: RustLink =
        Link::with_calls(Framed::new(Layout::ET6, buffer(), buffer()), vec![Slot::EMPTY; 4].leak());
    let memory = vec![0_u8; FW_LINK_BASE_SIZE + 2 * BUFFER + 4 * FW_CALL_SIZE].leak();
    let config =
        fw_config { layout: c"et6".as_ptr(), input_size: BUFFER, output_size: BUFFER, max_calls: 4, resync: false };
    let mut link = MaybeUninit::uninit();
    assert!(c!(fw_link_init(Some(&config), memory.as_mut_ptr().cast(), memory.len(), Some(&mut link))) == FW_OK);
    // SAFETY: `FW_OK` says that it points to a link, whose memory is never freed.
    let mut c = CLink(unsafe { &mut *link.assume_init() });

    let mut worst: f64 = 0.0;
    println!("{:8} {:>6} {:>9} {:>9} {:>6}", "work", "body", "Rust ns", "C ns", "ratio");
    for work in [Work::Receive, Work::Send, Work::Echo, Work::EchoOne, Work::Call] {
        for len in [16, 256, 16_384] {
            let (body, mut frame) = (vec![1; len], vec![0; len + 4]);
            Layout::ET6.encode(&Frame::new(REPLY_ID, &body), &mut frame[..]).unwrap();
            let count = (65_552 / frame.len()).min(512);
            let wire = frame.repeat(count);
            let mut best = [Duration::MAX; 2];
            for now in 0..TURNS as u64 {
                let rust = turn(&mut best[0], || run(black_box(&mut rust), work, &body, &wire, count, now));
                let c = turn(&mut best[1], || run(black_box(&mut c), work, &body, &wire, count, now));
                assert!(rust == c && c >= wire.len(), "both sides do the same work");
            }
            let [rust, c] = best.map(|time| time.as_secs_f64() * 1e9 / (REPEATS * count) as f64);
            println!("{:8} {len:6} {rust:9.1} {c:9.1} {:6.2}", format!("{work:?}"), c / rust);
            worst = worst.max(c / rust);
        }
    }
    println!("the worst ratio is {worst:.2}, and the limit is {LIMIT}");
    if worst <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

const REPEATS: usize = 16;

/// Times [`REPEATS`] runs into `best`, and returns their sum.
fn turn(best: &mut Duration, mut run: impl FnMut() -> usize) -> usize {
    let start = Instant::now();
    let sum = (0..REPEATS).map(|_| run()).sum();
    *best = start.elapsed().min(*best);
    sum
}
