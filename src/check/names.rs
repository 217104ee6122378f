//! Decides which name in C a name in Rust stands for.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

/// `name` without case and underscores, so that `image_w` and `imageW` are equal.
pub(super) fn fold(name: &str) -> String {
    let letters = name.chars().filter(|&letter| letter != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// The names that C may have for one field.
#[derive(Default)]
pub(super) struct Wanted<'a> {
    /// The names that match exactly, best first. Empty if the field is not found by name.
    pub exact: Vec<&'a str>,
    /// Whether the first of them also matches without case and underscores.
    pub folds: bool,
}

/// Gives each of `wanted` the position of its name in `c_names`, if C has the name.
///
/// An exact name wins. The names that are then left are compared without case and underscores,
/// where that is unique on both sides. C++ can have one name twice, as in a class and its base. The
/// pair for which `is_in_place` holds is then preferred.
pub(super) fn pair(
    wanted: &[Wanted<'_>],
    c_names: &[&str],
    is_in_place: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut free = BTreeMap::<_, Vec<_>>::new();
    for (position, &name) in c_names.iter().enumerate() {
        free.entry(name).or_default().push(position);
    }
    free.remove("");

    let mut pairs = vec![None; wanted.len()];
    let choices = wanted.iter().map(|field| field.exact.len()).max();
    for choice in 0..choices.unwrap_or(0) {
        for (index, field) in wanted.iter().enumerate() {
            let name = field.exact.get(choice).filter(|_| pairs[index].is_none());
            let namesakes = name.and_then(|name| free.get_mut(name));
            if let Some(namesakes) = namesakes.filter(|all| !all.is_empty()) {
                let in_place = namesakes.iter().position(|&at| is_in_place(index, at));
                pairs[index] = Some(namesakes.remove(in_place.unwrap_or(0)));
            }
        }
    }

    let mut alike = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (index, field) in wanted.iter().enumerate() {
        if let (true, None, Some(name)) = (field.folds, pairs[index], field.exact.first()) {
            alike.entry(fold(name)).or_default().0.push(index);
        }
    }
    for (name, positions) in free {
        if let Some((_, in_c)) = alike.get_mut(&fold(name)) {
            in_c.extend(positions);
        }
    }
    for (in_rust, in_c) in alike.values() {
        if let (&[index], &[position]) = (&in_rust[..], &in_c[..]) {
            pairs[index] = Some(position);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(rust: &[&str], c_names: &[&str]) -> Vec<Option<usize>> {
        let wanted = rust.iter().map(|&name| Wanted {
            exact: vec![name],
            folds: true,
        });
        pair(&Vec::from_iter(wanted), c_names, |index, at| index == at)
    }

    #[test]
    fn an_exact_name_wins() {
        assert_eq!(paired(&["a_b"], &["aB", "a_b"]), [Some(1)]);
        assert_eq!(paired(&["a_b", "ab"], &["ab", "AB"]), [Some(1), Some(0)]);
    }

    #[test]
    fn other_names_must_be_unique_on_both_sides() {
        assert_eq!(paired(&["a_b"], &["x", "aB"]), [Some(1)]);
        assert_eq!(paired(&["a_b"], &["AB", "aB"]), [None]);
        assert_eq!(paired(&["a_b", "ab"], &["AB"]), [None, None]);
    }

    #[test]
    fn the_namesake_in_place_is_preferred() {
        assert_eq!(paired(&["other", "x"], &["x", "x"]), [None, Some(1)]);
    }
}
