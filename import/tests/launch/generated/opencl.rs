// Written by devcopy-import from "../../sources/zoo.cl". Do not edit.
/* To import again, run this command in the folder of this file:
devcopy-import ../../sources/zoo.cl -I ../../sources/include -D FACTOR=3 -o opencl.rs
*/

use devcopy::access::WriteThrough;
use devcopy::image::{ImageIn, ImageOut, Sampler};
use devcopy::vector::{Float3, Long2};
use devcopy::{
    DeviceCopy, DevicePtr, DevicePtrMut, Global, GlobalMut, Local, Unpack, UnsafeKernel, View,
};

/// `enum wide`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy, Unpack)]
#[repr(u64)]
pub enum Wide {
    /// `WIDE_LEAST`
    #[default]
    #[device_copy(c_name = "WIDE_LEAST")]
    Least = 0,
    /// `WIDE_MOST`
    #[device_copy(c_name = "WIDE_MOST")]
    Most = 18446744073709551615,
}

/// The bytes of `float4`.
///
/// Only its size and its alignment are checked, because Rust does not allow its own type in a
/// packed struct.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(transparent)]
pub struct OpaqueFloat4(#[device_copy(opaque)] pub [u128; 1]);

/// `packed_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C, packed)]
pub struct Packed {
    /// `char tag`
    pub tag: i8,
    /// `int count`
    pub count: i32,
    /// `float4 colour`
    pub colour: OpaqueFloat4,
}

/// `tight_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C, packed)]
pub struct Tight {
    /// `int first`
    pub first: i32,
    /// `int second`
    pub second: i32,
}

/// `struct { ... }`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct RaggedMixed {
    /// `char small`
    pub small: i8,
    /// `int large`
    pub large: i32,
}

/// The bytes of `ragged_t`.
///
/// Only its size and its alignment are checked, because no variant fills its union with plain
/// numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(transparent)]
pub struct Ragged(#[device_copy(opaque)] pub [u32; 2]);

#[allow(dead_code)]
#[rustfmt::skip]
impl Ragged {
    /// Reads `struct { ... } mixed`, unless its bytes are no such value.
    pub fn get_mixed(&self) -> std::result::Result<RaggedMixed, devcopy::UnpackError> {
        let mut block = devcopy::ArgBlock::new();
        devcopy::unpack(&block.pack(self).as_bytes()[0..8])
    }

    /// Writes `struct { ... } mixed`.
    pub fn set_mixed(&mut self, value: RaggedMixed) {
        let mut block = devcopy::ArgBlock::new();
        let mut bytes = block.pack(self).as_bytes().to_vec();
        bytes[0..8].copy_from_slice(block.pack(&value).as_bytes());
        *self = devcopy::unpack(&bytes).expect("any bytes are valid");
    }

    /// Reads `short narrow`, unless its bytes are no such value.
    pub fn get_narrow(&self) -> std::result::Result<i16, devcopy::UnpackError> {
        let mut block = devcopy::ArgBlock::new();
        devcopy::unpack(&block.pack(self).as_bytes()[0..2])
    }

    /// Writes `short narrow`.
    pub fn set_narrow(&mut self, value: i16) {
        let mut block = devcopy::ArgBlock::new();
        let mut bytes = block.pack(self).as_bytes().to_vec();
        bytes[0..2].copy_from_slice(block.pack(&value).as_bytes());
        *self = devcopy::unpack(&bytes).expect("any bytes are valid");
    }
}

/// `op_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy, Unpack)]
#[repr(i32)]
pub enum Op {
    /// `OP_ADD`
    #[default]
    #[device_copy(c_name = "OP_ADD")]
    Add = 0,
    /// `OP_MUL_ADD`
    #[device_copy(c_name = "OP_MUL_ADD")]
    MulAdd = 5,
    /// `OP_UNDO`
    #[device_copy(c_name = "OP_UNDO")]
    Undo = -3,
}

#[allow(dead_code)]
impl Op {
    /// `OP_LAST`
    pub const LAST: Self = Self::MulAdd;
}

/// `union { ... }`
#[derive(Clone, Copy, DeviceCopy, Unpack)]
#[repr(C)]
pub union SceneIndexUnion {
    /// `int index`
    pub index: i32,
    /// `float scale`
    pub scale: f32,
}

impl std::fmt::Debug for SceneIndexUnion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SceneIndexUnion").finish_non_exhaustive()
    }
}

#[rustfmt::skip]
impl Default for SceneIndexUnion {
    fn default() -> Self {
        Self { index: Default::default() }
    }
}

