//! What a loop has done so far.

use std::collections::BTreeMap;

/// Totals since a [`Net`](crate::Net) was made, and its present load.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The peers now, in any state.
    pub peers: usize,
    /// The bytes that now wait to be written.
    pub queued_bytes: usize,
    /// The bytes of the buffers that are now in use or pooled.
    pub buffer_bytes: usize,
    /// Frames received.
    pub frames_in: u64,
    /// Frames queued. A broadcast counts once for each peer.
    pub frames_out: u64,
    /// Frames sent to a peer that was closing, gone or between links.
    pub frames_dropped: u64,
    /// Bytes read.
    pub bytes_in: u64,
    /// Bytes written.
    pub bytes_out: u64,
    /// Connections closed for [`Limits::connections`](crate::Limits::connections).
    pub refused: u64,
    /// Links ended, by [`Reason::name`](crate::Reason::name).
    pub closes: BTreeMap<&'static str, u64>,
}
