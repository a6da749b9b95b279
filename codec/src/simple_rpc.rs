//! SimpleRPC's conventions: methods named by a hash, and a role id before the arguments of each call to the server.
//!
//! A tagged type says which way it travels, so the role id can never be mistaken for an argument. Decoding a
//! `to_server` type steps over the role id, and [`WithRole`] gives it. Sending one takes the connection's role id or
//! a `WithRole`, and fails without either.
//!
//! ```
//! use framewire::{Layout, Wire, simple_rpc::WithRole};
//!
//! #[derive(Debug, PartialEq, Wire)]
//! #[wire(tagged, to_server)]
//! enum ToServer<'a> { Say(&'a str), Jump { height: f32 } }
//!
//! let mut buf = [0; 64];
//! Layout::SIMPLE_RPC.encode(&WithRole("p1", ToServer::Say("hi")), &mut buf)?;
//! let (frame, _) = Layout::SIMPLE_RPC.split(&buf)?.expect("the frame is whole");
//! assert_eq!(frame.decode(), Ok(WithRole("p1", ToServer::Say("hi"))));
//! assert_eq!(frame.decode(), Ok(ToServer::Say("hi")));
//! # Ok::<(), framewire::Error>(())
//! ```

use crate::error::{Error, Result};
use crate::frame::{Frame, FromFrame, ToFrame};
use crate::header::Header;
use crate::reader::Reader;
use crate::tagged::{self, Value, Values};
use crate::{body::Encode, writer::Writer};

/// The id of the method `name`. C# shows it as an `i32`.
///
/// ```
/// assert_eq!(framewire::simple_rpc::hash("ReqMove"), 1_825_615_859);
/// ```
pub const fn hash(name: &str) -> u32 {
    const fn add((sum, factor): (u32, u32), unit: u32) -> (u32, u32) {
        (sum.wrapping_mul(factor).wrapping_add(unit), factor.wrapping_mul(378_551))
    }
    // `chars` is not const, so this decodes the UTF-8 itself.
    let (mut state, mut bytes, mut code) = ((0, 63_689), name.as_bytes(), 0);
    while let [byte, rest @ ..] = bytes {
        let marks = byte.leading_ones();
        let bits = *byte as u32 & 0x7f >> marks;
        code = if marks == 1 { code << 6 | bits } else { bits };
        state = match (rest, code) {
            ([0x80..0xc0, ..], _) => state,
            (_, ..0x1_0000) => add(state, code),
            // C# hashes UTF-16 units, so a surrogate pair counts twice.
            _ => add(add(state, 0xd7c0 + (code >> 10)), 0xdc00 + (code & 0x3ff)),
        };
        bytes = rest;
    }
    state.0
}

/// A call to the server with its role id. Any client can claim any role id, so a server must not trust it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WithRole<'a, T>(pub &'a str, pub T);

impl<T: ToFrame> ToFrame for WithRole<'_, T> {
    #[inline]
    fn header(&self) -> Header {
        self.1.header()
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        if !self.1.needs_role() {
            return Err(Error::NoRole);
        }
        tagged::write(w, &self.0)?;
        self.1.write_body(w)
    }
}

impl<'a, T: FromFrame<'a> + ToFrame> FromFrame<'a> for WithRole<'a, T> {
    #[inline]
    fn from_frame(frame: Frame<'a>) -> Result<Self> {
        let call = T::from_frame(frame)?;
        if call.needs_role() { Ok(Self(split_role(frame.body)?.0, call)) } else { Err(Error::NoRole) }
    }
}

/// The role id and the arguments in the body of a call to the server, without a schema.
///
/// # Errors
/// The body does not start with a tagged string.
#[inline]
pub fn split_role(body: &[u8]) -> Result<(&str, Values<'_>)> {
    let mut r = Reader::new(body);
    Ok((tagged::read(&mut r)?, tagged::values(r.rest())))
}

/// A call whose name and arguments are chosen at run time. It writes exactly the arguments that it is given.
///
/// ```
/// use framewire::{Layout, simple_rpc::Dynamic};
///
/// let mut buf = [0; 16];
/// let len = Layout::SIMPLE_RPC.encode(&Dynamic::to_client("RecvDelete", &[0_i32.into()]), &mut buf)?;
/// assert_eq!(&buf[..len], b"\x09\0\0\0\xb9\x0b\xe0\x3c\x09\0\0\0\0");
/// # Ok::<(), framewire::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Dynamic<'a> {
    id: u32,
    to_server: bool,
    args: &'a [Value<'a>],
}

impl<'a> Dynamic<'a> {
    /// A call that takes a role id.
    #[inline]
    pub const fn to_server(name: &str, args: &'a [Value<'a>]) -> Self {
        Self { id: hash(name), to_server: true, args }
    }

    /// A call that takes none.
    #[inline]
    pub const fn to_client(name: &str, args: &'a [Value<'a>]) -> Self {
        Self { id: hash(name), to_server: false, args }
    }
}

impl ToFrame for Dynamic<'_> {
    #[inline]
    fn header(&self) -> Header {
        Header::new(self.id)
    }

    #[inline]
    fn write_body(&self, w: &mut Writer<'_>) -> Result<()> {
        self.args.write(w)
    }

    #[inline]
    fn needs_role(&self) -> bool {
        self.to_server
    }
}
