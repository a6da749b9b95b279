//! Makes `cargo test` compile the Rust code of the README and of the pages in `docs`.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme = "../../README.md",
    codec = "../../docs/codec.md",
    et = "../../docs/et.md",
    firmware = "../../docs/firmware.md",
    generator = "../../docs/generator.md",
    qframework = "../../docs/qframework.md",
    scaling = "../../docs/scaling.md",
    simplerpc = "../../docs/simplerpc.md",
    transport = "../../docs/transport.md",
}
