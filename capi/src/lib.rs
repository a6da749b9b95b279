//! The C API of framewire.
