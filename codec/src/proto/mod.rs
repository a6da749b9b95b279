//! Protobuf bodies, without a heap.
//!
//! ```text
//! 08 96 01            key (field 1, varint), 150          a key is a varint: number << 3 | wire type
//! 12 02 68 69         key (field 2, delimited), "hi"
//! ```
//!
//! Types come from `#[derive(Wire)]`, by hand or through the `framewire-build` generator:
//!
//! ```
//! use framewire::{Decode, Encode, Wire, proto::Repeated};
//!
//! #[derive(Default, Wire)]
//! #[wire(proto)]
//! struct Path<'a> {
//!     #[wire(1)]
//!     name: &'a str,
//!     #[wire(2)]
//!     steps: Repeated<'a, u32>,
//! }
//!
//! let mut buf = [0; 32];
//! let len = Path { name: "up", steps: (&[1, 300]).into() }.encode_into(&mut buf)?;
//! let mut total = 0;
//! Path::from_body(&buf[..len])?.steps.each(|step| total += step)?;
//! assert_eq!(total, 301);
//! # Ok::<(), framewire::Error>(())
//! ```

mod field;
mod input;
mod lazy;
#[cfg(feature = "prost")]
mod prost;
mod raw;
mod repeated;
mod value;

#[cfg(feature = "prost")]
pub use self::prost::Prost;
pub use lazy::Lazy;
pub(crate) use raw::set_varint;
pub use raw::{Fields, Raw, fields};
pub use repeated::Repeated;
pub use value::{Body, Entry, Fixed, Natural, Sint};

pub(crate) use value::decode;

/// What the derive's protobuf code calls.
#[doc(hidden)]
pub mod support {
    pub use super::field::{Field, Oneof, OneofField, Style, field_len, same_numbers};
    pub use super::input::Input;
    #[cfg(feature = "prost")]
    pub use super::prost::{merge_prost, write_prost};
    pub use super::raw::key;
    pub use super::value::{Value, decode};
}
