//! Reads pcap and pcapng files, down to their TCP segments.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read},
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::{Result, bail};
use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError, traits::PcapNGPacketBlock};

use super::tcp::{Connections, Segment};
use crate::show::Printer;

/// The largest block. Packets are at most 256 KiB, but pcapng has blocks of other kinds.
const MAX_BLOCK: usize = 16 << 20;
const FIRST_BUFFER: usize = 1 << 20;

pub fn has_magic(start: &[u8]) -> bool {
    let is_magic = |word| matches!(word, 0xa1b2_c3d4 | 0xa1b2_3c4d | 0xa1b2_cd34 | 0x0a0d_0d0a);
    start.first_chunk().is_some_and(|&word| is_magic(u32::from_le_bytes(word)) || is_magic(u32::from_be_bytes(word)))
}

/// Decodes the capture that begins with `start` and goes on in `input`.
pub fn read(
    mut start: Vec<u8>,
    mut input: impl Read + Send,
    connections: Connections,
    printer: &mut Printer,
) -> Result<()> {
    // The parser wants the file's header from its first read, which a pipe need not give.
    loop {
        match pcap_parser::create_reader(FIRST_BUFFER, &start[..]).err() {
            None => break,
            _ if !has_magic(&start) => bail!("the input is not a pcap or pcapng capture"),
            _ if start.len() < FIRST_BUFFER && super::read_more(&mut input, &mut start)? => {}
            _ => bail!("file offset 0: the capture's header is cut off or damaged"),
        }
    }
    let mut reader = pcap_parser::create_reader(FIRST_BUFFER, Cursor::new(start).chain(input))?;
    let mut packets = Packets { interfaces: Vec::new(), connections, count: 0, unread: BTreeMap::new() };
    let damage = loop {
        let read = match reader.next() {
            Ok((len, block)) => Ok(packets.block(&block, printer).map(|()| len)?),
            Err(error) => Err(error.to_owned_vec()),
        };
        match read {
            Ok(len) => reader.consume_noshift(len),
            Err(PcapError::Eof) => break None,
            Err(PcapError::UnexpectedEof) if reader.data().is_empty() => break None,
            Err(PcapError::UnexpectedEof) => break Some("the file is cut off inside a packet"),
            Err(PcapError::Incomplete(_)) => {
                printer.console.pause(reader.consumed() as u64)?;
                if reader.refill().is_err() {
                    break Some("the file cannot be read further");
                }
            }
            Err(PcapError::BufferTooSmall) if reader.grow(MAX_BLOCK) => {}
            Err(PcapError::BufferTooSmall) => break Some("the file is damaged: a block claims more than 16 MiB"),
            Err(_) => break Some("the file is damaged: no valid block starts here"),
        }
    };
    packets.connections.finish(printer)?;
    for (cause, (first, count)) in packets.unread {
        printer.console.fault(format_args!("{count} packets are skipped, from packet {first} on: {cause}"))?;
    }
    let (offset, count) = (reader.consumed(), packets.count);
    damage.map_or(Ok(()), |cause| {
        printer.console.fault(format_args!("file offset {offset}, after packet {count}: {cause}"))
    })
}

#[derive(Clone, Copy)]
struct Interface {
    link: Linktype,
    ticks_per_second: Option<u64>,
    /// Seconds to add to each time.
    epoch: i64,
}

impl Interface {
    fn time(&self, ticks: u64) -> Option<Duration> {
        let rate = self.ticks_per_second?;
        let nanos = u128::from(ticks % rate) * 1_000_000_000 / u128::from(rate);
        Some(Duration::new((ticks / rate).checked_add_signed(self.epoch)?, nanos as u32))
    }
}

struct Packets {
    interfaces: Vec<Interface>,
    connections: Connections,
    count: u64,
    /// For each cause, the first packet that it kept from being read and how many in all.
    unread: BTreeMap<String, (u64, u64)>,
}

