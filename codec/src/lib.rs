//! Length-prefixed frames and their bodies, without `std` or a heap.
//!
//! A [`Layout`] describes a frame's header. It splits a byte stream into borrowed [`Frame`]s, and encodes them.
//! [`Wire`] derives a message's body in one of three formats: [`plain`], [`tagged`] or [`proto`].
//!
//! ```
//! use framewire::{Layout, Wire};
//!
//! #[derive(Debug, PartialEq, Wire)]
//! #[wire(id = 7)]
//! struct Say<'a> { room: i16, text: &'a str }
//!
//! let mut buf = heapless::Vec::<u8, 64>::new();
//! Layout::QFRAMEWORK.encode(&Say { room: 1, text: "hi" }, &mut buf)?;
//! assert_eq!(buf, b"\0\0\0\x0c\0\0\0\x07\0\x01\0\0\0\x02hi");
//!
//! let (frame, _rest) = Layout::QFRAMEWORK.split(&buf)?.expect("the frame is whole");
//! assert_eq!(frame.decode(), Ok(Say { room: 1, text: "hi" }));
//! # Ok::<(), framewire::Error>(())
//! ```
//!
//! To move frames, use [`Framed`] or [`Link`] for one stream in fixed buffers, or the `framewire-mio` crate for many
//! sockets.
//!
//! No bytes from a peer can cause a panic, an endless loop or an allocation sized by an unchecked length.
//!
//! | Feature | Adds |
//! |---|---|
//! | `derive` (default) | [`Wire`] |
//! | `alloc` | `String`, `Vec`, `Box` and `BTreeMap` as fields, and `Vec` as a [`Buffer`] |
//! | `prost` | prost's messages as bodies; needs an allocator |
//! | `embedded-io`, `embedded-io-async` | [`Buffered`]'s methods for those streams |
//! | `std` | `alloc`, `embedded-io`, and `FromStd`, which makes a `TcpStream` such a stream |
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;

mod body;
mod bound;
mod buffer;
#[doc(hidden)]
pub mod derived;
mod error;
mod fast;
mod frame;
mod framed;
mod header;
pub mod layout;
pub mod link;
pub mod plain;
pub mod proto;
mod queue;
mod reader;
mod session;
pub mod simple_rpc;
mod store;
mod stream;
mod table;
pub mod tagged;
mod varint;
mod view;
mod writer;

pub use body::{Decode, Encode, WithHeader};
pub use buffer::Buffer;
pub use byteorder::{BigEndian, LittleEndian};
#[cfg(feature = "std")]
pub use embedded_io_adapters::std::FromStd;
pub use error::{Error, MAX_DEPTH, Result};
pub use frame::{CallFields, Frame, FromFrame, Message, Request, Response, ToFrame};
pub use framed::{Bytes, Framed, Outbox};
#[cfg(feature = "derive")]
pub use framewire_derive::Wire;
pub use header::Header;
pub use heapless;
pub use layout::Layout;
pub use link::Link;
pub use plain::Plain;
pub use reader::Reader;
pub use session::{Call, CallError, Expect, Heartbeat, Millis, Reply, ReplyTo, Slot, Slots, Ticket};
pub use stream::Buffered;
#[cfg(feature = "embedded-io")]
pub use stream::WriteError;
pub use table::{Route, RouteError, Table};
pub use view::{Items, View};
pub use writer::Writer;

/// The parts that [`Link`] and `framewire-mio` are built from, for those who write a driver of their own.
pub mod driver {
    pub use crate::queue::Queue;
    pub use crate::session::{LinkId, Ping, Session, Stamped};
}
