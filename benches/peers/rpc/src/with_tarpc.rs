//! tarpc with bincode. It also carries deadlines, trace context and cancellation, which the others do not.

use crate::{Client, Result, TIMEOUT, runtime};
use framewire_benches::{convert, data, sum};
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use std::net::SocketAddr;
use std::time::Instant;
use tarpc::context::{self, Context};
use tarpc::serde_transport::Transport;
use tarpc::server::{BaseChannel, Channel};
use tarpc::tokio_serde::formats::Bincode;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
struct Login {
    user: String,
    token: String,
    version: i32,
}

#[tarpc::service]
trait Gate {
    async fn login(login: Login) -> Login;
}

#[derive(Clone)]
struct Mirror;

impl Gate for Mirror {
    async fn login(self, _: Context, login: Login) -> Login {
        login
    }
}

pub fn serve(address: SocketAddr) -> Result<()> {
    runtime()?.block_on(async {
        let listener = TcpListener::bind(address).await?;
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let channel = BaseChannel::with_defaults(Transport::from((stream, Bincode::default())));
            // This is faster than a task for each request.
            tokio::spawn(channel.execute(Mirror.serve()).for_each_concurrent(None, |response| response));
        }
    })
}

pub struct Caller {
    gate: GateClient,
    runtime: Runtime,
}

impl Client for Caller {
    const NAME: &str = "tarpc";

    fn connect(address: SocketAddr) -> Result<Self> {
        let runtime = runtime()?;
        let stream = runtime.block_on(TcpStream::connect(address))?;
        stream.set_nodelay(true)?;
        let transport = Transport::from((stream, Bincode::default()));
        let gate = runtime.block_on(async { GateClient::new(Default::default(), transport).spawn() });
        Ok(Self { gate, runtime })
    }

    fn call_all(&mut self, logins: &'static [data::Login], in_flight: usize) -> Result<u64> {
        let tasks = logins.chunks(logins.len() / in_flight).map(|share| {
            let gate = self.gate.clone();
            self.runtime.spawn(async move {
                let mut sum = 0;
                for login in share {
                    let mut context = context::current();
                    context.deadline = Instant::now() + TIMEOUT;
                    sum += sum!(Login, gate.login(context, convert!(Login, login, String::from)).await.unwrap());
                }
                sum
            })
        });
        Ok(self.runtime.block_on(try_join_all(tasks))?.iter().sum())
    }
}
