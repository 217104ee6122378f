//! The first half of the round trip: writes random types as C, with a kernel for each.

use std::fmt::Write;
use std::path::PathBuf;
use std::{fs, io};

use devcopy::{DeviceCopy, DevicePtr, Dialect, Header};

use crate::outline::outline;

/// Gives C a struct for any type, even for one that it sees as an array.
#[derive(DeviceCopy)]
#[repr(C)]
struct Holder<T> {
    value: T,
}

const DIALECTS: [(Dialect, &str); 2] = [(Dialect::OpenCl, "cl"), (Dialect::Cuda, "cu")];

/// Writes the files for `devcopy-import`, and a table for the second half.
pub struct Export {
    folder: PathBuf,
    /// The declarations of the current batch, in each dialect.
    headers: [Header; 2],
    batch: usize,
    /// The Rust for the entries of `TYPES` and of `MODULES` in `table.rs`.
    types: String,
    modules: String,
}

impl Export {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            headers: DIALECTS.map(|(dialect, _)| Header::new(dialect)),
            batch: 0,
            types: String::new(),
            modules: String::new(),
        }
    }

    /// Adds the type called `name`, such as `L7`, unless it has no bytes. C has no such types.
    pub fn add<T: DeviceCopy>(&mut self, name: &str) {
        if size_of::<T>() == 0 {
            return;
        }
        let kernel = format!("take_{name}");
        self.headers = self
            .headers
            .clone()
            .map(|it| it.kernel::<(DevicePtr<Holder<T>>,)>(&kernel));
        for (_, extension) in DIALECTS {
            let signature = format!("imported::{extension}{}::Take{name}", self.batch);
            writeln!(
                self.types,
                "entry::<{signature}>({:?}),",
                outline(T::LAYOUT)
            )
            .unwrap();
        }
    }

    /// Writes the types that have been added since the last call.
    pub fn end_batch(&mut self) -> io::Result<()> {
        for ((dialect, extension), header) in DIALECTS.iter().zip(&mut self.headers) {
            let define = |line: &str| match line.strip_suffix("*);") {
                Some(head) if head.contains(" take_") => format!("{head}*holder) {{}}\n"),
                _ => format!("{line}\n"),
            };
            let source = String::from_iter(header.to_string().lines().map(define));
            let name = format!("{extension}{}", self.batch);
            fs::write(self.folder.join(format!("{name}.{extension}")), source)?;
            writeln!(self.modules, "module!({name}, {dialect:?}),").unwrap();
            *header = Header::new(*dialect);
        }
        self.batch += 1;
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        let Self { types, modules, .. } = &self;
        let index = self.folder.join("imported/mod.rs");
        let table = format!(
            "#[path = {index:?}] mod imported;
             const TYPES: &[Entry] = &[{types}];
             const MODULES: &[Module] = &[{modules}];"
        );
        fs::write(self.folder.join("table.rs"), table)
    }
}
