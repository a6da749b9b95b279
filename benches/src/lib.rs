//! Benchmarks of framewire.
