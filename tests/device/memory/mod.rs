//! Buffers, views, maps, USM, tables, and memory that is not ours.

mod adopted;
mod alike;
mod buffer_images;
mod buffers;
mod forgotten;
mod images;
pub mod interop;
mod maps;
mod parameters;
mod scopes;
mod tables;
mod usm;
mod views;
