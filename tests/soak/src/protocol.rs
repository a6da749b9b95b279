//! What clients and server say to each other.

use framewire::layout::{Counts, Field, Order, Width};
use framewire::{Layout, Wire};

pub const LAYOUT: Layout =
    Layout::new(Order::Big, Counts::Body, &[Field::length(Width::U32), Field::id(Width::U16), Field::seq(Width::U16)])
        .with_max_body(64 << 10);

/// A call that the server answers with itself.
#[derive(PartialEq, Wire)]
#[wire(id = 1, reply = Echo<'static>)]
pub struct Echo<'a> {
    pub serial: u32,
    pub text: &'a str,
}

/// A room's broadcasts, numbered from 1. A newcomer is greeted with the latest.
#[derive(Wire)]
#[wire(id = 2)]
pub struct News(pub u32);

/// Asks the server for more than a queue holds.
#[derive(Wire)]
#[wire(id = 3)]
pub struct Download(pub u8);
