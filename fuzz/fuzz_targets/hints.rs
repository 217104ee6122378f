//! Checks the importer's hints. The input's lines are a pattern, a value, an owner and a member.

#![no_main]

use devcopy_import::{Hooks, Import};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.splitn(4, '\n');
    let [pattern, value, owner, name] = [(); 4].map(|()| lines.next().unwrap_or_default());

    // A value goes into generated code, so it must not be able to end a statement or hide one.
    if let Ok(found) = Hooks::element(&Import::new().element(pattern, value), owner, name) {
        assert!(found.is_none_or(|found| found == value));
        assert!(!value.contains([';', '/', '#', '"', '{', '}']));
    }
    if Hooks::element(&Import::new().rust_type(pattern, value), owner, name).is_ok() {
        let item = format!("type T = {value};");
        assert_eq!(Hooks::difference(&item, &item), None);
    }

    // The last hint that matches wins.
    let both = Import::new().element(pattern, "int").element("*", "float");
    if let Ok(found) = Hooks::element(&both, owner, name) {
        assert_eq!(found.as_deref(), Some("float"));
    }
});
