//! Lists the names that C++ is likely to have for a field or a variant.
//!
//! A load compares names without case and underscores. An exported file cannot list a type's names,
//! so it tries the usual styles.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::names::identifier;
use crate::layout::c_name::is_identifier;

/// The names of all the fields or variants of one type, with how often each occurs once case and
/// underscores are left out.
pub(super) struct Siblings(BTreeMap<String, usize>);

impl Siblings {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = BTreeMap::new();
        for name in names {
            *counts.entry(folded(name)).or_default() += 1;
        }
        Self(counts)
    }

    /// The names to try for the member `name`, best first.
    pub fn member_names(&self, name: &str) -> Vec<String> {
        let mut names = Vec::from([identifier(name)]);
        if self.is_unique(name) {
            let words = words(name);
            let snake = words.join("_");
            // Libraries mark their private members in these ways.
            if is_identifier(&snake) {
                names.extend([
                    format!("{snake}_"),
                    format!("_{snake}"),
                    format!("__{snake}_"),
                ]);
            }
            names.extend(styles(&words).into_iter().filter(|name| is_free(name)));
        }
        without_repeats(names)
    }

    /// The names to try for the constant of the variant `name`, best first. `prefixes` are the
    /// names of its enum.
    pub fn constant_names(&self, name: &str, prefixes: &[&str]) -> Vec<String> {
        let mut names = Vec::from([String::from(name)]);
        if self.is_unique(name) {
            names.extend(styles(&words(name)));
            for prefix in prefixes.iter().chain(&["k"]) {
                let joined = format!("{prefix}_{name}");
                if !self.0.contains_key(&folded(&joined)) {
                    names.extend(styles(&words(&joined)));
                    names.push(joined);
                }
            }
        }
        names.retain(|name| is_free(name));
        without_repeats(names)
    }

    fn is_unique(&self, name: &str) -> bool {
        self.0.get(&folded(name)) == Some(&1)
    }
}

fn folded(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

/// Whether `name` is an identifier that C++ does not reserve.
fn is_free(name: &str) -> bool {
    identifier(name) == name
}

/// The words of `image_w`, `imageW` or `IMAGE_W`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        if follows_small && letter.is_ascii_uppercase() {
            spaced.push('_');
        }
        follows_small = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split('_').filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// `image_w`, `imageW`, `ImageW`, `imagew` and `IMAGE_W`.
fn styles(words: &[String]) -> Vec<String> {
    let Some((first, rest)) = words.split_first() else {
        return Vec::new();
    };
    let capitalised = |word: &String| -> String {
        let mut letters = word.chars();
        let initial = letters.next().map(|letter| letter.to_ascii_uppercase());
        initial.into_iter().chain(letters).collect()
    };
    let tail: String = rest.iter().map(capitalised).collect();
    let snake = words.join("_");
    let capitals = snake.to_ascii_uppercase();
    let camel = format!("{first}{tail}");
    Vec::from([
        snake,
        camel,
        capitalised(first) + &tail,
        words.concat(),
        capitals,
    ])
}

fn without_repeats(names: Vec<String>) -> Vec<String> {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}
