//! Moving bytes between a stream and the buffers of a [`Framed`](crate::Framed) or a [`Link`](crate::Link).

use crate::fast;
#[cfg(feature = "embedded-io")]
use embedded_io::{Read, ReadReady, Write};

/// The byte side of a [`Framed`](crate::Framed) or a [`Link`](crate::Link).
///
/// The first five methods suit any way of moving bytes: interrupts, DMA or an engine's own socket. The others are short
/// loops over them for embedded-io streams.
///
/// ```no_run
/// # #[cfg(feature = "std")] {
/// use framewire::{Buffered, Frame, Framed, FromStd, Layout};
///
/// let mut socket = FromStd::new(std::net::TcpStream::connect("127.0.0.1:7000")?);
/// let mut framed = Framed::new(Layout::QFRAMEWORK, [0; 1024], [0; 1024]);
/// framed.send(&Frame::new(1, b"hi"))?;
/// framed.write_to(&mut socket)?;
/// loop {
///     framed.read_from(&mut socket)?;
///     while let Some((frame, _)) = framed.next_frame()? {
///         println!("{frame:?}");
///     }
/// }
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[allow(async_fn_in_trait, reason = "as in embedded-io-async, a future is `Send` where its parts are")]
pub trait Buffered {
    /// The room for incoming bytes. It is empty only while frames or an error wait to be taken.
    fn space(&mut self) -> &mut [u8];

    /// Takes in the first `len` bytes of [`space`](Self::space).
    fn received(&mut self, len: usize);

    /// Notes that no more bytes will come. That is reported after the frames that did arrive.
    fn ended(&mut self);

    /// The bytes that wait to be written.
    fn unsent(&self) -> &[u8];

    /// Drops the first `len` bytes of [`unsent`](Self::unsent).
    fn sent(&mut self, len: usize);

    /// Takes in as much of `bytes` as fits, and returns how much that was.
    #[inline]
    fn feed(&mut self, bytes: &[u8]) -> usize {
        let room = self.space();
        let len = room.len().min(bytes.len());
        fast::copy(room.get_mut(..len).unwrap_or_default(), bytes.get(..len).unwrap_or_default());
        self.received(len);
        len
    }

    /// Reads once, which waits for at least a byte or the end of the stream.
    ///
    /// # Errors
    /// That of the stream. Nothing is lost, so it may be called again.
    #[cfg(feature = "embedded-io")]
    fn read_from<S: Read>(&mut self, stream: &mut S) -> Result<(), S::Error> {
        if let room @ [_, ..] = self.space() {
            let len = stream.read(room)?;
            after_read(self, len);
        }
        Ok(())
    }

    /// Reads once, unless that would wait.
    ///
    /// # Errors
    /// That of the stream.
    #[cfg(feature = "embedded-io")]
    fn read_if_ready<S: Read + ReadReady>(&mut self, stream: &mut S) -> Result<(), S::Error> {
        if stream.read_ready()? { self.read_from(stream) } else { Ok(()) }
    }

    /// Writes all that waits, and flushes the stream.
    ///
    /// # Errors
    /// The stream fails or takes no bytes. What was not written still waits.
    #[cfg(feature = "embedded-io")]
    fn write_to<S: Write>(&mut self, stream: &mut S) -> Result<(), WriteError<S::Error>> {
        while let bytes @ [_, ..] = self.unsent() {
            let written = stream.write(bytes);
            after_write(self, written)?;
        }
        stream.flush().map_err(WriteError::Stream)
    }

    /// As [`read_from`](Self::read_from). It is safe to cancel where the stream's own `read` is.
    ///
    /// # Errors
    /// That of the stream.
    #[cfg(feature = "embedded-io-async")]
    async fn read_from_async<S: embedded_io_async::Read>(&mut self, stream: &mut S) -> Result<(), S::Error> {
        if let room @ [_, ..] = self.space() {
            let len = stream.read(room).await?;
            after_read(self, len);
        }
        Ok(())
    }

    /// As [`write_to`](Self::write_to). It is safe to cancel where the stream's own `write` is: a later call goes on
    /// from the same byte.
    ///
    /// # Errors
    /// The stream fails or takes no bytes.
    #[cfg(feature = "embedded-io-async")]
    async fn write_to_async<S: embedded_io_async::Write>(
        &mut self,
        stream: &mut S,
    ) -> Result<(), WriteError<S::Error>> {
        while let bytes @ [_, ..] = self.unsent() {
            let written = stream.write(bytes).await;
            after_write(self, written)?;
        }
        stream.flush().await.map_err(WriteError::Stream)
    }
}

#[cfg(feature = "embedded-io")]
fn after_read(buffers: &mut (impl Buffered + ?Sized), len: usize) {
    if len == 0 { buffers.ended() } else { buffers.received(len) }
}

#[cfg(feature = "embedded-io")]
fn after_write<E>(buffers: &mut (impl Buffered + ?Sized), written: Result<usize, E>) -> Result<(), WriteError<E>> {
    match written.map_err(WriteError::Stream)? {
        0 => return Err(WriteError::Stalled),
        len => buffers.sent(len),
    }
    Ok(())
}

/// Why writing to an embedded-io stream stopped.
#[cfg(feature = "embedded-io")]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteError<E> {
    /// The stream failed.
    Stream(E),
    /// The stream took no bytes.
    Stalled,
}

#[cfg(feature = "embedded-io")]
impl<E: core::fmt::Display> core::fmt::Display for WriteError<E> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Stream(error) => error.fmt(f),
            Self::Stalled => f.write_str("the stream takes no more bytes"),
        }
    }
}

#[cfg(feature = "embedded-io")]
impl<E: core::error::Error> core::error::Error for WriteError<E> {}
