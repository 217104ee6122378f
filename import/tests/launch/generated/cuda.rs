// Written by devcopy-import from "../../sources/zoo.cu". Do not edit.
/* To import again, run this command in the folder of this file:
devcopy-import ../../sources/zoo.cu -I ../../sources/include \
    --instantiate 'sim::advance<float, 3>' --instantiate 'sim::advance<int,2>' \
    --instantiate 'sized<256, sim::Mode::Running>' -o cuda.rs
*/
//
// `cursor` is not imported, because it holds a pointer, whose memory nothing would keep alive.

use devcopy::access::{ReadWrite, WriteThrough};
use devcopy::vector::cuda::{Float3, Half2, Uint4};
use devcopy::{
    DeviceCopy, DevicePtr, DevicePtrMut, Global, GlobalMut, GlobalOne, Local, Unpack, UnsafeKernel,
    Variable, View,
};

/// `Negate`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Negate;

/// `point_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Point {
    /// `real x`
    pub x: f32,
    /// `real y`
    pub y: f32,
}

/// `Guarded`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Guarded {
    /// `char tag`
    pub tag: i8,
    /// `double secret`
    pub secret: f64,
}

/// `Flags`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C, align(4))]
pub struct Flags {
    /// Bit-fields, counted from the lowest bit of the first byte:
    ///
    /// - `unsigned int ready : 1` starts at bit 0.
    /// - `unsigned int level : 5` starts at bit 1.
    pub bit_fields: [u8; 1],
    /// `short count`
    pub count: i16,
}

/// `Wide`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C, align(32))]
pub struct Wide {
    /// `char low`
    pub low: i8,
    /// Padding, which arrives as zeros.
    #[device_ignore]
    pub padding: [u8; 15],
    /// `int high`
    pub high: i32,
}

/// `union { ... }`
#[derive(Clone, Copy, DeviceCopy, Unpack)]
#[repr(C)]
pub union EitherRealUnion {
    /// `float real`
    pub real: f32,
    /// `unsigned int whole`
    pub whole: u32,
}

impl std::fmt::Debug for EitherRealUnion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EitherRealUnion").finish_non_exhaustive()
    }
}

#[rustfmt::skip]
impl Default for EitherRealUnion {
    fn default() -> Self {
        Self { real: Default::default() }
    }
}

/// `Either`
#[derive(Clone, Copy, Debug, Default, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Either {
    /// `int kind`
    pub kind: i32,
    /// A union without a name.
    pub real_union: EitherRealUnion,
}

/// `Grid<float,3>`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct GridFloat3 {
    /// `float cells[3]`
    pub cells: [f32; 3],
    /// `size_t pitch`
    pub pitch: usize,
}

/// `Grid<int,2>`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct GridInt2 {
    /// `int cells[2]`
    pub cells: [i32; 2],
    /// `size_t pitch`
    pub pitch: usize,
}

/// `sim::Mode`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy, Unpack)]
#[repr(u8)]
pub enum Mode {
    /// `Idle`
    #[default]
    Idle = 0,
    /// `Running`
    Running = 200,
}

/// `sim::Axis`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy, Unpack)]
#[repr(i32)]
pub enum Axis {
    /// `kX`
    #[device_copy(c_name = "kX")]
    X = -1,
    /// `kY`
    #[default]
    #[device_copy(c_name = "kY")]
    Y = 0,
    /// `kZ`
    #[device_copy(c_name = "kZ")]
    Z = 1,
}

/// `Body`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Body {
    /// `int id`
    pub id: i32,
    /// `float3 position`
    pub position: Float3,
    /// `sim::Mode mode`
    pub mode: Mode,
    /// `sim::Axis axis`
    pub axis: Axis,
    /// `__half2 spin`
    pub spin: Half2,
    /// `point_t corner`
    pub corner: Point,
}

/// `Inner`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Inner {
    /// `double mass`
    pub mass: f64,
}

/// `Aligned`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C, align(8))]
pub struct Aligned {
    /// `float x`
    pub x: f32,
    /// `float y`
    pub y: f32,
}

