//! The Wire derive of framewire.
