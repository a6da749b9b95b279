//! `tokio-server MODE ADDR`: tokio on one thread with tokio-util's codec, tuned to write once for all that is ready.

use bytes::Bytes;
use futures_util::{FutureExt, SinkExt, StreamExt};
use std::cell::RefCell;
use std::rc::Rc;
use std::{env, io};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{LocalSet, spawn_local};
use tokio_util::codec::{Framed, FramedRead, FramedWrite, LengthDelimitedCodec};

/// How much may be queued before a write is forced.
const BATCH: usize = 64 << 10;

type Room = Rc<RefCell<Vec<UnboundedSender<Bytes>>>>;

fn main() -> io::Result<()> {
    let [_, mode, address] = &Vec::from_iter(env::args())[..] else { panic!("usage: tokio-server MODE ADDR") };
    let mut builder = tokio::runtime::Builder::new_current_thread();
    // The timer wheel and the set of local tasks each cost a little, so only the modes that need them have them.
    if mode == "heartbeat" {
        builder.enable_time();
    }
    let runtime = builder.enable_io().build()?;
    if mode == "broadcast" {
        LocalSet::new().block_on(&runtime, accept(mode, address))
    } else {
        runtime.block_on(accept(mode, address))
    }
}

async fn accept(mode: &str, address: &str) -> io::Result<()> {
    let (listener, room) = (TcpListener::bind(address).await?, Room::default());
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        match mode {
            "echo" => drop(tokio::spawn(echo(stream))),
            "digest" => drop(tokio::spawn(digest(stream))),
            "heartbeat" => drop(tokio::spawn(heartbeat(stream))),
            "broadcast" => join(stream, room.clone()),
            _ => panic!("unknown mode {mode}"),
        }
    }
}

async fn echo(stream: TcpStream) -> io::Result<()> {
    let mut peer = Framed::new(stream, LengthDelimitedCodec::new());
    peer.set_backpressure_boundary(BATCH);
    while let Some(frame) = peer.next().await {
        peer.feed(frame?.freeze()).await?;
        while let Some(Some(frame)) = peer.next().now_or_never() {
            peer.feed(frame?.freeze()).await?;
        }
        SinkExt::<Bytes>::flush(&mut peer).await?;
    }
    Ok(())
}

async fn digest(stream: TcpStream) -> io::Result<()> {
    let mut peer = LengthDelimitedCodec::builder().max_frame_length(net::LARGEST).new_framed(stream);
    while let Some(frame) = peer.next().await {
        let frame = frame?;
        let (id, body) = frame.split_at(4);
        peer.send(Bytes::from([id, &net::digest(body)].concat())).await?;
    }
    Ok(())
}

async fn heartbeat(stream: TcpStream) -> io::Result<()> {
    let mut peer = Framed::new(stream, LengthDelimitedCodec::new());
    let mut beat = tokio::time::interval(net::PING_INTERVAL);
    loop {
        tokio::select! {
            _ = beat.tick() => peer.send(Bytes::from_static(&net::PING[4..])).await?,
            frame = peer.next() => if frame.transpose()?.is_none() { return Ok(()) },
        }
    }
}

fn join(stream: TcpStream, room: Room) {
    let (reader, writer) = stream.into_split();
    let (sender, mut queue) = unbounded_channel();
    room.borrow_mut().push(sender);
    spawn_local(async move {
        let mut input = FramedRead::new(reader, LengthDelimitedCodec::new());
        while let Some(Ok(frame)) = input.next().await {
            let frame = frame.freeze();
            room.borrow_mut().retain(|member| member.send(frame.clone()).is_ok());
        }
    });
    spawn_local(async move {
        let mut output = FramedWrite::new(writer, LengthDelimitedCodec::new());
        output.set_backpressure_boundary(BATCH);
        let mut frames = Vec::new();
        while queue.recv_many(&mut frames, 1024).await > 0 {
            for frame in frames.drain(..) {
                output.feed(frame).await?;
            }
            SinkExt::<Bytes>::flush(&mut output).await?;
        }
        io::Result::Ok(())
    });
}
