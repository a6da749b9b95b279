//! Builds captures.

use std::net::{IpAddr, SocketAddr};

use etherparse::PacketBuilder;

pub const ETHERNET: u32 = 1;

/// Makes the IP packets of one TCP connection. Side 0 is the client.
pub struct Connection {
    ends: [SocketAddr; 2],
    /// Each side's next sequence number.
    pub next: [u32; 2],
}

impl Connection {
    pub fn new(client: SocketAddr, server: SocketAddr, first: u32) -> Self {
        Self { ends: [client, server], next: [first, first ^ 0x5555] }
    }

    pub fn open(&mut self) -> Vec<Vec<u8>> {
        vec![self.packet(0, "S", &[]), self.packet(1, "SA", &[]), self.packet(0, "A", &[])]
    }

    pub fn close(&mut self) -> Vec<Vec<u8>> {
        vec![self.packet(0, "FA", &[]), self.packet(1, "FA", &[]), self.packet(0, "A", &[])]
    }

    pub fn send(&mut self, side: usize, payload: &[u8]) -> Vec<u8> {
        self.packet(side, "A", payload)
    }

    fn packet(&mut self, side: usize, flags: &str, payload: &[u8]) -> Vec<u8> {
        let (from, to) = (self.ends[side], self.ends[1 - side]);
        let ip = match (from.ip(), to.ip()) {
            (IpAddr::V4(from), IpAddr::V4(to)) => PacketBuilder::ipv4(from.octets(), to.octets(), 64),
            (IpAddr::V6(from), IpAddr::V6(to)) => PacketBuilder::ipv6(from.octets(), to.octets(), 64),
            _ => panic!("the ends differ in their IP version"),
        };
        let tcp = ip.tcp(from.port(), to.port(), self.next[side], u16::MAX);
        let tcp = flags.chars().fold(tcp, |tcp, flag| match flag {
            'S' => tcp.syn(),
            'F' => tcp.fin(),
            _ => tcp.ack(self.next[1 - side]),
        });
        self.next[side] = self.next[side].wrapping_add(payload.len() as u32 + u32::from(flags.contains(['S', 'F'])));
        let mut packet = Vec::new();
        tcp.write(&mut packet, payload).unwrap();
        packet
    }
}

pub fn header(link: u32) -> Vec<u8> {
    [0xa1b2_c3d4, 0x0004_0002, 0, 0, 1 << 18, link].map(u32::to_le_bytes).concat()
}

/// The record of the `index`th packet. Packets are a millisecond apart.
pub fn record(link: u32, index: u32, ip: &[u8]) -> Vec<u8> {
    let (ether_type, family): (&[u8], u32) = if ip[0] >> 4 == 4 { (&[8, 0], 2) } else { (&[0x86, 0xdd], 24) };
    let prefix = match link {
        0 => family.to_le_bytes().to_vec(),
        ETHERNET => [&[2; 12], ether_type].concat(),
        101 => Vec::new(),
        108 => family.to_be_bytes().to_vec(),
        276 => [ether_type, &[0; 18]].concat(),
        _ => [&[0; 14], ether_type].concat(),
    };
    let len = (prefix.len() + ip.len()) as u32;
    let head = [1_700_000_000 + index / 1000, index % 1000 * 1000, len, len].map(u32::to_le_bytes);
    [head.as_flattened(), &prefix, ip].concat()
}
