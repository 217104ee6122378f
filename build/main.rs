//! The build script. It needs no SDK, and runs no other program.

mod manual;
mod source_hash;

fn main() -> std::io::Result<()> {
    source_hash::export()?;
    manual::write_pages()
}
