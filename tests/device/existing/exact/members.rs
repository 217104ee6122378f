//! Members that are hard to find: anonymous unions, odd names, and those that macros make.

use devcopy::{Context, DeviceCopy, Dialect, Error, Options};

use super::{Out, Source};
use crate::harness::Outcome;

tests![
    an_anonymous_union_is_measured,
    bindgens_output_runs,
    members_from_macros_are_compared,
    a_restored_macro_and_the_name_of_a_type_are_members,
    members_from_headers_and_branches_are_compared,
    a_member_without_a_known_name_is_noticed,
    a_struct_is_told_from_those_with_like_members,
];

structs! {
    Padded { tag: u8, value: i32 }
    Full { tag: u8, flag: u8, value: i32 }
}

fn an_anonymous_union_is_measured(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Short {
        word: i32,
    }

    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Long {
        words: [i32; 3],
    }

    structs! { Ignoring { tag: u8, #[device_ignore] few: [u8; 2], value: i32 } }
    let text = "#define ALIGNED __attribute__((aligned(16)))
        typedef struct ALIGNED { union { int word; int words[3]; }; } only_t;
        typedef struct ALIGNED { union { int word; float real; }; } even_t;
        typedef struct { union { uchar tag; char sign; }; int value; } before_t;
        typedef struct { union { uchar tag; short wide; }; int value; } reaching_t;
        typedef struct { struct { uchar tag; uchar flag; }; int value; } pair_t;
        typedef struct { uchar tag; union { char few[2], more[3]; }; int value; } ignored_t;";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        source.refuses_type::<Short>("only_t", "", &["int words[3]", "largest variant"]);
        source.takes_type::<Long>("only_t");
        source.takes_type::<Short>("even_t");
        source.takes_type::<Padded>("before_t");
        source.refuses_type::<Padded>("reaching_t", "", &["short wide"]);
        source.refuses_type::<Ignoring>("ignored_t", "", &["char more[3]"]);
        // NVRTC 11 drops an anonymous struct, so only the verdict is the same everywhere.
        assert!(matches!(
            source.check::<Padded>("pair_t"),
            Err(Error::Mismatch(_))
        ));
    }
    Ok(())
}

fn bindgens_output_runs(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C)]
    union Either {
        whole: i32,
        real: f32,
    }

    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C)]
    union Mistyped {
        whole: i32,
        real: u32,
    }

    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Hit<U> {
        __x: i32,
        __bindgen_padding_0: [u32; 3],
        #[device_copy(opaque)]
        at: Lanes,
        __bindgen_anon_1: U,
    }

    #[derive(DeviceCopy, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(16))]
    struct Lanes([f32; 4]);

    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Ignoring {
        __x: i32,
        #[device_ignore]
        __bindgen_padding_0: [u32; 3],
        #[device_copy(opaque)]
        at: Lanes,
        whole: i32,
    }

    let text = "typedef struct { int __x; float4 at; union { int whole; float real; }; } hit_t;
        typedef struct { int __x, used; float4 at; union { int whole; float real; }; } full_t;
        kernel void test(global int *out, global const hit_t *hit) {
            global const int *words = (global const int *)hit;
            *out = hit->__x + (int)hit->at.w + hit->whole + words[1] + words[2] + words[3];
        }";
    let hit = context.buffer_from(&[Hit {
        __x: 100,
        __bindgen_padding_0: [1000; 3],
        at: Lanes([0.0, 0.0, 0.0, 40.0]),
        __bindgen_anon_1: Either { whole: 2 },
    }])?;
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        let mut out = source.out()?;
        source.run("test", (out.view_mut(), hit.view()))?;
        source.assert_wrote(&out, 142)?;
        source.takes::<(Out, devcopy::Global<Ignoring>)>("test");
        let at = "__bindgen_anon_1.real";
        source.refuses_type::<Hit<Mistyped>>("hit_t", at, &["u32", "float"]);
        source.refuses_type::<Hit<Either>>("full_t", "__bindgen_padding_0", &["`used`"]);
    }
    Ok(())
}

/// Asserts that the type `name` has the members of [`Full`], and that `flag` is not overlooked.
#[track_caller]
fn assert_has_flag(source: &Source, name: &str) {
    source.takes_type::<Full>(name);
    source.refuses_type::<Padded>(name, "", &["add a field"]);
}

