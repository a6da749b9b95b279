//! Requests and responses on a link with a fake clock.

use crate::{framed, hex, layout};
use core::time::Duration;
use framewire::driver::{LinkId, Session};
use framewire::link::{Event, Sender};
use framewire::{
    Buffered, Call, CallError, Encode, Error, Expect, Frame, Framed, Header, Layout, Link, Millis, Request, Slot,
    Slots, Wire,
};

#[derive(Debug, Default, PartialEq, Wire)]
#[wire(proto, id = 1, call_id = 90, reply = Answer<'static>)]
pub struct Ask {
    #[wire(1)]
    key: u32,
    #[wire(90)]
    rpc_id: i32,
    #[wire(93)]
    actor: u32,
}

#[derive(Debug, Default, PartialEq, Wire)]
#[wire(proto, id = 2, call_id = 90, error = 91, error_text = 92)]
pub struct Answer<'a> {
    #[wire(1)]
    value: u32,
    #[wire(90)]
    rpc_id: i32,
    #[wire(91)]
    error: i32,
    #[wire(92)]
    text: &'a str,
}

/// A request with no room for a call id, whose answer has the same id, as in Modbus.
#[derive(Debug, PartialEq, Wire)]
#[wire(id = 3, reply = Read)]
struct Read(u8);

pub const ASK: Ask = Ask { key: 0, rpc_id: 0, actor: 0 };

/// A link with its clock, whose events read as short words.
pub struct Bench<S = [Slot; 4]> {
    pub link: Link<'static, [u8; 256], [u8; 64], S>,
    pub now: Millis,
}

impl Bench {
    pub fn new(description: &str) -> Self {
        Self::with_slots(description, [Slot::EMPTY; 4])
    }
}

impl<S: Slots> Bench<S> {
    pub fn with_slots(description: &str, slots: S) -> Self {
        Self { link: Link::with_calls(Framed::new(layout(description), [0; 256], [0; 64]), slots), now: Millis(0) }
    }

    pub fn out(&mut self) -> Sender<'_, [u8; 64], S> {
        self.link.sender(self.now)
    }

    #[track_caller]
    pub fn call<Q: Request>(&mut self, request: &Q, timeout: u64) -> Call<Q::Reply> {
        self.out().call(request, Duration::from_millis(timeout)).unwrap()
    }

    /// Exactly these bytes wait to be written, and now they are.
    #[track_caller]
    pub fn wrote(&mut self, text: &str) {
        assert_eq!(self.link.unsent(), hex(text));
        self.link.sent(usize::MAX);
    }

    /// The events at `now`. A call's end starts with its serial.
    pub fn at(&mut self, now: u64) -> String {
        self.now = Millis(now);
        let mut words = Vec::new();
        while let Some((event, _)) = self.link.next_event(self.now) {
            words.push(match event {
                Event::Frame(frame) => format!("frame {}", frame.header.id),
                Event::Reply(reply) => match (reply.ticket.serial(), reply.outcome) {
                    (serial, Ok(_)) => format!("{serial} Ok"),
                    (serial, Err(CallError::Remote { code, .. })) => format!("{serial} Remote({code})"),
                    (serial, Err(error)) => format!("{serial} {error:?}"),
                },
                other => format!("{other:?}"),
            });
        }
        words.join(", ")
    }

    /// The events after these bytes arrive.
    pub fn hear(&mut self, text: &str) -> String {
        assert_eq!(self.link.feed(hex(text)), hex(text).len());
        self.at(self.now.0)
    }
}

#[test]
fn the_call_id_goes_in_field_order_and_replies_come_in_any_order() {
    let mut b = Bench::new("et6");
    let first = b.call(&Ask { key: 5, rpc_id: 0, actor: 6 }, 100);
    b.wrote("0a00 0100 0805 d00501 e80506");
    let second = b.call(&Ask { rpc_id: -1, ..ASK }, 100);
    b.wrote("0500 0100 d00502");

    b.link.feed(hex("0700 0200 0801 d00502"));
    let Some((Event::Reply(reply), _)) = b.link.next_event(b.now) else { panic!() };
    assert_eq!((reply.of(first), reply.of(None::<Call<Answer>>)), (Ok(None), Ok(None)));
    assert_eq!(reply.of(second), Ok(Some(Answer { value: 1, rpc_id: 2, ..Answer::default() })));
    assert_eq!(b.hear("0500 0200 d00501"), "1 Ok");
    assert_eq!((b.at(1000).as_str(), b.link.deadline()), ("", None));
}

