//! The C API of framewire: [`framewire::Link`] and the body formats, for an engine that owns the socket, the memory and
//! the clock. It builds `libframewire_c.a` and `libframewire_c.so`, whose header is `include/framewire.h`.
//!
//! ```c
//! static uint8_t memory[FW_LINK_SIZE(4096, 4096, 0)];
//! fw_config config = {.layout = "et6", .input_size = 4096, .output_size = 4096};
//! fw_link *link;
//! if (fw_link_init(&config, memory, sizeof memory, &link) != FW_OK) puts(fw_last_error());
//! ```
//!
//! # Safety
//! These rules hold for every function, and the header repeats them.
//! - A pointer is null, which is an error, or valid for its type and length. An empty [`fw_bytes`] may be null.
//! - A C string ends in a zero byte.
//! - What a function writes overlaps nothing else that it is given. A received body may be sent.
//! - A link's memory stays in place and is used for nothing else, and one thread at a time uses the link.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(non_camel_case_types, reason = "the names are those of the header")]
#![allow(clippy::missing_safety_doc, reason = "the rules above hold for every function")]
#![warn(clippy::undocumented_unsafe_blocks)]

mod body;
mod call;
mod event;
mod frame;
mod link;
mod pointer;
mod status;
mod stream;
mod value;

pub use body::*;
pub use call::*;
pub use event::*;
pub use frame::*;
pub use link::*;
pub use pointer::fw_bytes;
pub use status::{fw_last_error, fw_status, fw_status_text};
pub use stream::*;
pub use value::*;
