//! The messages of `schemas/`, as the generator makes them. The game messages at this level are borrowed.

use crate::{Sample, data};

macro_rules! generated {
    ($(#[$doc:meta] $visibility:vis mod $name:ident = $file:literal;)*) => {$(
        #[$doc]
        $visibility mod $name {
            include!(concat!(env!("OUT_DIR"), "/", $file));
        }
    )*};
}

generated! {
    /// The game messages, borrowed.
    mod borrowed = "game.rs";
    /// The game messages in `String` and `Vec`.
    pub mod owned = "game_owned.rs";
    /// The game messages in heapless containers.
    pub mod heapless = "game_heapless.rs";
    /// Messages of unusual shapes, borrowed.
    pub mod shapes = "shapes.rs";
    /// Messages of unusual shapes, on the heap.
    pub mod owned_shapes = "shapes_owned.rs";
}

pub use borrowed::{Inventory, Item, Login, Move, Snapshot};

crate::samples!();

impl Sample for Snapshot<'static> {
    type Source = data::Snapshot;

    fn of(source: &'static data::Snapshot) -> Self {
        Self { tick: source.tick, ids: source.ids[..].into(), coords: source.coords[..].into() }
    }

    #[inline]
    fn sum(&self) -> framewire::Result<u64> {
        let mut sum = self.tick;
        self.ids.each(|id| sum += u64::from(id))?;
        self.coords.each(|coord| sum += u64::from(coord.to_bits()))?;
        Ok(sum)
    }
}
