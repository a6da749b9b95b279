//! Length-prefixed frames and their bodies, without std or a heap.
