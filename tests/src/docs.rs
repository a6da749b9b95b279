//! Makes `cargo test` compile the Rust code of the README and of the pages in `docs`.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme = "../../README.md",
    generator = "../../docs/generator.md",
}
