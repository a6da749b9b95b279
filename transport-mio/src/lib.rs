//! A single-threaded, non-blocking TCP loop for framewire.
