//! Tests that span the framewire crates.
