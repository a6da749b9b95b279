//! The methods and messages of the demo of [SimpleRPC](https://github.com/LBurNing/SimpleRPC).

use framewire::Wire;

include!("generated/simple_rpc.rs");

/// The methods that a client calls. On the wire the caller's role id comes before the arguments.
#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[wire(tagged, to_server)]
pub enum ToServer<'a> {
    /// The server passes it to everyone as [`ToClient::OnMove`].
    ReqMove(Move),
    /// The server passes it to everyone as [`ToClient::RecvReflectMove`].
    ReqReflectMove(Move),
    /// A skill, a text, a cooldown, the attack and another cooldown. Answered by [`ToClient::RecvAttack`].
    ReqAttack(i32, &'a str, f32, Attack, f64),
    /// Answered by [`ToClient::RecvDelete`].
    ReqDelete(ItemList<'a>),
}

/// The methods that the server calls.
#[derive(Debug, Clone, Copy, PartialEq, Wire)]
#[wire(tagged, to_client)]
pub enum ToClient<'a> {
    /// Someone called [`ToServer::ReqMove`].
    OnMove(Move),
    /// Someone called [`ToServer::ReqReflectMove`].
    RecvReflectMove(Move),
    /// The demo sends 10086, the caller's attack and a list of 100 items.
    RecvAttack(i32, Attack, ItemList<'a>),
    /// The demo sends 0.
    RecvDelete(i32),
}
