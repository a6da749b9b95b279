//! Reads captures, watches live traffic and crafts frames of length-prefixed protocols.
