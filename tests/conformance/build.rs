//! Generates the suite's messages, once for each storage.

use framewire_build::{Builder, Storage};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=CONFORMANCE_SCHEMAS");
    let schemas = std::env::var("CONFORMANCE_SCHEMAS").map_err(|_| "build this through tests/conformance/run")?;
    let builder = Builder::new().input(schemas);
    builder.compile("borrowed.rs")?;
    Ok(builder.storage(Storage::Owned).compile("owned.rs")?)
}
