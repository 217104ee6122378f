//! Identifies an OpenCL C type from numbers that the compiler evaluates.
//!
//! A probe can only return numbers. So it asks for a numeric code of each type, which is the type's
//! position in a list.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::check::c_type::built_in_names;
use crate::check::declared::Space;
use crate::check::model::{Shape, Type};
use crate::declare::Dialect;

// The codes of the types that are known only by their class. Any other type that is not built in
// has the code 0.
const POINTER: u64 = 1001;
const ARRAY: u64 = 1002;
const RECORD: u64 = 1003;
const ENUM: u64 = 1004;

/// The structs in which generated declarations wrap the bits of a number that OpenCL lacks.
const WRAPPED: [&str; 6] = ["f16", "bf16", "Fp8E4M3", "Fp8E5M2", "u128", "i128"];
const ATOMIC: [&str; 6] = ["int", "uint", "float", "long", "ulong", "double"];

/// The types that have a code of their own.
pub(super) struct Codes {
    /// The code of a type is its position in this list, counted from 1.
    names: Vec<String>,
}

/// The compiler's answers about one type.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    code: u64,
    pub size: usize,
    align: usize,
    is_const: bool,
    /// Where a value of the type lies, if the type is a pointer's target.
    pub space: Space,
    /// The code and the size of an array's element.
    element: (u64, usize),
}

impl Codes {
    pub fn new() -> Self {
        let mut names = built_in_names(Dialect::OpenCl);
        names.extend(["unsigned __int128", "__int128"].map(String::from));
        names.extend(WRAPPED.map(|name| format!("struct {name}")));
        names.extend(ATOMIC.map(|name| format!("atomic_{name}")));
        Self { names }
    }

    /// Defines the macros that [`Facts::questions`] use.
    pub fn definitions(&self) -> String {
        // The tests that name a type which a device may lack go in macros of their own.
        let [mut doubles, mut halves, mut wide, mut others] = [const { String::new() }; 4];
        for (name, code) in self.names.iter().zip(1..) {
            let test = match name.strip_prefix("atomic_") {
                Some("int" | "uint" | "float") => "DEVCOPY_IS_ATOMIC_4",
                Some(_) => "DEVCOPY_IS_ATOMIC_8",
                None => "DEVCOPY_IS",
            };
            let list = match name {
                _ if name.contains("double") => &mut doubles,
                _ if name.starts_with("half") && name != "half" => &mut halves,
                _ if name.ends_with("__int128") => &mut wide,
                _ => &mut others,
            };
            *list += &format!("{test}(T, {name}) ? {code} : ");
        }
        let optional = |extension, name, tests| {
            format!(
                "#ifdef {extension}\n#define {name}(T) {tests}\n#else\n#define {name}(T)\n#endif\n"
            )
        };
        // Enums are tested first, because C takes an enum for its integer type.
        let code = format!(
            "#define DEVCOPY_CODE(T) (DEVCOPY_IS_ENUM(T) ? {ENUM} : \
             {others}DEVCOPY_WITH_DOUBLES(T) DEVCOPY_HALVES(T) DEVCOPY_WIDE(T) \
             DEVCOPY_IS_POINTER(T) ? {POINTER} : DEVCOPY_IS_ARRAY(T) ? {ARRAY} : \
             DEVCOPY_IS_STRUCT(T) || DEVCOPY_IS_UNION(T) ? {RECORD} : 0)\n"
        );
        let pick = "#define DEVCOPY_PICK(test, T, U) \
                    __typeof__(*__builtin_choose_expr(test, (T *)8, (U *)8))\n";
        let tags = WRAPPED.map(|name| format!("struct {name} *devcopy_{name};\n"));
        [
            &optional("cl_khr_fp64", "DEVCOPY_WITH_DOUBLES", doubles),
            &optional("cl_khr_fp16", "DEVCOPY_HALVES", halves),
            &optional("__SIZEOF_INT128__", "DEVCOPY_WIDE", wide),
            &code,
            pick,
            &tags.concat(),
        ]
        .concat()
    }

