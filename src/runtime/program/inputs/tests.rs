//! Tests that the digest changes with all that a compiler can read, and with nothing else.

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::declare::math;

/// A folder of headers. Its subfolder `inc` is the include folder.
struct Tree(TempDir);

impl Tree {
    fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        for (name, text) in files {
            tree.write(name, text);
        }
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn options(&self) -> Options {
        Options::new().include(self.path("inc"))
    }

    /// Asserts that `source` is complete, and that the file `name` counts when it appears, changes
    /// and goes.
    #[track_caller]
    fn assert_reads(&self, source: &str, options: &Options, name: &str) {
        let absent = resolve(source, options);
        assert!(absent.is_complete(), "{source}");
        assert_eq!(absent.changed_file(), None);
        self.write(name, "1");
        assert!(absent.changed_file().is_some(), "{source}");
        let first = resolve(source, options);
        assert_ne!(first.digest(), absent.digest(), "{source}");
        assert_eq!(first.changed_file(), None);

        // The edit keeps the length and the date.
        let date = self.path(name).metadata().unwrap().modified().unwrap();
        self.write(name, "2");
        let file = fs::File::options().write(true).open(self.path(name));
        file.unwrap().set_modified(date).unwrap();
        assert!(first.changed_file().is_some(), "{source}");
        assert_ne!(resolve(source, options).digest(), first.digest());

        fs::remove_file(self.path(name)).unwrap();
        assert_eq!(resolve(source, options).digest(), absent.digest());
    }
}

fn resolve(source: &str, options: &Options) -> Inputs {
    Inputs::resolve(source, options, Dialect::Cuda, SystemHeaders::default).unwrap()
}

#[test]
fn every_spelling_of_an_include_is_followed() {
    let tree = Tree::new(&[]);
    for source in [
        "#include \"sub/a.h\"",
        "\u{feff}#include<sub/a.h>\r\n",
        "int a;\r  #  include_next <sub//a.h> // why",
        "#if 0\n#else\n#include \"sub/a.h\"\n#endif",
        "/* a\n b */ # /* c\n */ include /* \"d\" */ \"sub/a.h\"",
        "#inc\\\nlude \\\r\n \"sub/\\  \na.h\"",
        "// a \\ \n#include \"sub/a.h\"",
        "%:include \"sub/a.h\"",
        "\u{a0}\u{180e}#include <sub/a.h>",
        "#\u{a0}include\u{180e}<sub/a.h>",
        "#\x0binclude <sub/a.h>",
        "#if defined(__has_include) && __has_include ( <sub/a.h> )",
        "#define HAS_A __has_include(\"sub/a.h\")",
        "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<sub/a.h>)",
        "#define A \"sub/a.h\"\n#if __has_include(A)",
        "#define A \"b.h\"\n#define A B\n#define B \"sub/a.h\"\n#include A",
        "#define Q(x) #x\n#define S( y ) Q(y)\n#define ROOT sub\n#include S(ROOT/a.h)",
        "#define ROOT sub\n#define A <ROOT/a.h>\n#include A",
    ] {
        tree.assert_reads(source, &tree.options(), "inc/sub/a.h");
    }
}

#[test]
fn includes_are_followed_from_file_to_file_and_round_cycles() {
    let tree = Tree::new(&[
        ("inc/a.h", "#include \"../inc/a.h\"\n#include \"x/b.h\""),
        ("inc/x/b.h", "#include <a.h>\n#include NEXT\n#include <n.h>"),
        ("inc/n.h", "#define NEXT \"../../out/c.h\""),
    ]);
    tree.write("out/c.h", b"// \xe9\xff\n#include \"d.h\"");
    tree.assert_reads("#include <a.h>", &tree.options(), "out/d.h");
}

