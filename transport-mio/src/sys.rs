//! All that the loop asks of the system: sockets, readiness, the clock and chance. It decides nothing.

use mio::{Events, Interest, Poll, Token};
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Duration, Instant};

pub use mio::Waker;
pub use std::net::TcpListener;

/// What a poll says of a socket. Each is only a hint.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub readable: bool,
    pub writable: bool,
    /// The stream has ended or failed.
    pub ending: bool,
}

pub struct System {
    poll: Poll,
    events: Events,
    start: Instant,
}

impl System {
    pub fn new() -> io::Result<Self> {
        Ok(Self { poll: Poll::new()?, events: Events::with_capacity(1024), start: Instant::now() })
    }

    /// The time since it was made.
    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// A number that differs between calls and between processes.
    pub fn random(&self) -> u32 {
        RandomState::new().hash_one(()) as u32
    }

    /// Whether a read that does not fill its buffer has drained the socket, short of the end of the stream. epoll
    /// reports later bytes anyway, which saves a read per turn. Windows reports nothing until a read would block.
    pub fn short_read_drains(&self) -> bool {
        cfg!(any(target_os = "linux", target_os = "android"))
    }

    /// Waits, and adds to `ready` the tokens whose readiness has risen.
    pub fn wait(&mut self, timeout: Option<Duration>, ready: &mut Vec<(usize, Readiness)>) -> io::Result<()> {
        match self.poll.poll(&mut self.events, timeout) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        }
        ready.extend(self.events.iter().map(|event| {
            let (ending, failed) = (event.is_read_closed(), event.is_error());
            let writable = event.is_writable() || event.is_write_closed() || failed;
            (
                event.token().0,
                Readiness { readable: event.is_readable() || ending || failed, writable, ending: ending || failed },
            )
        }));
        Ok(())
    }

    pub fn waker(&self, token: usize) -> io::Result<Waker> {
        Waker::new(self.poll.registry(), Token(token))
    }

    /// Binds a listening socket for [`listen`](Self::listen), to the first address that works.
    ///
    /// The backlog of std's `bind` is 128, which drops connections when many clients return at once, and Windows
    /// ignores a second `listen`. The system caps the one asked for here.
    pub fn bind(addrs: impl std::net::ToSocketAddrs) -> io::Result<TcpListener> {
        let bind = |addr: SocketAddr| {
            let socket = Socket::new(Domain::for_address(addr), Type::STREAM, None)?;
            // A restart need not wait out TIME_WAIT. On Windows this option would let another program take the port.
            socket.set_reuse_address(cfg!(unix))?;
            socket.bind(&addr.into())?;
            socket.listen(i32::MAX).map(|()| socket.into())
        };
        let mut result = Err(io::Error::new(ErrorKind::InvalidInput, "there is no address to listen on"));
        for addr in addrs.to_socket_addrs()? {
            result = result.or_else(|_| bind(addr));
        }
        result
    }

    pub fn listen(&self, socket: TcpListener, token: usize) -> io::Result<(Acceptor, SocketAddr)> {
        socket.set_nonblocking(true)?;
        let mut socket = mio::net::TcpListener::from_std(socket);
        self.poll.registry().register(&mut socket, Token(token), Interest::READABLE)?;
        socket.local_addr().map(|addr| (Acceptor(socket), addr))
    }

    /// Starts to connect. [`Stream::is_connected`] tells how it went.
    pub fn connect(&self, addr: SocketAddr) -> io::Result<Stream> {
        mio::net::TcpStream::connect(addr).map(Stream)
    }

    pub fn watch(&self, stream: &mut Stream, token: usize) -> io::Result<()> {
        self.poll.registry().register(&mut stream.0, Token(token), Interest::READABLE | Interest::WRITABLE)
    }
}

pub struct Acceptor(mio::net::TcpListener);

impl Acceptor {
    pub fn accept(&self) -> io::Result<Stream> {
        self.0.accept().map(|(stream, _)| Stream(stream))
    }
}

pub struct Stream(mio::net::TcpStream);

impl Stream {
    /// Turns Nagle's delay off, since the loop batches writes itself, and keepalive on.
    pub fn tune(&self, keepalive: Option<Duration>) -> io::Result<()> {
        self.0.set_nodelay(true)?;
        let Some(time) = keepalive else { return Ok(()) };
        // The range of whole seconds that Linux takes.
        let seconds = |time: Duration| Duration::from_secs(time.as_secs().clamp(1, 32_767));
        SockRef::from(&self.0)
            .set_tcp_keepalive(&TcpKeepalive::new().with_time(seconds(time)).with_interval(seconds(time / 4)))
    }

    /// Whether connecting has finished. A refused socket turns writable too, so readiness alone does not tell.
    pub fn is_connected(&self) -> io::Result<bool> {
        if let Some(error) = self.0.take_error()? {
            return Err(error);
        }
        match self.0.peer_addr() {
            // Dialling a closed local port can draw that same port as the source, and reach itself.
            Ok(addr) if addr == self.0.local_addr()? => Err(ErrorKind::ConnectionRefused.into()),
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotConnected => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.0.peer_addr()
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// Whether a read would give bytes, the end of the stream or an error.
    pub fn has_input(&self) -> bool {
        !self.0.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    pub fn read(&self, buf: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buf)
    }

    /// Never `write_vectored`, which can raise SIGPIPE in a C host.
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0).write(bytes)
    }

    pub fn shutdown_write(&self) -> io::Result<()> {
        self.0.shutdown(Shutdown::Write)
    }
}
