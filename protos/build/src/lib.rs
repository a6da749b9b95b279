//! Generates [framewire] types from `.proto` files, with no `protoc` or other tool.
//!
//! In `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), framewire_build::Error> {
//!     framewire_build::Builder::new()
//!         .input("proto")
//!         .ids_by_order("OuterMessage.proto", 10001)
//!         .id_bits(16)
//!         .compile("messages.rs")
//! }
//! ```
//!
//! and in the crate, `include!(concat!(env!("OUT_DIR"), "/messages.rs"));`.
//!
//! [`Builder::generate`] gives the same code as text, to check in. [`Builder::load`] stops at the [`Schema`], for
//! programs that read messages by reflection.
//!
//! [framewire]: https://docs.rs/framewire

mod builder;
mod error;
mod id_file;
mod ids;
mod output;
mod rust;
mod schema;
mod source;

pub use builder::{Builder, Storage};
pub use error::Error;
pub use output::Output;
pub use prost_reflect;
pub use schema::{Kind, Message, Schema};
