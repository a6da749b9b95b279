//! Protobuf bodies against prost, in both directions.

use super::{encoded, strings};
use crate::schema::{Mirror, borrowed, bounded, oracle, owned};
use bumpalo::Bump;
use framewire::{Decode, Encode, Error};
use prost::{DecodeError, Message};

/// Reads `bytes` as each message of the schema, in each storage. Returns which of `Flat`, `Lists`, `Maps` and `Tree`
/// they are by prost's account.
pub fn proto(bytes: &[u8]) -> [bool; 4] {
    strings(bytes);
    let arena = Bump::new();
    let never = |_| false;
    let pieces = |error| error == Error::Pieces;
    let capacity = |error| matches!(error, Error::Capacity { .. });
    macro_rules! check {
        ($name:ident, $same_bytes:literal, $($storage:ident unless $excused:ident),*) => {{
            let theirs = oracle::$name::decode(bytes);
            $(agree::<$storage::$name, _>(bytes, &theirs, &arena, $same_bytes, $excused);)*
            theirs.is_ok()
        }};
    }
    [
        check!(Flat, true, owned unless never, borrowed unless pieces, bounded unless capacity),
        check!(Lists, true, owned unless never, borrowed unless never, bounded unless capacity),
        check!(Maps, false, owned unless never, borrowed unless never, bounded unless capacity),
        check!(Tree, true, owned unless never, borrowed unless pieces),
    ]
}

/// `T` takes exactly the inputs that prost takes, but for the errors that its storage is `excused`, reads the same
/// values, and writes them back.
fn agree<'a, T, P>(
    bytes: &'a [u8],
    theirs: &'a Result<P, DecodeError>,
    arena: &'a Bump,
    same_bytes: bool,
    excused: fn(Error) -> bool,
) where
    T: Decode<'a> + Encode + Mirror<'a, P>,
    P: Message + Default + std::fmt::Debug,
{
    let name = std::any::type_name::<T>();
    let ours = T::from_body(bytes).and_then(|message| Ok((message.to_prost()?, message)));
    let theirs = match theirs {
        Ok(value) => value,
        // prost spends a level on an unknown field, so it gives up one level sooner.
        Err(error) if ours.is_err() || error.to_string().contains("recursion limit") => return,
        Err(error) => panic!("{name} takes what prost refuses: {error}"),
    };
    // Comparing prost's bytes compares NaNs too.
    let expected = theirs.encode_to_vec();
    let assert_same = |value: &P| assert!(value.encode_to_vec() == expected, "{name}: {value:?} is not {theirs:?}");
    let assert_writes = |message: &T| match encoded(message) {
        written if same_bytes => assert_eq!(written, expected, "{name}"),
        written => assert_same(&P::decode(&written[..]).expect("prost reads what we write")),
    };
    match ours {
        Ok((value, received)) => {
            assert_same(&value);
            assert_writes(&received);
        }
        Err(error) => assert!(excused(error), "{name} refuses what prost takes: {error}"),
    }
    if let Some(built) = T::from_prost(theirs, arena) {
        assert_writes(&built);
    }
}
