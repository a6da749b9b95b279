//! Fixed buffers over streams that are slow, noisy or cut off.

use crate::{framed, hex, layout, layouts::ZINX_DEVICE};
use core::borrow::Borrow;
use core::pin::pin;
use core::task::{Context, Poll, Waker};
use embedded_io::ErrorKind;
use framewire::link::Event;
use framewire::{Buffered, Error, Frame, Framed, FromStd, Layout, Link, Millis, WriteError};
use std::collections::VecDeque;

/// Gives back what was written. It moves 1 to 7 bytes at a time, and is busy every third time.
#[derive(Default)]
struct Trickle {
    bytes: VecDeque<u8>,
    turn: usize,
}

impl Trickle {
    /// How many of `len` bytes move now.
    fn allow(&mut self, len: usize) -> Result<usize, ErrorKind> {
        self.turn += 1;
        if len == 0 || self.turn.is_multiple_of(3) { Err(ErrorKind::TimedOut) } else { Ok(len.min(1 + self.turn % 7)) }
    }
}

impl embedded_io::ErrorType for Trickle {
    type Error = ErrorKind;
}

impl embedded_io::Read for Trickle {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        let len = self.allow(buf.len().min(self.bytes.len()))?;
        buf[..len].fill_with(|| self.bytes.pop_front().unwrap());
        Ok(len)
    }
}

impl embedded_io::ReadReady for Trickle {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(!self.bytes.is_empty())
    }
}