/// The bytes of `Negate`.
///
/// Only its size and its alignment are checked, because it is an empty class.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(transparent)]
pub struct OpaqueNegate(#[device_copy(opaque)] pub [u8; 1]);

/// `Outer`
#[derive(Debug, Default, DeviceCopy)]
#[repr(C)]
pub struct Outer<'a> {
    /// `const Inner *inner`
    pub inner: DevicePtr<'a, Inner>,
    /// `Outer *next`
    pub next: DevicePtrMut<'a, Outer<'a>>,
    /// `Aligned pair`
    pub pair: Aligned,
    /// `Negate unused[3]`
    pub unused: [OpaqueNegate; 3],
}

/// The bytes of `function pointer`.
///
/// Only its size and its alignment are checked, because Rust has no such type.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(transparent)]
pub struct OpaqueFunctionPointer(#[device_copy(opaque)] pub [u64; 1]);

/// The arguments of `apply`.
///
/// ```c
/// __global__ void apply(Negate op, float *value, bool, __nv_bfloat16, int64_t, uint4)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Apply<'a> {
    /// `Negate op`
    pub op: Negate,
    /// `float *value`
    pub value: GlobalMut<'a, f32>,
    /// `bool`
    pub arg2: bool,
    /// `__nv_bfloat16`
    pub arg3: devcopy::bf16,
    /// `int64_t`
    pub arg4: i64,
    /// `uint4`
    pub arg5: Uint4,
}

/// The arguments of `gather`.
///
/// ```c
/// __global__ void gather(const float *const *rows, float *const *targets, float (*pairs)[2])
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Gather<'a> {
    /// `const float *const *rows`
    pub rows: Global<'a, DevicePtr<'a, f32>>,
    /// `float *const *targets`
    pub targets: View<'a, DevicePtrMut<'a, f32>, WriteThrough>,
    /// `float (*pairs)[2]`
    pub pairs: GlobalMut<'a, [f32; 2]>,
}

/// The arguments of `hidden`.
///
/// ```c
/// __global__ void hidden(point_t *point)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Hidden<'a> {
    /// `point_t *point`
    pub point: GlobalMut<'a, Point>,
}

/// The arguments of `read_odd`.
///
/// ```c
/// __global__ void read_odd(Guarded guarded, Flags flags, const Wide *wide, Either either,
///     double *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ReadOdd<'a> {
    /// `Guarded guarded`
    pub guarded: Guarded,
    /// `Flags flags`
    pub flags: Flags,
    /// `const Wide *wide`
    pub wide: Global<'a, Wide>,
    /// `Either either`
    pub either: Either,
    /// `double *out`
    pub out: GlobalMut<'a, f64>,
}

/// The arguments of `recent`.
///
/// ```c
/// __global__ void recent(int *value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Recent<'a> {
    /// `int *value`
    pub value: GlobalMut<'a, i32>,
}

/// The arguments of `reverse`.
///
/// ```c
/// __global__ void reverse(int *values)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Reverse<'a> {
    /// `int *values`
    pub values: GlobalMut<'a, i32>,
    /// The room for `extern __shared__ int tile[]`.
    pub shared: Local<i32>,
}

/// The arguments of `scale`.
///
/// ```c
/// __global__ void scale(float *value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ScaleFloat<'a> {
    /// `float *value`
    pub value: GlobalMut<'a, f32>,
}

/// The arguments of `scale`.
///
/// ```c
/// __global__ void scale(int *value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ScaleInt<'a> {
    /// `int *value`
    pub value: GlobalMut<'a, i32>,
}

/// The arguments of `sim::advance<float, 3>`.
///
/// ```c
/// __global__ void sim::advance<float, 3>(Grid<float,3> grid, float *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct AdvanceFloat3<'a> {
    /// `Grid<float,3> grid`
    pub grid: GridFloat3,
    /// `float *out`
    pub out: GlobalMut<'a, f32>,
}

/// The arguments of `sim::advance<int, 2>`.
///
/// ```c
/// __global__ void sim::advance<int, 2>(Grid<int,2> grid, int *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct AdvanceInt2<'a> {
    /// `Grid<int,2> grid`
    pub grid: GridInt2,
    /// `int *out`
    pub out: GlobalMut<'a, i32>,
}

