//! What only C++ has: references, private members, bases, bit-fields and empty classes.

use std::marker::PhantomData;

use devcopy::{
    Context, DeviceCopy, DevicePtr, Dialect, Global, GlobalMut, GlobalOne, GlobalOneMut, Options,
    UnsafeKernel,
};

use super::{Out, Source, Way};
use crate::harness::{Outcome, refused, require};

tests![
    references_are_checked,
    references_run,
    private_members_are_checked,
    private_members_run,
    a_complex_number_is_checked,
    a_complex_number_runs,
    bit_fields_are_checked,
    bit_fields_run,
    empty_classes_are_checked,
    empty_classes_run,
    empty_classes_run_from_binaries,
    an_empty_class_has_only_its_own_alignment,
    a_struct_that_no_code_looks_into_is_compared,
    a_member_may_hide_that_of_a_base,
    the_members_of_each_base_are_measured,
    unusual_classes_are_compared,
];

structs! {
    Point { x: i32, y: i32 }
    Turned { y: i32, x: i32 }
    Floats { x: f32, y: f32 }
}

const REFERENCES: &str = "struct point { int x, y; };
    __global__ void scale(int &out, const float &gain, const point &at) { out = gain * at.y; }
    __global__ void last(int *out, const int (&row)[3]) { *out = row[2]; }";

fn pass_references(source: &Source) -> Outcome {
    let mut out = source.out()?;
    let gain = source.context.buffer_from(&[10.5_f32])?;
    let at = source.context.buffer_from(&[Point { x: 1, y: 4 }])?;
    source.run(
        "scale",
        (
            out.view_mut().one(0)?,
            gain.view().one(0)?,
            at.view().one(0)?,
        ),
    )?;
    source.assert_wrote(&out, 42)?;
    let row = source.context.buffer_from(&[[1, 2, 3]])?;
    source.run("last", (out.view_mut(), row.view().one(0)?))?;
    source.assert_wrote(&out, 3)
}

fn references_are_checked(context: &Context) -> Outcome {
    type Scale<'a, Gain, At> = (GlobalOneMut<'a, i32>, Gain, GlobalOne<'a, At>);
    let source = Source::checked(context, REFERENCES)?;
    pass_references(&source)?;
    source.refuses::<Scale<f32, Point>>("scale", "1", &["const float &gain", "`GlobalOne`"]);
    source.refuses::<Scale<GlobalOne<i32>, Point>>("scale", "1", &["const float &"]);
    source.refuses::<Scale<GlobalOne<f32>, Turned>>("scale", "2.y", &["comes later"]);
    type ReadOnly<'a> = (GlobalOne<'a, i32>, GlobalOne<'a, f32>, GlobalOne<'a, Point>);
    source.refuses::<ReadOnly>("scale", "0", &["int &out", "read-only", "`GlobalOneMut`"]);
    Ok(())
}

fn references_run(context: &Context) -> Outcome {
    pass_references(&Source::running(context, REFERENCES, Way::Loaded)?)
}

const PRIVATE: &str = "class Box {
        struct Corner { int x, y; };
        enum Side { Outside, Inside };
        Corner corners_[2];
    protected:
        Side side_;
    public:
        __device__ int sum() const { return side_ == Inside ? corners_[1].y - corners_[0].x : 0; }
    };
    class List { struct Node { int x, y; }; const Node *head; };
    __global__ void by_value(int *out, Box box) { *out = box.sum(); }
    __global__ void by_pointer(int *out, const Box *box) { *out = box->sum() + 1; }";

