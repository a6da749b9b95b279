//! What `compare` writes and `chart` reads.

use serde::{Deserialize, Serialize};

/// Our time on one workload beside the best peer's: one line of `compare --json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub workload: String,
    pub ours_ns: f64,
    pub peer: String,
    pub peer_ns: f64,
}

impl Row {
    /// How many times as fast as the peer we are.
    pub fn ratio(&self) -> f64 {
        self.peer_ns / self.ours_ns
    }
}
