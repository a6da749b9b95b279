//! The surface of `sys.rs`, on the simulated [`World`].

use crate::sim::world::{Door, Manner, Status, World, world};
use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Readiness {
    pub readable: bool,
    pub writable: bool,
    pub ending: bool,
}

pub struct System;
pub struct Waker;
pub struct TcpListener;
pub struct Acceptor(usize);
pub struct Stream(u32);

fn address(index: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, index as u16).into()
}

impl Waker {
    pub fn wake(&self) -> io::Result<()> {
        unreachable!("the simulation has no other threads")
    }
}

impl System {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn now(&self) -> Duration {
        world(|world| world.now)
    }

    pub fn random(&self) -> u32 {
        world(|world| world.rng.u32(..))
    }

    pub fn short_read_drains(&self) -> bool {
        world(|world| world.manner == Manner::Linux)
    }

    /// With nothing to report, the clock moves on by `timeout`. An endless wait returns, for the test to act.
    pub fn wait(&mut self, timeout: Option<Duration>, ready: &mut Vec<(usize, Readiness)>) -> io::Result<()> {
        world(|world| {
            (world.polls, world.slept) = (world.polls + 1, false);
            if std::mem::take(&mut world.interrupted) || world.glitch(30) {
                return;
            }
            for door in world.doors.iter_mut().filter(|door| !door.closed) {
                if std::mem::take(&mut door.signalled) {
                    ready.push((door.token, Readiness { readable: true, writable: false, ending: false }));
                }
            }
            ready.extend((0..world.wires.len()).filter_map(|index| event(world, index)));
            if world.flaky {
                world.rng.shuffle(ready);
            }
            if ready.is_empty() {
                world.slept = timeout != Some(Duration::ZERO);
                world.now = world.now.saturating_add(timeout.unwrap_or_default());
            }
        });
        Ok(())
    }

    pub fn waker(&self, _token: usize) -> io::Result<Waker> {
        Ok(Waker)
    }

    pub fn bind(_addr: impl std::net::ToSocketAddrs) -> io::Result<TcpListener> {
        Ok(TcpListener)
    }

    pub fn listen(&self, _socket: TcpListener, token: usize) -> io::Result<(Acceptor, SocketAddr)> {
        world(|world| {
            world.doors.push(Door { token, ..Door::default() });
            Ok((Acceptor(world.doors.len() - 1), address(world.doors.len() - 1)))
        })
    }

    pub fn connect(&self, _addr: SocketAddr) -> io::Result<Stream> {
        world(|world| match world.out_of_descriptors {
            true => Err(io::Error::other("too many open files")),
            false => Ok(Stream(world.add_wire(Status::Connecting) as u32)),
        })
    }

    pub fn watch(&self, stream: &mut Stream, token: usize) -> io::Result<()> {
        world(|world| {
            if world.glitch(50) {
                return Err(ErrorKind::OutOfMemory.into());
            }
            let wire = &mut world.wires[stream.index()];
            (wire.token, wire.signalled, wire.armed) = (Some(token), true, (true, true));
            Ok(())
        })
    }
}

fn event(world: &mut World, index: usize) -> Option<(usize, Readiness)> {
    let token = world.wires[index].token.filter(|_| !world.wires[index].dropped)?;
    if world.glitch(10) {
        return world.glitch(4).then_some((token, Readiness { readable: true, writable: true, ending: false }));
    }
    let wire = &mut world.wires[index];
    let (mut readable, mut writable) = (wire.is_readable(), wire.is_writable());
    match world.manner {
        Manner::Linux => std::mem::take(&mut wire.signalled).then_some(())?,
        Manner::Windows => {
            (readable, writable) = (readable && wire.armed.0, writable && wire.armed.1);
            wire.armed = (wire.armed.0 && !readable, wire.armed.1 && !writable);
        }
    }
    (readable || writable).then_some((token, Readiness { readable, writable, ending: readable && wire.is_ending() }))
}

impl Acceptor {
    pub fn accept(&self) -> io::Result<Stream> {
        world(|world| {
            if world.out_of_descriptors {
                return Err(io::Error::other("too many open files"));
            } else if world.glitch(20) {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            Ok(Stream(world.doors[self.0].queue.pop_front().ok_or(ErrorKind::WouldBlock)? as u32))
        })
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        world(|world| {
            world.doors[self.0].closed = true;
            for wire in std::mem::take(&mut world.doors[self.0].queue) {
                world.wires[wire].dropped = true;
            }
        });
    }
}

/// How many of `len` bytes one call moves.
fn portion(world: &mut World, len: usize) -> usize {
    match (world.glitch(3), world.rng.bool()) {
        (false, _) => len,
        (true, false) => world.rng.usize(1..=len),
        (true, true) => world.rng.usize(1..=len.min(7)),
    }
}

impl Stream {
    fn index(&self) -> usize {
        self.0 as usize
    }

    pub fn tune(&self, _keepalive: Option<Duration>) -> io::Result<()> {
        Ok(())
    }

    pub fn is_connected(&self) -> io::Result<bool> {
        match world(|world| world.wires[self.index()].status) {
            Status::Refused => Err(ErrorKind::ConnectionRefused.into()),
            Status::Reset => Err(ErrorKind::ConnectionReset.into()),
            status => Ok(status == Status::Up),
        }
    }

    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        Ok(address(self.index()))
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(address(0))
    }

    pub fn has_input(&self) -> bool {
        world(|world| world.wires[self.index()].is_readable())
    }

    pub fn read(&self, buf: &mut [u8]) -> io::Result<usize> {
        assert!(!buf.is_empty(), "an empty read looks like the end of the stream");
        world(|world| {
            let most = buf.len().min(world.wires[self.index()].inbound.len());
            if world.glitch(20) {
                return Err(ErrorKind::Interrupted.into());
            }
            let len = if most == 0 { 0 } else { portion(world, most) };
            let wire = &mut world.wires[self.index()];
            // The rest counts as arriving later.
            wire.signalled |= len < most;
            match len {
                0 if wire.has_failed() => Err(ErrorKind::ConnectionReset.into()),
                0 if !wire.far_shut => {
                    wire.armed = (true, true);
                    Err(ErrorKind::WouldBlock.into())
                }
                _ => wire.inbound.read_exact(&mut buf[..len]).map(|()| len),
            }
        })
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        world(|world| {
            let most = bytes.len().min(world.wires[self.index()].room());
            if world.glitch(20) {
                return Err(ErrorKind::Interrupted.into());
            }
            let len = if most == 0 { 0 } else { portion(world, most) };
            let wire = &mut world.wires[self.index()];
            assert!(wire.status != Status::Connecting && !wire.shut, "a write to a socket that is not open");
            if wire.has_failed() {
                return Err(ErrorKind::BrokenPipe.into());
            } else if len == 0 {
                (wire.starved, wire.armed) = (true, (true, true));
                return Err(ErrorKind::WouldBlock.into());
            }
            wire.written.extend_from_slice(&bytes[..len]);
            Ok(len)
        })
    }

    pub fn shutdown_write(&self) -> io::Result<()> {
        world(|world| {
            let wire = &mut world.wires[self.index()];
            wire.shut = true;
            if wire.has_failed() { Err(ErrorKind::NotConnected.into()) } else { Ok(()) }
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        world(|world| world.wires[self.index()].dropped = true);
    }
}
