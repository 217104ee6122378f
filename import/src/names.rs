//! Turns the names of C into names that follow Rust's conventions, and keeps them apart.
//!
//! A name that comes from here consists of letters, digits and underscores, whatever C has.

use std::collections::{HashMap, HashSet};

use devcopy::__import::is_identifier;
use heck::ToSnakeCase;

use crate::model::Label;

/// The keywords that `r#` cannot make a name.
const UNRAW_KEYWORDS: [&str; 3] = ["self", "super", "crate"];

/// `text` in the form `image_w`. Empty if `text` has no letters or digits.
pub(crate) fn snake_case(text: &str) -> String {
    let is_kept = |letter: char| letter == '_' || is_identifier_letter(letter);
    let name = text.replace(|letter| !is_kept(letter), "_").to_snake_case();
    if UNRAW_KEYWORDS.contains(&name.as_str()) {
        return name + "_";
    }
    if name.starts_with(|first| !unicode_ident::is_xid_start(first)) {
        return format!("_{name}");
    }
    name
}

/// `text` in the form `AdvanceBodies`. An underscore stays between two digits, as in `Q4_0`.
pub(crate) fn camel_case(text: &str) -> String {
    let mut name = String::new();
    for word in snake_case(text).split('_') {
        let is_number = word.starts_with(|first| !unicode_ident::is_xid_start(first));
        if is_number && name.is_empty() {
            name.push('N');
        } else if is_number && name.ends_with(char::is_numeric) {
            name.push('_');
        }
        let mut letters = word.chars();
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        name.extend(letters);
    }
    // Clippy takes a name like `XYZ` for an acronym.
    if name.len() > 2 && name.bytes().all(|letter| letter.is_ascii_uppercase()) {
        name[1..].make_ascii_lowercase();
    }
    name
}

fn is_identifier_letter(letter: char) -> bool {
    letter.is_alphanumeric() && unicode_ident::is_xid_continue(letter)
}

/// `path` without a leading `struct`, `union` or `enum`.
fn without_keyword(path: &str) -> &str {
    let mut keywords = ["struct ", "union ", "enum "].into_iter();
    keywords
        .find_map(|it| path.strip_prefix(it))
        .unwrap_or(path)
}

/// `path` without any namespace, even in its template arguments.
pub(crate) fn without_namespaces(path: &str) -> String {
    let mut parts = without_keyword(path).split("::");
    let mut kept = String::from(parts.next().unwrap_or_default());
    for part in parts {
        // Drop the name before the `::`, which may have template arguments of its own.
        let mut open_brackets = 0;
        let end = kept.trim_end_matches(|letter: char| {
            open_brackets += i32::from(letter == '>');
            let is_in_name = open_brackets > 0 || letter == '_' || letter.is_alphanumeric();
            open_brackets -= i32::from(letter == '<');
            is_in_name
        });
        kept = [end, part].concat();
    }
    kept
}

/// `path` without the casts that a symbol puts before numbers, as in `reduce<(unsigned int)256>`.
pub(crate) fn without_casts(path: &str) -> String {
    let mut parts = path.split('(');
    let mut kept = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let is_number = |rest: &&str| rest.starts_with(|it: char| it.is_ascii_digit() || it == '-');
        match part.split_once(')').map(|(_, rest)| rest).filter(is_number) {
            Some(rest) => kept += rest,
            None => kept += &format!("({part}"),
        }
    }
    kept
}

/// `path` without its namespace and its template arguments.
pub(crate) fn bare_name(path: &str) -> String {
    let mut name = without_namespaces(path);
    name.truncate(name.find('<').unwrap_or(name.len()));
    name.trim().into()
}

/// Each name by which a user can mean the kernel or the type `path`.
pub(crate) fn spellings(path: &str) -> Vec<String> {
    let plain = without_keyword(path);
    let template = plain.split('<').next().unwrap_or(plain);
    let whole = [path, plain, template].map(String::from);
    [&whole[..], &[without_namespaces(path), bare_name(path)]].concat()
}

/// The words that a C name gives to a Rust name, first without its namespaces and then with them.
pub(crate) fn wishes(path: &str) -> Vec<String> {
    let spell = |text: &str| text.replace('*', " ptr ").replace('-', " minus ");
    vec![
        spell(&without_namespaces(path)),
        spell(without_keyword(path)),
    ]
}

