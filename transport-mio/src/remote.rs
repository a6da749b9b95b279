//! Reaching the loop from other threads.

use crate::sys::Waker;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SendError, SyncSender, TrySendError};

/// Wakes the loop.
pub(crate) struct Bell {
    waker: Waker,
    /// Whether a [`Remote`] has sent something that the loop has not been told of.
    rung: AtomicBool,
}

impl Bell {
    pub fn new(waker: Waker) -> Self {
        Self { waker, rung: AtomicBool::new(false) }
    }

    pub fn wake(&self) {
        if let Err(error) = self.waker.wake() {
            log!(warn, "cannot wake the loop: {error}");
        }
    }

    pub fn take_rung(&self) -> bool {
        self.rung.swap(false, Ordering::AcqRel)
    }

    fn ring(&self) {
        if !self.rung.swap(true, Ordering::AcqRel) {
            self.wake();
        }
    }
}

/// Hands work to the loop from any thread, and wakes it. See [`Net::channel`](crate::Net::channel).
pub struct Remote<M> {
    pub(crate) queue: SyncSender<M>,
    pub(crate) bell: Arc<Bell>,
}

impl<M> Remote<M> {
    /// Queues `work`, and waits for room if need be. So on the loop's own thread use [`try_send`](Self::try_send).
    ///
    /// # Errors
    /// The receiver is gone.
    pub fn send(&self, work: M) -> Result<(), SendError<M>> {
        self.queue.send(work).map(|()| self.bell.ring())
    }

    /// Queues `work` without waiting.
    ///
    /// # Errors
    /// The channel is full, or the receiver is gone.
    pub fn try_send(&self, work: M) -> Result<(), TrySendError<M>> {
        self.queue.try_send(work).map(|()| self.bell.ring())
    }
}

impl<M> Clone for Remote<M> {
    fn clone(&self) -> Self {
        Self { queue: self.queue.clone(), bell: Arc::clone(&self.bell) }
    }
}

impl<M> std::fmt::Debug for Remote<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
