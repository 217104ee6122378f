//! A table that turns an element's number into its offset in each of three strided tensors.
//!
//! The table has the same shape as the table that PyTorch passes to its element-wise kernels. It
//! takes 604 bytes, and is indexed at run time.

use devcopy::{DeviceCopy, Global, GlobalMut};

const MAX_AXES: usize = 25;

/// Divides numbers below 2³¹ with a multiplication and a shift.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Divider {
    divisor: u32,
    magic: u32,
    shift: u32,
}

impl Divider {
    fn new(divisor: u32) -> Self {
        let power = u64::from(divisor).next_power_of_two();
        let magic = ((power - u64::from(divisor)) << 32) / u64::from(divisor) + 1;
        Self {
            divisor,
            magic: magic as u32,
            shift: power.ilog2(),
        }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct OffsetCalculator {
    rank: i32,
    sizes: [Divider; MAX_AXES],
    /// The strides of each axis in the output, the input and the bias.
    strides: [[u32; 3]; MAX_AXES],
}

const _: () = assert!(size_of::<OffsetCalculator>() == 604);

impl OffsetCalculator {
    /// The offsets for copying a dense tensor of `shape` to another dense tensor, with a bias along
    /// the output's first axis.
    ///
    /// Axis `i` of the output is axis `order[i]` of the input. The first axis is the fastest.
    pub fn permuting(shape: &[u32], order: &[usize]) -> Self {
        let mut table = Self {
            rank: shape.len() as i32,
            sizes: [Divider::new(1); MAX_AXES],
            strides: [[0; 3]; MAX_AXES],
        };
        let mut output_stride = 1;
        for (axis, &input_axis) in order.iter().enumerate() {
            let input_stride = shape[..input_axis].iter().product();
            let bias_stride = u32::from(axis == 0);
            table.sizes[axis] = Divider::new(shape[input_axis]);
            table.strides[axis] = [output_stride, input_stride, bias_stride];
            output_stride *= shape[input_axis];
        }
        table
    }
}

#[derive(DeviceCopy)]
#[repr(C)]
pub struct StridedCopy<'a> {
    pub output: GlobalMut<'a, f32>,
    pub input: Global<'a, f32>,
    pub bias: Global<'a, f32>,
    pub offsets: OffsetCalculator,
}

/// The helper is not inlined, so the compiler cannot see through the pointer into the functor. A
/// plain by-value parameter would be copied for every work-item here.
pub const SOURCE: &str = "
typedef struct { uint output, input, bias; } Offsets;

DEVCOPY_FN DEVCOPY_NOINLINE Offsets offsets_of(
    DEVCOPY_ARG const OffsetCalculator *table, uint element
) {
    Offsets at = {0, 0, 0};
    for (int axis = 0; axis < table->rank; axis++) {
        Divider size = table->sizes[axis];
        uint rest = ((uint)((ulong)element * size.magic >> 32) + element) >> size.shift;
        uint index = element - rest * size.divisor;
        at.output += index * table->strides[axis][0];
        at.input += index * table->strides[axis][1];
        at.bias += index * table->strides[axis][2];
        element = rest;
    }
    return at;
}

DEVCOPY_KERNEL(strided_copy) {
    DEVCOPY_FUNCTOR(f);
    Offsets at = offsets_of(&f->offsets, (uint)global_id(0));
    f->output.ptr[at.output] = f->input.ptr[at.input] + f->bias.ptr[at.bias];
}";
