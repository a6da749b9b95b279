//! Properties that hold for any bytes. Each function panics where one fails.
//!
//! The fuzz targets call them with what the fuzzer finds, and `tests/properties.rs` with seeded inputs.

mod deframe;
mod plain;
mod proto;
mod session;
mod tagged;

pub use deframe::deframe;
pub use plain::plain;
pub use proto::proto;
pub use session::session;
pub use tagged::tagged;

use framewire::{Encode, Error, Reader, Writer};

/// The bytes of `value`, which are the same into a `Vec`, an exact fit and a roomy slice, and within its `MAX_LEN`.
fn encoded<T: Encode + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    let len = value.encode_into(&mut bytes).expect("the value encodes");
    assert_eq!((value.wire_len(), bytes.len()), (Ok(len), len));
    assert!(T::MAX_LEN.is_none_or(|max| len <= max), "{len} bytes exceed {:?}", T::MAX_LEN);
    for available in [len / 2, len.saturating_sub(1), len, len + 32] {
        let mut buf = vec![0xaa; available];
        let mut w = Writer::new(&mut buf);
        value.write(&mut w).expect("the value encodes");
        let expected = if available < len { Err(Error::Full { needed: len, available }) } else { Ok(&bytes[..]) };
        assert_eq!(w.finish().map(|len| &buf[..len]), expected);
    }
    bytes
}

/// The unsafe paths that validate and copy strings agree with core's.
fn strings(bytes: &[u8]) {
    // A copy of its own lets the sanitizer see a read past either end.
    let bytes: Box<[u8]> = bytes.into();
    let expected = str::from_utf8(&bytes).map_err(|error| Error::Utf8 { at: error.valid_up_to() });
    assert_eq!(Reader::new(&bytes).str(bytes.len()), expected);
    if let Ok(text) = expected {
        assert_eq!(encoded(&framewire::tagged::Value::String(text))[5..], *bytes);
    }
}
