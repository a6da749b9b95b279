//! A link under any bytes, calls, cancels and clock steps, beside a model of its calls.

use arbitrary::{Result, Unstructured};
use framewire::link::Event;
use framewire::{
    Buffered, CallError, Decode, Encode, Frame, Framed, Header, Heartbeat, Layout, Link, Millis, Reply, Slot, Slots,
    Ticket, ToFrame, Wire,
};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

#[derive(Default, Wire)]
#[wire(proto, id = 1, call_id = 90, reply = Answer)]
struct Ask {
    #[wire(1)]
    token: u32,
    #[wire(90)]
    call_id: i32,
}

/// Without a `seq` in the header, only order pairs this with its answer.
#[derive(Default, Wire)]
#[wire(proto, id = 3, reply = Answer)]
struct AskInOrder {}

#[derive(Default, Wire)]
#[wire(proto, id = 2, call_id = 90, error = 91)]
struct Answer {
    #[wire(1)]
    token: u32,
    #[wire(90)]
    call_id: i32,
    #[wire(91)]
    error: i32,
}

const LAYOUTS: [&str; 5] = ["et6", "et4", "modbus", "due", "le len:u8 id:u8 seq:u8&3"];

/// A call that has not ended.
struct Open {
    deadline: Millis,
    token: u32,
    cancelled: bool,
}

struct Model<S> {
    link: Link<'static, [u8; 64], [u8; 64], S>,
    layout: Layout,
    now: Millis,
    open: HashMap<Ticket, Open>,
    /// Every call in order, and as a set.
    made: (Vec<Ticket>, HashSet<Ticket>),
    /// The requests that the peer has read and not answered.
    asked: Vec<(Header, Ask)>,
    /// Whether each answer with a token must reach the call with that token.
    honest: bool,
    closed: bool,
}

/// Runs the steps that `data` spells. Each call ends exactly once, for the right reason and on time. Returns how many
/// calls there were.
pub fn session(data: &[u8]) -> usize {
    let Some((&setup, steps)) = data.split_first() else { return 0 };
    let layout = LAYOUTS[usize::from(setup) % LAYOUTS.len()];
    match setup % 3 {
        0 => run(layout, [Slot::EMPTY; 1], steps),
        1 => run(layout, [Slot::EMPTY; 5], steps),
        _ => run(layout, Vec::new(), steps),
    }
}

fn run(description: &str, slots: impl Slots, steps: &[u8]) -> usize {
    let layout = description.parse().expect("the layout is sound");
    let mut model = Model {
        link: Link::with_calls(Framed::new(layout, [0; 64], [0; 64]), slots),
        layout,
        now: Millis(0),
        open: HashMap::new(),
        made: Default::default(),
        asked: Vec::new(),
        // Two bits of call id come round again so soon that a late answer can meet a newer call.
        honest: description != LAYOUTS[4],
        closed: false,
    };
    let mut u = Unstructured::new(steps);
    while !u.is_empty() && model.step(&mut u).is_ok() {}
    model.link.ended();
    model.settle();
    assert!(model.closed && model.open.is_empty());
    model.made.0.len()
}

