//! Generates framewire types from .proto files, without protoc.
