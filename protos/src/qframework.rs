//! The example of MeteorCat's post "QFramework集成网络序打包", which defines the QFramework format.

use framewire::Wire;

/// What a client sends first. The post defines no reply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Wire)]
#[wire(big_endian, id = 10001)]
pub struct Login<'a> {
    /// The account's name.
    pub username: &'a str,
    /// Its password, in the clear.
    pub password: &'a str,
    /// The game server to enter.
    pub server_id: i32,
    /// The client's version, such as 20241116.
    pub version: i32,
    /// A description of the device. The post sends `{}`.
    pub device: &'a str,
}
