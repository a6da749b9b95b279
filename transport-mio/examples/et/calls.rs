//! A client's calls and their answers, in each version. ET5 has the messages of ET4, apart from the ping's id.

use crate::et::Version::{self, Et4, Et5, Et6};
use framewire::{Frame, Result, Wire};
use framewire_mio::Sender;
use framewire_protos::{et4, et5, et6};
use std::time::Duration;

pub const TIMEOUT: Duration = Duration::from_secs(10);

/// What the realm gives a client to show at the gate.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pass {
    pub key: i64,
    /// Only ET6 has one.
    pub gate_id: i64,
}

impl Version {
    pub fn login<T>(self, realm: &mut Sender<T>, account: &str, password: &str) -> Result<()> {
        match self {
            Et4 | Et5 => realm.call(&et4::C2rLogin { account, password, rpc_id: 0 }, TIMEOUT).map(drop),
            Et6 => realm.call(&et6::C2rLogin { account, password, rpc_id: 0 }, TIMEOUT).map(drop),
        }
    }

    pub fn enter<T>(self, gate: &mut Sender<T>, Pass { key, gate_id }: Pass) -> Result<()> {
        match self {
            Et4 | Et5 => gate.call(&et4::C2gLoginGate { key, rpc_id: 0 }, TIMEOUT).map(drop),
            Et6 => gate.call(&et6::C2gLoginGate { key, gate_id, rpc_id: 0 }, TIMEOUT).map(drop),
        }
    }

    pub fn ping<T>(self, gate: &mut Sender<T>) -> Result<()> {
        match self {
            Et4 => gate.call(&et4::C2rPing::default(), TIMEOUT).map(drop),
            Et5 => gate.call(&et5::C2rPing::default(), TIMEOUT).map(drop),
            Et6 => gate.call(&et6::C2gPing::default(), TIMEOUT).map(drop),
        }
    }
}

/// The response to one of those calls.
pub enum Answer<'a> {
    Login { gate: &'a str, pass: Pass },
    Entered { player_id: i64 },
    Pong,
}

impl<'a> Answer<'a> {
    pub fn decode(frame: Frame<'a>) -> Result<Self> {
        #[derive(Wire)]
        enum Response<'a> {
            Login4(et4::R2cLogin<'a>),
            Login6(et6::R2cLogin<'a>),
            Entered4(et4::G2cLoginGate<'a>),
            Entered6(et6::G2cLoginGate<'a>),
            Pong4(et4::R2cPing<'a>),
            Pong5(et5::R2cPing<'a>),
            Pong6(et6::G2cPing<'a>),
        }
        Ok(match frame.decode()? {
            Response::Login4(r) => Self::Login { gate: r.address, pass: Pass { key: r.key, gate_id: 0 } },
            Response::Login6(r) => Self::Login { gate: r.address, pass: Pass { key: r.key, gate_id: r.gate_id } },
            Response::Entered4(r) => Self::Entered { player_id: r.player_id },
            Response::Entered6(r) => Self::Entered { player_id: r.player_id },
            Response::Pong4(_) | Response::Pong5(_) | Response::Pong6(_) => Self::Pong,
        })
    }
}
