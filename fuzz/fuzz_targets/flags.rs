//! Checks the readers of compiler flags. Each line of the input is one flag.

#![no_main]

use devcopy::Hooks;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut flags = Vec::from_iter(text.lines().map(String::from));

    let older = Vec::from_iter(flags.iter().map(|it| Hooks::with_language(it, "CL1.2")));
    assert_eq!(Hooks::language_version(&older), 120);

    // No flag can hide a later folder, macro or language.
    flags.extend(["-Ilast", "-DLAST=2", "-cl-std=CL2.0"].map(String::from));
    let (folders, macros) = Hooks::folders_and_macros(&flags);
    assert!(folders.contains(&"last".into()));
    assert!(macros.contains("#define LAST 2\n"));
    assert_eq!(Hooks::language_version(&flags), 200);
    Hooks::included_names(&macros);
});