/// `struct { ... }`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct SceneLight {
    /// `float3 at`
    pub at: Float3,
    /// `uchar isLit`
    pub is_lit: u8,
}

/// `point_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Point {
    /// `real x`
    pub x: f32,
    /// `real y`
    pub y: f32,
}

/// `word_t`
#[derive(Clone, Copy, DeviceCopy, Unpack)]
#[repr(C)]
pub union Word {
    /// `float value`
    pub value: f32,
    /// `uint bits`
    pub bits: u32,
}

impl std::fmt::Debug for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Word").finish_non_exhaustive()
    }
}

#[rustfmt::skip]
impl Default for Word {
    fn default() -> Self {
        Self { value: Default::default() }
    }
}

#[allow(dead_code)]
#[rustfmt::skip]
impl Word {
    /// Reads `uchar low`, unless its bytes are no such value.
    pub fn get_low(&self) -> std::result::Result<u8, devcopy::UnpackError> {
        let mut block = devcopy::ArgBlock::new();
        devcopy::unpack(&block.pack(self).as_bytes()[0..1])
    }

    /// Writes `uchar low`.
    pub fn set_low(&mut self, value: u8) {
        let mut block = devcopy::ArgBlock::new();
        let mut bytes = block.pack(self).as_bytes().to_vec();
        bytes[0..1].copy_from_slice(block.pack(&value).as_bytes());
        *self = devcopy::unpack(&bytes).expect("any bytes are valid");
    }
}

/// `scene_t`
#[derive(Clone, Copy, Debug, Default, DeviceCopy, Unpack)]
#[repr(C)]
pub struct SceneT {
    /// `op_t op`
    pub op: Op,
    /// A union without a name.
    pub index_union: SceneIndexUnion,
    /// `struct { ... } light`
    pub light: SceneLight,
    /// `point_t corners[2]`
    pub corners: [Point; 2],
    /// `word_t word`
    pub word: Word,
    /// `ulong N`
    #[device_copy(c_name = "N")]
    pub n_2: u64,
    /// `ulong n`
    pub n: u64,
    /// `int type`
    pub r#type: i32,
}

/// `spaced_t`
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Unpack)]
#[repr(C, align(64))]
pub struct Spaced {
    /// `char flag`
    pub flag: i8,
    /// Padding, which arrives as zeros.
    #[device_ignore]
    pub padding: [u8; 31],
    /// Padding, which arrives as zeros.
    #[device_ignore]
    pub padding_2: [u8; 32],
    /// `int late`
    pub late: i32,
    /// `float weights[40]`
    pub weights: [f32; 40],
    /// `short grid[2][3]`
    pub grid: [[i16; 3]; 2],
}

#[rustfmt::skip]
impl Default for Spaced {
    fn default() -> Self {
        Self {
            flag: Default::default(),
            padding: Default::default(),
            padding_2: Default::default(),
            late: Default::default(),
            weights: std::array::from_fn(|_| Default::default()),
            grid: Default::default(),
        }
    }
}

/// `struct node`
#[derive(Debug, Default, DeviceCopy)]
#[repr(C)]
pub struct Node<'a> {
    /// `global struct node *next`
    pub next: DevicePtrMut<'a, Node<'a>>,
    /// `global const float *values`
    pub values: DevicePtr<'a, f32>,
    /// `int length`
    pub length: i32,
}

/// The arguments of `fill_long2`.
///
/// ```c
/// kernel void fill_long2(global long2 *self, long2 value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct FillLong2<'a> {
    /// `global long2 *self`
    pub self_: GlobalMut<'a, Long2>,
    /// `long2 value`
    pub value: Long2,
}

/// The arguments of `fill_uchar`.
///
/// ```c
/// kernel void fill_uchar(global uchar *self, uchar value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct FillUchar<'a> {
    /// `global uchar *self`
    pub self_: GlobalMut<'a, u8>,
    /// `uchar value`
    pub value: u8,
}

/// The arguments of `halve`.
///
/// ```c
/// kernel void halve(global half *value)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Halve<'a> {
    /// `global half *value`
    pub value: GlobalMut<'a, devcopy::f16>,
}

/// The arguments of `kernels`.
///
/// ```c
/// kernel void kernels()
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct KernelsKernel;

/// The arguments of `program`.
///
/// ```c
/// kernel void program(int crate, int fn, enum wide gen)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Program {
    /// `int crate`
    pub crate_: i32,
    /// `int fn`
    pub r#fn: i32,
    /// `enum wide gen`
    pub r#gen: Wide,
}

