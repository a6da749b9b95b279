//! prost's types for the same messages, with the same ids and reply types.

// prost-build documents only what the schema comments on.
#![allow(missing_docs, clippy::large_enum_variant)]

/// The messages of [`crate::simple_rpc`].
pub mod simple_rpc {
    include!("generated/simple_rpc_prost.rs");
}

/// The messages of [`crate::et4`].
pub mod et4 {
    include!("generated/et4_prost.rs");
}

/// The messages of [`crate::et5`].
pub mod et5 {
    include!("generated/et5_prost.rs");
}

/// The messages of [`crate::et6`].
pub mod et6 {
    include!("generated/et6_prost.rs");
}
