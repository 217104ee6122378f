//! Prints the struct `Kernels`, which loads a file and gives access to its variables.

use devcopy::Dialect;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Printer, doc, ident, space_methods, staleness, unparse};
use crate::model::{Kernel, Variable};

/// Where the code of the kernels comes from. Each path is relative to the generated file.
pub(crate) struct Origin {
    /// The path of the source.
    pub source: String,
    pub code: Code,
}

impl Origin {
    /// The name of the source, without its folder.
    pub fn file_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}

pub(crate) enum Code {
    Source {
        main: Text,
        headers: Vec<(String, Text)>,
        defines: Vec<(String, String)>,
        flags: Vec<String>,
    },
    Binary {
        path: String,
        architectures: Vec<u32>,
        /// The path and the digest of each file whose change must fail the user's build.
        watched: Vec<(String, u64)>,
    },
}

pub(crate) enum Text {
    File(String),
    Literal(String),
}

/// The start of each line that has an `unsafe` block, and its argument. Tokens cannot hold a
/// comment, so these are put into the formatted text.
const SAFETY: [(&str, &str); 2] = [
    ("let program = unsafe", "these bytes are what nvcc wrote."),
    ("unsafe {", "the caller vouches for what is written."),
];

impl Printer<'_> {
    /// The constant for the code, the struct `Kernels`, and its `impl`.
    pub(super) fn loader(&self, origin: &Origin) -> Vec<String> {
        let file = origin.file_name();
        let kernels = &self.module.kernels;
        let names = Vec::from_iter(kernels.iter().map(|kernel| ident(&kernel.field_name)));
        let fields = kernels.iter().zip(&names).map(|(kernel, name)| {
            let condition = if kernel.is_optional {
                ", if the source has it on this device."
            } else {
                ""
            };
            let doc = doc([format!("`{}`{condition}", kernel.path)]);
            let unsafe_kernel = self.import("UnsafeKernel");
            let signature = ident(&kernel.struct_name);
            let lifetime = self.borrows(kernel).then(|| quote!(<'static>));
            let ty = quote!(#unsafe_kernel<#signature #lifetime>);
            match kernel.is_optional {
                true => quote!(#doc pub #name: Option<#ty>,),
                false => quote!(#doc pub #name: #ty,),
            }
        });
        let title = doc([format!("The kernels of `{file}`, from one build.")]);
        let definition = quote! {
            #title
            #[derive(Clone, Debug)]
            #[allow(dead_code)]
            #[rustfmt::skip]
            pub struct Kernels {
                #(#fields)*
                /// The program that they belong to.
                pub program: devcopy::Program,
            }
        };

        let (constant, load) = code(&origin.code, file);
        let settings = self.settings(&origin.code);
        let loads = kernels.iter().map(
            |Kernel {
                 lookup,
                 spelling,
                 is_optional,
                 ..
             }| match is_optional {
                true => quote!(has(#spelling).then(|| program.kernel(#lookup)).transpose()?),
                false => quote!(program.kernel(#lookup)?),
            },
        );
        let has = kernels.iter().any(|kernel| kernel.is_optional).then(|| {
            quote! {
                let names = program.kernel_names();
                let has = |name: &str| names.iter().any(|listed| listed == name);
            }
        });
        let accessors = self.module.variables.iter().map(|it| self.accessors_of(it));
        let dialect = self.dialect();
        let needs = match self.module.dialect {
            Dialect::OpenCl => format!("the kernels of `{file}` need an OpenCL device"),
            Dialect::Cuda => format!("the kernels of `{file}` need a CUDA device"),
        };
        let methods = quote! {
            #[allow(dead_code)]
            #[rustfmt::skip]
            impl Kernels {
                /// Loads every kernel, and has its signature checked.
                pub fn load(context: &devcopy::Context) -> devcopy::Result<Self> {
                    Self::load_with(context, &Self::options())
                }

                /// Like [`load`](Self::load), with more than the usual [`options`](Self::options).
                pub fn load_with(
                    context: &devcopy::Context,
                    options: &devcopy::Options,
                ) -> devcopy::Result<Self> {
                    let device = context.device();
                    if device.dialect() != #dialect {
                        let needs = #needs;
                        return Err(devcopy::Error::Unsupported(format!("{needs}, not {device}")));
                    }
                    Self::load_program(context, options).map_err(Self::advise)
                }

                /// Loads the program, and then each of its kernels.
                fn load_program(
                    context: &devcopy::Context,
                    options: &devcopy::Options,
                ) -> devcopy::Result<Self> {
                    let program = #load?;
                    #has
                    Ok(Self { #(#names: #loads,)* program })
                }

                /// Adds the cure to an error that an edit without a new import can cause.
                fn advise(mut error: devcopy::Error) -> devcopy::Error {
                    use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
                    let cure = format!(
                        "If `{}` or a header has changed, import it again: see the top of {}.",
                        #file,
                        file!()
                    );
                    match &mut error {
                        Mismatch(mismatch) => mismatch.cure = cure,
                        Build { log, .. } => *log = format!("{}\n{cure}", log.trim_end()),
                        Fingerprint { .. } | UnknownKernel { .. } => {
                            return Invalid(format!("{error}\n{cure}"));
                        }
                        _ => {}
                    }
                    error
                }

                /// The options that the kernels need. They allow ranges of up to three dimensions.
                pub fn options() -> devcopy::Options {
                    let mut options = devcopy::Options::new();
                    #(options = options.#settings;)*
                    options
                }

                #(#accessors)*
            }
        };
        let mut methods = space_methods(&unparse(methods));
        for (start, argument) in SAFETY {
            let line = format!("\n        {start}");
            methods = methods.replace(&line, &format!("\n        // SAFETY: {argument}{line}"));
        }
        let mut parts = vec![unparse(constant)];
        if let Code::Binary { watched, .. } = &origin.code {
            parts.extend(staleness::assertions(watched).map(unparse));
        }
        parts.extend([unparse(definition), methods]);
        parts
    }

    fn dialect(&self) -> TokenStream {
        match self.module.dialect {
            Dialect::OpenCl => quote!(devcopy::Dialect::OpenCl),
            Dialect::Cuda => quote!(devcopy::Dialect::Cuda),
        }
    }

    /// The calls that build the `Options`.
    fn settings(&self, code: &Code) -> Vec<TokenStream> {
        let mut calls = vec![quote!(dimensions(3))];
        if let Code::Source {
            headers,
            defines,
            flags,
            ..
        } = code
        {
            let dialect = self.dialect();
            calls.extend(headers.iter().map(|(name, text)| {
                let text = text.expression();
                quote!(header(#name, #text))
            }));
            calls.extend(
                defines
                    .iter()
                    .map(|(name, value)| quote!(define(#name, #value))),
            );
            calls.extend(flags.iter().map(|flag| quote!(flag(#dialect, #flag))));
        }
        let assumed = self.module.assumed_const().into_iter();
        calls.extend(assumed.map(|name| quote!(assume_const(#name))));
        let certain = self.module.kernels.iter().filter(|it| !it.is_optional);
        calls.extend(certain.map(|kernel| {
            let (signature, lookup) = (ident(&kernel.struct_name), &kernel.lookup);
            quote!(kernel::<#signature>(#lookup))
        }));
        calls
    }

    fn accessors_of(&self, variable: &Variable) -> TokenStream {
        let Variable {
            path, declaration, ..
        } = variable;
        let handle = self.import("Variable");
        let element = self.ty(&variable.element);
        let reader = ident(&variable.reader);
        let reader_doc = doc([format!("Read access to `{declaration}`.")]);
        let writer = variable.writer.as_deref().map(|writer| {
            let writer = ident(writer);
            let access = self.import("ReadWrite");
            let doc = doc([
                &format!("Write access to `{declaration}`."),
                "",
                "# Safety",
                "",
                "As for [`devcopy::Program::variable_mut`]: each launch must be sound with \
                 whatever is written.",
            ]);
            quote! {
                #doc
                pub unsafe fn #writer(&self) -> devcopy::Result<#handle<#element, #access>> {
                    unsafe { self.program.variable_mut(#path) }
                }
            }
        });
        quote! {
            #reader_doc
            pub fn #reader(&self) -> devcopy::Result<#handle<#element>> {
                self.program.variable(#path)
            }

            #writer
        }
    }
}

/// The constant that holds `code`, and the expression that loads that constant.
fn code(code: &Code, file: &str) -> (TokenStream, TokenStream) {
    match code {
        Code::Source { main, .. } => {
            let doc = doc([format!("The source of `{file}`.")]);
            let text = main.expression();
            (
                quote!(#doc #[rustfmt::skip] pub const SOURCE: &str = #text;),
                quote!(devcopy::Program::with_options(context, SOURCE, options)),
            )
        }
        Code::Binary {
            path,
            architectures,
            ..
        } => {
            let names = Vec::from_iter(architectures.iter().map(|it| format!("`sm_{it}`")));
            let doc = doc([format!(
                "`{file}`, as nvcc has built it for {}.",
                names.join(", ")
            )]);
            (
                quote!(#doc pub static BINARY: &[u8] = include_bytes!(#path);),
                quote!(unsafe { devcopy::Program::from_binary(context, BINARY, options) }),
            )
        }
    }
}

impl Text {
    fn expression(&self) -> TokenStream {
        match self {
            Self::File(path) => quote!(include_str!(#path)),
            Self::Literal(text) => quote!(#text),
        }
    }
}
