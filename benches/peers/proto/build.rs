//! Generates each peer's code from the schemas. protox stands in for protoc.

use prost::Message;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

const SCHEMAS: &str = "../../schemas";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SCHEMAS}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = |peer| fs::create_dir_all(out.join(peer)).map(|()| out.join(peer));

    let both = protox::compile(["game.proto", "shapes.proto"], [SCHEMAS])?;
    prost_build::Config::new().btree_map(["."]).out_dir(folder("prost")?).compile_fds(both)?;

    let game = out.join("game.fds");
    fs::write(&game, protox::compile(["game.proto"], [SCHEMAS])?.encode_to_vec())?;
    buffa_build::Config::new()
        .descriptor_set(&game)
        .files(&["game.proto"])
        .out_dir(folder("buffa")?)
        .preserve_unknown_fields(false)
        .lazy_views(true)
        .include_file("all.rs")
        .compile()?;

    let mut micropb = micropb_gen::Generator::new();
    micropb.use_container_heapless().format(false);
    micropb.configure(".", micropb_gen::Config::new().max_bytes(32).max_len(100));
    micropb.configure(".game.Snapshot.ids", micropb_gen::Config::new().max_len(128));
    micropb.configure(".game.Snapshot.coords", micropb_gen::Config::new().max_len(384));
    micropb.compile_fdset_file(&game, folder("micropb")?.join("game.rs"))?;

    quick_protobuf(&folder("quick")?)
}

fn quick_protobuf(out: &Path) -> Result<(), Box<dyn Error>> {
    let schemas = Path::new(SCHEMAS);
    let config = pb_rs::ConfigBuilder::new(&[&*schemas.join("game.proto")], None, Some(&out), &[schemas])?;
    pb_rs::types::FileDescriptor::run(&config.single_module(true).build())?;
    // `include!` refuses inner attributes.
    let code = fs::read_to_string(out.join("game.rs"))?;
    let lines = Vec::from_iter(code.lines().filter(|line| !line.starts_with("#![") && !line.starts_with("//!")));
    Ok(fs::write(out.join("game.rs"), lines.join("\n"))?)
}
