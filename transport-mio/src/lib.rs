//! A single-threaded, non-blocking TCP loop for [`framewire`].
//!
//! There is one loop shape: [`poll`](Net::poll), then take [events](Net::next_event) until there are none. Each event
//! comes with a [`Sender`] for its peer. What is sent goes out when the events run out, in one write for each peer.
//!
//! ```no_run
//! use framewire::Layout;
//! use framewire_mio::{Event, Net};
//!
//! let mut net = Net::new()?;
//! net.listen("127.0.0.1:7000", Layout::QFRAMEWORK)?;
//! loop {
//!     net.poll(None)?;
//!     while let Some((event, mut out)) = net.next_event() {
//!         if let Event::Frame(frame) = event {
//!             out.send(&frame)?;
//!         }
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call ends in exactly one [`Event::Reply`], and every peer in exactly one [`Event::Closed`]. The defaults of
//! [`Config`] and [`Limits`] bound what any peer can cost.
//!
//! The `log` feature reports connections and their faults through the `log` crate.

/// Logs at `$level` with the `log` feature, and compiles to nothing without it.
macro_rules! log {
    ($level:ident, $($message:tt)*) => {{
        #[cfg(feature = "log")]
        log::$level!($($message)*);
        #[cfg(not(feature = "log"))]
        let _ = || _ = format_args!($($message)*);
    }};
}

mod config;
mod counters;
mod event;
mod hub;
mod input;
mod net;
mod peers;
mod pool;
mod remote;
mod schedule;
mod sender;
#[cfg(test)]
mod sim;
// This crate's unit tests run on a simulated system, and those in `tests` on the real one.
#[cfg_attr(test, path = "sim/sys.rs")]
mod sys;

pub use config::{Config, Limits, Reconnect};
pub use counters::Counters;
pub use event::{Closed, Event, Listener, Peer, Reason, State, Timer};
pub use framewire;
pub use net::Net;
pub use remote::Remote;
pub use sender::{Sender, TrySendError};
