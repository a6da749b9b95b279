//! Calls made by hand from tokio and prost, in ET's bytes, and tuned: a map of pending calls, one timer for all
//! timeouts, and one write for all that is ready.

use crate::{Backlog, Client, IGNORED, Result, TIMEOUT, runtime};
use bytes::{Buf, BufMut, BytesMut};
use framewire_benches::{convert, data, sum};
use futures_util::future::try_join_all;
use prost::Message;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{io, mem};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::{Notify, oneshot};
use tokio::task::LocalSet;

const REQUEST: u16 = 1;
const REPLY: u16 = 2;
const BUFFER: usize = 64 << 10;

#[derive(Message)]
struct Login {
    #[prost(string, tag = "1")]
    user: String,
    #[prost(string, tag = "2")]
    token: String,
    #[prost(int32, tag = "3")]
    version: i32,
    #[prost(int32, tag = "90")]
    call_id: i32,
}

fn put(output: &mut Vec<u8>, id: u16, login: &Login) {
    output.put_u16_le(2 + login.encoded_len() as u16);
    output.put_u16_le(id);
    login.encode_raw(output);
}

/// Takes the next whole frame, which must have this id, into a login whose strings are reused.
fn take(input: &mut BytesMut, id: u16, login: &mut Login) -> io::Result<bool> {
    let Some((len, rest)) = input.split_first_chunk() else { return Ok(false) };
    let Some(frame) = rest.get(..u16::from_le_bytes(*len).into()) else { return Ok(false) };
    login.clear();
    login.merge(frame.strip_prefix(&id.to_le_bytes()).ok_or(io::ErrorKind::InvalidData)?)?;
    input.advance(2 + frame.len());
    Ok(true)
}

pub fn serve(address: SocketAddr) -> Result<()> {
    runtime()?.block_on(async {
        let listener = TcpListener::bind(address).await?;
        loop {
            tokio::spawn(answer(listener.accept().await?.0));
        }
    })
}

async fn answer(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut input, mut output, mut login) = (BytesMut::with_capacity(BUFFER), Vec::new(), Login::default());
    while stream.read_buf(&mut input).await? > 0 {
        while take(&mut input, REQUEST, &mut login)? {
            if login.version != IGNORED {
                put(&mut output, REPLY, &login);
            }
        }
        stream.write_all(&output).await?;
        output.clear();
        input.reserve(BUFFER);
    }
    Ok(())
}

#[derive(Default)]
struct Connection {
    state: RefCell<State>,
    has_output: Notify,
}

#[derive(Default)]
struct State {
    output: Vec<u8>,
    pending: FxHashMap<i32, (Instant, oneshot::Sender<Login>)>,
    last_call_id: i32,
}

impl Connection {
    fn call(&self, login: Login) -> oneshot::Receiver<Login> {
        let (state, (sender, reply)) = (&mut *self.state.borrow_mut(), oneshot::channel());
        if state.output.is_empty() {
            self.has_output.notify_one();
        }
        state.last_call_id += 1;
        state.pending.insert(state.last_call_id, (Instant::now() + TIMEOUT, sender));
        put(&mut state.output, REQUEST, &Login { call_id: state.last_call_id, ..login });
        reply
    }

    async fn drive(self: Rc<Self>, mut stream: TcpStream) -> io::Result<()> {
        let (mut input, mut output, mut login) = (BytesMut::with_capacity(BUFFER), Vec::new(), Login::default());
        let mut sweep = tokio::time::interval(Duration::from_millis(100));
        // The clock goes on while other contenders have their turn.
        sweep.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                biased;
                () = self.has_output.notified() => {
                    mem::swap(&mut output, &mut self.state.borrow_mut().output);
                    stream.write_all(&output).await?;
                    output.clear();
                }
                read = stream.read_buf(&mut input) => {
                    assert!(read? > 0, "the server closed the connection");
                    while take(&mut input, REPLY, &mut login)? {
                        if let Some((_, caller)) = self.state.borrow_mut().pending.remove(&login.call_id) {
                            let _ = caller.send(mem::take(&mut login));
                        }
                    }
                    input.reserve(BUFFER);
                }
                now = sweep.tick() => self.state.borrow_mut().pending.retain(|_, call| call.0 > now.into_std()),
            }
        }
    }
}

pub struct Caller {
    connection: Rc<Connection>,
    tasks: LocalSet,
    runtime: Runtime,
}

impl Client for Caller {
    const NAME: &str = "tokio + prost";

    fn connect(address: SocketAddr) -> Result<Self> {
        let caller = Self { connection: Rc::default(), tasks: LocalSet::new(), runtime: runtime()? };
        let stream = caller.runtime.block_on(TcpStream::connect(address))?;
        stream.set_nodelay(true)?;
        caller.tasks.spawn_local(caller.connection.clone().drive(stream));
        Ok(caller)
    }

    fn call_all(&mut self, logins: &'static [data::Login], in_flight: usize) -> Result<u64> {
        let tasks = logins.chunks(logins.len() / in_flight).map(|share| {
            let connection = self.connection.clone();
            self.tasks.spawn_local(async move {
                let mut sum = 0;
                for login in share {
                    sum += sum!(Login, connection.call(convert!(Login, login, String::from)).await.unwrap());
                }
                sum
            })
        });
        Ok(self.tasks.block_on(&self.runtime, try_join_all(tasks))?.iter().sum())
    }
}

impl Backlog for Caller {
    fn leave_pending(&mut self, calls: usize) -> Result<()> {
        (0..calls).for_each(|_| drop(self.connection.call(Login { version: IGNORED, ..Login::default() })));
        Ok(())
    }
}
