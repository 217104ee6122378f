//! Finds out what a C type is, from numbers that the compiler evaluates.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::declare::Dialect;
use crate::layout::Scalar;

/// How many numbers tell of one type, what is inside it aside.
pub(super) const NUMBERS: usize = 4;

/// The types that are told apart by name. The position of one, counted from 1, is its code.
pub(super) struct Builtins {
    dialect: Dialect,
    names: Vec<String>,
}

const POINTER: u64 = 1001;
const ARRAY: u64 = 1002;
const CLASSES: [(&str, &str); 5] = [
    ("POINTER", ""),
    ("ARRAY", ""),
    ("STRUCT", "struct"),
    ("UNION", "union"),
    ("ENUM", "enum"),
];

/// Whether the type `alias` is the one called `name`. CUDA's 16-bit floats may not be declared.
pub(super) fn is(alias: &str, name: &str) -> String {
    let question = if matches!(name, "__half" | "__nv_bfloat16") {
        "IS_CALLED"
    } else {
        "IS"
    };
    format!("DEVCOPY_{question}({alias}, {name})")
}

/// Whether the OpenCL type `alias` is the atomic form of `scalar`, if that has one.
pub(super) fn is_atomic(alias: &str, scalar: Scalar) -> Option<String> {
    let size = scalar.size();
    let name = Dialect::OpenCl.scalar(scalar);
    (size >= 4).then(|| format!("DEVCOPY_IS_ATOMIC_{size}({alias}, atomic_{name})"))
}

impl Builtins {
    pub fn new(dialect: Dialect) -> Self {
        let scalars = dialect.pick(
            "void,bool,char,signed char,uchar,short,ushort,int,uint,long,ulong,half,float,double",
            "void,bool,char,signed char,unsigned char,short,unsigned short,int,unsigned int,long,unsigned long,\
             long long,unsigned long long,__half,__nv_bfloat16,float,double",
        );
        let mut names: Vec<_> = scalars.split(',').map(String::from).collect();
        let longs = dialect.pick("long ulong", "longlong ulonglong");
        for element in "char uchar short ushort int uint float double"
            .split(' ')
            .chain(longs.split(' '))
        {
            let widths = dialect.pick(&[2, 3, 4, 8, 16][..], &[2, 3, 4]);
            names.extend(widths.iter().map(|lanes| format!("{element}{lanes}")));
        }
        Self { dialect, names }
    }

    /// Takes the names back from a source that has made macros of them.
    pub fn undefine(&self) -> String {
        let words: BTreeSet<_> = self.names.iter().flat_map(|name| name.split(' ')).collect();
        words
            .into_iter()
            .flat_map(|word| ["#undef ", word, "\n"])
            .collect()
    }

    /// Defines `DEVCOPY_CODE(T)`. An enum counts as its integer in C, so classes come first, but
    /// CUDA's vectors are structs.
    pub fn define_code(&self) -> String {
        let class = |index: usize| {
            format!(
                "DEVCOPY_IS_{}(T) ? {} : ",
                CLASSES[index].0,
                POINTER + index as u64
            )
        };
        let chain = |doubles: bool| -> String {
            let own = self
                .names
                .iter()
                .zip(1..)
                .filter(|(name, _)| name.starts_with("double") == doubles);
            own.map(|(name, code)| format!("{} ? {code} : ", is("T", name)))
                .collect()
        };
        let has_doubles = self.dialect.pick("defined(cl_khr_fp64)", "1");
        let [pointer, array, record, union, enumeration] = [0, 1, 2, 3, 4].map(class);
        format!(
            "#if {has_doubles}\n#define DEVCOPY_DOUBLES(T) {}\n#else\n#define DEVCOPY_DOUBLES(T)\n#endif\n\
             #define DEVCOPY_CODE(T) ({enumeration}{}DEVCOPY_DOUBLES(T){pointer}{array}{record}{union}0)\n",
            chain(true),
            chain(false),
        )
    }

    /// The expressions that tell of the type `alias`.
    pub fn questions(alias: &str) -> [String; NUMBERS] {
        ["CODE", "SIZE", "IS_CONST", "SPACE"].map(|question| format!("DEVCOPY_{question}({alias})"))
    }

    /// Spells a type, given the answers for it, for what is inside it, and so on.
    pub fn spell(&self, answers: &[u64]) -> String {
        let [code, size, _, _, inner @ ..] = answers else {
            return "...".into();
        };
        match (*code, inner) {
            (POINTER, [_, _, is_const, space, ..]) => {
                let space = match space {
                    2 => "global ",
                    4 => "constant ",
                    8 => "local ",
                    _ => "",
                };
                format!(
                    "{space}{}{} *",
                    if *is_const == 1 { "const " } else { "" },
                    self.spell(inner)
                )
            }
            (ARRAY, [_, element, ..]) => {
                let mut spelling = self.spell(inner);
                let at = spelling.find('[').unwrap_or(spelling.len());
                spelling.insert_str(at, &format!("[{}]", size / element.max(&1)));
                spelling
            }
            (POINTER, _) => "pointer".into(),
            (ARRAY, _) => "array".into(),
            _ => match (
                self.names.get((*code as usize).wrapping_sub(1)),
                code.checked_sub(POINTER),
            ) {
                (Some(name), _) => name.to_string(),
                (_, class) => {
                    let class = class.and_then(|class| CLASSES.get(class as usize));
                    format!("{size}-byte {}", class.map_or("type", |class| class.1))
                }
            },
        }
    }
}
