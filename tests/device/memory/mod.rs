//! Buffers, views, maps, USM, tables, and memory that is not ours.

mod buffers;
mod interop;
mod maps;
mod scopes;
mod tables;
mod usm;
mod views;