/// The arguments of `read_odd`.
///
/// ```c
/// kernel void read_odd(global const packed_t *packed, tight_t tight,
///     global const ragged_t *ragged, global int *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ReadOdd<'a> {
    /// `global const packed_t *packed`
    pub packed: Global<'a, Packed>,
    /// `tight_t tight`
    pub tight: Tight,
    /// `global const ragged_t *ragged`
    pub ragged: Global<'a, Ragged>,
    /// `global int *out`
    pub out: GlobalMut<'a, i32>,
}

/// The arguments of `read_scene`.
///
/// ```c
/// kernel void read_scene(scene_t scene, constant spaced_t *spaced, global float *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct ReadScene<'a> {
    /// `scene_t scene`
    pub scene: SceneT,
    /// `constant spaced_t *spaced`
    pub spaced: Global<'a, Spaced>,
    /// `global float *out`
    pub out: GlobalMut<'a, f32>,
}

/// The arguments of `reverse`.
///
/// ```c
/// kernel void reverse(global int *in, local int *tile)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Reverse<'a> {
    /// `global int *in`
    pub r#in: GlobalMut<'a, i32>,
    /// `local int *tile`
    pub tile: Local<i32>,
}

/// The arguments of `sample`.
///
/// ```c
/// kernel void sample(read_only image2d_t image, write_only image2d_t doubled, sampler_t sampler)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Sample<'a> {
    /// `read_only image2d_t image`
    pub image: ImageIn<'a, [f32; 4], 2>,
    /// `write_only image2d_t doubled`
    pub doubled: ImageOut<'a, [f32; 4], 2>,
    /// `sampler_t sampler`
    pub sampler: Sampler,
}

/// The arguments of `scene`.
///
/// ```c
/// kernel void scene(global scene_t *scenes)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Scene<'a> {
    /// `global scene_t *scenes`
    pub scenes: GlobalMut<'a, SceneT>,
}

/// The arguments of `walk`.
///
/// ```c
/// kernel void walk(global const struct node *first, global float *sum)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Walk<'a> {
    /// `global const struct node *first`
    pub first: View<'a, Node<'a>, WriteThrough>,
    /// `global float *sum`
    pub sum: GlobalMut<'a, f32>,
}

/// The source of `zoo.cl`.
#[rustfmt::skip]
pub const SOURCE: &str = include_str!("../../sources/zoo.cl");

/// The kernels of `zoo.cl`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `fill_long2`
    pub fill_long2: UnsafeKernel<FillLong2<'static>>,
    /// `fill_uchar`
    pub fill_uchar: UnsafeKernel<FillUchar<'static>>,
    /// `halve`, if the source has it on this device.
    pub halve: Option<UnsafeKernel<Halve<'static>>>,
    /// `kernels`
    pub kernels: UnsafeKernel<KernelsKernel>,
    /// `program`
    pub program_kernel: UnsafeKernel<Program>,
    /// `read_odd`
    pub read_odd: UnsafeKernel<ReadOdd<'static>>,
    /// `read_scene`
    pub read_scene: UnsafeKernel<ReadScene<'static>>,
    /// `reverse`
    pub reverse: UnsafeKernel<Reverse<'static>>,
    /// `sample`
    pub sample: UnsafeKernel<Sample<'static>>,
    /// `scene`
    pub scene: UnsafeKernel<Scene<'static>>,
    /// `walk`
    pub walk: UnsafeKernel<Walk<'static>>,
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
        if device.dialect() != devcopy::Dialect::OpenCl {
            let needs = "the kernels of `zoo.cl` need an OpenCL device";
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
            fill_long2: program.kernel("fill_long2")?,
            fill_uchar: program.kernel("fill_uchar")?,
            halve: has("halve").then(|| program.kernel("halve")).transpose()?,
            kernels: program.kernel("kernels")?,
            program_kernel: program.kernel("program")?,
            read_odd: program.kernel("read_odd")?,
            read_scene: program.kernel("read_scene")?,
            reverse: program.kernel("reverse")?,
            sample: program.kernel("sample")?,
            scene: program.kernel("scene")?,
            walk: program.kernel("walk")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "zoo.cl", file!()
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
        options = options.define("FACTOR", "3");
        options = options.kernel::<FillLong2>("fill_long2");
        options = options.kernel::<FillUchar>("fill_uchar");
        options = options.kernel::<KernelsKernel>("kernels");
        options = options.kernel::<Program>("program");
        options = options.kernel::<ReadOdd>("read_odd");
        options = options.kernel::<ReadScene>("read_scene");
        options = options.kernel::<Reverse>("reverse");
        options = options.kernel::<Sample>("sample");
        options = options.kernel::<Scene>("scene");
        options = options.kernel::<Walk>("walk");
        options
    }
}
