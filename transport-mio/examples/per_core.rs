//! Echoes QFramework frames with one loop for each core, all on one port: `per_core [ADDR] [LOOPS]`.
//!
//! The loops share nothing, so a broadcast reaches only the peers of its own loop. `Net::channel` carries work between
//! them.

use framewire::Layout;
use framewire_mio::{Event, Net};
use socket2::{Domain, Socket, Type};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::{io, num::NonZero, sync::mpsc, thread};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let addr = args.next().unwrap_or("127.0.0.1:7000".into()).to_socket_addrs()?.next().ok_or("no such address")?;
    let loops: NonZero<usize> = match args.next() {
        Some(text) => text.parse().map_err(|error| format!("`{text}` is no count of loops: {error}"))?,
        None => thread::available_parallelism()?,
    };

    let mut sockets = vec![bind(addr)?];
    let addr = sockets[0].local_addr()?;
    while sockets.len() < loops.get() {
        // Only Linux spreads connections over sockets that share a port. Elsewhere the loops race to accept on one.
        sockets.push(if cfg!(target_os = "linux") { bind(addr)? } else { sockets[0].try_clone()? });
    }
    println!("listening on {addr}");

    let (ended, first_to_end) = mpsc::channel();
    for (index, socket) in sockets.into_iter().enumerate() {
        let ended = ended.clone();
        thread::spawn(move || ended.send(run(index, socket)));
    }
    drop(ended);
    Ok(first_to_end.recv()??)
}

fn bind(addr: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(addr), Type::STREAM, None)?;
    #[cfg(unix)]
    socket.set_reuse_address(true)?;
    #[cfg(target_os = "linux")]
    socket.set_reuse_port(true)?;
    socket.bind(&addr.into())?;
    socket.listen(i32::MAX)?; // The system caps the backlog.
    Ok(socket.into())
}

/// A `Net` stays on the thread that made it.
fn run(index: usize, socket: TcpListener) -> io::Result<()> {
    let mut net = Net::new()?;
    net.listen_on(socket, Layout::QFRAMEWORK)?;
    loop {
        net.poll(None)?;
        while let Some((event, mut out)) = net.next_event() {
            match event {
                // A frame always fits the layout that it came in, so no peer can make this fail.
                Event::Frame(frame) => out.send(&frame).map_err(io::Error::other)?,
                Event::Closed(closed) => eprintln!("loop {index}, {}: {closed}", out.peer()),
                Event::AcceptFailed(error) => eprintln!("loop {index} cannot accept: {error}"),
                _ => {}
            }
        }
    }
}