fn members_from_macros_are_compared(context: &Context) -> Outcome {
    let plain = "#define BYTE(name) uchar name;\n#define HEAD BYTE(tag) BYTE(flag)
        typedef struct { HEAD int value; } S;";
    let whole = "#define STRUCT(name, extra) typedef struct { uchar tag, extra; int value; } name;
        STRUCT(S, flag)";
    let pasted = "#define JOIN(a, b) a##b\n#define BYTE(start) uchar JOIN(start, ag);
        typedef struct { BYTE(t) BYTE(fl) int value; } S;";
    for text in [plain, whole, pasted] {
        for source in Source::for_each_compiler(context, text, &Options::new())? {
            assert_has_flag(&source, "S");
        }
    }
    Ok(())
}

/// The structs have an anonymous union, so counting their members cannot make up for a lost name.
fn a_restored_macro_and_the_name_of_a_type_are_members(context: &Context) -> Outcome {
    let text = r#"#define FLAG uchar flag;
        #pragma push_macro("FLAG")
        #undef FLAG
        #pragma pop_macro("FLAG")
        typedef struct { uchar tag; FLAG union { int value; }; } restored_t;
        typedef struct {
            uchar tag; uchar uint __attribute__((unused)); union { int value; };
        } named_t;"#;
    let source = Source::only(context, Dialect::OpenCl, text)?;
    assert_has_flag(&source, "restored_t");
    source.refuses_type::<Padded>("named_t", "", &["`uint`"]);
    Ok(())
}

fn members_from_headers_and_branches_are_compared(context: &Context) -> Outcome {
    let text = "typedef struct {\n#include \"head.h\"\nint value; } included_t;
        typedef struct { uchar tag;\n#if WITH_FLAG\nuchar flag;\n#endif\nint value; } with_t;
        typedef struct { uchar tag;\n#if !WITH_FLAG\nuchar flag;\n#endif\nint value; } without_t;";
    let options = Options::new().header("head.h", "unsigned char tag, flag;\n");
    for source in Source::for_each_compiler(context, text, &options.define("WITH_FLAG", 1))? {
        assert_has_flag(&source, "included_t");
        assert_has_flag(&source, "with_t");
        source.takes_type::<Padded>("without_t");
        source.refuses_type::<Full>("without_t", "flag", &["no member `flag`"]);
    }
    Ok(())
}

fn a_member_without_a_known_name_is_noticed(context: &Context) -> Outcome {
    structs! {
        Unnamed { tag: u8, #[device_ignore] spare: u8, value: i32 }
        Named { tag: u8, #[device_ignore] #[device_copy(c_name = "flag")] spare: u8, value: i32 }
    }
    let text = "typedef struct { uchar tag;\n#include \"flag.h\"\nint value; } S;";
    let source = Source {
        options: Options::new().header("flag.h", "uchar flag;"),
        ..Source::only(context, Dialect::OpenCl, text)?
    };
    source.refuses_type::<Padded>("S", "", &["add a field for each member", "its `c_name`"]);
    source.takes_type::<Full>("S");
    source.takes_type::<Named>("S");
    source.takes_type::<Unnamed>("S");
    Ok(())
}

fn a_struct_is_told_from_those_with_like_members(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Lone {
        word: i32,
    }

    structs! {
        Ignoring {
            tag: u8, #[device_ignore] a: u32, #[device_ignore] b: u32, #[device_ignore] c: u32,
            #[device_ignore] d: u32, #[device_ignore] e: u32
        }
    }
    let with_union = |number| {
        format!(
            "typedef struct {{ union {{ uchar tag; char c{number}; }}; int value; }} s{number};"
        )
    };
    let text = String::from_iter((0..20).map(with_union))
        + "struct plain { uchar tag; int value; }; struct single { int word; };
        typedef struct { union { int word; int4 words; }; } lone_t;
        typedef struct { uchar tag, flag; int value; } full_t;
        typedef __typeof__(full_t) unnamed_t;
        #define JOIN(a, b) a##b
        #define PAD(line) char JOIN(pad, line);
        typedef struct { uchar tag; PAD(__LINE__) int value; } numbered_t;
        typedef struct { uchar tag; int a, b, c, d; uchar4 e;
        #ifdef NEVER
        int never;
        #endif
        } ignoring_t;
        #define flag tag";
    let source = Source::only(context, Dialect::OpenCl, &text)?;
    source.takes_type::<Padded>("s19");
    source.refuses_type::<Lone>("lone_t", "", &["words"]);
    source.refuses_type::<Padded>("full_t", "", &["`flag`"]);
    source.refuses_type::<Padded>("numbered_t", "", &["add a field"]);
    source.takes_type::<Ignoring>("ignoring_t");
    source.refuses_type::<Padded>("unnamed_t", "", &["add a field"]);
    Ok(())
}
