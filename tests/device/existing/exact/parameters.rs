//! The names of parameters, and the pointers that say less than Rust does.

use devcopy::{Context, DeviceCopy, Dialect, Global, GlobalMut, Local, Options};

use super::{Out, Source, differs};
use crate::harness::Outcome;

tests![
    swapped_parameters_are_found_wherever_the_kernel_is_written,
    swapped_parameters_are_found_in_cpp,
    names_are_compared_without_case_and_underscores,
    a_stated_name_must_be_that_of_the_parameter,
    a_void_pointer_takes_a_view_of_any_type,
    all_read_only_pointers_can_be_assumed_const,
    the_flags_mean_the_same_in_the_build_that_describes,
    each_length_of_an_array_behind_a_pointer_is_compared,
];

structs! {
    Size { rows: i32, cols: i32 }
    Swapped { cols: i32, rows: i32 }
    Point { x: i32, y: i32 }
}

fn assert_order_is_checked(source: &Source, names: &[&str]) {
    for name in names {
        source.takes::<Size>(name);
        source.refuses::<Swapped>(name, "cols", &["int rows", "`cols` in another place"]);
    }
}

fn swapped_parameters_are_found_wherever_the_kernel_is_written(context: &Context) -> Outcome {
    let text = r#"#include "size.h"
        #define KERNEL(name, first, second) kernel void name(int first, int second) {}
        KERNEL(from_macro, rows, cols)
        #define PASTED(name) kernel void name##_sum(int ro##ws, int co##ls) {}
        PASTED(pasted)
        #define SIZE int rows, int cols
        kernel void from_list(SIZE) {}
        kernel void declared(int cols, int rows);
        kernel void declared(int rows, int cols) {}
        #ifdef ABSENT
        kernel void chosen(int cols, int rows) {}
        #else
        kernel void chosen(int rows, int cols) {}
        #endif"#;
    let header = "#ifdef __CUDACC__\n__global__\n#else\nkernel\n#endif
        void from_header(int rows, int cols) {}";
    let options = Options::new().header("size.h", header);
    let names = [
        "from_header",
        "from_macro",
        "pasted_sum",
        "from_list",
        "declared",
        "chosen",
    ];
    for source in Source::for_each_compiler(context, text, &options)? {
        assert_order_is_checked(&source, &names);
    }
    Ok(())
}

fn swapped_parameters_are_found_in_cpp(context: &Context) -> Outcome {
    let text = "namespace grid { __global__ void outside(int, int); }
        __global__ void grid::outside(int rows, int cols) {}
        template <class T> __global__ void general(T cols, T rows);
        template <class T> __global__ void general(T rows, T cols) {}
        template <class T> __global__ void special(T cols, T rows) {}
        template <> __global__ void special<int>(int rows, int cols) {}
        template <class... Rest> __global__ void pack(int rows, Rest... cols) {}
        static __global__ void __launch_bounds__(64) bounded(const int rows, int cols = 1) {}
        __global__ void unnamed(int, int cols) {}";
    let source = Source::only(context, Dialect::Cuda, text)?;
    let names = [
        "grid::outside",
        "general<int>",
        "special<int>",
        "pack<int>",
        "bounded",
    ];
    assert_order_is_checked(&source, &names);
    source.refuses::<Swapped>("unnamed", "cols", &["in its order"]);
    source.takes::<Size>("unnamed");
    Ok(())
}

fn names_are_compared_without_case_and_underscores(context: &Context) -> Outcome {
    structs! {
        Image { image_w: i32, image_h: i32 }
        Turned { image_h: i32, image_w: i32 }
        Exact { n_x: i32, nx: i32 }
        Crossed { nx: i32, n_x: i32 }
        Other { width: i32, height: i32 }
    }
    let text = "kernel void camel(int imageW, int imageH) {}
        kernel void loud(int _IMAGE_W, int IMAGE_H_) {}
        kernel void alike(int n_x, int nx) {}
        typedef struct { int imageW, imageH; } image;";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        for name in ["camel", "loud"] {
            source.takes::<Image>(name);
            source.takes::<Other>(name);
            source.refuses::<Turned>(name, "image_h", &["another place"]);
        }
        source.takes::<Exact>("alike");
        source.refuses::<Crossed>("alike", "nx", &["another place"]);
        source.takes_type::<Image>("image");
        source.refuses_type::<Turned>("image", "image_h", &["int imageH", "comes later"]);
    }
    Ok(())
}