impl Packets {
    fn block(&mut self, block: &PcapBlockOwned, printer: &mut Printer) -> Result<()> {
        let (interface, ticks, bytes, sent_len) = match block {
            PcapBlockOwned::Legacy(packet) => {
                let rate = self.interfaces.first().and_then(|it| it.ticks_per_second).unwrap_or(0);
                (0, Some(u64::from(packet.ts_sec) * rate + u64::from(packet.ts_usec)), packet.data, packet.origlen)
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                (packet.if_id, Some(ticks), packet.packet_data(), packet.origlen)
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => (0, None, packet.packet_data(), packet.origlen),
            _ => {
                self.describe(block);
                return Ok(());
            }
        };
        self.count += 1;
        let Some(&interface) = self.interfaces.get(interface as usize) else {
            return self.skip("their interface is not described".into());
        };
        let time = ticks.and_then(|ticks| interface.time(ticks));
        printer.saw_time(time);
        let packet = match network_layer(interface.link, bytes) {
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(()),
            Err(cause) => return self.skip(cause),
        };
        let (from, to, payload): (IpAddr, IpAddr, _) = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into(), ip.payload())
            }
            Some(LaxNetSlice::Ipv6(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into(), ip.payload())
            }
            _ => return Ok(()),
        };
        match &packet.transport {
            Some(TransportSlice::Tcp(tcp)) => {
                let (from, to) =
                    (SocketAddr::new(from, tcp.source_port()), SocketAddr::new(to, tcp.destination_port()));
                let cut = if payload.incomplete { sent_len.saturating_sub(bytes.len() as u32) } else { 0 };
                self.connections.segment(&Segment { from, to, tcp, cut, time }, printer)
            }
            _ if payload.ip_number != IpNumber::TCP => Ok(()),
            _ if payload.fragmented => self.skip("they are IP fragments, which are not joined".into()),
            _ => self.skip("their TCP header is cut off or damaged".into()),
        }
    }

    fn describe(&mut self, block: &PcapBlockOwned) {
        match block {
            PcapBlockOwned::LegacyHeader(header) => {
                let rate = if header.is_nanosecond_precision() { 1_000_000_000 } else { 1_000_000 };
                // The upper bits tell of a frame check sequence, which IP's own length leaves out.
                let link = Linktype(header.network.0 & 0xffff);
                self.interfaces = vec![Interface { link, ticks_per_second: Some(rate), epoch: 0 }];
            }
            PcapBlockOwned::NG(Block::SectionHeader(_)) => self.interfaces.clear(),
            PcapBlockOwned::NG(Block::InterfaceDescription(it)) => {
                // The parser's own reading refuses powers of two.
                let (base, power) = (if it.if_tsresol < 0x80 { 10_u64 } else { 2 }, it.if_tsresol & 0x7f);
                let ticks_per_second = base.checked_pow(power.into());
                self.interfaces.push(Interface { link: it.linktype, ticks_per_second, epoch: it.ts_offset() });
            }
            _ => {}
        }
    }

    fn skip(&mut self, cause: String) -> Result<()> {
        self.unread.entry(cause).or_insert((self.count, 0)).1 += 1;
        Ok(())
    }
}

/// The packet inside a link-layer frame, if there is one.
fn network_layer(link: Linktype, bytes: &[u8]) -> Result<Option<LaxSlicedPacket<'_>>, String> {
    let cooked = |type_at: usize, header_len: usize| {
        let ether_type = EtherType(u16::from_be_bytes(*bytes.get(type_at..)?.first_chunk()?));
        Some(LaxSlicedPacket::from_ether_type(ether_type, bytes.get(header_len..)?))
    };
    Ok(match link {
        Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(bytes).ok(),
        Linktype::LINUX_SLL => cooked(14, 16),
        Linktype::LINUX_SLL2 => cooked(0, 20),
        // Loopback starts with an address family, whose numbers differ between systems. IP gives its own version.
        Linktype::NULL | Linktype::LOOP => bytes.get(4..).and_then(|ip| LaxSlicedPacket::from_ip(ip).ok()),
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 => LaxSlicedPacket::from_ip(bytes).ok(),
        Linktype(number) => {
            return Err(format!("their link type, {number}, is not Ethernet, Linux cooked, loopback or raw IP"));
        }
    })
}