/// The arguments of `sim::read_body`.
///
/// ```c
/// __global__ void sim::read_body(const Body &body, float *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ReadBody<'a> {
    /// `const Body &body`
    pub body: GlobalOne<'a, Body>,
    /// `float *out`
    pub out: GlobalMut<'a, f32>,
}

/// The arguments of `sized<256, 200>`.
///
/// ```c
/// __global__ void sized<256, 200>(unsigned int *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Sized256_200<'a> {
    /// `unsigned int *out`
    pub out: GlobalMut<'a, u32>,
}

/// The arguments of `unread`.
///
/// ```c
/// __global__ void unread(Outer *outer, Handle *handle, const Shape *shape, ... (*callback)(...))
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Unread<'a> {
    /// `Outer *outer`
    ///
    /// If the kernel does not write these elements, import the pointer as read-only, so that it
    /// takes a `Table`.
    pub outer: DevicePtrMut<'a, Outer<'a>>,
    /// `Handle *handle`
    pub handle: GlobalMut<'a, u8>,
    /// `const Shape *shape`
    pub shape: Global<'a, u8>,
    /// `... (*callback)(...)`
    pub callback: OpaqueFunctionPointer,
}

/// The arguments of `weigh`.
///
/// ```c
/// __global__ void weigh(float *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Weigh<'a> {
    /// `float *out`
    pub out: GlobalMut<'a, f32>,
}

/// The source of `zoo.cu`.
#[rustfmt::skip]
pub const SOURCE: &str = include_str!("../../sources/zoo.cu");

/// The kernels of `zoo.cu`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `apply`
    pub apply: UnsafeKernel<Apply<'static>>,
    /// `gather`
    pub gather: UnsafeKernel<Gather<'static>>,
    /// `hidden`
    pub hidden: UnsafeKernel<Hidden<'static>>,
    /// `read_odd`
    pub read_odd: UnsafeKernel<ReadOdd<'static>>,
    /// `recent`, if the source has it on this device.
    pub recent: Option<UnsafeKernel<Recent<'static>>>,
    /// `reverse`
    pub reverse: UnsafeKernel<Reverse<'static>>,
    /// `scale`
    pub scale_float: UnsafeKernel<ScaleFloat<'static>>,
    /// `scale`
    pub scale_int: UnsafeKernel<ScaleInt<'static>>,
    /// `sim::advance<float, 3>`
    pub advance_float_3: UnsafeKernel<AdvanceFloat3<'static>>,
    /// `sim::advance<int, 2>`
    pub advance_int_2: UnsafeKernel<AdvanceInt2<'static>>,
    /// `sim::read_body`
    pub read_body: UnsafeKernel<ReadBody<'static>>,
    /// `sized<256, 200>`
    pub sized_256_200: UnsafeKernel<Sized256_200<'static>>,
    /// `unread`
    pub unread: UnsafeKernel<Unread<'static>>,
    /// `weigh`
    pub weigh: UnsafeKernel<Weigh<'static>>,
    /// The program that they belong to.
    pub program: devcopy::Program,
}

#[allow(dead_code)]
#[rustfmt::skip]
impl Kernels {
    /// Loads every kernel, and has its signature checked.
    pub fn load(context: &devcopy::Context) -> devcopy::Result<Self> {
        Self::load_with(context, &Self::options())
    }

    /// Like [`load`](Self::load), with more than the usual [`options`](Self::options).
    pub fn load_with(
        context: &devcopy::Context,
        options: &devcopy::Options,
    ) -> devcopy::Result<Self> {
        let device = context.device();
        if device.dialect() != devcopy::Dialect::Cuda {
            let needs = "the kernels of `zoo.cu` need a CUDA device";
            return Err(devcopy::Error::Unsupported(format!("{needs}, not {device}")));
        }
        Self::load_program(context, options).map_err(Self::advise)
    }

