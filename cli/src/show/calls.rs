//! Pairs each reply with its request.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use framewire::{
    layout::Part,
    proto::{self, Raw},
};
use framewire_build::Kind;

use super::Shown;
use crate::protocol::{Direction, Protocol, Shape};

/// A request is forgotten after so many later ones.
const REMEMBERED: usize = 100_000;

/// Where ET keeps `RpcId`, unless a schema says otherwise.
const ET_CALL_FIELD: u32 = 90;

pub struct Answer {
    /// The number of the request's frame.
    pub request: u64,
    pub delay: Option<Duration>,
}

/// The connection, direction and call id of a request, and the id of the reply that it awaits, if that is known.
type Key = (Option<u64>, Option<Direction>, u64, Option<u32>);

#[derive(Default)]
pub struct Calls {
    /// The time of each request, by its key and its frame's number.
    pending: BTreeMap<(Key, u64), Option<Duration>>,
    order: VecDeque<(Key, u64)>,
}

/// What a frame may be in a call.
struct Role {
    call: u64,
    asks: bool,
    answers: bool,
    reply: Option<u32>,
    /// Whether frames that await nothing pass for requests too, which makes the latest the best match.
    is_loose: bool,
}

impl Calls {
    /// Notes a request, or finds the request of a reply.
    pub fn pair(&mut self, protocol: &Protocol, shown: &Shown) -> Option<Answer> {
        let (role, connection, direction) = (role(protocol, shown)?, shown.origin.connection, shown.origin.direction);
        let waiting = |awaited| {
            let key = (connection, direction.map(Direction::back), role.call, awaited);
            let mut requests = self.pending.range((key, 0)..=(key, u64::MAX)).map(|(&entry, _)| entry);
            if role.is_loose { requests.next_back() } else { requests.next() }
        };
        if role.answers
            && let Some(entry) = waiting(Some(shown.frame.header.id)).or_else(|| waiting(None))
        {
            let asked = self.pending.remove(&entry).flatten();
            return Some(Answer {
                request: entry.1,
                delay: shown.time.zip(asked).and_then(|(now, then)| now.checked_sub(then)),
            });
        }
        if role.asks {
            let entry = ((connection, direction, role.call, role.reply), shown.number);
            self.pending.insert(entry, shown.time);
            self.order.push_back(entry);
            if self.order.len() > REMEMBERED {
                self.pending.remove(&self.order.pop_front()?);
            }
        }
        None
    }
}

fn role(protocol: &Protocol, shown: &Shown) -> Option<Role> {
    let (header, direction) = (shown.frame.header, shown.origin.direction);
    let has_bit = protocol.layout.field(Part::Reply).is_some();
    let seq = shown.header.seq.map(|_| u64::from(header.seq));
    let field = |wanted| {
        let fields = proto::fields(shown.frame.body).flatten().filter(|(number, _)| *number == wanted);
        fields.last().and_then(|(_, value)| if let Raw::Varint(value) = value { Some(value) } else { None })
    };
    // Where nothing marks replies, clients ask and servers answer.
    let (asks, answers) = match has_bit {
        true => (!header.reply, header.reply),
        false => (direction != Some(Direction::ToClient), direction != Some(Direction::ToServer)),
    };
    match protocol.shape(header.id) {
        Shape::Message(message) if message.kind != Kind::Data => Some(Role {
            call: seq.or_else(|| field(message.call_id?)).unwrap_or(0),
            asks: message.kind == Kind::Request,
            answers: if has_bit { header.reply } else { message.kind == Kind::Response },
            reply: message.reply.as_ref().and_then(|reply| protocol.id_of(reply)),
            is_loose: false,
        }),
        Shape::Tagged if seq.is_none() => {
            let reply = protocol.methods.get(header.id)?.reply;
            Some(Role { call: 0, asks: reply.is_some(), answers: true, reply, is_loose: false })
        }
        _ => {
            let call = seq.or_else(|| protocol.is_et.then(|| field(ET_CALL_FIELD))?).or(has_bit.then_some(0))?;
            Some(Role { call, asks, answers, reply: None, is_loose: true })
        }
    }
}
