//! Runs a server and a client on loopback, and exchanges a typed message in each of the three formats.

use framewire::{Frame, Layout, Wire, simple_rpc::WithRole};
use framewire_mio::{Config, Event, Net, Sender};
use std::{error::Error, net::TcpListener, time::Duration};

/// SimpleRPC: tagged arguments, under the hash of the method's name.
#[derive(Debug, Wire)]
#[wire(tagged, to_server)]
struct Say<'a>(&'a str);

#[derive(Debug, Wire)]
#[wire(tagged, to_client)]
struct Said<'a> {
    by: &'a str,
    text: &'a str,
}

/// QFramework: plain big-endian fields.
#[derive(Debug, Wire)]
#[wire(big_endian, id = 7)]
struct Position {
    x: i32,
    y: i32,
}

/// ET: protobuf, and a request that names its reply. The library fills in the call id.
#[derive(Debug, Default, Wire)]
#[wire(proto, id = 10001, call_id = 90, reply = Welcome)]
struct Join<'a> {
    #[wire(1)]
    name: &'a str,
}

#[derive(Debug, Default, Wire)]
#[wire(proto, id = 10002, call_id = 90, error = 91)]
struct Welcome {
    #[wire(1)]
    player_id: i64,
}

/// An enum routes by id.
#[derive(Debug, Wire)]
enum ToServer<'a> {
    Say(Say<'a>),
    Position(Position),
    Join(Join<'a>),
}

#[derive(Debug, Wire)]
enum ToClient<'a> {
    Said(Said<'a>),
    Position(Position),
}

fn main() -> Result<(), Box<dyn Error>> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let (simple_rpc, qframework, et) = (bind()?, bind()?, bind()?);

    // What is sent before a connection is up waits in its queue.
    let mut net = Net::new()?;
    let player = Config { role: Some("ada".into()), ..Layout::SIMPLE_RPC.into() };
    net.connect(simple_rpc.local_addr()?, player).send(&Say("hello"))?;
    net.connect(qframework.local_addr()?, Layout::QFRAMEWORK).send(&Position { x: 3, y: 4 })?;
    let join = net.connect(et.local_addr()?, Layout::ET6).call(&Join { name: "ada" }, Duration::from_secs(10))?;

    std::thread::spawn(|| {
        let doors = [(simple_rpc, Layout::SIMPLE_RPC), (qframework, Layout::QFRAMEWORK), (et, Layout::ET6)];
        if let Err(error) = run_server(doors) {
            eprintln!("server: {error}");
        }
    });

    let mut answers = 0;
    while answers < 3 {
        net.poll(None)?;
        while let Some((event, _)) = net.next_event() {
            match event {
                Event::Frame(frame) => match frame.decode()? {
                    ToClient::Said(said) => println!("SimpleRPC   client got {said:?}"),
                    ToClient::Position(position) => println!("QFramework  client got {position:?}"),
                },
                // A timeout, a lost connection and an error code from the server all come out at this `?`.
                Event::Reply(reply) => match reply.of(join)? {
                    Some(welcome) => println!("ET          client got {welcome:?} in reply to its call"),
                    None => continue,
                },
                Event::Closed(closed) => return Err(closed.into()),
                _ => continue,
            }
            answers += 1;
        }
    }
    Ok(())
}

fn run_server(doors: [(TcpListener, Layout); 3]) -> std::io::Result<()> {
    let mut net = Net::new()?;
    for (socket, layout) in doors {
        net.listen_on(socket, layout)?;
    }
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            if let Event::Frame(frame) = event
                && let Err(error) = serve(frame, &mut out)
            {
                eprintln!("{}: {error}", out.peer());
                out.close();
            }
        }
    }
}

fn serve(frame: Frame, out: &mut Sender) -> framewire::Result<()> {
    match frame.decode()? {
        ToServer::Say(_) => {
            let WithRole(by, say @ Say(text)) = frame.decode()?;
            println!("SimpleRPC   server got {say:?} from {by:?}");
            out.send(&Said { by, text })
        }
        ToServer::Position(position) => {
            println!("QFramework  server got {position:?}");
            out.send(&Position { x: position.x.saturating_add(1), ..position })
        }
        ToServer::Join(join) => {
            println!("ET          server got {join:?}");
            out.answer(&frame, &join, &Welcome { player_id: 42 })
        }
    }
}
