//! The keys that the realm gives out and the gate takes back.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// As in ET.
const LIFETIME: Duration = Duration::from_secs(20);

/// Bounds the table at a few MiB. Only keys that are not yet used count.
const CAPACITY: usize = 100_000;

/// Random keys, each of which works once and expires.
#[derive(Default)]
pub struct Keys {
    expiry: HashMap<i64, Instant>,
}

impl Keys {
    /// A new key, unless too many are out or the system's random source fails.
    pub fn issue(&mut self, now: Instant) -> Result<i64, String> {
        if self.expiry.len() >= CAPACITY {
            return Err(format!("{CAPACITY} keys are out already"));
        }
        let key = getrandom::u64().map_err(|error| format!("no random key: {error}"))?.cast_signed();
        self.expiry.insert(key, now + LIFETIME);
        Ok(key)
    }

    /// Uses a key up, and returns whether it was good.
    pub fn take(&mut self, key: i64, now: Instant) -> bool {
        self.expiry.remove(&key).is_some_and(|expiry| now < expiry)
    }

    /// Forgets the keys that have expired.
    pub fn sweep(&mut self, now: Instant) {
        self.expiry.retain(|_, expiry| now < *expiry);
    }
}
