//! Identifies a C type from numbers that the compiler evaluates.
//!
//! A probe can only return numbers, but a mismatch message must name the C type. So the probe asks
//! for a numeric code of each type, and [`TypeCodes::spell`] turns the codes back into a name.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::Dialect;
use crate::layout::Scalar;

// The codes of types that are known only by their class. Any other type that is not built in has
// the code 0.
const POINTER: u64 = 1001;
const ARRAY: u64 = 1002;
const STRUCT: u64 = 1003;
const UNION: u64 = 1004;
const ENUM: u64 = 1005;

const OPENCL_SCALARS: &str =
    "void,bool,char,signed char,uchar,short,ushort,int,uint,long,ulong,half,float,double";
const CUDA_SCALARS: &str = "void,bool,char,signed char,unsigned char,short,unsigned short,int,\
    unsigned int,long,unsigned long,long long,unsigned long long,__half,__nv_bfloat16,float,double";

const OPENCL_VECTOR_ELEMENTS: &str = "char,uchar,short,ushort,int,uint,float,double,long,ulong";
const CUDA_VECTOR_ELEMENTS: &str =
    "char,uchar,short,ushort,int,uint,float,double,longlong,ulonglong";

/// An expression that is true if the type `alias` is the type `name`.
pub(super) fn is(alias: &str, name: &str) -> String {
    match name {
        // A source need not have declared CUDA's 16-bit floats, so these are tested by name alone.
        "__half" | "__nv_bfloat16" => format!("DEVCOPY_IS_CALLED({alias}, {name})"),
        _ => format!("DEVCOPY_IS({alias}, {name})"),
    }
}

/// An expression that is true if the OpenCL type `alias` is the atomic form of `scalar`.
///
/// Returns `None` if `scalar` is too small to have an atomic form.
pub(super) fn is_atomic(alias: &str, scalar: Scalar) -> Option<String> {
    let size = scalar.size();
    let name = Dialect::OpenCl.scalar(scalar);
    (size >= 4).then(|| format!("DEVCOPY_IS_ATOMIC_{size}({alias}, atomic_{name})"))
}

/// The compiler's answers about one type. A pointer's target and an array's element have their own.
pub(super) struct TypeFacts {
    code: u64,
    pub size: u64,
    is_const: bool,
    /// The value of `DEVCOPY_SPACE`, which `questions.cl` defines.
    space: u64,
}

impl TypeFacts {
    /// The expressions whose values describe the type `alias`.
    pub fn questions(alias: &str) -> [String; 4] {
        ["CODE", "SIZE", "IS_CONST", "SPACE"].map(|question| format!("DEVCOPY_{question}({alias})"))
    }

    /// Takes the values of the [`questions`](Self::questions) from `answers`.
    pub fn read(answers: &mut impl Iterator<Item = u64>) -> Option<Self> {
        Some(Self {
            code: answers.next()?,
            size: answers.next()?,
            is_const: answers.next()? == 1,
            space: answers.next()?,
        })
    }

    /// The type's address space and `const`, each followed by a space.
    fn qualifiers(&self) -> String {
        let space = match self.space {
            2 => "global ",
            4 => "constant ",
            8 => "local ",
            _ => "",
        };
        let constness = if self.is_const { "const " } else { "" };
        format!("{space}{constness}")
    }
}

/// Undefines any macros that a source has given the names of built-in types.
///
/// This text precedes all assertions. A build without assertions needs the text too, so that a name
/// like `scale<float>` means the same kernel in both.
pub(crate) fn restore_type_names(dialect: Dialect) -> String {
    TypeCodes::new(dialect).undefine_macros()
}

/// Gives a code to each built-in type of a dialect.
pub(super) struct TypeCodes {
    dialect: Dialect,
    /// The code of a type is its position in this list, counted from 1.
    builtins: Vec<String>,
}

impl TypeCodes {
    pub fn new(dialect: Dialect) -> Self {
        let (scalars, elements, widths): (_, _, &[usize]) = match dialect {
            Dialect::OpenCl => (OPENCL_SCALARS, OPENCL_VECTOR_ELEMENTS, &[2, 3, 4, 8, 16]),
            Dialect::Cuda => (CUDA_SCALARS, CUDA_VECTOR_ELEMENTS, &[2, 3, 4]),
        };
        let mut builtins: Vec<_> = scalars.split(',').map(String::from).collect();
        for element in elements.split(',') {
            builtins.extend(widths.iter().map(|lanes| format!("{element}{lanes}")));
        }
        Self { dialect, builtins }
    }

    /// Undefines any macros that a source has given the names of built-in types.
    pub fn undefine_macros(&self) -> String {
        let words = self.builtins.iter().flat_map(|name| name.split(' '));
        BTreeSet::from_iter(words)
            .into_iter()
            .flat_map(|word| ["#undef ", word, "\n"])
            .collect()
    }

    /// Defines `DEVCOPY_CODE(T)`, a chain of conditionals that evaluates to the code of `T`.
    pub fn define_code_macro(&self) -> String {
        // Some OpenCL devices have no `double`, so the tests that name it go in a separate macro.
        let mut doubles = String::new();
        let mut others = String::new();
        for (name, code) in self.builtins.iter().zip(1..) {
            let test = format!("{} ? {code} : ", is("T", name));
            if name.starts_with("double") {
                doubles += &test;
            } else {
                others += &test;
            }
        }
        let has_doubles = self.dialect.pick("defined(cl_khr_fp64)", "1");
        // Enums are tested first, because C takes an enum for its integer type. Structs are tested
        // after the built-in types, because CUDA's vectors are structs.
        format!(
            "#if {has_doubles}\n\
             #define DEVCOPY_DOUBLES(T) {doubles}\n\
             #else\n\
             #define DEVCOPY_DOUBLES(T)\n\
             #endif\n\
             #define DEVCOPY_CODE(T) (\
             DEVCOPY_IS_ENUM(T) ? {ENUM} : \
             {others}DEVCOPY_DOUBLES(T)\
             DEVCOPY_IS_POINTER(T) ? {POINTER} : \
             DEVCOPY_IS_ARRAY(T) ? {ARRAY} : \
             DEVCOPY_IS_STRUCT(T) ? {STRUCT} : \
             DEVCOPY_IS_UNION(T) ? {UNION} : 0)\n"
        )
    }

    /// Names a type for a message. The result is empty if `levels` is.
    ///
    /// `levels` describes the type, then its target or element, then the target or element of that,
    /// and so on.
    pub fn spell(&self, levels: &[TypeFacts]) -> String {
        let [outer, inner @ ..] = levels else {
            return String::new();
        };
        match (outer.code, inner.first()) {
            (POINTER, Some(target)) => format!("{}{} *", target.qualifiers(), self.spell(inner)),
            (POINTER, None) => "pointer".into(),
            (ARRAY, Some(element)) => {
                // The outer length comes before the inner lengths, as in `float[2][3]`.
                let mut name = self.spell(inner);
                let position = name.find('[').unwrap_or(name.len());
                let len = outer.size / element.size.max(1);
                name.insert_str(position, &format!("[{len}]"));
                name
            }
            (ARRAY, None) => "array".into(),
            (STRUCT, _) => format!("{}-byte struct", outer.size),
            (UNION, _) => format!("{}-byte union", outer.size),
            (ENUM, _) => format!("{}-byte enum", outer.size),
            (code, _) => match self.builtins.get((code as usize).wrapping_sub(1)) {
                Some(name) => name.clone(),
                None => format!("{}-byte type", outer.size),
            },
        }
    }
}
