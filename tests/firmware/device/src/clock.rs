//! Milliseconds since boot, from SysTick.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use framewire::Millis;

/// The ticks that [`Clock::now`] has yet to count.
static TICKS: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::exception]
fn SysTick() {
    TICKS.fetch_add(1, Relaxed);
}

/// It counts in 64 bits, since 32 would wrap after 49 days.
pub struct Clock(Millis);

impl Clock {
    pub fn start(mut timer: SYST) -> Self {
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(board::CLOCK_HZ / 1000 - 1);
        timer.clear_current();
        timer.enable_interrupt();
        timer.enable_counter();
        Self(Millis(0))
    }

    pub fn now(&mut self) -> Millis {
        self.0.0 += u64::from(TICKS.swap(0, Relaxed));
        self.0
    }
}
