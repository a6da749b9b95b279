//! Tagged bodies, typed against dynamic, and the name hash.

use super::{encoded, strings};
use crate::schema::borrowed::Point;
use framewire::simple_rpc::{self, WithRole};
use framewire::tagged::{self, Char, Value};
use framewire::{Decode, Frame, Message, Wire};

#[derive(Debug, Wire)]
#[wire(tagged, to_server, nonstandard)]
struct Typed<'a>(u8, Char, &'a str, i64, Point<'a>);

/// Values write back as they came, and a typed call takes exactly the bodies whose values fit it.
pub fn tagged(bytes: &[u8]) {
    strings(bytes);
    let name = String::from_utf8_lossy(bytes);
    let step = |(sum, factor): (u32, u32), unit: u16| {
        (sum.wrapping_mul(factor).wrapping_add(unit.into()), factor.wrapping_mul(378_551))
    };
    assert_eq!(simple_rpc::hash(&name), name.encode_utf16().fold((0, 63_689), step).0);

    let (mut reader, mut values, mut at) = (tagged::values(bytes), Vec::new(), 0);
    while let Some(Ok(value)) = reader.next() {
        let end = bytes.len() - reader.rest().len();
        match value {
            Value::Bool(flag) => assert_eq!((flag, end), (bytes[at + 1] != 0, at + 2)),
            _ => assert_eq!(encoded(&value), bytes[at..end]),
        }
        values.push(value);
        at = end;
    }
    assert_eq!((reader.next(), encoded(&values[..]).len()), (None, at));

    use Value::{I64, String as Text, U8};
    let expected = match values[..] {
        [Text(role), U8(a), Value::Char(b), Text(c), I64(d), Value::Message(e), ..] => {
            Point::from_body(e).ok().map(|e| (role, a, b, c, d, e))
        }
        _ => None,
    };
    let typed = Frame::new(Typed::ID, bytes).decode().ok();
    assert_eq!(typed.map(|WithRole(role, Typed(a, b, c, d, e))| (role, a, b, c, d, e)), expected);
}
