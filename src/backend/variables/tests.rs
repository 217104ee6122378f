//! Holds the analysis against what NVRTC makes of small sources.

use super::{Variables, of_cuda_binary, of_ptx};
use crate::backend::fatbin::fatbin;
use crate::backend::{Purpose, Source, cuda_compiler};

/// What the PTX and the cubin say about `declarations` and a kernel with this `body`.
fn judge(declarations: &str, body: &str) -> (Variables, Vec<u8>) {
    let text = format!("{declarations}\n__global__ void k(int *out, int i) {{ {body} }}");
    let source = Source {
        text: &text,
        purpose: Purpose::Keep,
        describes: true,
        stack_bytes: 64 << 20,
        ..Source::default()
    };
    let compiler = cuda_compiler(80, "a test").unwrap();
    let compiled = compiler.compile(&source).unwrap();
    (
        compiled.report.variables,
        compiled.code.into_binary().unwrap(),
    )
}

const CALLS: &str = "__noinline__ int get(const int *p, int i) { return p[i]; }
    __noinline__ void set(int *p, int i) { p[i] = i; }
    __noinline__ int *same(int *p, int i) { return p + i; }";

#[test]
#[ignore = "needs NVRTC"]
fn data_of_the_compiler_is_no_variable() {
    let classes = "struct B { virtual int f() { return 1; } };
        struct D : B { int f() override { return 2; } };
        __noinline__ int call(B *b) { return b->f(); }";
    for (declarations, body) in [
        ("", "*out = i;"),
        (
            "",
            r#"printf("%s %d", "text", i); assert(i > 0); *out = "text"[i];"#,
        ),
        ("", r#"printf("%s %s", __func__, __PRETTY_FUNCTION__);"#),
        ("", "*out = sin((double)i) + sinf(i);"),
        (classes, "B b; D d; *out = call(i ? &b : &d);"),
    ] {
        let (variables, cubin) = judge(declarations, body);
        assert_eq!(variables, Variables::None, "{body}");
        assert_eq!(of_cuda_binary(&cubin), Variables::None, "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn tables_that_are_only_read_are_not_writable() {
    let table = "[4] = {3, 1, 4, 1};";
    for (declarations, body, expected) in [
        (
            "",
            format!("static const int t{table} *out = t[i];"),
            Variables::None,
        ),
        (
            CALLS,
            format!("static const int t{table} set(out, get(t, i));"),
            Variables::None,
        ),
        (
            "__constant__ int t[4];",
            "*out = t[i];".into(),
            Variables::ReadOnly,
        ),
        (
            "__device__ int t[4];",
            "out[t[i]] = t[0];".into(),
            Variables::ReadOnly,
        ),
    ] {
        assert_eq!(judge(declarations, &body).0, expected, "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn const_tables_are_no_variables() {
    for (table, body) in [
        ("const int t[4] = {3, 1, 4, 1};", "*out = t[i];"),
        (
            "constexpr int t[2][2] = {{3, 1}, {4, 1}};",
            "*out = t[i][i];",
        ),
        (
            "const __constant__ int t[4] = {3, 1, 4, 1};",
            "*out = t[i];",
        ),
        (
            "namespace n { const int t[2] = {3, 1}; }",
            "*(const int **)out = n::t;",
        ),
        (
            "struct S { int a, b; }; const S t[2] = {{3, 1}, {4, 1}};",
            "*out = t[i].b;",
        ),
    ] {
        assert_eq!(judge(table, body).0, Variables::None, "{table}");
    }
    let pointer = "__device__ const int *t;";
    assert_eq!(judge(pointer, "*out = t[i];").0, Variables::ReadOnly);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_variable_is_found_under_the_symbol_of_another_process() {
    let source = Source {
        text: "namespace n { static __device__ int s; namespace { __constant__ int s2[2]; } }
            __device__ int plain;",
        purpose: Purpose::Keep,
        ..Source::default()
    };
    let compiler = cuda_compiler(80, "a test").unwrap();
    let own = compiler.compile(&source).unwrap().report.internal_variables;
    assert_eq!(own.len(), 2, "{own:?}");
    for (other, expected) in [
        ("_ZN12_INTERNAL_771n1sE", 1),
        ("_ZN12_INTERNAL_771n13_GLOBAL__N_772s2E", 1),
        ("_ZN12_INTERNAL_771n13_GLOBAL__N_771sE", 0),
    ] {
        let same = own.iter().filter(|own| super::is_same_variable(own, other));
        assert_eq!(same.count(), expected, "{other}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn every_way_to_write_a_variable_is_found() {
    let classes = "struct B { virtual int *f() { return 0; } };
        struct D : B { int *f() override { return t; } };
        __noinline__ void call(B *b) { *b->f() = 1; }";
    let by_value = "struct P { int *p[8]; }; __noinline__ void via(P p, int i) { *p.p[i] = 1; }";
    for (more, body) in [
        ("", "t[i] = i;"),
        ("", "atomicAdd(t, i);"),
        ("", "*(i ? t : out) = 1;"),
        ("", "*(int **)out = t;"),
        ("", "static int counter; *out = ++counter;"),
        ("", r#"asm volatile("st.u32 [%0], 1;" :: "l"(t + i));"#),
        ("__managed__ int m;", "*out = m;"),
        ("__device__ int *p = t;", "p[i] = 1;"),
        (
            "struct M { mutable int m; }; __device__ const M c = {1};",
            "c.m += i;",
        ),
        (CALLS, "set(t, i);"),
        (CALLS, "*same(t, i) = 1;"),
        (classes, "B b; D d; call(i ? &b : &d);"),
        (by_value, "via({{t, out}}, i);"),
    ] {
        let (variables, cubin) = judge(&format!("__device__ int t[4]; {more}"), body);
        assert_eq!(variables, Variables::Writable, "{body}");
        assert_eq!(of_cuda_binary(&cubin), Variables::Writable, "{body}");
    }
}

/// NVRTC calls the arguments and the result of every call `param0`, `param1` and `retval0`.
#[test]
#[ignore = "needs NVRTC"]
fn a_variable_may_have_the_name_of_an_argument() {
    for (declaration, body, expected) in [
        (
            "__device__ int param0;",
            "param0 += i;",
            Variables::Writable,
        ),
        (
            "__device__ int retval0;",
            "retval0 = i;",
            Variables::Writable,
        ),
        (
            "__constant__ int param1;",
            "*out = param1;",
            Variables::ReadOnly,
        ),
        ("__device__ int param0;", "*out = i;", Variables::None),
    ] {
        let body = format!(r#"printf("%d", i); {body}"#);
        assert_eq!(judge(declaration, &body).0, expected, "{body}");
    }
}

/// NVRTC gives such a temporary the same kind of symbol as the text of `__func__`.
#[test]
#[ignore = "needs NVRTC"]
fn a_temporary_that_a_reference_keeps_is_a_variable() {
    for (declarations, body) in [
        ("__device__ int &&r = 5;", "r += i;"),
        (
            "struct M { int m[4]; };",
            "static M &&r = M{}; r.m[i] += i;",
        ),
        (
            "struct M { char m[2]; };",
            "static M &&r = M{1}; r.m[i] += i;",
        ),
        (
            "struct M { mutable int m; };",
            "static const M &r = M{1}; r.m += i;",
        ),
    ] {
        let (variables, cubin) = judge(declarations, body);
        assert_eq!(variables, Variables::Writable, "{body}");
        assert_eq!(of_cuda_binary(&cubin), Variables::Writable, "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn a_fatbin_has_the_most_of_its_images() {
    let (_, plain) = judge("", "*out = i;");
    let (_, constant) = judge("__constant__ int t[4];", "*out = t[i];");
    let judged = |images: &[&[u8]], is_compressed| of_cuda_binary(&fatbin(images, is_compressed));
    assert_eq!(
        judged(&[&plain, b".version 8.0\n\0"], false),
        Variables::None
    );
    assert_eq!(judged(&[&constant, &plain], false), Variables::ReadOnly);
    assert_eq!(judged(&[&plain], true), Variables::Writable);
    assert_eq!(judged(&[&plain[..100]], false), Variables::Writable);
    assert_eq!(judged(&[], false), Variables::Writable);
}

#[test]
fn handwritten_ptx_is_read_in_any_style() {
    let judged = |body: &str| {
        let ptx = format!(
            "// st.global.u32 [x], 1;\r\n.version 8.0\r\n.target sm_80\r\n.file 1 \"a;//b\"\r\n\
             .global.u32 y = 1, x;\r\n.entry k()\r\n{{ .reg .b64 a, b;\r\n.loc 1 2 3\r\n{body} }}\
             \r\n.section .debug_info\r\n{{\r\n.b64 x\r\n}}\0"
        );
        of_ptx(ptx.as_bytes())
    };
    assert_eq!(judged("/* st.global.u32 [x], 1; */ ret;"), Variables::None);
    assert_eq!(
        judged("ld.global.L1::evict_last.u64 a, [x];"),
        Variables::ReadOnly
    );
    assert_eq!(
        judged("L: @!p st.global.u32 [x+0], 1;"),
        Variables::Writable
    );
    assert_eq!(
        judged("L: st.u32 [b], 1; mov.b64 b, a; mov.u64 a, x;"),
        Variables::Writable
    );
    assert_eq!(
        judged(".loc 1 2 3 st.global.u32 [x], 1;"),
        Variables::Writable
    );
    assert_eq!(
        judged("#line 7 \"k.ptx\"\nst.global.u32 [x], 1;"),
        Variables::Writable
    );
    assert_eq!(of_ptx(b"no PTX"), Variables::Writable);
}

#[test]
fn only_the_toolkits_own_namespaces_are_immutable() {
    use super::symbols::is_immutable;
    let internal = "35_INTERNAL_00000000_7_devcopy__Z1kPi";
    assert!(is_immutable(&format!(
        "_ZN{internal}4cuda3std6ranges3__45__cpo4swapE"
    )));
    assert!(is_immutable(
        "_ZN3cub17CUB_300001_SM_8006detail11max_devicesE"
    ));
    for symbol in [
        "_ZN4cuda4flagE",
        "_ZN4cuda6stddevE",
        "_ZN4cuda6stddev5totalE",
        "_ZN4cuda9ptx_stats5countE",
        "_ZN2cv4cuda3std1xE",
        "_ZN99",
    ] {
        assert!(!is_immutable(symbol), "{symbol}");
    }
}