    fn name(&self, code: u64) -> Option<&String> {
        self.names.get((code as usize).wrapping_sub(1))
    }

    /// The type of this code and size, with the shape [`Shape::Unknown`] if it has parts.
    fn leaf(&self, code: u64, size: usize) -> Type {
        match (code, self.name(code)) {
            (POINTER | ARRAY | RECORD, _) => Type::new("", size, Shape::Unknown),
            (ENUM, _) => Type::new("", size, Shape::Enum(None)),
            (_, Some(name)) if name.starts_with("struct ") => {
                Type::new(name, size, Shape::Record(Vec::new()))
            }
            (_, Some(name)) => Type::built_in(name, size),
            (_, None) => Type::new("", size, Shape::Other),
        }
    }
}

impl Facts {
    /// The declarations and the expressions whose values describe the type `alias`.
    pub fn questions(alias: &str) -> (String, [String; 8]) {
        let declarations = format!(
            "typedef DEVCOPY_PICK(DEVCOPY_IS({alias}, void), char, {alias}) {alias}_sized;\n\
             typedef DEVCOPY_INNER({alias}) {alias}_inner;\n\
             typedef DEVCOPY_PICK(DEVCOPY_IS_ARRAY({alias}), {alias}_inner, char) \
             {alias}_element;\n"
        );
        let expressions = [
            format!("DEVCOPY_CODE({alias})"),
            format!("sizeof({alias}_sized)"),
            format!("__alignof__({alias}_sized)"),
            format!("DEVCOPY_IS_CONST({alias})"),
            format!("DEVCOPY_SPACE({alias})"),
            format!("DEVCOPY_IN_GLOBAL({alias})"),
            format!("DEVCOPY_CODE({alias}_element)"),
            format!("sizeof({alias}_element)"),
        ];
        (declarations, expressions)
    }

    /// Reads the values of the [`questions`](Self::questions), which `answers` starts with.
    pub fn read(answers: &[u64]) -> Option<Self> {
        let &[
            code,
            size,
            align,
            is_const,
            space,
            is_global,
            element,
            element_size,
        ] = answers.first_chunk()?;
        Some(Self {
            code,
            size: size as usize,
            align: align as usize,
            is_const: is_const == 1,
            // `questions.cl` defines these numbers.
            space: match (is_global, space) {
                (1, _) => Space::Global,
                (_, 4) => Space::Constant,
                (_, 8) => Space::Group,
                _ => Space::Private,
            },
            element: (element, element_size as usize),
        })
    }

    pub fn is_pointer(&self) -> bool {
        self.code == POINTER
    }

    pub fn is_array(&self) -> bool {
        self.code == ARRAY
    }

    /// Whether the type is a struct or a union, which includes those with a code of their own.
    pub fn is_record(&self, codes: &Codes) -> bool {
        let name = codes.name(self.code);
        self.code == RECORD || name.is_some_and(|name| name.starts_with("struct "))
    }

    /// Whether the type is a vector or an atomic, whose value cannot be `{0}`.
    pub fn refuses_braces(&self, codes: &Codes) -> bool {
        codes.name(self.code).is_some_and(|name| {
            let has_lanes = name.ends_with(|last: char| last.is_ascii_digit());
            name.starts_with("atomic_") || has_lanes && !name.contains([' ', '_'])
        })
    }

    /// The type, as far as these facts alone describe it.
    pub fn describe(&self, codes: &Codes) -> Type {
        Type {
            is_const: self.is_const,
            align: Some(self.align),
            ..codes.leaf(self.code, self.size)
        }
    }

    /// The element of an array, as far as these facts alone describe it.
    pub fn describe_element(&self, codes: &Codes) -> Type {
        let (code, size) = self.element;
        codes.leaf(code, size)
    }
}
