//! Buffers, views, maps, USM, tables, and memory that is not ours.

mod buffers;
mod images;
mod interop;
mod maps;
mod parameters;
mod scopes;
mod tables;
mod usm;
mod views;
