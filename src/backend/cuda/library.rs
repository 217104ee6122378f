//! Opens NVIDIA's dynamic libraries at run time, and calls their functions.

use std::path::Path;

use libloading::Library;

/// Opens a library, given its absolute path or its bare file name.
///
/// The library is never closed, because it may leave threads or thread-local destructors behind.
///
/// # Safety
///
/// It must be sound to run the library's initialisers.
pub unsafe fn open(path: &Path) -> Result<&'static Library, libloading::Error> {
    #[cfg(not(windows))]
    // SAFETY: the caller vouches for the library.
    let library = unsafe { Library::new(path) }?;
    #[cfg(windows)]
    let library = {
        use libloading::os::windows::{
            self, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR,
        };

        // Without flags, Windows would also look in the working directory.
        let own_folder = if path.is_absolute() {
            LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
        } else {
            0
        };
        // SAFETY: the caller vouches for the library.
        unsafe {
            windows::Library::load_with_flags(path, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | own_folder)
        }?
        .into()
    };
    Ok(Box::leak(Box::new(library)))
}

/// Declares a table of C functions that each return a status, which is zero for success.
///
/// Each function becomes two items of the same name:
///
/// - A field, which is `None` if the library lacks the function.
/// - An unsafe method that returns a `Result`. Its contract is that of the C function, and it gets
///   the attributes that are written on the function.
///
/// The table's own `impl` must build the errors, with `failed(&self, call, status)` and
/// `missing(call)`.
macro_rules! functions {
    (
        $(#[$doc:meta])*
        pub struct $table:ident {$(
            $(#[$attribute:meta])*
            fn $name:ident($($parameter:ident: $type:ty),* $(,)?);
        )*}
    ) => {
        $(#[$doc])*
        #[derive(Default)]
        #[expect(non_snake_case, reason = "the names are NVIDIA's")]
        pub struct $table {
            $(pub $name: Option<unsafe extern "C" fn($($type),*) -> i32>,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments, reason = "these follow NVIDIA's C")]
        impl $table {
            /// Looks up every function in `library`.
            ///
            /// # Safety
            ///
            /// Each of the table's functions that `library` exports has the declared signature.
            pub unsafe fn new(library: &'static libloading::Library) -> Self {
                Self {$(
                    // SAFETY: the caller vouches for the signature, and the library stays loaded.
                    $name: unsafe { library.get(stringify!($name)) }.ok().map(|symbol| *symbol),
                )*}
            }

            $(
                $(#[$attribute])*
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> $crate::error::Result<()> {
                    let call = stringify!($name);
                    let Some(function) = self.$name else {
                        return Err(Self::missing(call));
                    };
                    // SAFETY: the caller keeps the contract of the C function.
                    let status = unsafe { function($($parameter),*) };
                    if status == 0 { Ok(()) } else { Err(self.failed(call, status)) }
                }
            )*

            #[cfg(test)]
            pub fn signatures() -> Vec<$crate::backend::cuda::abi_tests::Signature> {
                use $crate::backend::cuda::abi_tests::signature;
                vec![$(signature!($name($($parameter: $type),*))),*]
            }
        }
    };
}

pub(super) use functions;
