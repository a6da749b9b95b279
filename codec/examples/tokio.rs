//! Drives the fixed-buffer driver from tokio: a client calls a server on loopback, and both use the same `turn`.

use embedded_io_adapters::tokio_1::FromTokio;
use framewire::link::Event;
use framewire::{Buffered, Framed, Heartbeat, Layout, Link, Millis, Slot, Wire};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default, Wire)]
#[wire(proto, id = 10001, call_id = 90, reply = Length)]
struct Measure<'a>(#[wire(1)] &'a str);

#[derive(Default, Wire)]
#[wire(proto, id = 10002, call_id = 90, error = 91)]
struct Length(#[wire(1)] u32);

/// A link, with the socket and the clock that it leaves to its caller.
struct Connection {
    link: Link<'static, [u8; 1024], [u8; 1024], [Slot; 4]>,
    socket: FromTokio<TcpStream>,
    start: Instant,
}

impl Connection {
    fn new(socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        let mut link = Link::with_calls(Framed::new(Layout::ET6, [0; 1024], [0; 1024]), [Slot::EMPTY; 4]);
        link.set_heartbeat(Heartbeat::OFF.with_read_idle(PATIENCE), Millis(0));
        Ok(Self { link, socket: FromTokio::new(socket), start: Instant::now() })
    }

    /// Writes what is queued, waits for bytes or the link's deadline, and returns the time.
    async fn turn(&mut self) -> Result<Millis> {
        let deadline = Duration::from_millis(self.link.deadline().unwrap_or(Millis::NEVER).0);
        let exchange = async {
            self.link.write_to_async(&mut self.socket).await?;
            Result::Ok(self.link.read_from_async(&mut self.socket).await?)
        };
        // The deadline cancels a read or a write, and no byte is lost or sent twice.
        tokio::select! {
            result = exchange => result?,
            () = sleep(deadline.saturating_sub(self.start.elapsed())) => {}
        }
        Ok(Millis(self.start.elapsed().as_millis().try_into()?))
    }
}

async fn serve(socket: TcpStream) -> Result<()> {
    let mut client = Connection::new(socket)?;
    loop {
        let now = client.turn().await?;
        while let Some((event, mut out)) = client.link.next_event(now) {
            match event {
                Event::Frame(frame) => {
                    let request: Measure = frame.decode()?;
                    out.answer(&frame, &request, &Length(request.0.chars().count().try_into()?))?;
                }
                Event::Closed(framewire::Error::Closed) => return Ok(()),
                Event::Closed(error) => return Err(error.into()),
                _ => {}
            }
            // A burst of answers may not fit the buffer, so each batch is written before more are made.
            if client.link.unsent().len() > 512 {
                tokio::time::timeout(PATIENCE, client.link.write_to_async(&mut client.socket)).await??;
            }
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut server = Connection::new(TcpStream::connect(listener.local_addr()?).await?)?;
    let (socket, _) = listener.accept().await?;
    let serving = tokio::spawn(serve(socket));

    let call = server.link.sender(Millis(0)).call(&Measure("framewire"), PATIENCE)?;
    let length = 'answered: loop {
        let now = server.turn().await?;
        while let Some((event, _)) = server.link.next_event(now) {
            // A timeout and a lost connection come out at this `?`.
            if let Event::Reply(reply) = event
                && let Some(Length(length)) = reply.of(call)?
            {
                break 'answered length;
            }
        }
    };
    println!("\"framewire\" has {length} characters");
    drop(server);
    serving.await?
}
