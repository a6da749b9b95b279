//! What the tests and the fuzz targets share.

pub mod checks;
pub mod counting;
#[cfg(doctest)]
mod docs;
pub mod schema;