impl embedded_io::Write for Trickle {
    fn write(&mut self, buf: &[u8]) -> Result<usize, ErrorKind> {
        self.allow(buf.len()).inspect(|&len| self.bytes.extend(&buf[..len]))
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// Waits for ever where the blocking call is busy.
async fn or_wait(result: Result<usize, ErrorKind>) -> Result<usize, ErrorKind> {
    if result.is_ok() { result } else { core::future::pending().await }
}

impl embedded_io_async::Read for Trickle {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        or_wait(embedded_io::Read::read(self, buf)).await
    }
}

impl embedded_io_async::Write for Trickle {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, ErrorKind> {
        or_wait(embedded_io::Write::write(self, buf)).await
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// Polls `future` once and drops it.
fn poll_and_cancel<T>(future: impl Future<Output = T>) -> Poll<T> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// Sends 1,000 frames to itself through small buffers. `exchange` moves the bytes.
fn each_frame_arrives_once_and_in_order(exchange: fn(&mut Framed<[u8; 48]>, &mut Trickle)) {
    let body: [u8; 40] = core::array::from_fn(|i| i as u8);
    let frame = |id: u32| Frame::new(id, &body[..id as usize % 41]);
    let (mut framed, mut stream) = (Framed::new(Layout::QFRAMEWORK, [0; 48], [0; 48]), Trickle::default());
    let (mut sent, mut received, mut refused) = (0, 0, 0);
    for _ in 0..20_000 {
        let before = framed.unsent().to_vec();
        match (sent < 1000).then(|| framed.send(&frame(sent))) {
            Some(Ok(())) => sent += 1,
            Some(Err(error)) => {
                assert_eq!(error, Error::Full { needed: 8 + frame(sent).body.len(), available: 48 - before.len() });
                assert_eq!(framed.unsent(), before);
                refused += 1;
            }
            None => {}
        }
        exchange(&mut framed, &mut stream);
        while let Some((found, _)) = framed.next_frame().unwrap() {
            assert_eq!(found, frame(received));
            received += 1;
        }
    }
    assert_eq!((received, stream.bytes.len(), refused > 100), (1000, 0, true));
}

#[test]
fn a_slow_and_busy_stream_loses_nothing() {
    each_frame_arrives_once_and_in_order(|framed, stream| _ = (framed.write_to(stream), framed.read_from(stream)));
    each_frame_arrives_once_and_in_order(|framed, stream| _ = (framed.write_to(stream), framed.read_if_ready(stream)));
}

#[test]
fn cancelled_reads_and_writes_lose_nothing() {
    each_frame_arrives_once_and_in_order(|framed, stream| {
        _ = poll_and_cancel(framed.write_to_async(stream));
        _ = poll_and_cancel(framed.read_from_async(stream));
    });
}

#[test]
fn a_stream_that_is_not_ready_is_not_read() {
    let (mut framed, mut stream) = (Framed::new(Layout::ET6, [0; 8], []), Trickle::default());
    assert_eq!((framed.read_if_ready(&mut stream), stream.turn), (Ok(()), 0));
}

#[test]
fn a_sink_that_takes_nothing_is_an_error_and_the_rest_still_waits() {
    let mut framed = Framed::new(Layout::ET6, [], [0; 8]);
    framed.send(&Frame::new(7, b"hi")).unwrap();
    struct Stuck;
    impl embedded_io::ErrorType for Stuck {
        type Error = ErrorKind;
    }
    impl embedded_io::Write for Stuck {
        fn write(&mut self, buf: &[u8]) -> Result<usize, ErrorKind> {
            Ok(buf.len().saturating_sub(2))
        }
        fn flush(&mut self) -> Result<(), ErrorKind> {
            Ok(())
        }
    }
    assert_eq!((framed.write_to(&mut Stuck), framed.unsent()), (Err(WriteError::Stalled), &b"hi"[..]));
}

#[test]
fn the_end_of_a_stream_comes_after_its_frames_and_repeats_until_a_reset() {
    for (tail, error) in [
        ("", Error::Closed),
        ("0400 07", Error::CutOff { received: 3 }),
        ("0100", Error::TooSmall { len: 1, min: 2 }),
        ("0f00 0700", Error::Full { needed: 17, available: 16 }),
    ] {
        let bytes = [hex("0400 0700 6869"), hex(tail)].concat();
        let (mut framed, mut stream) = (Framed::new(Layout::ET6, [0; 16], [0; 16]), FromStd::new(&bytes[..]));
        (0..2).for_each(|_| framed.read_from(&mut stream).unwrap());
        let (frame, mut out) = framed.next_frame().unwrap().unwrap();
        assert_eq!((frame, out.send(&frame)), (Frame::new(7, b"hi"), Ok(())));
        (0..2).for_each(|_| assert_eq!(framed.next_frame().err(), Some(error)));
        framed.reset();
        assert!(framed.unsent().is_empty() && matches!(framed.next_frame(), Ok(None)));
    }
}

/// The original SimpleRPC reader stops for good and leaves the socket open.
#[test]
fn a_bad_length_closes_a_link() {
    let mut link = Link::new(Framed::new(Layout::SIMPLE_RPC, [0; 16], []));
    link.feed(hex("ffffffff"));
    assert_eq!(link.next_event(Millis(0)).unwrap().0, Event::Closed(Error::NegativeLength(-1)));
    assert!(link.next_event(Millis(0)).is_none());
}

#[test]
fn resync_finds_the_frames_among_noise() {
    for (layout, noise) in [
        (layout("meshtastic"), &b"log text \x94 and \x94\xc3\xff\xff\n"[..]),
        // A frame with a flipped bit, one that lost its end, and one too large for the buffer.
        (ZINX_DEVICE, hex("a2 07 02 6969 9283  a2 07 02 68  a2 07 ff")),
    ] {
        let good = |body: &[u8]| framed(&layout, &Frame::new(0, body));
        let stream = [noise, &good(b"one"), noise, noise, &good(b"two"), &good(b"cut")[..5]].concat();
        for chunk in 1..=stream.len() {
            let mut link = Link::new(Framed::new(layout, [0; 24], []).with_resync().unwrap());
            let (mut rest, mut bodies, mut skips) = (&stream[..], Vec::new(), 0);
            let end = loop {
                match link.next_event(Millis(0)).map(|(event, _)| event) {
                    Some(Event::Frame(frame)) => bodies.push(frame.body.to_vec()),
                    Some(Event::Closed(error)) => break error,
                    Some(_) => skips += 1,
                    None if rest.is_empty() => link.ended(),
                    None => rest = &rest[link.feed(&rest[..chunk.min(rest.len())])..],
                }
            };
            assert_eq!(bodies, [b"one", b"two"]);
            assert!(end == Error::Closed && skips >= 3);
        }
    }
    assert!(Framed::new(Layout::ET6, [0; 8], []).with_resync().is_err());
}

#[test]
fn a_damaged_frame_is_reported_and_the_next_one_arrives() {
    let good = framed(&ZINX_DEVICE, &Frame::new(7, b"hi"));
    for bit in 0..8 * good.len() {
        let mut bad = good.clone();
        bad[bit / 8] ^= 1 << (bit % 8);
        let mut line = Framed::new(ZINX_DEVICE, [0; 32], []).with_resync().unwrap();
        // A length that has grown holds the next frames back, until as many bytes as it claims have come.
        line.feed(&[&bad[..], &good, &good, &good].concat());
        assert!(line.next_frame().is_err(), "bit {bit}");
        for _ in 0..3 {
            assert_eq!(line.next_frame().unwrap().unwrap().0, Frame::new(7, b"hi"), "bit {bit}");
        }
    }
}

#[test]
fn a_constant_layout_acts_as_the_same_value_does() {
    use framewire::layout::{Counts, Field, Order, Width::*};
    /// As many fields as there may be, of which some are optional and some vary in length.
    const FULL: Layout = Layout::new(
        Order::Little,
        Counts::Frame,
        &[
            Field::constant(U8, 0xa2),
            Field::length(Varint(3)),
            Field::flags_ending_on(U8, 0x80),
            Field::extra(U8),
            Field::constant(U16, 7),
            Field::seq(Varint(2)),
            Field::extra(U8),
            Field::id(U16),
        ],
    )
    .with_checksum(U8, |bytes| bytes.iter().map(|&byte| u32::from(byte)).sum());
    struct Full;
    impl Borrow<Layout> for Full {
        fn borrow(&self) -> &Layout {
            &FULL
        }
    }
    let long = framewire::Header { seq: 300, extra: [1, 2], ..framewire::Header::new(9) };
    let short = framewire::Header { flags: 0x80, ..Default::default() };
    for frame in
        [long, short].into_iter().flat_map(|header| (0..140).map(move |len| Frame { header, body: &[5; 140][..len] }))
    {
        let (mut constant, bytes) = (Framed::with_layout(Full, [0; 160], [0; 160]), framed(&FULL, &frame));
        constant.send(&frame).unwrap();
        assert_eq!(constant.unsent(), bytes);
        for byte in bytes {
            assert!(constant.next_frame().unwrap().is_none());
            constant.feed(&[byte]);
        }
        assert_eq!(constant.next_frame().unwrap().unwrap().0, frame);
    }
}
