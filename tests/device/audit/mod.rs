//! Safe code that goes looking for undefined behaviour, a wrong result or a hang.

mod alignment;
mod includes;
mod lending;
mod replays;
mod wakers;
