//! The link to NATS, on a thread of its own. Nodes exchange whole frames on the subject `rooms.NUMBER`.

use framewire_mio::Remote;
use futures_util::StreamExt;
use std::error::Error;
use tokio::sync::mpsc;

/// A room, and a frame for its members.
pub type Post = (u32, Vec<u8>);

/// The posts that may wait in each direction.
pub const QUEUE: usize = 4096;

/// Subscribes to all rooms, and gives the way to post. Every post comes back through `heard`, this node's too.
pub fn start(url: &str, heard: Remote<Post>) -> Result<mpsc::Sender<Post>, Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (nats, mut rooms) = runtime.block_on(async {
        // The client reconnects and subscribes again by itself. Its events tell of gaps, which NATS does not fill.
        let options = async_nats::ConnectOptions::new().event_callback(async |event| eprintln!("NATS: {event}"));
        let nats = options.connect(url).await?;
        let rooms = nats.subscribe("rooms.*").await?;
        nats.flush().await?;
        Ok::<_, Box<dyn Error>>((nats, rooms))
    })?;

    let (post, mut posts) = mpsc::channel::<Post>(QUEUE);
    let publish = async move {
        while let Some((room, frame)) = posts.recv().await {
            if let Err(error) = nats.publish(format!("rooms.{room}"), frame.into()).await {
                eprintln!("NATS: cannot publish: {error}");
            }
        }
    };
    let listen = async move {
        while let Some(message) = rooms.next().await {
            // This waits while the loop is behind. The loop never waits for this thread, so both go on.
            if let Some(room) = message.subject.strip_prefix("rooms.").and_then(|room| room.parse().ok())
                && heard.send((room, message.payload.into())).is_err()
            {
                break;
            }
        }
    };
    std::thread::spawn(move || runtime.block_on(async { tokio::join!(publish, listen) }));
    Ok(post)
}