#[derive(DeviceCopy)]
#[repr(i32)]
#[expect(dead_code, reason = "only the value of `Outside` matters")]
enum Side {
    Outside,
    Inside,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Rectangle<Corner, Place = Side> {
    corners: [Corner; 2],
    side: Place,
}

fn pass_private_members(source: &Source) -> Outcome {
    let rectangle = || Rectangle {
        corners: [Point { x: 8, y: 1 }, Point { x: 2, y: 50 }],
        side: Side::Inside,
    };
    let mut out = source.out()?;
    source.run("by_value", (out.view_mut(), rectangle()))?;
    source.assert_wrote(&out, 42)?;
    let stored = source.context.buffer_from(&[rectangle()])?;
    source.run("by_pointer", (out.view_mut(), stored.view()))?;
    source.assert_wrote(&out, 43)
}

fn private_members_are_checked(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(i32)]
    #[expect(dead_code, reason = "only the type is checked")]
    enum Flipped {
        Inside,
        Outside,
    }
    structs! {
        List { head: DevicePtr<'static, Point> }
        WrongList { head: DevicePtr<'static, Floats> }
    }

    let source = Source::checked(context, PRIVATE)?;
    pass_private_members(&source)?;
    source.refuses::<(Out, Rectangle<Turned>)>("by_value", "1.corners.y", &["comes later"]);
    source.refuses::<(Out, Global<Rectangle<Floats>>)>("by_pointer", "1.corners.x", &["f32"]);
    source.refuses_type::<Rectangle<Point, Flipped>>("Box", "side", &["`Inside = 1`"]);
    source.takes_type::<List>("List");
    source.refuses_type::<WrongList>("List", "head.x", &["f32", "int"]);
    Ok(())
}

fn private_members_run(context: &Context) -> Outcome {
    pass_private_members(&Source::running(context, PRIVATE, Way::Loaded)?)
}

const COMPLEX: &str = "#include <cuda/std/complex>
    using complex = cuda::std::complex<float>;
    __global__ void test(int *out, complex a, const complex *b) {
        *out = 10 * a.real() + b->imag();
    }";

#[derive(DeviceCopy)]
#[repr(C, align(8))]
struct Complex {
    re: f32,
    im: f32,
}

fn pass_complex_numbers(source: &Source) -> Outcome {
    let mut out = source.out()?;
    let stored = source
        .context
        .buffer_from(&[Complex { re: 7.0, im: 2.0 }])?;
    source.run(
        "test",
        (out.view_mut(), Complex { re: 4.0, im: 9.0 }, stored.view()),
    )?;
    source.assert_wrote(&out, 42)
}

fn a_complex_number_is_checked(context: &Context) -> Outcome {
    structs! { Loose { re: f32, im: f32 } }
    let source = Source::checked(context, COMPLEX)?;
    pass_complex_numbers(&source)?;
    source.refuses::<(Out, Loose, Global<Complex>)>("test", "1", &["`repr(align(8))`"]);
    Ok(())
}

fn a_complex_number_runs(context: &Context) -> Outcome {
    pass_complex_numbers(&Source::running(context, COMPLEX, Way::Loaded)?)
}

const BIT_FIELDS: &str = "struct item { unsigned id; unsigned kind : 3, level : 5; };
    enum Op { Mul, Add };
    struct reserved { unsigned id; unsigned : 32; };
    struct step { Op op : 2; };
    struct flags { unsigned char on : 1; unsigned char count; };
    __global__ void test(int *out, item it) { *out = it.id + 10 * it.kind + it.level; }";

structs! {
    Item { id: u32, kind: u32 }
    Bits { id: u32, bits: [u8; 4] }
}

fn pass_bit_fields(source: &Source) -> Outcome {
    let mut out = source.out()?;
    source.run(
        "test",
        (
            out.view_mut(),
            Item {
                id: 100,
                kind: 4 | 2 << 3,
            },
        ),
    )?;
    source.assert_wrote(&out, 142)?;
    source.run(
        "test",
        (
            out.view_mut(),
            Bits {
                id: 200,
                bits: [1 | 3 << 3, 0, 0, 0],
            },
        ),
    )?;
    source.assert_wrote(&out, 213)
}

fn bit_fields_are_checked(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(u32)]
    #[expect(dead_code, reason = "only the type is checked")]
    enum Op {
        Add,
        Mul,
    }
    structs! {
        Short { id: u32 }
        Float { id: u32, kind: f32 }
        Second { id: u32, level: u32 }
        Swapped { kind: u32, id: u32 }
        Step { op: Op }
        Reserved { id: u32, #[device_ignore] rest: u32 }
        Flags { bits: u8, count: u8 }
        TooWide { bits: [u8; 2] }
    }

    let source = Source::checked(context, BIT_FIELDS)?;
    pass_bit_fields(&source)?;
    source.refuses_type::<Short>("item", "", &["kind : 3", "cover it with an integer"]);
    source.refuses_type::<Float>("item", "kind", &["cover them with an integer"]);
    source.refuses_type::<Second>("item", "level", &[": 5", "a name of its own"]);
    source.refuses_type::<Swapped>("item", "kind", &["comes later"]);
    source.refuses_type::<Step>("step", "op", &["`Add = 1`"]);
    source.refuses_type::<Short>("reserved", "", &["8 bytes in C", "for the rest"]);
    source.takes_type::<Reserved>("reserved");
    source.takes_type::<Flags>("flags");
    source.refuses_type::<TooWide>("flags", "", &["`count`"]);
    Ok(())
}

fn bit_fields_run(context: &Context) -> Outcome {
    pass_bit_fields(&Source::running(context, BIT_FIELDS, Way::Loaded)?)
}

const EMPTY: &str = "struct Twice { __device__ int operator()(int n) const { return 2 * n; } };
    struct Derived : Twice {};
    struct Holder { Twice op; char n; };
    struct Heir : Twice { int n; };
    __global__ void first(Twice op, char n, int *out) { *out = op(n); }
    __global__ void middle(int *out, char a, Derived op, char b) { *out = op(a) + b; }
    template <class F> __global__ void last(int *out, int n, F op) { *out = op(n) + 1; }
    __global__ void two(Twice f, Twice g, int *out, Heir heir) { *out = f(g(heir(heir.n))); }
    __global__ void plain(int *out, char n) { *out = n; }";

#[derive(DeviceCopy)]
#[repr(C)]
struct Twice;

structs! { Heir { n: i32 } }

fn pass_empty_classes(source: &Source) -> Outcome {
    let mut out = source.out()?;
    source.run("first", (Twice, 21_i8, out.view_mut()))?;
    source.assert_wrote(&out, 42)?;
    source.run("middle", (out.view_mut(), 20_i8, Twice, 3_i8))?;
    source.assert_wrote(&out, 43)?;
    source.run("last<Twice>", (out.view_mut(), 22, Twice))?;
    source.assert_wrote(&out, 45)?;
    source.run("two", (Twice, Twice, out.view_mut(), Heir { n: 6 }))?;
    source.assert_wrote(&out, 48)
}

fn empty_classes_are_checked(context: &Context) -> Outcome {
    structs! {
        Bound { _address: u8 }
        Holder { op: Twice, n: i8 }
        Filled { #[device_ignore] op: u8, n: i8 }
        Marked { op: Twice, n: i8, marker: PhantomData<f32>, out: Out<'static> }
    }
    let source = Source::checked(context, EMPTY)?;
    pass_empty_classes(&source)?;
    source.takes::<(Bound, i8, Out)>("first");
    source.takes::<Marked>("first");
    source.refuses::<(i8, Out)>(
        "first",
        "",
        &["Twice op", "an empty class is a unit struct"],
    );
    source.refuses::<(u8, i8, Out)>("first", "0", &["unit struct"]);
    source.refuses::<(i8, Twice, Out)>("first", "0", &["Twice op"]);
    source.refuses::<(Out, Twice)>("plain", "1", &["char n"]);
    source.refuses_type::<Holder>("Holder", "n", &["`op`", "#[device_ignore]"]);
    source.takes_type::<Filled>("Holder");
    let options = Options::new();
    source
        .compiler
        .binary::<(Out, i32, Twice)>(EMPTY, "last<Twice>", &options)?;
    Ok(())
}

fn empty_classes_run(context: &Context) -> Outcome {
    pass_empty_classes(&Source::running(context, EMPTY, Way::Loaded)?)
}

fn empty_classes_run_from_binaries(context: &Context) -> Outcome {
    pass_empty_classes(&Source::running(context, EMPTY, Way::Prebuilt)?)
}

/// The zeros that stand for an empty class are as many as the class's alignment, which is limited.
fn an_empty_class_has_only_its_own_alignment(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(65536))]
    struct Aligned<'a>(Twice, i8, Out<'a>);
    #[derive(DeviceCopy)]
    #[repr(C, align(256))]
    struct Wide;

    let is_cuda = context.device().dialect() == Dialect::Cuda;
    require(is_cuda, "only C++ has empty classes")?;
    let first = UnsafeKernel::<Aligned>::existing(context, EMPTY, "first")?;
    let mut out = context.buffer::<i32>(1)?;
    context.recording().run(&context.queue()?, |queue| {
        // SAFETY: the one work-item writes the one element.
        unsafe { first.launch(queue, 1, Aligned(Twice, 21, out.view_mut())) }.map(drop)
    })?;
    assert_eq!(out.to_vec()?, [42]);

    let source = "struct alignas(256) Wide {}; __global__ void wide(Wide w, int *out) {}";
    let loaded = UnsafeKernel::<(Wide, Out)>::existing(context, source, "wide");
    refused(loaded, &["256", "128"]);
    Ok(())
}

fn a_struct_that_no_code_looks_into_is_compared(context: &Context) -> Outcome {
    structs! {
        Link { at: DevicePtr<'static, Point> }
        WrongLink { at: DevicePtr<'static, Turned> }
    }
    let text = "struct point { int x, y; };
        struct link { const point *at; };
        template <class T> struct pair { T x, y; };
        struct late;
        __global__ void direct(point *p) {}
        __global__ void indirect(const link *p) {}
        __global__ void uninstantiated(pair<int> *p) {}
        __global__ void early(late *p) {}
        struct late { int x, y; };";
    let source = Source::checked(context, text)?;
    for name in ["direct", "uninstantiated", "early"] {
        source.takes::<(GlobalMut<Point>,)>(name);
        source.refuses::<(GlobalMut<Floats>,)>(name, "0.x", &["f32", "int"]);
        source.refuses::<(GlobalMut<i64>,)>(name, "0", &["i64"]);
    }
    source.takes::<(Global<Link>,)>("indirect");
    source.refuses::<(Global<WrongLink>,)>("indirect", "0.at.y", &["comes later"]);
    Ok(())
}

fn a_member_may_hide_that_of_a_base(context: &Context) -> Outcome {
    structs! {
        Base { at: Point }
        Nested { _base: Base, at: Floats }
        Flat { #[device_copy(c_name = "at")] inherited: Point, at: Floats }
        Crossed { #[device_copy(c_name = "at")] inherited: Floats, at: Point }
        Short { at: Floats }
        Reusing { x: i32, y: i8, z: i8 }
    }
    let text = "struct point { int x, y; }; struct floats { float x, y; };
        namespace lib { template <class T> struct base { T at; }; }
        struct derived : private lib::base<point> { floats at; };
        struct padded { static const int N = 3; int x; char y; __device__ padded(); };
        struct reusing : padded { char z; };
        class heir : lib::base<point> {};
        __global__ void test(derived d) {}";
    let source = Source::checked(context, text)?;
    source.takes::<(Nested,)>("test");
    source.takes::<(Flat,)>("test");
    source.takes_type::<Flat>("derived");
    source.takes_type::<Base>("heir");
    source.takes_type::<Reusing>("reusing");
    source.refuses::<(Crossed,)>("test", "0.inherited.x", &["f32", "int"]);
    source.refuses::<(Short,)>("test", "0.at.x", &["f32", "int"]);
    Ok(())
}

fn the_members_of_each_base_are_measured(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(8))]
    struct Wide {
        x: i32,
        y: i32,
    }
    structs! {
        First { at: Point }
        Second { at: Wide }
        Both { first: First, second: Second }
        Crossed { second: Second, first: First }
    }
    let text = "struct point { int x, y; }; struct alignas(8) wide { int x, y; };
        template <int I, class T> struct leaf { T at; };
        struct leaves : leaf<0, point>, leaf<1, wide> {};
        template <class... T> struct list {};
        template <class H, class... T> struct list<H, T...> : list<T...> { H at; };
        template <class T> struct outer { struct inner { T at; }; };
        struct nested : outer<point>::inner { wide at; };
        namespace { typedef struct { point at; } plain; }
        struct heir : plain { wide at; };
        class getter : plain { __device__ point at() const; };
        __global__ void test(leaves, list<wide, point>, nested, heir, getter) {}";
    let source = Source::checked(context, text)?;
    source.takes::<(Both, Both, Both, Both, First)>("test");
    source.refuses_type::<Crossed>("list<wide, point>", "second.at", &["remove `repr(align)`"]);
    Ok(())
}

fn unusual_classes_are_compared(context: &Context) -> Outcome {
    structs! {
        Shape { #[device_ignore] table: u64, sides: i32 }
        Moved { at: DevicePtr<'static, Point> }
        Padded { x: i32, y: i8 }
        Tight { first: Padded }
        Part { nearz: i32 }
        Alike { part: Part, near_z: u32 }
    }
    let text = "struct point { int x, y; };
        struct shape { int sides; __device__ virtual int area() = 0; };
        struct moved { const point &&at; };
        struct padded { int x; char y; __device__ padded(); };
        struct tight { [[no_unique_address]] padded first; char second; };
        struct __half { float value; };
        struct alike { union { int nearz; }; unsigned bits : 3; };
        __global__ void test(const shape *, moved) {}
        __global__ void shim(const __half *) {}";
    let source = Source::checked(context, text)?;
    source.takes::<(Global<Shape>, Moved)>("test");
    source.takes::<(Global<u8>, Moved)>("test");
    source.refuses::<(Global<Point>, Moved)>("test", "0.x", &["__vptr"]);
    source.takes_type::<Alike>("alike");
    source.refuses_type::<Tight>("tight", "", &["the member `second`"]);
    source.refuses::<(Global<devcopy::f16>,)>("shim", "0", &["const __half *"]);
    Ok(())
}
