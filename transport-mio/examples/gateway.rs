//! Relays frames between two header layouts without decoding their bodies.
//!
//! `gateway [ADDR] [SERVER] [CLIENT_LAYOUT] [SERVER_LAYOUT] [REPLY_ID...]`
//!
//! By default QFramework clients on port 7000 reach an ET4 server on port 10002. A layout is a preset's name, or a
//! description such as `"be len:u16 id:u16"`. ET4 knows a reply only by its flag, so where the other side has no such
//! flag, list the ids that must get it.
//!
//! A client that shuts its writing side counts as gone, and gets no further replies.

use framewire::layout::Part;
use framewire::{Frame, Header, Layout};
use framewire_mio::{Event, Net, Peer, Sender};

struct Gateway {
    server: String,
    server_layout: Layout,
    reply_ids: Vec<u32>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let [addr, server, client_layout, server_layout] =
        ["127.0.0.1:7000", "127.0.0.1:10002", "qframework", "et4"].map(|default| args.next().unwrap_or(default.into()));
    let layout = |text: String| text.parse().map_err(|error| format!("layout `{text}`: {error}"));
    let reply_ids = args.map(|id| id.parse().map_err(|error| format!("reply id `{id}`: {error}")));
    let (client_layout, server_layout): (Layout, Layout) = (layout(client_layout)?, layout(server_layout)?);
    let gateway = Gateway { server, server_layout, reply_ids: reply_ids.collect::<Result<_, _>>()? };

    let mut net = Net::with_data()?;
    println!("listening on {}", net.listen(addr, client_layout)?.addr());
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            gateway.relay(event, &mut out);
        }
    }
}

impl Gateway {
    /// Each peer's data is its twin: the other end of the relayed connection.
    fn relay(&self, event: Event, out: &mut Sender<Option<Peer>>) {
        let peer = out.peer();
        match (event, out.data().and_then(|twin| *twin)) {
            (Event::Accepted(_), _) => {
                let server = out.connect(&self.server, self.server_layout).peer();
                out.set_data(Some(server));
                out.to(server).set_data(Some(peer));
            }
            (Event::Frame(frame), Some(twin)) => {
                let frame = Frame { header: self.translate(frame.header, out.to(twin).layout()), ..frame };
                if let Err(error) = out.to(twin).send(&frame) {
                    // The id or the body is too large for the other side, and going on would hide the gap.
                    eprintln!("{peer}: cannot relay a frame: {error}");
                    out.close();
                    out.to(twin).close();
                } else if out.to(twin).is_backed_up() {
                    // Reading no more lets TCP slow the fast side down, so the queue stays short.
                    out.pause();
                }
            }
            (Event::Drained, Some(twin)) => out.to(twin).resume(),
            (Event::Closed(closed), Some(twin)) => {
                eprintln!("{peer}: {closed}");
                out.to(twin).close();
            }
            (Event::AcceptFailed(error), _) => eprintln!("cannot accept: {error}"),
            _ => {}
        }
    }

    /// `send` refuses a value that the layout has no field for. Here the id and the body make the message, so such
    /// values stay behind. If a flag of yours changes what the body means, leave it set and let the frame be refused.
    fn translate(&self, header: Header, to: Option<&Layout>) -> Header {
        let has = |part| to.and_then(|layout| layout.field(part)).is_some();
        Header {
            id: header.id,
            seq: if has(Part::Seq) { header.seq } else { 0 },
            flags: if has(Part::Flags) { header.flags } else { 0 },
            extra: if has(Part::Extra) { header.extra } else { [0; 2] },
            reply: header.reply || self.reply_ids.contains(&header.id),
        }
    }
}
