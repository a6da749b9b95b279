//! Generates the game messages with each library's own generator.

use micropb_gen::{Config, Generator};
use std::{env, error::Error, fs, path::PathBuf};

const SCHEMAS: &str = "../schemas";
const GAME: &str = "../schemas/game.proto";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    framewire_build::Builder::new().input(GAME).compile("framewire.rs")?;

    let mut schema = protox::Compiler::new([SCHEMAS])?;
    schema.open_file(GAME)?;
    prost_build::Config::new().compile_fds(schema.file_descriptor_set())?;

    fs::write(out.join("game.fdset"), schema.encode_file_descriptor_set())?;
    let mut micropb = Generator::new();
    micropb.use_container_heapless().configure(".", Config::new().max_len(16).max_bytes(32));
    micropb.compile_fdset_file(out.join("game.fdset"), out.join("micropb.rs"))?;
    Ok(())
}
