//! Sorts a capture's TCP segments into connections, in bounded memory.

use std::{collections::BTreeSet, net::SocketAddr, time::Duration};

use anyhow::Result;
use etherparse::TcpSlice;
use hashlink::LinkedHashMap;

use super::reorder::Reorder;
use crate::{protocol::Direction, show::Printer, stream::Origin};

/// Past this many, a closed connection is forgotten, or else the one that has been silent longest.
const MAX_CONNECTIONS: usize = 100_000;

/// The most that all connections hold in unfinished frames and waiting segments, beside room for one largest frame.
const MAX_HELD: usize = 256 << 20;

/// How many of the ports that `--port` left out a message lists.
const LISTED_PORTS: usize = 8;

pub struct Segment<'a> {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub tcp: &'a TcpSlice<'a>,
    /// The bytes that the capture's snapshot length cut from its end.
    pub cut: u32,
    pub time: Option<Duration>,
}

pub struct Connections {
    ports: Vec<u16>,
    other_ports: BTreeSet<u16>,
    /// By both addresses, the lower first. The first to forget is at the front.
    open: LinkedHashMap<[SocketAddr; 2], Connection>,
    opened: u64,
    held: usize,
    has_data: bool,
}

struct Connection {
    number: u64,
    server: SocketAddr,
    /// Whether neither a handshake nor `--port` told the server.
    is_guessed: bool,
    has_data: bool,
    /// To the server, and to the client.
    halves: [Reorder; 2],
}

impl Connections {
    pub fn new(ports: &[u16]) -> Self {
        let (ports, other_ports, open) = (ports.into(), BTreeSet::new(), LinkedHashMap::new());
        Self { ports, other_ports, open, opened: 0, held: 0, has_data: false }
    }

    pub fn segment(&mut self, segment: &Segment, printer: &mut Printer) -> Result<()> {
        let (from, to, tcp) = (segment.from, segment.to, segment.tcp);
        if !(self.ports.is_empty() || self.ports.contains(&from.port()) || self.ports.contains(&to.port())) {
            if self.other_ports.len() < LISTED_PORTS {
                self.other_ports.insert(from.port().min(to.port()));
            }
            return Ok(());
        }
        let (key, first) = ([from.min(to), from.max(to)], tcp.sequence_number().wrapping_add(1));
        if tcp.syn() && self.open.get_mut(&key).is_some_and(|old| !old.halves(to).0.start(first)) {
            // The ports are being used again.
            self.forget(key, printer)?;
        }
        if !self.open.contains_key(&key) && (tcp.syn() || !tcp.payload().is_empty()) {
            if let Some((&oldest, _)) = self.open.front().filter(|_| self.open.len() >= MAX_CONNECTIONS) {
                self.forget(oldest, printer)?;
            }
            self.open.insert(key, self.connect(segment));
            self.opened += 1;
        }
        let Some(connection) = self.open.to_back(&key) else { return Ok(()) };

        if !connection.has_data && !tcp.payload().is_empty() {
            (connection.has_data, self.has_data) = (true, true);
            printer.connection(connection.number, if to == connection.server { from } else { to }, connection.server);
        }
        self.held -= connection.held();
        let (sender, receiver) = connection.halves(to);
        if tcp.syn() {
            sender.start(first);
        }
        if tcp.syn() && tcp.ack() && tcp.acknowledgment_number() != 0 {
            receiver.start(tcp.acknowledgment_number());
        } else if tcp.ack() && tcp.acknowledgment_number() != 0 {
            receiver.acknowledged(tcp.acknowledgment_number());
        }
        sender.push(segment, printer)?;
        let is_over = tcp.rst() || sender.is_closed() && receiver.is_closed();
        self.held += connection.held();
        if is_over {
            // It stays for now, so that late and repeated segments are known as its own.
            self.open.to_front(&key);
        }
        // A growing buffer may take twice its frame.
        if self.held > MAX_HELD.saturating_add(2 * printer.protocol.layout.max_body()) {
            self.shed(printer)?;
        }
        Ok(())
    }

    pub fn finish(mut self, printer: &mut Printer) -> Result<()> {
        let mut open: Vec<_> = self.open.values_mut().collect();
        open.sort_unstable_by_key(|connection| connection.number);
        open.into_iter().try_for_each(|connection| connection.finish(printer))?;
        match (self.has_data, self.other_ports.is_empty()) {
            (true, _) => Ok(()),
            (false, true) => printer.console.fault("the capture holds no TCP data"),
            (false, false) => {
                let others: Vec<_> = self.other_ports.iter().map(u16::to_string).collect();
                let others = others.join(", ");
                printer.console.fault(format_args!("the capture holds no TCP data for that --port; try {others}"))
            }
        }
    }

    fn connect(&self, &Segment { from, to, tcp, .. }: &Segment) -> Connection {
        let told = match (self.ports.contains(&from.port()), self.ports.contains(&to.port())) {
            (true, false) => Some(from),
            (false, true) => Some(to),
            _ => tcp.syn().then_some(if tcp.ack() { from } else { to }),
        };
        let half = |direction| Reorder::new(Origin { connection: Some(self.opened), direction: Some(direction) });
        Connection {
            number: self.opened,
            server: told.unwrap_or(if from.port() < to.port() { from } else { to }),
            is_guessed: told.is_none(),
            has_data: false,
            halves: [Direction::ToServer, Direction::ToClient].map(half),
        }
    }

    fn forget(&mut self, key: [SocketAddr; 2], printer: &mut Printer) -> Result<()> {
        let Some(mut connection) = self.open.remove(&key) else { return Ok(()) };
        self.held -= connection.held();
        connection.finish(printer)
    }

    /// Frees memory in all but the lightest halves, which makes the next need for it distant.
    fn shed(&mut self, printer: &mut Printer) -> Result<()> {
        let light = self.held / (4 * self.open.len());
        for half in self.open.values_mut().flat_map(|connection| &mut connection.halves).filter(|it| it.held() > light)
        {
            half.shed(printer)?;
        }
        self.held = self.open.values().map(Connection::held).sum();
        Ok(())
    }
}

impl Connection {
    /// The half that carries bytes to `to`, and the other.
    fn halves(&mut self, to: SocketAddr) -> (&mut Reorder, &mut Reorder) {
        let [to_server, to_client] = &mut self.halves;
        if to == self.server { (to_server, to_client) } else { (to_client, to_server) }
    }

    fn held(&self) -> usize {
        self.halves.iter().map(Reorder::held).sum()
    }

    fn finish(&mut self, printer: &mut Printer) -> Result<()> {
        let hint =
            if self.is_guessed { "; the lower port is taken as the server's, unless --port names it" } else { "" };
        self.halves.iter_mut().try_for_each(|half| half.finish(hint, printer))
    }
}