#[test]
fn each_message_has_its_call_id_at_its_own_number() {
    #[derive(Default, Wire)]
    #[wire(proto, id = 4, call_id = 1, reply = Answer<'static>)]
    struct Transfer(#[wire(1)] i32);
    let mut b = Bench::new("et6");
    b.call(&Transfer(0), 100);
    b.wrote("0400 0400 0801");
    assert_eq!(b.hear("0400 0200 0801  0500 0200 d00501"), "frame 2, 1 Ok");
}

#[test]
fn only_the_awaited_message_with_the_awaited_call_id_ends_a_call() {
    let mut b = Bench::new("et6");
    b.call(&ASK, 100);
    assert_eq!(b.hear("0500 0100 d00501  0500 0200 d00505  0200 0200"), "frame 1, frame 2, frame 2");
    assert_eq!(b.hear("0800 0200 d00501 d00509  0900 0200 d0058180808010"), "frame 2, frame 2");
    assert_eq!(b.hear("0500 0200 d00501  0500 0200 d00501"), "1 Ok, frame 2");
}

/// With a scan of the body for each of its fields, this would take hours.
#[test]
fn a_reply_that_repeats_a_call_id_costs_linear_time() {
    let mut session = Session::new(LinkId::default(), &Layout::ET6_SERVER, [Slot::EMPTY; 1]);
    session.call::<_, ()>(&ASK, Expect::of::<Ask>(), Millis::NEVER, |_| Ok(())).unwrap();
    let body = [&hex("d00501").repeat(300_000), hex("d00509")].concat();
    assert_eq!(session.received(Frame::new(2, &body), Millis(0)), None);
}

/// ET4 takes 200105, a wrong gate key, for success, and ET6 takes -1.
#[test]
fn every_code_but_zero_is_an_error_that_keeps_its_response() {
    for code in [1, -1, 200_000, 200_105] {
        let mut b = Bench::new("et4");
        let (call, answer) = (b.call(&ASK, 100), Answer { value: 9, rpc_id: 1, error: code, text: "no\x1b" });
        b.link.feed(&framed(&Layout::ET4, &answer));
        let Some((Event::Reply(reply), _)) = b.link.next_event(b.now) else { panic!() };
        let error = reply.of(call).unwrap_err();
        assert_eq!(error.to_string(), format!("the peer answered with error {code}: no\\u{{1b}}"));
        assert_eq!(error, CallError::Remote { code, text: "no\x1b", response: Some(answer) });
    }
}

#[test]
fn a_response_that_does_not_decode_ends_its_call() {
    let mut b = Bench::new("et6");
    let call = b.call(&ASK, 100);
    b.link.feed(hex("0900 0200 d00501 e20501ff"));
    let Some((Event::Reply(reply), _)) = b.link.next_event(b.now) else { panic!() };
    assert_eq!(reply.of(call), Err(CallError::Malformed(Error::Utf8 { at: 0 })));
    assert_eq!(b.at(100), "");
}

#[test]
fn et4_tells_a_response_by_its_flag_alone() {
    let mut b = Bench::new("et4");
    b.call(&ASK, 100);
    b.wrote("0600 00 0100 d00501");
    assert_eq!(b.hear("0600 00 0200 d00501  0600 01 0200 d00501"), "frame 2, 1 Ok");
}

#[test]
fn an_answer_echoes_the_call_id_or_its_absence() {
    for (name, request, response) in [
        ("et4", "0600 00 0100 d00507", "0b00 01 0200 0801 d00507 d80502"),
        ("et4", "0300 00 0100", "0800 01 0200 0801 d80502"),
        ("et6", "0e00 0100 d005ffffffffffffffffff01", "1300 0200 0801 d005ffffffffffffffffff01 d80502"),
        ("modbus", "1234 0000 0002 09 01", "1234 0000 0007 09 02 0801 d80502"),
    ] {
        let mut b = Bench::with_slots(name, []);
        b.link.feed(hex(request));
        let Some((Event::Frame(frame), mut out)) = b.link.next_event(b.now) else { panic!() };
        let to = out.reply_to(&frame, &frame.decode::<Ask>().unwrap());
        out.reply(to, &Answer { value: 1, rpc_id: 99, error: 2, text: "" }).unwrap();
        b.wrote(response);
    }
}

#[test]
fn an_answer_may_wait_but_never_reaches_a_later_peer() {
    let mut b = Bench::new("et6");
    b.link.feed(hex("0500 0100 d00507"));
    let Some((Event::Frame(frame), out)) = b.link.next_event(b.now) else { panic!() };
    let to = out.reply_to(&frame, &ASK);
    assert_eq!(b.hear("0200 0900  0500 01"), "frame 9");
    b.out().reply(to, &Answer::default()).unwrap();
    assert_eq!(b.link.unsent(), hex("0500 0200 d00507"));

    assert!(!b.link.reopen());
    b.link.ended();
    assert_eq!(b.at(1), "Closed(CutOff { received: 3 })");
    assert!(b.link.reopen());
    assert_eq!(b.out().reply(to, &Answer::default()), Err(Error::Closed));
    b.wrote("");
    assert_eq!(b.hear("0200 0900"), "frame 9");
}

#[test]
fn modbus_pairs_by_its_header_and_reports_exceptions() {
    let (mut b, read) = (Bench::new("modbus"), Read(5));
    b.call(&read.with_header(Header { extra: [17, 0], ..Header::new(3) }), 100);
    b.call(&read, 100);
    b.wrote("0001 0000 0003 11 03 05  0002 0000 0003 00 03 05");
    assert_eq!(b.hear("0002 0000 0003 00 04 00  0009 0000 0003 00 03 00"), "frame 4, frame 3");
    assert_eq!(b.hear("0002 0000 0003 00 83 02  0001 0000 0003 11 03 2a"), "2 Remote(2), 1 Ok");
}

#[test]
fn call_ids_wrap_and_skip_zero_and_those_in_use() {
    let mut b = Bench::new("due");
    b.call(&Read(0), 100);
    b.wrote("00000006 00 0003 0001 00");
    let mut last = [0; 3];
    while last[0] <= last[1] {
        b.call(&Read(0), 100);
        let echo = b.link.unsent().to_vec();
        last = [last[1], last[2], i16::from_be_bytes([echo[7], echo[8]])];
        b.link.sent(echo.len());
        b.link.feed(&echo);
        assert!(b.at(0).ends_with(" Ok") && last[2] > 1);
    }
    assert_eq!(last, [i16::MAX, 2, 3]);
    assert_eq!(b.hear("00000001 80  00000006 00 0003 0001 00"), "frame 0, 1 Ok");
}

#[test]
fn calls_time_out_at_their_own_deadlines() {
    let mut b = Bench::new("et6");
    [300, 100, 200].into_iter().for_each(|timeout| _ = b.call(&ASK, timeout));
    b.out().call(&ASK, Duration::MAX).unwrap();
    for (deadline, event) in [(100, "2 Timeout"), (200, "3 Timeout"), (300, "1 Timeout")] {
        assert_eq!((b.at(deadline - 1).as_str(), b.link.deadline()), ("", Some(Millis(deadline))));
        assert_eq!(b.at(deadline), event);
    }
    assert_eq!((b.at(u64::MAX - 1).as_str(), b.link.deadline()), ("", None));
}

#[test]
fn a_late_reply_does_not_complete_a_newer_call() {
    let mut b = Bench::with_slots("et6", [Slot::EMPTY; 1]);
    b.call(&ASK, 100);
    assert_eq!(b.out().call(&ASK, Duration::ZERO), Err(Error::TooManyCalls { pending: 1 }));
    assert_eq!(b.at(100), "1 Timeout");
    b.call(&ASK, 100);
    b.wrote("0500 0100 d00501  0500 0100 d00502");
    assert_eq!(b.hear("0500 0200 d00501  0500 0200 d00502"), "frame 2, 2 Ok");
}

#[test]
fn a_cancelled_call_ends_once_even_if_its_reply_is_already_there() {
    let mut b = Bench::new("et6");
    let (first, second) = (b.call(&ASK, 100).ticket(), b.call(&ASK, 100).ticket());
    assert_eq!([b.out().cancel(first), b.out().cancel(first)], [true, false]);
    assert_eq!(b.link.deadline(), Some(Millis(0)));
    assert_eq!(b.hear("0500 0200 d00501  0500 0200 d00502"), "frame 2, 2 Ok, 1 Cancelled");
    assert_eq!((b.out().cancel(second), b.at(100).as_str()), (false, ""));
}

#[test]
fn a_call_that_cannot_be_queued_is_no_call() {
    let mut b = Bench::new("et6");
    b.out().send(&Frame::new(9, &[0; 54])).unwrap();
    assert_eq!(b.out().call(&ASK, Duration::ZERO), Err(Error::Full { needed: 7, available: 6 }));
    assert_eq!((b.at(100).as_str(), b.link.unsent().len()), ("", 58));
}

/// ET4 ends such calls with a stand-in response that passes for success.
#[test]
fn a_broken_link_ends_every_call_at_once_whether_sent_or_queued() {
    let mut b = Bench::new("et4");
    let calls = [(); 3].map(|()| b.call(&ASK, 1000).ticket());
    b.link.sent(12);
    b.link.ended();
    assert_eq!(b.at(1), "1 Lost, 2 Lost, 3 Lost, Closed(Closed)");
    assert_eq!((b.out().send(&ASK), b.out().call(&ASK, Duration::ZERO)), (Err(Error::Closed), Err(Error::Closed)));
    assert_eq!((b.at(5000).as_str(), b.link.deadline()), ("", None));

    assert!(b.link.reopen());
    b.call(&ASK, 1000);
    assert_eq!(calls.map(|ticket| b.out().cancel(ticket)), [false; 3]);
    b.out().close();
    b.out().close();
    assert_eq!(b.at(5000), "4 Lost, Closed(Closed)");
    b.wrote("0600 00 0100 d00504");
}

#[test]
fn without_a_call_id_replies_pair_by_order_until_one_is_overdue() {
    let mut b = Bench::new("et6");
    let [_, second, ..] = [(); 4].map(|()| b.call(&Read(0), 100));
    b.out().cancel(second.ticket());
    assert_eq!(b.at(0), "2 Cancelled");
    assert_eq!(b.hear("0300 0300 01  0200 0900  0300 0300 02  0300 0300 03"), "1 Ok, frame 9, frame 3, 3 Ok");
    b.call(&Read(0), 500);
    assert_eq!(b.at(100), "4 Timeout, 5 Lost, Closed(OutOfStep)");
}

#[test]
fn a_call_in_order_leaves_a_reply_with_a_call_id_to_its_owner() {
    #[derive(Default, Wire)]
    #[wire(proto, id = 5, reply = Answer<'static>)]
    struct Bare {}
    let mut b = Bench::new("et6");
    b.call(&Bare {}, 100);
    b.call(&ASK, 100);
    assert_eq!(b.hear("0500 0200 d00502  0200 0200"), "2 Ok, 1 Ok");
}

#[test]
fn a_growing_table_keeps_every_call() {
    let mut b = Bench::with_slots("et6", Vec::new());
    for _ in 0..10_000 {
        b.call(&ASK, 100);
        b.link.sent(usize::MAX);
    }
    for rpc_id in (1..10_000).rev() {
        b.link.feed(&framed(&Layout::ET6, &Answer { rpc_id, ..Answer::default() }));
        assert_eq!(b.at(1), format!("{rpc_id} Ok"));
    }
    assert_eq!(b.at(100), "10000 Timeout");
}

#[test]
fn an_error_code_counts_wherever_it_stands_and_the_last_call_id_holds() {
    let mut b = Bench::new("et6");
    for _ in 0..4 {
        b.call(&ASK, 100);
    }
    assert_eq!(b.hear("0800 0200 d80507 d00501"), "1 Remote(7)");
    assert_eq!(b.hear("0b00 0200 d80507 d00502 d80500"), "2 Ok");
    assert_eq!(b.hear("0b00 0200 d00503 d80509 d00504"), "4 Remote(9)");
    assert_eq!(b.hear("0c00 0200 d00503 d805 8080808010"), "3 Remote(2147483647)");
}

#[test]
fn a_type_without_the_field_gets_its_call_id_in_field_order() {
    #[derive(Default, Wire)]
    #[wire(proto, id = 1, call_id = 90, reply = Answer<'static>)]
    struct Bare(#[wire(1)] u32, #[wire(93)] u32);

    let mut b = Bench::new("et6");
    b.call(&Bare(5, 6), 100);
    b.wrote("0a00 0100 0805 d00501 e80506");
    // Under another header it is patched into the bytes.
    b.call(&Bare(5, 6).with_id(9), 100);
    b.wrote("0a00 0900 0805 d00502 e80506");
}