fn a_stated_name_must_be_that_of_the_parameter(context: &Context) -> Outcome {
    structs! {
        Absent { #[device_copy(c_name = "height")] first: i32, second: i32 }
        Miscased { #[device_copy(c_name = "Rows")] first: i32, second: i32 }
        Elsewhere { #[device_copy(c_name = "cols")] first: i32, second: i32 }
        Corrected { #[device_copy(c_name = "rows")] first: i32, second: i32 }
        Removed { first: i32, second: i32 }
        Meant {
            #[device_copy(c_name = "rows")] cols: i32,
            #[device_copy(c_name = "cols")] rows: i32
        }
    }
    let text = "#define KERNEL(name) kernel void name(int rows, int cols) {}\nKERNEL(test)";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        let cure = "no parameter `height`: correct the field's `c_name`, or remove it";
        source.refuses::<Absent>("test", "first", &[cure]);
        source.refuses::<Miscased>("test", "first", &["no parameter `Rows`"]);
        source.takes::<Corrected>("test");
        source.takes::<Removed>("test");

        source.refuses::<Elsewhere>("test", "first", &["`cols` in another place"]);
        source.refuses::<Swapped>("test", "cols", &["in its order", "c_name = \"rows\""]);
        source.takes::<Size>("test");
        source.takes::<Meant>("test");
    }
    Ok(())
}

fn a_void_pointer_takes_a_view_of_any_type(context: &Context) -> Outcome {
    let text = "typedef void anything;
        kernel void test(global void *out, global const anything *point) {
            global const int *lanes = (global const int *)point;
            *(global int *)out = 10 * lanes[0] + lanes[1];
        }
        #ifndef __CUDACC__
        kernel void spaces(constant void *table, local void *tile) {}
        #endif";
    let point = context.buffer_from(&[Point { x: 4, y: 2 }])?;
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        let mut out = source.out()?;
        source.run("test", (out.view_mut(), point.view()))?;
        source.assert_wrote(&out, 42)?;
        source.takes::<(GlobalMut<u8>, Global<[f32; 3]>)>("test");
        source.refuses::<(Global<Point>, Global<u8>)>("test", "0", &["void *out", "read-only"]);
        source.refuses::<(u64, Global<u8>)>("test", "0", &["pass a view"]);
        if !source.is_cuda() {
            source.takes::<(Global<Point>, Local<Point>)>("spaces");
        }
    }
    Ok(())
}

fn all_read_only_pointers_can_be_assumed_const(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sum<'a> {
        out: Out<'a>,
        tens: Global<'a, i32>,
        point: Global<'a, Point>,
    }

    let text = "typedef struct { int x, y; } point_t;
        kernel void sum(global int *out, global int *tens, global point_t *point) {
            *out = 10 * *tens + point->y;
        }
        kernel void plain(int n) {}";
    let tens = context.buffer_from(&[4])?;
    let point = context.buffer_from(&[Point { x: 9, y: 2 }])?;
    let options = Options::new().assume_all_const();
    for source in Source::for_each_compiler(context, text, &options)? {
        let mut out = source.out()?;
        let sum = Sum {
            out: out.view_mut(),
            tens: tens.view(),
            point: point.view(),
        };
        source.run("sum", sum)?;
        source.assert_wrote(&out, 42)?;
        source.takes::<(i32,)>("plain");
        source.refuses::<(Out, Global<f32>, Global<Point>)>("sum", "1", &["f32", "int *"]);

        // The assumption does not outlast the load that makes it.
        let one = Options::new().assume_const("tens");
        differs(source.load_with::<Sum>("sum", &Options::new()), "tens", &[]);
        let words = ["assume_const(\"point\")", "assume_all_const()"];
        differs(source.load_with::<Sum>("sum", &one), "point", &words);
        source.assert_ok(source.load_with::<Sum>("sum", &one.assume_const("point")));
    }
    Ok(())
}

fn the_flags_mean_the_same_in_the_build_that_describes(context: &Context) -> Outcome {
    let text = "#ifdef __CUDACC_DEBUG__
        extern \"C\" __global__ void test(float x) {}
        #else
        extern \"C\" __global__ void test(int x) {}
        #endif";
    let source = Source::checked(context, text)?;
    let with = |flag| Options::new().flag(Dialect::Cuda, flag);
    source.load_with::<(f32,)>(
        "test",
        &with("-D__CUDACC_DEBUG__").flag(Dialect::Cuda, "-w"),
    )?;
    source.load_with::<(i32,)>("test", &with("--dopt").flag(Dialect::Cuda, "on"))?;
    Ok(())
}

fn each_length_of_an_array_behind_a_pointer_is_compared(context: &Context) -> Outcome {
    type Rows<'a, T> = (Global<'a, T>,);
    let text = "kernel void test(global const unsigned char (*rows)[2][3]) {}";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        source.takes::<Rows<[[u8; 3]; 2]>>("test");
        source.refuses::<Rows<[[u8; 2]; 3]>>("test", "0", &["char", "[2][3]"]);
        source.refuses::<Rows<[[i8; 3]; 2]>>("test", "0", &["i8"]);
        source.refuses::<Rows<[u8; 6]>>("test", "0", &["[2][3]"]);
    }
    Ok(())
}
