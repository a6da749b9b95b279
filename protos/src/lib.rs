//! The messages of the SimpleRPC, QFramework and ET demos, for [framewire].
//!
//! The crate is `no_std` and its types borrow from the frame, so it needs no allocator. The `prost` feature adds
//! prost's types for the same protobuf messages, which do.
//!
//! ```
//! use framewire::Layout;
//! use framewire_protos::et5::{AnyMessage, C2rLogin};
//!
//! let bytes = b"\x0e\x00\x11\x27\x0a\x04mdzz\x12\x04zzdm";
//! let (frame, _rest) = Layout::ET5.split(bytes)?.expect("the frame is whole");
//! let login = C2rLogin { account: "mdzz", password: "zzdm", rpc_id: 0 };
//! assert_eq!(frame.decode::<AnyMessage>()?, AnyMessage::C2rLogin(login));
//! # Ok::<(), framewire::Error>(())
//! ```

#![no_std]

pub mod qframework;
pub mod simple_rpc;

/// The demo of [ET](https://github.com/egametang/ET) 4.
#[path = "generated/et4.rs"]
pub mod et4;

/// The demo of [ET](https://github.com/egametang/ET) 5: the messages of [`et4`], with other ids below 10000.
#[path = "generated/et5.rs"]
pub mod et5;

/// The demo of [ET](https://github.com/egametang/ET) 6.
#[path = "generated/et6.rs"]
pub mod et6;

#[cfg(feature = "prost")]
pub mod prost;
