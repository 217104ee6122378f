//! A folder that only the user can write to, and the files in it.
//!
//! Drivers follow the offsets in a binary unchecked, so whoever can write an entry can run code as
//! the user. The checks are made on open handles, and files are opened relative to the folder's
//! handle, so a path that is swapped after a check gains nothing.

#[cfg(not(unix))]
pub(super) use other::{Folder, max_file_bytes};
#[cfg(unix)]
pub(super) use unix::{Folder, max_file_bytes};

#[cfg(unix)]
mod unix {
    use std::fs::{DirBuilder, File};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    use std::path::Path;

    use rustix::fs::{Mode, OFlags, open, openat};
    use rustix::process::{Resource, geteuid, getrlimit};

    pub struct Folder(File);

    impl Folder {
        /// Makes the folder and its parents for the user alone, if they are absent, and opens it.
        pub fn create(path: &Path) -> io::Result<Self> {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            Self::open(path)
        }

        /// Fails if another user owns the folder or can write to it.
        pub fn open(path: &Path) -> io::Result<Self> {
            let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            let folder = File::from(open(path, flags, Mode::empty())?);
            check_private(&folder.metadata()?, geteuid().as_raw())?;
            Ok(Self(folder))
        }

        /// Opens a file for reading. Fails unless it is a plain file that only the user can write.
        pub fn read(&self, name: &str) -> io::Result<File> {
            self.open_file(name, OFlags::RDONLY)
        }

        /// Opens or creates a file for appending, with the checks of [`read`](Self::read).
        pub fn append(&self, name: &str) -> io::Result<File> {
            self.open_file(name, OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE)
        }

        fn open_file(&self, name: &str, access: OFlags) -> io::Result<File> {
            // Without `NONBLOCK`, opening a named pipe would wait for its other end.
            let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let file = File::from(openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR)?);
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            check_private(&metadata, geteuid().as_raw())?;
            Ok(file)
        }
    }

    fn check_private(metadata: &impl MetadataExt, user: u32) -> io::Result<()> {
        const WRITABLE_BY_OTHERS: u32 = 0o022;
        if metadata.uid() == user && metadata.mode() & WRITABLE_BY_OTHERS == 0 {
            Ok(())
        } else {
            Err(io::ErrorKind::PermissionDenied.into())
        }
    }

    /// The limit that `ulimit -f` sets. A write past it would end the process with a signal.
    pub fn max_file_bytes() -> u64 {
        getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
    }

    #[test]
    fn a_file_of_another_user_is_not_private() {
        let metadata = tempfile::NamedTempFile::new().unwrap().path().metadata();
        let metadata = metadata.unwrap();
        assert!(check_private(&metadata, metadata.uid()).is_ok());
        assert!(check_private(&metadata, metadata.uid() + 1).is_err());
    }
}

/// On Windows a folder inherits the permissions of the user's profile, and nothing is checked.
#[cfg(not(unix))]
mod other {
    use std::fs::{self, File};
    use std::io::{self, Seek, SeekFrom};
    use std::path::{Path, PathBuf};

    pub struct Folder(PathBuf);

    impl Folder {
        pub fn create(path: &Path) -> io::Result<Self> {
            fs::create_dir_all(path)?;
            Self::open(path)
        }

        pub fn open(path: &Path) -> io::Result<Self> {
            Ok(Self(path.into()))
        }

        /// Setting a file's time needs the right to write.
        pub fn read(&self, name: &str) -> io::Result<File> {
            let path = self.0.join(name);
            File::options().read(true).write(true).open(path)
        }

        /// A file that is open only for appending cannot be emptied there.
        pub fn append(&self, name: &str) -> io::Result<File> {
            let mut options = File::options();
            options.write(true).create(true).truncate(false);
            let mut file = options.open(self.0.join(name))?;
            file.seek(SeekFrom::End(0))?;
            Ok(file)
        }
    }

    pub fn max_file_bytes() -> u64 {
        u64::MAX
    }
}
