//! The symbols of the types that are more than numbers, and how an element moves to and from
//! memory.

pub(super) mod element;