impl<S: Slots> Model<S> {
    fn step(&mut self, u: &mut Unstructured) -> Result<()> {
        let span = |u: &mut Unstructured, most| u.int_in_range(0..=most).map(Duration::from_millis);
        match u.int_in_range(0..=31)? {
            0..=6 => self.call(span(u, 255)?, false),
            7 => self.call(span(u, 255)?, true),
            8..=9 if !self.made.0.is_empty() => {
                let ticket = self.made.0[self.made.0.len().saturating_sub(u.int_in_range(1..=8)?)];
                if self.link.sender(self.now).cancel(ticket) {
                    let call = self.open.get_mut(&ticket).expect("only an open call can be cancelled");
                    assert!(!std::mem::replace(&mut call.cancelled, true));
                }
            }
            10..=12 => self.now = self.now + span(u, 63)?,
            13..=18 => self.answer(u)?,
            19..=21 => _ = self.poll(),
            22..=25 => self.settle(),
            26 => {
                self.honest = false;
                let len = u.int_in_range(1..=16)?;
                self.link.feed(u.bytes(len)?);
            }
            27 if u.ratio(1, 4)? => self.link.sender(self.now).close(),
            28 => {
                let rule = Heartbeat::OFF.with_read_idle(span(u, 2000)?).with_write_idle(span(u, 2000)?);
                let rule = rule.with_ping_call(&Ask::default(), span(u, 100)?).expect("the ping is small");
                self.link.set_heartbeat(rule, self.now);
            }
            _ => {
                assert_eq!(self.link.reopen(), self.closed);
                if std::mem::take(&mut self.closed) {
                    assert_eq!(self.link.unsent(), []);
                    self.asked.clear();
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, timeout: Duration, in_order: bool) {
        let (token, queued) = (if in_order { 0 } else { self.made.0.len() as u32 + 1 }, self.link.unsent().len());
        let mut out = self.link.sender(self.now);
        let call =
            if in_order { out.call(&AskInOrder {}, timeout) } else { out.call(&Ask { token, call_id: 0 }, timeout) };
        let Ok(call) = call else { return assert_eq!(self.link.unsent().len(), queued) };
        assert!(!self.closed && self.made.1.insert(call.ticket()), "a ticket is never used again");
        self.made.0.push(call.ticket());
        self.open.insert(call.ticket(), Open { deadline: self.now + timeout, token, cancelled: false });
    }

    /// The peer reads what was sent, and answers any one request.
    fn answer(&mut self, u: &mut Unstructured) -> Result<()> {
        while let Some((frame, rest)) = self.layout.split(self.link.unsent()).expect("we send sound frames") {
            self.asked.push((frame.header, Ask::from_body(frame.body).expect("we send sound bodies")));
            self.link.sent(self.link.unsent().len() - rest.len());
        }
        assert_eq!(self.link.unsent(), [], "a frame is queued whole");
        if self.asked.is_empty() {
            return Ok(());
        }
        let (request, Ask { token, call_id }) = self.asked.remove(u.choose_index(self.asked.len())?);
        let answer = Answer { token, call_id, error: u.int_in_range(0..=1)? };
        let mut bytes = Vec::new();
        let header = Header { seq: request.seq, ..answer.header() };
        self.layout.encode(&answer.with_header(header), &mut bytes).expect("the answer fits");
        if bytes.len() <= self.link.space().len() {
            self.link.feed(&bytes);
        }
        Ok(())
    }

    /// Takes one event, and returns whether there was one.
    fn poll(&mut self) -> bool {
        let Some((event, _)) = self.link.next_event(self.now) else { return false };
        assert!(!self.closed, "{event:?} follows the close");
        match event {
            Event::Reply(Reply { ticket, outcome }) => {
                let call = self.open.remove(&ticket).expect("a call ends only once");
                assert_eq!(call.cancelled, outcome == Err(CallError::Cancelled));
                assert!(outcome != Err(CallError::Timeout) || call.deadline <= self.now, "the timeout is early");
                if let Ok(Frame { body, .. }) | Err(CallError::Remote { response: Some(Frame { body, .. }), .. }) =
                    outcome
                    && self.honest
                {
                    let answer = Answer::from_body(body).expect("the peer is honest");
                    assert_eq!((answer.token, answer.error == 0), (call.token, outcome.is_ok()));
                }
            }
            Event::Closed(_) => {
                assert!(self.open.is_empty(), "calls end before their link");
                self.closed = true;
            }
            Event::Frame(_) => {}
            Event::Skipped(_) => panic!("resync is off"),
        }
        true
    }

    /// Takes all events. What is left must wait for the future, and the link must ask to be woken for it.
    fn settle(&mut self) {
        let most = self.open.len() + 64;
        let mut drain = || assert!((0..most).any(|_| !self.poll()), "events do not end");
        drain();
        // A ping that finds no room leaves the write limit to the next wake, which may be at once.
        drain();
        let wake = self.link.deadline().unwrap_or(Millis::NEVER);
        assert!(wake > self.now, "a driver would spin");
        assert!(self.open.values().all(|call| !call.cancelled && wake <= call.deadline), "a call is overlooked");
    }
}
