//! Generates the protobuf messages in each kind of storage.

use framewire_build::{Builder, Error, Storage};

fn main() -> Result<(), Error> {
    let game = Builder::new().input("schemas/game.proto");
    game.compile("game.rs")?;
    game.clone().storage(Storage::Owned).compile("game_owned.rs")?;
    // The capacities that micropb gets in the comparison.
    let list_of = |items| Storage::Heapless { bytes: 32, items };
    let heapless = game.storage(list_of(100)).storage_for("Snapshot.ids", list_of(128));
    heapless.storage_for("Snapshot.coords", list_of(384)).compile("game_heapless.rs")?;

    let shapes = Builder::new().input("schemas/shapes.proto");
    shapes.compile("shapes.rs")?;
    shapes.storage(Storage::Owned).compile("shapes_owned.rs")
}
