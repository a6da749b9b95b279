//! What the tests and the fuzz targets share.

pub mod checks;
pub mod counting;
pub mod schema;
