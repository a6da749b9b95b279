//! Plain bodies in each storage.

use super::{encoded, strings};
use framewire::plain::{List, Varint};
use framewire::{Decode, Error, LittleEndian, Plain, Result, Wire, heapless};

type Format = Plain<LittleEndian, u8>;

#[derive(Debug, Clone, Copy, Wire)]
#[repr(u8)]
enum Side {
    Left = 0,
    Right = 1,
}

#[derive(Debug, Clone, Copy, Wire)]
#[wire(little_endian, prefix = u8)]
struct Fixed(i16, [u8; 2], Side);

#[derive(Debug, Clone, Wire)]
#[wire(little_endian, prefix = u8)]
struct Borrowed<'a> {
    text: &'a str,
    #[wire(prefix = Varint)]
    bytes: &'a [u8],
    fixed: List<'a, Fixed, Format>,
    #[wire(prefix = i16)]
    numbers: List<'a, f32, Plain<LittleEndian, i16>>,
    children: List<'a, Borrowed<'a>, Format>,
}

#[derive(Debug, Wire)]
#[wire(little_endian, prefix = u8)]
struct Owned {
    text: String,
    #[wire(prefix = Varint)]
    bytes: Vec<u8>,
    fixed: Vec<Fixed>,
    #[wire(prefix = i16)]
    numbers: Vec<f32>,
    children: Vec<Owned>,
}

/// The first fields of the others.
#[derive(Debug, Wire)]
#[wire(little_endian, prefix = u8)]
struct Bounded {
    text: heapless::String<40>,
    #[wire(prefix = Varint)]
    bytes: heapless::Vec<u8, 200>,
    fixed: heapless::Vec<Fixed, 4>,
}

#[derive(Debug, Wire)]
struct QFramework<'a>(&'a str, i64, &'a [u8], Vec<String>);

/// Every storage takes the same inputs and writes the same bytes back. Returns whether `bytes` were a body.
pub fn plain(bytes: &[u8]) -> bool {
    strings(bytes);
    if let Ok(message) = QFramework::from_body(bytes) {
        assert!(bytes.starts_with(&encoded(&message)));
    }
    let owned = Owned::from_body(bytes).map(|message| encoded(&message));
    let borrowed = Borrowed::from_body(bytes).and_then(|message| visit(&message).map(|()| encoded(&message)));
    assert_eq!(borrowed, owned);
    let bounded = Bounded::from_body(bytes).map(|message| encoded(&message));
    let Ok(written) = owned else { return false };
    // Only a varint with needless bytes reads as something shorter.
    assert!(written.len() < bytes.len() || written == bytes);
    assert_eq!(Owned::from_body(&written).map(|message| encoded(&message)).as_ref(), Ok(&written));
    match bounded {
        Ok(start) => assert!(written.starts_with(&start)),
        Err(error) => assert!(matches!(error, Error::Capacity { .. }), "{error}"),
    }
    true
}

/// Reads the last list, which decoding leaves for later.
fn visit(message: &Borrowed) -> Result<()> {
    let each = message.children.each(drop);
    assert_eq!(message.children.iter().find_map(Result::err), each.err());
    each
}
