//! Prints the constant that fails the user's build when a binary is older than its source.
//!
//! rustc reads the files only to evaluate the constant, so the user's program does not hold them.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// Defines a function, and a second function that returns the tokens of the first.
macro_rules! with_tokens {
    ($tokens:ident, $($function:tt)*) => {
        pub(crate) $($function)*

        fn $tokens() -> TokenStream {
            quote!($($function)*)
        }
    };
}

// The digest skips a byte order mark and carriage returns. It calls no function, as rustc
// interprets calls slowly. The modulus is the largest prime below 2 to the power of 55.
with_tokens! {
    digest_tokens,
    const fn digest(mut bytes: &[u8]) -> u64 {
        if let [0xef, 0xbb, 0xbf, rest @ ..] = bytes {
            bytes = rest;
        }
        let mut sum = 1;
        while let [byte, rest @ ..] = bytes {
            if *byte != b'\r' {
                sum = (sum * 257 + *byte as u64) % 36_028_797_018_963_913;
            }
            bytes = rest;
        }
        sum
    }
}

/// The constant for `files`, each with its path and its [`digest`]. `None` if there are no files.
pub(super) fn assertions(files: &[(String, u64)]) -> Option<TokenStream> {
    let assertions = files.iter().map(|(path, digest)| {
        let digest = Literal::u64_unsuffixed(*digest);
        let message = format!("`{path}` has changed since nvcc built it: import it again");
        quote! {
            let is_current = digest(include_bytes!(#path)) == #digest;
            assert!(is_current, "{}", #message);
        }
    });
    let digest = digest_tokens();
    (!files.is_empty()).then(|| {
        quote! {
            /// Fails the build if `BINARY` was built from other texts.
            #[allow(long_running_const_eval)]
            #[rustfmt::skip]
            const _: () = {
                #digest
                #(#assertions)*
            };
        }
    })
}
