//! Typed bodies, in any format.

use crate::buffer::{self, Buffer};
use crate::error::{Error, Result};
use crate::header::Header;
use crate::writer::Writer;

/// A body that can be written. `#[derive(Wire)]` implements it, and [`Plain`](crate::Plain) shows how to by hand.
pub trait Encode {
    /// The most bytes that any value of the type takes, if all its fields are bounded.
    const MAX_LEN: Option<usize> = None;

    /// Whether a role id must go before it, as in a SimpleRPC call to the server.
    const NEEDS_ROLE: bool = false;

    /// Writes the body, without any role id.
    ///
    /// # Errors
    /// A value does not fit its prefix, or a borrowed list holds a malformed item.
    fn write(&self, w: &mut Writer<'_>) -> Result<()>;

    /// Encodes the body alone, with no header, and returns its length.
    ///
    /// # Errors
    /// [`Error::Full`], [`Error::NoRole`] or an error of [`write`](Self::write). The buffer is then as it was.
    #[cfg_attr(speed, inline(always))]
    fn encode_into(&self, buf: &mut (impl Buffer + ?Sized)) -> Result<usize> {
        if Self::NEEDS_ROLE {
            Err(Error::NoRole)
        } else {
            buf.append(
                #[cfg_attr(speed, inline(always))]
                |w| self.write(w),
            )
        }
    }

    /// The number of bytes that [`write`](Self::write) writes.
    ///
    /// # Errors
    /// As for `write`.
    #[inline]
    fn wire_len(&self) -> Result<usize> {
        buffer::measure(|w| self.write(w))
    }

    /// This body under an id chosen at run time, ready to send.
    #[inline]
    fn with_id(&self, id: u32) -> WithHeader<'_, Self> {
        self.with_header(Header::new(id))
    }

    /// This body under a header chosen at run time, ready to send.
    #[inline]
    fn with_header(&self, header: Header) -> WithHeader<'_, Self> {
        WithHeader { header, body: self }
    }
}

/// A body that can be read, borrowing from the frame for `'a`.
pub trait Decode<'a>: Sized {
    /// Reads a whole body, whatever id it came under.
    ///
    /// # Errors
    /// The bytes are not such a body.
    fn from_body(body: &'a [u8]) -> Result<Self>;
}

/// A body under a header chosen at run time. See [`Encode::with_id`].
#[derive(Debug)]
pub struct WithHeader<'a, B: ?Sized> {
    pub(crate) header: Header,
    pub(crate) body: &'a B,
}

/// Bytes that are already encoded.
impl Encode for [u8] {
    #[inline]
    fn write(&self, w: &mut Writer<'_>) -> Result<()> {
        w.bytes(self);
        Ok(())
    }
}
