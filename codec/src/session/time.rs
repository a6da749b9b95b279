//! The caller's clock.

use core::ops::Add;
use core::time::Duration;

/// A moment on the caller's clock, in milliseconds from any start. The core has no clock of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Millis(pub u64);

impl Millis {
    /// A moment that never comes.
    pub const NEVER: Self = Self(u64::MAX);
}

/// Rounds up, and stops at [`Millis::NEVER`].
impl Add<Duration> for Millis {
    type Output = Self;

    #[inline]
    fn add(self, span: Duration) -> Self {
        let millis = span.as_secs().saturating_mul(1000).saturating_add(span.subsec_nanos().div_ceil(1_000_000).into());
        Self(self.0.saturating_add(millis))
    }
}