    /// Loads the program, and then each of its kernels.
    fn load_program(
        context: &devcopy::Context,
        options: &devcopy::Options,
    ) -> devcopy::Result<Self> {
        let program = devcopy::Program::with_options(context, SOURCE, options)?;
        let names = program.kernel_names();
        let has = |name: &str| names.iter().any(|listed| listed == name);
        Ok(Self {
            apply: program.kernel("apply")?,
            gather: program.kernel("gather")?,
            hidden: program.kernel("hidden")?,
            read_odd: program.kernel("read_odd")?,
            recent: has("recent").then(|| program.kernel("recent")).transpose()?,
            reverse: program.kernel("reverse")?,
            scale_float: program.kernel("_Z5scalePf")?,
            scale_int: program.kernel("_Z5scalePi")?,
            advance_float_3: program.kernel("sim::advance<float, 3>")?,
            advance_int_2: program.kernel("sim::advance<int, 2>")?,
            read_body: program.kernel("sim::read_body")?,
            sized_256_200: program.kernel("sized<256, sim::Mode::Running>")?,
            unread: program.kernel("unread")?,
            weigh: program.kernel("weigh")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "zoo.cu", file!()
        );
        match &mut error {
            Mismatch(mismatch) => mismatch.cure = cure,
            Build { log, .. } => *log = format!("{}\n{cure}", log.trim_end()),
            Fingerprint { .. } | UnknownKernel { .. } => {
                return Invalid(format!("{error}\n{cure}"));
            }
            _ => {}
        }
        error
    }

    /// The options that the kernels need. They allow ranges of up to three dimensions.
    pub fn options() -> devcopy::Options {
        let mut options = devcopy::Options::new();
        options = options.dimensions(3);
        options = options
            .header("include/shapes.h", include_str!("../../sources/include/shapes.h"));
        options = options.header("real.h", include_str!("../../sources/real.h"));
        options = options.header("shapes.h", "#include <include/shapes.h>\n");
        options = options.kernel::<Apply>("apply");
        options = options.kernel::<Gather>("gather");
        options = options.kernel::<Hidden>("hidden");
        options = options.kernel::<ReadOdd>("read_odd");
        options = options.kernel::<Reverse>("reverse");
        options = options.kernel::<ScaleFloat>("_Z5scalePf");
        options = options.kernel::<ScaleInt>("_Z5scalePi");
        options = options.kernel::<AdvanceFloat3>("sim::advance<float, 3>");
        options = options.kernel::<AdvanceInt2>("sim::advance<int, 2>");
        options = options.kernel::<ReadBody>("sim::read_body");
        options = options.kernel::<Sized256_200>("sized<256, sim::Mode::Running>");
        options = options.kernel::<Unread>("unread");
        options = options.kernel::<Weigh>("weigh");
        options
    }

    /// Read access to `point_t origin`.
    pub fn origin(&self) -> devcopy::Result<Variable<Point>> {
        self.program.variable("origin")
    }

    /// Write access to `point_t origin`.
    ///
    /// # Safety
    ///
    /// As for [`devcopy::Program::variable_mut`]: each launch must be sound with whatever is
    /// written.
    pub unsafe fn origin_mut(&self) -> devcopy::Result<Variable<Point, ReadWrite>> {
        // SAFETY: the caller vouches for what is written.
        unsafe { self.program.variable_mut("origin") }
    }

    /// Read access to `unsigned int sim::launches`.
    pub fn launches(&self) -> devcopy::Result<Variable<u32>> {
        self.program.variable("sim::launches")
    }

    /// Write access to `unsigned int sim::launches`.
    ///
    /// # Safety
    ///
    /// As for [`devcopy::Program::variable_mut`]: each launch must be sound with whatever is
    /// written.
    pub unsafe fn launches_mut(&self) -> devcopy::Result<Variable<u32, ReadWrite>> {
        // SAFETY: the caller vouches for what is written.
        unsafe { self.program.variable_mut("sim::launches") }
    }

    /// Read access to `const int table[2][2]`.
    pub fn table(&self) -> devcopy::Result<Variable<[i32; 2]>> {
        self.program.variable("table")
    }

    /// Read access to `float weights[3]`.
    pub fn weights(&self) -> devcopy::Result<Variable<f32>> {
        self.program.variable("weights")
    }

    /// Write access to `float weights[3]`.
    ///
    /// # Safety
    ///
    /// As for [`devcopy::Program::variable_mut`]: each launch must be sound with whatever is
    /// written.
    pub unsafe fn weights_mut(&self) -> devcopy::Result<Variable<f32, ReadWrite>> {
        // SAFETY: the caller vouches for what is written.
        unsafe { self.program.variable_mut("weights") }
    }
}
