//! The game messages as big-endian fields with u16 prefixes.
#![allow(missing_docs)]

use crate::{Sample, data};

use framewire::plain::List;
use framewire::{BigEndian, Plain, Wire};

#[derive(Default, Wire)]
#[wire(big_endian, prefix = u16)]
pub struct Login<'a> {
    pub user: &'a str,
    pub token: &'a str,
    pub version: i32,
}

#[derive(Default, Wire)]
#[wire(big_endian, prefix = u16)]
pub struct Move {
    pub entity: u32,
    pub seq: u32,
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub vx: f32,
    pub vy: f32,
    pub vz: f32,
    pub time: u64,
}

#[derive(Clone, Copy, Default, Wire)]
#[wire(big_endian, prefix = u16)]
pub struct Item<'a> {
    pub id: u32,
    pub name: &'a str,
    pub count: u32,
}

#[derive(Wire)]
#[wire(big_endian, prefix = u16)]
pub struct Inventory<'a> {
    pub items: List<'a, Item<'a>, Plain<BigEndian, u16>>,
}

crate::samples!();
