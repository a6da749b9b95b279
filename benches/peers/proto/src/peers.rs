//! The peers' generated types, and macros that enter those peers which are in several suites.

macro_rules! generated {
    ($name:ident, $file:literal) => {
        #[allow(warnings, clippy::all)]
        pub mod $name {
            include!(concat!(env!("OUT_DIR"), $file));
        }
    };
}

generated!(buffa_types, "/buffa/all.rs");
generated!(micropb_types, "/micropb/game.rs");
generated!(prost_types, "/prost/game.rs");
generated!(quick_types, "/quick/game.rs");

macro_rules! prost {
    ($rows:ident, $T:ident, $source:expr) => {{
        use {prost::Message, $crate::peers::prost_types::*};
        let messages = leak($source.iter().map(|m| convert!($T, m, String::from)));
        // What `encode` calls, without its sizing pass.
        $rows.encode_to_vec("prost", messages, |m, buffer| m.encode_raw(buffer));
        $rows.decode("prost", |body| sum!($T, $T::decode(body).unwrap()));
    }};
}

macro_rules! buffa {
    ($rows:ident, $T:ident, $source:expr) => {{
        use {buffa::Message, $crate::peers::buffa_types::game::*};
        let messages = leak($source.iter().map(|m| convert!($T, m, String::from)));
        let mut sizes = buffa::SizeCache::new();
        $rows.encode_to_vec("buffa", messages, move |m, buffer| m.encode_with_cache(&mut sizes, buffer));
        $rows.decode("buffa", |body| sum!($T, $T::decode_from_slice(body).unwrap()));
    }};
}

macro_rules! micropb {
    ($rows:ident, $T:ident, $source:expr) => {{
        use micropb::{MessageDecode, MessageEncode, PbEncoder};
        use $crate::peers::micropb_types::game_::*;
        let messages = leak($source.iter().map(|m| convert!($T, m, |text: &str| text.try_into().unwrap())));
        $rows.encode("micropb", messages, |m, mut buffer| {
            let room = buffer.len();
            m.encode(&mut PbEncoder::new(&mut buffer)).unwrap();
            room - buffer.len()
        });
        $rows.decode("micropb", |body| {
            let mut message = $T::default();
            message.decode_from_bytes(body).unwrap();
            sum!($T, message)
        });
    }};
}
