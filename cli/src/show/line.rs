//! The default view: a line for each frame.
//!
//! ```text
//!     2    0.004120  c0 S->C  R2C_Login {Address: "127.0.0.1:10002"}  [reply to 1 after 4.120 ms]
//! ```

use std::time::Duration;

use super::{Shown, values::Text};
use crate::{
    body::Values,
    protocol::{Direction, Protocol, Shape},
    text::{self, Put},
};

pub fn write(out: &mut Vec<u8>, protocol: &Protocol, shown: &Shown, start: Option<Duration>, full: bool) {
    padded(out, shown.number, 5, b' ');
    if let Some(time) = shown.time {
        let (start, end) = (start.unwrap_or(time), out.len());
        let since = time.abs_diff(start);
        padded(out, since.as_secs(), 5, b' ');
        padded(out.text("."), since.subsec_micros().into(), 6, b'0');
        if time < start {
            out.insert(end + out[end..].iter().take_while(|&&byte| byte == b' ').count(), b'-');
        }
    }
    out.text("  ");
    if let Some(connection) = shown.origin.connection {
        out.text("c").int(connection).text(" ");
    }
    if let Some(direction) = shown.origin.direction {
        out.text(if direction == Direction::ToServer { "C->S  " } else { "S->C  " });
    }
    title(out, protocol, shown);
    body(&mut Text::new(out, full), shown);
    if let Some(answer) = &shown.answer {
        out.text("  [reply to ").int(answer.request);
        if let Some(micros) = answer.delay.map(|delay| delay.as_micros()) {
            padded(out.text(" after ").int(micros / 1000).text("."), (micros % 1000) as u64, 3, b'0');
            out.text(" ms");
        }
        out.text("]");
    }
    if let Some((_, cause)) = &shown.body.error {
        out.text("  [").text(&text::printable(cause)).text("]");
    }
    out.text("\n");
}

/// The name of the frame's method or message, if it is known.
pub fn name<'a>(protocol: &'a Protocol, shown: &Shown) -> Option<&'a str> {
    match protocol.shape(shown.frame.header.id) {
        Shape::Message(message) => Some(message.descriptor.name()),
        _ => protocol.methods.get(shown.frame.header.id).map(|method| &*method.name),
    }
}

fn title(out: &mut Vec<u8>, protocol: &Protocol, shown: &Shown) {
    let header = &shown.header;
    match (name(protocol, shown), header.id) {
        (Some(name), _) => out.text(name),
        (None, Some(id)) => out.text("id ").int(id as i64),
        (None, None) => out.text("frame"),
    };
    // A flag that only marks a reply says nothing new beside the request's number.
    let flag = header.flag.filter(|&flag| flag != 0 && (shown.frame.header.flags != 0 || shown.answer.is_none()));
    let others =
        [("flag", flag.map(i128::from)), ("seq", header.seq), ("extra", header.extra[0]), ("extra", header.extra[1])];
    for (name, value) in others {
        if let Some(value) = value {
            out.text(" ").text(name).text("=").int(value);
        }
    }
}

fn body(text: &mut Text, shown: &Shown) {
    match &shown.body.values {
        Values::None => return text.put(" ").unknown(shown.body.rest),
        Values::Tagged(role, args) => {
            if let Some((role, _)) = role {
                text.put(" role=").string(role);
            }
            text.put(" ").items(args);
        }
        Values::Plain(fields) => text.put(" ").items(fields),
        Values::Message(message) => text.put(" ").message(message),
        Values::Numbered(bytes) => text.put(" ").numbered(bytes, 0),
    }
    if !shown.body.rest.is_empty() {
        text.put(" then ").bytes(shown.body.rest);
    }
}

fn padded(out: &mut Vec<u8>, number: u64, width: usize, pad: u8) {
    let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
    out.resize(out.len() + width.saturating_sub(digits), pad);
    out.int(number);
}