/// `name` as the checks compare it: without case and underscores.
fn fold(name: &str) -> String {
    let letters = name.chars().filter(|&letter| letter != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// The names that are taken in one scope of Rust.
#[derive(Default)]
pub(crate) struct Scope {
    taken: HashSet<String>,
    /// For each name that has been wanted twice, the last number that was put after it.
    numbers: HashMap<String, usize>,
}

impl Scope {
    pub fn with<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            taken: reserved.into_iter().map(String::from).collect(),
            numbers: HashMap::new(),
        }
    }

    /// Takes the first of `wishes` that is free, or else the first with a number after it. Each
    /// wish is first given its `case`.
    pub fn take(&mut self, wishes: &[String], case: fn(&str) -> String) -> String {
        let mut names = wishes.iter().map(|wish| case(wish));
        if let Some(free) = names.find(|name| !name.is_empty() && !self.taken.contains(name)) {
            self.taken.insert(free.clone());
            return free;
        }
        let first = wishes.first().map_or("", String::as_str);
        let number = self.numbers.entry(case(first)).or_insert(1);
        loop {
            *number += 1;
            let name = case(&format!("{first} {number}"));
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// Names the fields of one struct or the parameters of one kernel.
///
/// Each label starts with its name in C as its `c_name`, or, if C has no name for it, with a wish
/// as its `name`. It keeps a `c_name` where the checks need one, or wherever the names differ if
/// `states_all`.
pub(crate) fn name_fields(labels: &mut [&mut Label], states_all: bool) {
    let mut namesakes = HashMap::<_, usize>::new();
    for c_name in labels.iter().filter_map(|label| label.c_name.as_ref()) {
        *namesakes.entry(fold(c_name)).or_default() += 1;
    }
    // A name that needs no change stays with its owner, and a name of our own comes last.
    labels.sort_by_cached_key(|label| {
        let is_changed = |c_name: &String| snake_case(c_name) != *c_name;
        label
            .c_name
            .as_ref()
            .map_or(2, |it| u8::from(is_changed(it)))
    });
    let mut scope = Scope::default();
    for label in labels {
        let c_name = label.c_name.take();
        let wish = [c_name.clone().unwrap_or_else(|| label.name.clone())];
        // The checks must not take the name for that of another member.
        let is_own = |name: &str| c_name.as_ref().is_some_and(|it| fold(it) == fold(name));
        label.name = scope.take(&wish, snake_case);
        while !is_own(&label.name) && namesakes.contains_key(&fold(&label.name)) {
            label.name = scope.take(&wish, snake_case);
        }
        let is_found = is_own(&label.name) && namesakes[&fold(&label.name)] == 1 && !states_all;
        label.c_name = c_name.filter(|it| *it != label.name && !is_found && is_identifier(it));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_conventions_of_rust() {
        for (c_name, snake, camel) in [
            ("advance_bodies", "advance_bodies", "AdvanceBodies"),
            ("imageW", "image_w", "ImageW"),
            ("mul_q4_0_f32", "mul_q4_0_f32", "MulQ4_0F32"),
            ("RGBToHSL", "rgb_to_hsl", "RgbToHsl"),
            ("x_y_z", "x_y_z", "Xyz"),
            ("_0", "_0", "N0"),
            ("self", "self_", "Self"),
            ("größe", "größe", "Größe"),
            ("a$b\n*/ c²", "a_b_c", "Abc"),
        ] {
            assert_eq!([snake_case(c_name), camel_case(c_name)], [snake, camel]);
        }
    }

    #[test]
    fn namespaces_are_dropped_at_every_depth() {
        let path = "a::Outer<b::C, 1>::Inner<unsigned int, d::E<f::G> >";
        assert_eq!(without_namespaces(path), "Inner<unsigned int, E<G> >");
        assert_eq!(bare_name(path), "Inner");
        assert_eq!(without_casts("k<(a::E)-1, int (*)()>"), "k<-1, int (*)()>");
    }

    #[test]
    fn a_c_name_is_stated_only_where_the_checks_need_it() {
        let label = |c_name: &str| Label {
            name: "bits".into(),
            c_name: Some(String::from(c_name)).filter(|it| !it.is_empty()),
            ..Label::default()
        };
        let mut labels = ["N", "n", "n2", "imageW", "", "Bits"].map(label);
        name_fields(&mut labels.each_mut(), false);
        let named = labels
            .each_ref()
            .map(|it| (&*it.name, it.c_name.as_deref()));
        let expected = [
            ("n_3", Some("N")),
            ("n", None),
            ("n2", None),
            ("image_w", None),
            ("bits_2", None),
            ("bits", None),
        ];
        assert_eq!(named, expected);
    }
}
