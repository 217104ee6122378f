use super::*;

/// The members of the type `S`, with `?` after those that are not likely, and whether it is open.
fn members(source: &str) -> (String, bool) {
    let identifiers = Identifiers::new(Dialect::OpenCl, [source]);
    let bodies = identifiers.bodies(&["S".into()], [].into_iter());
    let show = |it: &Candidate| format!("{}{}", it.name, if it.is_likely { "" } else { "?" });
    let names = Vec::from_iter(bodies.all[0].members.iter().map(show));
    (names.join(" "), bodies.all[0].is_open)
}

fn constants(dialect: Dialect, texts: &[&str]) -> String {
    let found = Identifiers::new(dialect, texts.iter().copied());
    let wanted = found.constants(|name| name.ends_with("ADD") || name.ends_with("Add"));
    Vec::from_iter(wanted.into_iter().map(|constant| constant.name)).join(" ")
}

#[test]
fn a_body_has_the_names_of_its_anonymous_parts() {
    let source = "struct S make(int a, int b) { int c; }
        typedef struct __attribute__((aligned(N))) {
            real a, *p, grid[N], (*rows)[3]; // int comment;
            union { int b; float c; };
            struct { int inner; } named;
        } S;";
    assert_eq!(members(source), ("a p grid rows b c named".into(), false));
}

#[test]
fn members_are_found_however_they_are_written() {
    let macros = "#define NOTHING\n#define ALIGN(n) __attribute__((aligned(n)))
        #define JOIN(x, y) x##y\n#define LATE_JOIN(x, y) JOIN(x, y)\n#define FIRST(x, ...) x
        #define SAME(x...) x\n#define RECORD typedef struct\n#define ALIAS JOIN\n";
    for source in [
        "typedef struct <% int a<:2:>, b; %> S;",
        "RECORD NOTHING ALIGN(4) { int a; union NOTHING { int b; }; } S;",
        "SAME(typedef struct { int a, b; }) S;",
        "struct T { int LATE_JOIN(FIRST(,), a), ALIAS(b, ); }; typedef const struct T U, S;",
        "#define MAKE(name, x) typedef struct { int x, FIRST(b, c, d); } name;\nMAKE(S, a)",
        "#if A\nstruct S { int a;\n#else\nstruct S {\n#endif\nint b; };",
        "struct S { int a;\n#warning don't\nint b;\n#if 0\nint c; }\n#endif\n};",
        "struct S {\n#if A\nint a;\n#else\nlong a;\n#endif\nint b; };",
        "#define BOTH() int a; \\ \r\n int b;\nstruct S { BOTH() };",
        "#define X(n) long n##2;\n#undef X\n#define X(n) int n;\nstruct S { X(a) X(b) };
         #undef X\n#define X(n) int n##3;",
        "#define BEGIN() void f() {\n#define END() }\nBEGIN() END() struct S { SAME(int a, b;) };",
    ] {
        let found = members(&format!("{macros}{source}"));
        assert_eq!(found, ("a b".into(), false), "{source}");
    }
}

#[test]
fn each_definition_of_a_macro_counts() {
    let source = "#if A\n#define ONE() int a;\n#else\n#define ONE() TWO()\n#endif
        #if B\n#define TWO() int b;\n#else\n#define TWO() int c;\n#endif
        #define NAME d\n#define OTHER e\n#define INT(n) int n;
        struct S { ONE() int NAME, pipe; INT(OTHER) };";
    assert_eq!(members(source).0, "a b c NAME? d pipe e OTHER?");
}

#[test]
fn a_body_is_open_if_its_text_is_not_known() {
    assert!(members("struct S { int a;\n#include \"more.h\"\n};").1);
    let pad = "#define JOIN(a, b) a##b\n#define PAD(n) char JOIN(pad, n);\n";
    assert!(members(&format!("{pad}struct S {{ int a; PAD(__LINE__) }};")).1);
    let doubled = |level| format!("#define M{} M{level} M{level}\n", level + 1);
    let endless = String::from_iter((0..40).map(doubled));
    assert!(members(&format!("{endless}struct S {{ int a; M40 }};")).1);
}

#[test]
fn constants_are_found_however_they_are_written() {
    for source in [
        "\u{feff}#define OP_ADD 1",
        "#warning don't\n%:define OP_ADD 1",
        "#define SPACE __constant\nSPACE uint OP_ADD = 1;",
        "#define DEFINE(n) constant int OP_##n = 1;\nDEFINE(ADD)",
        "#if 0\nvoid f() {\n#endif\nconstant int OP_ADD = 1;",
        "void f() {\n#if A\nif (1) {\n#endif\n#if !A\nif (2) {\n#endif\n}}
         constant int OP_ADD = 1;",
        "#define ENUM(n) typedef int n; enum\nENUM(op) { OP_MUL = 1 << BIT_ADD, OP_ADD };",
        "#define ALL(X) X(ADD)\n#define ONE(n) OP_##n,\nenum { ALL(ONE) };",
    ] {
        assert_eq!(constants(Dialect::OpenCl, &[source]), "OP_ADD", "{source}");
    }
}

#[test]
fn constants_have_their_scopes() {
    let source = "#define ADD 3\n#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n}
        namespace ops { enum class Op : int { Add = ADD, Mul }; constexpr int kAdd(2); }
        struct BUILT_IN(4) Filter final : Base { enum { Add }; }; using Add = int;";
    let all = "ADD Filter::Add ops::Op::Add ops::kAdd";
    assert_eq!(constants(Dialect::Cuda, &[source]), all);

    let by_macro = "#define BEGIN namespace ops {\n#define END }\nBEGIN enum { Add }; END";
    assert_eq!(constants(Dialect::Cuda, &[by_macro]), "Add ops::Add");
    let by_header = ["namespace ops {\n#include \"ops.h\"\n}", "enum { Add };"];
    assert_eq!(constants(Dialect::Cuda, &by_header), "Add ops::Add");
}