#[test]
fn flags_name_folders_headers_and_macros() {
    let tree = Tree::new(&[]);
    let folder = tree.path("my inc").display().to_string();
    tree.write("flags", format!("-I \"{folder}\"\n-include a.h"));
    let include = "#include <a.h>";
    for (source, flags) in [
        (include, vec![format!("-I{folder}")]),
        (include, vec![format!("-O3 -I \"{folder}\" -g")]),
        (include, vec!["-I".into(), folder.clone()]),
        (include, vec![format!("--include-path={folder}")]),
        (include, vec![format!("\"-I{folder}\"")]),
        (include, vec![format!("-I\"{folder}\"/.")]),
        ("#include A", vec![format!("-D\"A=<a.h>\" -I\"{folder}\"")]),
        ("#include A", vec![format!(r#"-DA="\"{folder}/a.h\"""#)]),
        ("", vec![format!("--pre-include={folder}/a.h")]),
        ("", vec![format!("-include \"{folder}/a.h\"")]),
        ("#include A", vec![format!("-DA=\"{folder}/a.h\"")]),
        (
            "",
            vec![format!("--options-file {}", tree.path("flags").display())],
        ),
    ] {
        let add = |options: Options, flag| options.flag(Dialect::Cuda, flag);
        let options = flags.iter().fold(Options::new(), add);
        tree.assert_reads(source, &options, "my inc/a.h");
    }
}

#[test]
fn only_what_the_compiler_reads_counts() {
    let tree = Tree::new(&[("inc/a.h", "")]);
    let source = "#include <a.h>\n// #include <b.h>";
    let digest = |options| resolve(source, &options).digest();
    let plain = digest(tree.options());
    tree.write("inc/b.h", "");
    let launch = tree.options().group(4).dimensions(2).staged();
    let other = launch.assume_const("a").without_fingerprint();
    assert_eq!(digest(other.flag(Dialect::OpenCl, "-g")), plain);
    assert_ne!(digest(tree.options().define("A", 1)), plain);
    assert_ne!(digest(tree.options().flag(Dialect::Cuda, "-G")), plain);
    assert_ne!(digest(tree.options().include("other")), plain);
    assert_ne!(resolve("#include <a.h>", &tree.options()).digest(), plain);
}

#[test]
fn what_cannot_be_followed_is_incomplete_and_still_notices_edits() {
    let tree = Tree::new(&[]);
    for source in [
        "#define S(x, y) #x\n#include S(deep/a.h, 1)",
        "#define S(x) S(x)\n#include S(deep/a.h)",
        "#define A <deep/__CUDA_ARCH__.h>\n#include A",
        "#define A A A\n#include A",
        "#define HAS(x) __has_include(<x>)",
        "#define HAS __has_include",
        "??=include <deep/a.h>",
        &"# /*\n".repeat(100_000),
    ] {
        tree.write("inc/deep/a.h", "1");
        let before = resolve(source, &tree.options());
        assert!(!before.is_complete(), "{source}");
        tree.write("inc/run.log", source);
        assert_eq!(resolve(source, &tree.options()).digest(), before.digest());
        tree.write("inc/deep/a.h", "2");
        assert_ne!(resolve(source, &tree.options()).digest(), before.digest());
    }
}

#[test]
fn the_time_and_files_that_cannot_be_read_are_incomplete() {
    let tree = Tree::new(&[("inc/time.h", "char t[] = __TIME__;")]);
    let huge = fs::File::create(tree.path("inc/huge.h")).unwrap();
    huge.set_len(1 << 30).unwrap();
    let mut sources = vec!["__DATE__", "#include <time.h>", "#include <huge.h>"];
    if cfg!(unix) {
        sources.push("#include \"/dev/zero\"");
    }
    for source in sources {
        let inputs = resolve(source, &tree.options());
        assert!(!inputs.is_complete(), "{source}");
        assert_eq!(inputs.changed_file(), None, "{source}");
    }
}

#[test]
fn the_time_in_a_flag_is_incomplete() {
    let options = Options::new().flag(Dialect::Cuda, "-DBUILT=__TIME__");
    assert!(!resolve("char t[] = BUILT;", &options).is_complete());
}

/// The includes of a file with two paths are followed under only one of them.
#[cfg(unix)]
#[test]
fn a_link_to_a_folder_counts_when_it_is_moved() {
    let a = "#include \"b.h\"";
    let tree = Tree::new(&[("inc/1/a.h", a), ("inc/2/a.h", a), ("inc/1/b.h", "1")]);
    tree.write("inc/2/b.h", "2");
    for source in [
        "#include <1/a.h>\n#include <now/a.h>",
        "#include <now/a.h>\n#include <1/a.h>",
    ] {
        let [first, second] = ["1", "2"].map(|target| {
            std::os::unix::fs::symlink(target, tree.path("inc/now")).unwrap();
            let digest = resolve(source, &tree.options()).digest();
            fs::remove_file(tree.path("inc/now")).unwrap();
            digest
        });
        assert_ne!(first, second, "{source}");
    }
}

#[test]
fn the_compilers_own_headers_count_once_a_change_is_seen() {
    let tree = Tree::new(&[("own/a.h", "1")]);
    let folders = vec![tree.path("own")].leak();
    let resolve = || {
        let system = || SystemHeaders {
            folders,
            shared_folders: &[],
            texts: &[("b.h", "#include <a.h>")],
        };
        Inputs::resolve("#include <b.h>", &Options::new(), Dialect::Cuda, system).unwrap()
    };
    let before = resolve();
    tree.write("own/a.h", "2");
    assert_eq!(before.changed_file(), Some(tree.path("own/a.h")));
    assert_ne!(resolve().digest(), before.digest());
}

#[test]
fn a_result_is_not_reused_for_a_compiler_with_other_headers() {
    let source = "#include <only/in/memory.h>";
    let system = || SystemHeaders {
        folders: &[],
        shared_folders: &[],
        texts: &[("only/in/memory.h", "__TIME__")],
    };
    assert!(resolve(source, &Options::new()).is_complete());
    let inputs = Inputs::resolve(source, &Options::new(), Dialect::Cuda, system);
    assert!(!inputs.unwrap().is_complete());
}

#[test]
fn a_header_from_memory_counts_and_is_followed() {
    let tree = Tree::new(&[]);
    let with = |name, text| tree.options().header(name, text);
    let source = "#include <m.h>";
    tree.assert_reads(source, &with("m.h", "#include <a.h>"), "inc/a.h");
    let digest = |options| resolve(source, &options).digest();
    assert_ne!(digest(with("m.h", "1")), digest(with("m.h", "2")));
    assert_ne!(digest(with("m.h", "1")), digest(with("n.h", "1")));
}

/// The files of a test are all new, so only an old one can show that the metadata is trusted.
#[cfg(unix)]
#[test]
fn an_old_file_is_read_once_and_a_new_file_each_time() {
    let is_remembered = |path: &Path| {
        let first = File::at(path).unwrap();
        Arc::ptr_eq(&first, &File::at(path).unwrap())
    };
    assert!(!is_remembered(&Tree::new(&[("a.h", "")]).path("a.h")));
    // Another test may make the process forget all files, but does so only once.
    assert!((0..2).any(|_| is_remembered("/bin/sh".as_ref())));
}

#[test]
fn a_users_header_in_a_folder_of_the_compilers_is_looked_at_each_time() {
    let tree = Tree::new(&[("shared/a.h", ""), ("own/mine/b.h", "")]);
    let shared: &str = tree.path("shared").display().to_string().leak();
    let system = SystemHeaders {
        folders: vec![tree.path("own")].leak(),
        shared_folders: vec![shared].leak(),
        texts: &[],
    };
    let options = Options::new().include(tree.path("own/mine"));
    let source = "#include <a.h>\n#include <b.h>";
    let digest = || {
        Inputs::resolve(source, &options, Dialect::Cuda, || system)
            .unwrap()
            .digest()
    };
    for name in ["shared/a.h", "own/mine/b.h"] {
        let before = digest();
        tree.write(name, "1");
        assert_ne!(digest(), before, "{name}");
    }
}

#[test]
fn the_math_header_is_given_only_where_it_is_reached() {
    let tree = Tree::new(&[("inc/a.h", "#include <devcopy/math.h>"), ("inc/b.h", "")]);
    let given = |source, options: &Options, dialect| {
        let inputs = Inputs::resolve(source, options, dialect, SystemHeaders::default).unwrap();
        inputs.headers().given.clone()
    };
    let options = tree.options();
    for dialect in [Dialect::OpenCl, Dialect::Cuda] {
        let header = [(math::NAME.into(), math::text(dialect).into())];
        for source in ["#include <a.h>", "#define M <devcopy/math.h>\n#include M"] {
            assert_eq!(given(source, &options, dialect), header);
        }
        for source in ["#include <b.h>", "// devcopy/math.h"] {
            assert_eq!(given(source, &options, dialect), []);
        }
        let replaced = options.clone().header(math::NAME, "own");
        let own = [(math::NAME.into(), "own".into())];
        assert_eq!(given("#include <a.h>", &replaced, dialect), own);
    }
}

#[test]
fn the_math_header_can_be_kept_in_the_cache() {
    let inputs = resolve("#include <devcopy/math.h>", &Options::new());
    assert!(inputs.is_complete());
}
